#include "api/ge/boundary.h"

#include <new>
#include <stdexcept>

#include "api/messages.h"

namespace foothill::api {

Error current_error() {
  const Problem no_memory{"out of memory", "use a smaller graph, or give the process more memory"};
  const std::string fix = "if your own callback did not throw it, please report this as a bug";
  try {
    throw;
  } catch (const Error& error) {
    return error;
  } catch (const std::bad_alloc&) {
    return {ErrorKind::kSystem, no_memory};
  } catch (const std::length_error&) {
    return {ErrorKind::kSystem, no_memory};
  } catch (const std::exception& error) {
    return {ErrorKind::kInternal, {format("an exception was thrown: {}", error.what()), fix}};
  } catch (...) {
    return {ErrorKind::kInternal, {"an exception of an unknown type was thrown", fix}};
  }
}

ErrorKind record_current_error() noexcept {
  try {
    const Error error = current_error();
    record_error(error.what());
    return error.kind();
  } catch (const std::bad_alloc&) {
    record_error("out of memory");
    return ErrorKind::kSystem;
  }
}

}  // namespace foothill::api

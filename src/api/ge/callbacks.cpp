#include "api/ge/callbacks.h"

#include "api/extensions.h"

namespace foothill::api {

void call_client(std::string_view what, const std::function<ge::graphStatus()>& body) {
  const std::string fix = format("correct the {}, or give it what it accepts", what);
  ge::graphStatus status = ge::GRAPH_SUCCESS;
  try {
    status = body();
  } catch (const Error&) {
    throw;
  } catch (const std::exception& error) {
    fail(format("its {} threw an exception: {}", what, error.what()), fix);
  }
  if (status != ge::GRAPH_SUCCESS) fail(format("its {} returned {}", what, status), fix);
}

ge::graphStatus registration_status(const std::function<void()>& body) noexcept {
  return status_of([&] {
    try {
      body();
    } catch (const Error& error) {
      report_to_loader(error.problem().cause);
      throw;
    }
  });
}

}  // namespace foothill::api

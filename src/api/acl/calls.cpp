#include "api/acl/calls.h"

#include <new>

#include "api/ge/boundary.h"
#include "api/messages.h"

namespace foothill::api::acl {
namespace {

std::mutex objects_mutex;

aclError code_of_current(ErrorKind kind) {
  try {
    throw;
  } catch (const Failure& failure) {
    return failure.code();
  } catch (...) {
    if (kind == ErrorKind::kInvalid) return ACL_ERROR_INVALID_PARAM;
    if (kind == ErrorKind::kUnsupported) return ACL_ERROR_FEATURE_UNSUPPORTED;
    return kind == ErrorKind::kSystem ? ACL_ERROR_BAD_ALLOC : ACL_ERROR_INTERNAL_ERROR;
  }
}

}  // namespace

void fail_with(aclError code, std::string cause, std::string fix) {
  throw Failure(code, Error(ErrorKind::kInvalid, {std::move(cause), std::move(fix)}));
}

aclError record_failure(const char* call) noexcept {
  try {
    Error error = current_error();
    error.add_place(call);
    record_error(error.what());
    return code_of_current(error.kind());
  } catch (const std::bad_alloc&) {
    record_error("out of memory");
    return ACL_ERROR_BAD_ALLOC;
  }
}

void fail_null(std::string_view parameter) {
  fail(format("{} is null", parameter), "pass a valid address");
}

void check_index(size_t index, size_t count, std::string_view items) {
  if (index < count) return;
  fail(format("the index is {}, but the number of {} is {}", index, items, count),
       "pass an index below that number");
}

Locked::Locked() : Lock(objects_mutex) {}

void* detail::new_handle(const Locked&) {
  // Above every address, so that no pointer passes for a handle.
  static uintptr_t last = uintptr_t{1} << 52;
  return reinterpret_cast<void*>(last += 16);  // NOLINT(performance-no-int-to-ptr)
}

void detail::fail_handle(const void* handle, std::string_view kind) {
  const std::string fix = format("pass a live {}", kind);
  if (handle == nullptr) fail(format("the {} is null", kind), fix);
  fail_with(ACL_ERROR_INVALID_RESOURCE_HANDLE,
            format("the {} {} was destroyed, or never made", kind, handle), fix);
}

}  // namespace foothill::api::acl

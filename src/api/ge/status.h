// The status that a session's call gives for an error.
#pragma once

#include "api/ge/boundary.h"
#include "ge/ge_api_error_codes.h"

namespace foothill::api {

// Runs `body`, which returns nothing.
template <typename Body>
ge::Status engine_call(Body body) noexcept {
  try {
    body();
    return ge::SUCCESS;
  } catch (...) {
    const ErrorKind kind = record_current_error();
    if (kind == ErrorKind::kInvalid) return ge::status::kInvalidParameter;
    return kind == ErrorKind::kInternal ? ge::status::kInternalError : ge::FAILED;
  }
}

}  // namespace foothill::api

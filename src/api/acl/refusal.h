// Calls that programs can link to, and that fail with their own name in the message.
#pragma once

#include "api/acl/calls.h"

namespace foothill::api::acl {

struct Refusal {
  const char* cause;
  const char* fix;
};

inline aclError refuse(const Refusal& why, const char* call = __builtin_FUNCTION()) {
  return status([&] { fail_unsupported(why.cause, why.fix); }, call);
}

// For a call that returns no status.
template <typename Result>
Result refuse_value(const Refusal& why, const char* call = __builtin_FUNCTION()) {
  refuse(why, call);
  return {};
}

}  // namespace foothill::api::acl

// Exit statuses, which both commands share.
#pragma once

#include <stdexcept>

namespace foothill::tool {

inline constexpr int kExitFailure = 1;
inline constexpr int kExitUsage = 2;

// The command line is wrong, whatever the files hold.
struct UsageError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

}  // namespace foothill::tool

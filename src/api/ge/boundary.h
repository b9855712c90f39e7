// What every entry point of the GE interface needs: a way into handles, and a stop for exceptions.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

// The public headers put std::to_string in the global namespace, which format.h must not see.
#include "support/error.h"

#include "graph/ascend_string.h"
#include "graph/ge_error_codes.h"

namespace ge::detail {

struct Access {
  template <typename Handle>
  static auto& state(Handle& handle) {
    return handle.state_;
  }
  template <typename Handle, typename State>
  static Handle wrap(std::shared_ptr<State> state) {
    Handle handle;
    handle.state_ = std::move(state);
    return handle;
  }
};

}  // namespace ge::detail

namespace foothill::api {

using ge::detail::Access;

inline std::string_view view(ge::StringRef text) { return {text.data(), text.size()}; }

// Call these in a `catch (...)`.
Error current_error();
// Keeps the message for GEGetErrorMsgV2.
ErrorKind record_current_error() noexcept;

// Runs `body`, which returns nothing.
template <typename Body>
ge::graphStatus status_of(Body body) noexcept {
  try {
    body();
    return ge::GRAPH_SUCCESS;
  } catch (...) {
    record_current_error();
    return ge::GRAPH_FAILED;
  }
}

// What `body` returns, or a default value if it fails.
template <typename Body>
auto value_of(Body body) noexcept -> decltype(body()) {
  try {
    return body();
  } catch (...) {
    record_current_error();
    return {};
  }
}

}  // namespace foothill::api

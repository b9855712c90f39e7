// Text formatting. Only fmt's small core is included here; the engine is compiled once.
#pragma once

#include <fmt/core.h>

#include <string>
#include <string_view>
#include <vector>

namespace foothill {
namespace detail {

std::string format_arguments(fmt::string_view pattern, fmt::format_args arguments);

// Hides the outer overloads, so that the choice below does not depend on the order of includes.
void to_string() = delete;

template <typename T>
std::string printable(const std::vector<T>& items);

template <typename T>
decltype(auto) printable(const T& value) {
  if constexpr (requires { to_string(value); }) {
    return std::string(to_string(value));
  } else {
    return (value);
  }
}

}  // namespace detail

// fmt::format, which also takes vectors and any type that has a `to_string` beside it.
template <typename... Arguments>
std::string format(std::string_view pattern, const Arguments&... arguments) {
  return [&](const auto&... values) {
    return detail::format_arguments(pattern, fmt::make_format_args(values...));
  }(detail::printable(arguments)...);
}

template <typename Items>
std::string join(const Items& items, std::string_view separator = ", ") {
  std::string text;
  std::string_view before;
  for (const auto& item : items) {
    text += format("{}{}", before, item);
    before = separator;
  }
  return text;
}

template <typename T>
std::string detail::printable(const std::vector<T>& items) {
  return "[" + join(items, ",") + "]";
}

// `text` in double quotes, with quotes, backslashes and control characters escaped.
std::string quote(std::string_view text);

}  // namespace foothill

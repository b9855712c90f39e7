#pragma once

#include <compare>
#include <cstdint>
#include <string>
#include <string_view>

namespace foothill {

// A hash wide enough to stand for its text. It catches accidents, and is not cryptographic.
struct Digest {
  uint64_t high = 0;
  uint64_t low = 0;

  auto operator<=>(const Digest&) const = default;
};

Digest digest_of(std::string_view text);
std::string to_string(const Digest& digest);  // 32 hexadecimal digits.

}  // namespace foothill

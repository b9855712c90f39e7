// The two 16-bit floating-point formats. They are storage: arithmetic happens in float.
#pragma once

#include <bit>
#include <cstdint>

namespace foothill {

struct Float16 {
  uint16_t bits = 0;

  Float16() = default;
  explicit Float16(float value) : bits(std::bit_cast<uint16_t>(static_cast<_Float16>(value))) {}
  operator float() const { return static_cast<float>(std::bit_cast<_Float16>(bits)); }
};

struct BFloat16 {
  uint16_t bits = 0;

  BFloat16() = default;
  explicit BFloat16(float value) {
    const auto wide = std::bit_cast<uint32_t>(value);
    const uint32_t nearest_even = wide + 0x7FFFU + ((wide >> 16) & 1U);
    const uint32_t quiet_nan = wide | 0x00400000U;
    bits = static_cast<uint16_t>((value != value ? quiet_nan : nearest_even) >> 16);
  }
  operator float() const { return std::bit_cast<float>(static_cast<uint32_t>(bits) << 16); }
};

}  // namespace foothill

#include "ir/routines/elements.h"

#include <bit>

namespace foothill::ir {
namespace {

constexpr uint64_t kSignBit = uint64_t{1} << 63;

template <typename T>
uint64_t sort_key(T value) {
  if constexpr (std::is_floating_point_v<T>) {
    if (value != value) return UINT64_MAX;
    const auto bits = std::bit_cast<uint64_t>(static_cast<double>(value) + 0.0);
    return (bits & kSignBit) != 0 ? ~bits : bits | kSignBit;
  } else if constexpr (std::is_signed_v<T>) {
    return static_cast<uint64_t>(static_cast<int64_t>(value)) ^ kSignBit;
  } else {
    return value;
  }
}

}  // namespace

std::vector<uint64_t> sort_keys(const Tensor& x) {
  std::vector<uint64_t> keys(x.size());
  visit_arithmetic(x.dtype(), [&]<typename T>(T) {
    const T* values = x.elements<T>().data();
    for (size_t i = 0; i < keys.size(); ++i) keys[i] = sort_key(values[i]);
  });
  return keys;
}

}  // namespace foothill::ir

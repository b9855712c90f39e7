#include "ir/routines/sort_keys.h"

#include <bit>
#include <limits>
#include <type_traits>

#include "ir/routines/vectorized.h"
#include "support/error.h"

namespace foothill::ir {
namespace {

// A float is a sign and a magnitude, and a magnitude above that of infinity is a NaN.
template <typename Key, typename Bits>
Key float_key(Bits bits, Bits infinity) {
  constexpr Key kSign = Key{1} << (std::numeric_limits<Bits>::digits - 1);
  const Key magnitude = bits & (kSign - 1);
  const Key key = bits >= kSign ? kSign - magnitude : kSign + magnitude;
  return magnitude > infinity ? std::numeric_limits<Key>::max() : key;
}

template <typename Key, typename T>
Key integer_key(T value) {
  return static_cast<Key>(value) - static_cast<Key>(std::numeric_limits<T>::min());
}

template <typename T, typename Key, typename Convert>
void convert_all(const std::byte* data, std::span<Key> keys, Key flip, Convert convert) {
  vectorized([=] {
    const T* values = reinterpret_cast<const T*>(data);
    Key* const to = keys.data();
    const size_t count = keys.size();
    const Key mask = flip;
    const Convert key_of = convert;
    for (size_t i = 0; i < count; ++i) to[i] = key_of(values[i]) ^ mask;
  });
}

}  // namespace

template <typename Key>
void write_sort_keys(const Tensor& x, int64_t first, std::span<Key> keys, bool descending) {
  const Key flip = descending ? std::numeric_limits<Key>::max() : 0;
  const auto floats = [&]<typename Bits>(Bits infinity) {
    convert_all<Bits>(x.data() + first * sizeof(Bits), keys, flip,
                      [infinity](Bits bits) { return float_key<Key>(bits, infinity); });
  };
  const auto integers = [&]<typename T>(T) {
    convert_all<T>(x.data() + first * sizeof(T), keys, flip,
                   [](T value) { return integer_key<Key>(value); });
  };
  constexpr float kInfinity = std::numeric_limits<float>::infinity();
  // clang-format off
  if constexpr (sizeof(Key) == sizeof(uint64_t)) {
    switch (plain_type(x.dtype())) {
      case DType::kF64: return floats(std::bit_cast<uint64_t>(double{kInfinity}));
      case DType::kI64: return integers(int64_t{});
      case DType::kU64: return integers(uint64_t{});
      default: break;
    }
  } else {
    switch (plain_type(x.dtype())) {
      case DType::kF32: return floats(std::bit_cast<uint32_t>(kInfinity));
      case DType::kF16: return floats(Float16(kInfinity).bits);
      case DType::kBF16: return floats(BFloat16(kInfinity).bits);
      case DType::kI32: return integers(int32_t{});
      case DType::kU32: return integers(uint32_t{});
      case DType::kI16: return integers(int16_t{});
      case DType::kU16: return integers(uint16_t{});
      case DType::kI8: return integers(int8_t{});
      case DType::kU8:
      case DType::kBool: return integers(uint8_t{});
      default: break;
    }
  }
  // clang-format on
  fail_internal(format("{} has no order", x.dtype()));
}

template void write_sort_keys(const Tensor&, int64_t, std::span<uint32_t>, bool);
template void write_sort_keys(const Tensor&, int64_t, std::span<uint64_t>, bool);

}  // namespace foothill::ir

#include "support/scalar.h"

#include <array>
#include <cmath>
#include <cstring>
#include <limits>

#include "support/format.h"

namespace foothill {
namespace {

template <typename T>
T saturate(double value) {
  using Limits = std::numeric_limits<T>;
  if (std::isnan(value)) return 0;
  if (value <= static_cast<double>(Limits::min())) return Limits::min();
  if (value >= static_cast<double>(Limits::max())) return Limits::max();
  return static_cast<T>(value);
}

}  // namespace

template <typename T>
T Scalar::as() const {
  if constexpr (std::is_class_v<T>) {
    return T(as<float>());
  } else {
    if (kind_ == Kind::kSigned) return static_cast<T>(static_cast<int64_t>(bits_));
    if (kind_ == Kind::kUnsigned) return static_cast<T>(bits_);
    if constexpr (std::is_integral_v<T> && !std::is_same_v<T, bool>) return saturate<T>(float_);
    return static_cast<T>(float_);
  }
}

template double Scalar::as<double>() const;
template int64_t Scalar::as<int64_t>() const;
template uint64_t Scalar::as<uint64_t>() const;
template bool Scalar::as<bool>() const;

Scalar Scalar::load(DType dtype, const std::byte* address) {
  // Users' buffers may hold any byte for true.
  if (dtype == DType::kBool) return *address != std::byte{0};
  return visit_dtype(dtype, [&]<typename T>(T value) -> Scalar {
    std::memcpy(static_cast<void*>(&value), address, sizeof(T));
    if constexpr (std::is_integral_v<T>) {
      return value;
    } else {
      return static_cast<double>(value);
    }
  });
}

void Scalar::store(DType dtype, std::byte* address) const {
  if (is_complex(dtype)) {
    store(real_type(dtype), address);
    return Scalar().store(real_type(dtype), address + size_of(real_type(dtype)));
  }
  visit_dtype(dtype, [&]<typename T>(T) {
    const T value = as<T>();
    std::memcpy(address, &value, sizeof(T));
  });
}

Scalar Scalar::converted(DType dtype) const {
  std::array<std::byte, sizeof(uint64_t)> element{};
  store(real_type(dtype), element.data());
  return load(real_type(dtype), element.data());
}

Scalar Scalar::lowest(DType dtype) {
  if (dtype == DType::kBool) return false;
  return Scalar(-std::numeric_limits<double>::infinity()).converted(dtype);
}

Scalar Scalar::highest(DType dtype) {
  return Scalar(std::numeric_limits<double>::infinity()).converted(dtype);
}

std::string to_string(const Scalar& scalar) {
  if (scalar.kind_ == Scalar::Kind::kFloat) return format("{}", scalar.float_);
  if (scalar.kind_ == Scalar::Kind::kUnsigned) return std::to_string(scalar.bits_);
  return std::to_string(scalar.as_int());
}

}  // namespace foothill

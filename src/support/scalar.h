// One number, and the conversions that define the `cast` primitive.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <string>

#include "support/dtype.h"

namespace foothill {

// Holds any element exactly: as a double, a signed or an unsigned 64-bit integer. An element of a
// narrow type is held as its code, not as the number that the code stands for. A complex
// element can be stored, with no imaginary part, but not loaded.
class Scalar {
 public:
  Scalar() = default;
  Scalar(double value) : kind_(Kind::kFloat), float_(value) {}
  template <std::signed_integral T>
  Scalar(T value) : bits_(static_cast<uint64_t>(static_cast<int64_t>(value))) {}
  template <std::unsigned_integral T>
  Scalar(T value) : kind_(Kind::kUnsigned), bits_(value) {}

  static Scalar load(DType dtype, const std::byte* address);
  // Integers wrap. Floats truncate towards zero and saturate, and NaN gives 0. Only zero is false.
  // A half type is reached through float32.
  void store(DType dtype, std::byte* address) const;
  Scalar converted(DType dtype) const;

  // The extremes of a type; the infinities for floats.
  static Scalar lowest(DType dtype);
  static Scalar highest(DType dtype);

  double as_double() const { return as<double>(); }
  int64_t as_int() const { return as<int64_t>(); }
  uint64_t as_unsigned() const { return as<uint64_t>(); }
  bool as_bool() const { return as<bool>(); }

  // The shortest text that reads back to the same number.
  friend std::string to_string(const Scalar& scalar);

 private:
  enum class Kind : uint8_t { kSigned, kUnsigned, kFloat };

  template <typename T>
  T as() const;

  Kind kind_ = Kind::kSigned;
  uint64_t bits_ = 0;
  double float_ = 0;
};

extern template double Scalar::as<double>() const;
extern template int64_t Scalar::as<int64_t>() const;
extern template uint64_t Scalar::as<uint64_t>() const;
extern template bool Scalar::as<bool>() const;

}  // namespace foothill

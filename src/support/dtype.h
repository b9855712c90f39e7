// Element types.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "support/half.h"

namespace foothill {

// Files store a type by its name, so the order here is free to change.
enum class DType : uint8_t {
  kBool,
  kI8,
  kI16,
  kI32,
  kI64,
  kU8,
  kU16,
  kU32,
  kU64,
  kF16,
  kBF16,
  kF32,
  kF64,
  // A real part and then an imaginary one, each of half the bits. See ir/complex.h.
  kC32,
  kC64,
  kC128,
  // GE's quantised types: integers under another name, which results keep. See `plain_type`.
  kQI8,
  kQI16,
  kQI32,
  kQU8,
  kQU16,
  // The narrow types are only stored, moved and converted: see ir/narrow.h. Each element takes a
  // byte, and its code is in the low bits, as in ml_dtypes.
  kF8E4M3FN,
  kF8E4M3FNUZ,
  kF8E5M2,
  kF8E5M2FNUZ,
  kF8E8M0,
  kF6E2M3,
  kF6E3M2,
  kF4E2M1,
  kI4,
  kU4,
  kI2,
  kU2,
};

const std::vector<DType>& all_dtypes();
size_t size_of(DType dtype);
size_t alignment_of(DType dtype);
int bit_width(DType dtype);  // The bits that matter, of the `size_of` bytes.
bool is_narrow(DType dtype);
bool is_complex(DType dtype);
// These are false for every narrow or complex type.
bool is_float(DType dtype);
bool is_half(DType dtype);
bool is_integer(DType dtype);  // Not bool.
bool is_signed_integer(DType dtype);

// The type of a complex number's parts. Other types stay.
DType real_type(DType dtype);
// The narrowest complex type whose parts hold a float type. A complex type stays.
DType complex_type(DType dtype);

// The integer type that a quantised type computes as. Other types stay.
constexpr DType plain_type(DType dtype) {
  // clang-format off
  switch (dtype) {
    case DType::kQI8: return DType::kI8;
    case DType::kQI16: return DType::kI16;
    case DType::kQI32: return DType::kI32;
    case DType::kQU8: return DType::kU8;
    case DType::kQU16: return DType::kU16;
    default: return dtype;
  }
  // clang-format on
}

std::string_view to_string(DType dtype);                  // "f32"
std::string_view numpy_name(DType dtype);                 // "float32"
std::optional<DType> parse_dtype(std::string_view name);  // Takes either spelling.

// A set that has an integer type also contains its quantised form, but does not list it.
class DTypeSet {
 public:
  constexpr DTypeSet(std::initializer_list<DType> dtypes = {}) {
    for (const DType dtype : dtypes) bits_ |= uint64_t{1} << static_cast<int>(plain_type(dtype));
  }
  constexpr bool contains(DType dtype) const { return (bits_ & DTypeSet{dtype}.bits_) != 0; }
  constexpr DTypeSet operator|(DTypeSet other) const {
    other.bits_ |= bits_;
    return other;
  }
  std::vector<DType> members() const;

 private:
  uint64_t bits_ = 0;
};

inline constexpr DTypeSet kBools{DType::kBool};
inline constexpr DTypeSet kFloats{DType::kF16, DType::kBF16, DType::kF32, DType::kF64};
inline constexpr DTypeSet kComplex{DType::kC32, DType::kC64, DType::kC128};
inline constexpr DTypeSet kSignedIntegers{DType::kI8, DType::kI16, DType::kI32, DType::kI64};
inline constexpr DTypeSet kUnsignedIntegers{DType::kU8, DType::kU16, DType::kU32, DType::kU64};
inline constexpr DTypeSet kIndices{DType::kI32, DType::kI64};
inline constexpr DTypeSet kIntegers = kSignedIntegers | kUnsignedIntegers;
inline constexpr DTypeSet kNumbers = kFloats | kIntegers;
inline constexpr DTypeSet kRealTypes = kNumbers | kBools;
// Every type that can be computed with.
inline constexpr DTypeSet kAnyType = kRealTypes | kComplex;

inline constexpr DTypeSet kFloat8s{DType::kF8E4M3FN, DType::kF8E4M3FNUZ, DType::kF8E5M2,
                                   DType::kF8E5M2FNUZ};
inline constexpr DTypeSet kNarrowFloats =
    kFloat8s | DTypeSet{DType::kF8E8M0, DType::kF6E2M3, DType::kF6E3M2, DType::kF4E2M1};
inline constexpr DTypeSet kNarrowIntegers{DType::kI4, DType::kU4, DType::kI2, DType::kU2};
inline constexpr DTypeSet kNarrow = kNarrowFloats | kNarrowIntegers;
// For operators that only move or convert their elements.
inline constexpr DTypeSet kStorable = kAnyType | kNarrow;

[[noreturn]] void fail_not_real(DType dtype);

// Calls `visitor(T{})`, where T is the C++ type that stores `dtype`. Fails for a complex type.
template <typename Visitor>
decltype(auto) visit_dtype(DType dtype, Visitor&& visitor) {
  if (is_complex(dtype)) fail_not_real(dtype);
  // clang-format off
  switch (plain_type(dtype)) {
    case DType::kBool: return visitor(bool{});
    case DType::kI8: return visitor(int8_t{});
    case DType::kI16: return visitor(int16_t{});
    case DType::kI32: return visitor(int32_t{});
    case DType::kI64: return visitor(int64_t{});
    case DType::kU8: return visitor(uint8_t{});
    case DType::kU16: return visitor(uint16_t{});
    case DType::kU32: return visitor(uint32_t{});
    case DType::kU64: return visitor(uint64_t{});
    case DType::kF16: return visitor(Float16{});
    case DType::kBF16: return visitor(BFloat16{});
    case DType::kF32: return visitor(float{});
    case DType::kF64: return visitor(double{});
    default: return visitor(uint8_t{});  // The code of a narrow type.
  }
  // clang-format on
}

}  // namespace foothill

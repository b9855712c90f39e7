#include "support/dtype.h"

#include <array>

#include "support/error.h"

namespace foothill {
namespace {

struct DTypeInfo {
  DType dtype;
  std::string_view name;
  std::string_view numpy_name;
  int bits;
};

// In the order of the enumeration.
constexpr auto kDTypes = std::to_array<DTypeInfo>({
    {DType::kBool, "bool", "bool", 8},
    {DType::kI8, "i8", "int8", 8},
    {DType::kI16, "i16", "int16", 16},
    {DType::kI32, "i32", "int32", 32},
    {DType::kI64, "i64", "int64", 64},
    {DType::kU8, "u8", "uint8", 8},
    {DType::kU16, "u16", "uint16", 16},
    {DType::kU32, "u32", "uint32", 32},
    {DType::kU64, "u64", "uint64", 64},
    {DType::kF16, "f16", "float16", 16},
    {DType::kBF16, "bf16", "bfloat16", 16},
    {DType::kF32, "f32", "float32", 32},
    {DType::kF64, "f64", "float64", 64},
    {DType::kC32, "c32", "complex32", 32},
    {DType::kC64, "c64", "complex64", 64},
    {DType::kC128, "c128", "complex128", 128},
    {DType::kQI8, "qi8", "qint8", 8},
    {DType::kQI16, "qi16", "qint16", 16},
    {DType::kQI32, "qi32", "qint32", 32},
    {DType::kQU8, "qu8", "quint8", 8},
    {DType::kQU16, "qu16", "quint16", 16},
    {DType::kF8E4M3FN, "f8e4m3fn", "float8_e4m3fn", 8},
    {DType::kF8E4M3FNUZ, "f8e4m3fnuz", "float8_e4m3fnuz", 8},
    {DType::kF8E5M2, "f8e5m2", "float8_e5m2", 8},
    {DType::kF8E5M2FNUZ, "f8e5m2fnuz", "float8_e5m2fnuz", 8},
    {DType::kF8E8M0, "f8e8m0", "float8_e8m0fnu", 8},
    {DType::kF6E2M3, "f6e2m3", "float6_e2m3fn", 6},
    {DType::kF6E3M2, "f6e3m2", "float6_e3m2fn", 6},
    {DType::kF4E2M1, "f4e2m1", "float4_e2m1fn", 4},
    {DType::kI4, "i4", "int4", 4},
    {DType::kU4, "u4", "uint4", 4},
    {DType::kI2, "i2", "int2", 2},
    {DType::kU2, "u2", "uint2", 2},
});

const DTypeInfo& info(DType dtype) { return kDTypes[static_cast<size_t>(dtype)]; }

}  // namespace

const std::vector<DType>& all_dtypes() {
  static const auto* const dtypes = [] {
    auto* list = new std::vector<DType>;
    for (const DTypeInfo& entry : kDTypes) list->push_back(entry.dtype);
    return list;
  }();
  return *dtypes;
}

size_t size_of(DType dtype) { return (info(dtype).bits + 7) / 8; }
size_t alignment_of(DType dtype) { return size_of(real_type(dtype)); }
int bit_width(DType dtype) { return info(dtype).bits; }
bool is_narrow(DType dtype) { return kNarrow.contains(dtype); }
bool is_complex(DType dtype) { return kComplex.contains(dtype); }
bool is_float(DType dtype) { return kFloats.contains(dtype); }
bool is_half(DType dtype) { return dtype == DType::kF16 || dtype == DType::kBF16; }
bool is_integer(DType dtype) { return kIntegers.contains(dtype); }
bool is_signed_integer(DType dtype) { return kSignedIntegers.contains(dtype); }
std::string_view to_string(DType dtype) { return info(dtype).name; }
std::string_view numpy_name(DType dtype) { return info(dtype).numpy_name; }

DType real_type(DType dtype) {
  if (dtype == DType::kC32) return DType::kF16;
  if (dtype == DType::kC64) return DType::kF32;
  return dtype == DType::kC128 ? DType::kF64 : dtype;
}

DType complex_type(DType dtype) {
  if (real_type(dtype) == DType::kF16) return DType::kC32;
  return real_type(dtype) == DType::kF64 ? DType::kC128 : DType::kC64;
}

void fail_not_real(DType dtype) {
  fail_unsupported(format("it takes real numbers, but is given {}", numpy_name(dtype)),
                   "apply it to the real and imaginary parts");
}

std::optional<DType> parse_dtype(std::string_view name) {
  for (const DTypeInfo& entry : kDTypes) {
    if (entry.name == name || entry.numpy_name == name) return entry.dtype;
  }
  return std::nullopt;
}

std::vector<DType> DTypeSet::members() const {
  std::vector<DType> found;
  for (const DTypeInfo& entry : kDTypes) {
    if (contains(entry.dtype) && entry.dtype == plain_type(entry.dtype))
      found.push_back(entry.dtype);
  }
  return found;
}

}  // namespace foothill

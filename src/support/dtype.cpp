#include "support/dtype.h"

#include <array>

namespace foothill {
namespace {

struct DTypeInfo {
  DType dtype;
  std::string_view name;
  std::string_view numpy_name;
  size_t size;
};

// In the order of the enumeration.
constexpr auto kDTypes = std::to_array<DTypeInfo>({
    {DType::kBool, "bool", "bool", 1},
    {DType::kI8, "i8", "int8", 1},
    {DType::kI16, "i16", "int16", 2},
    {DType::kI32, "i32", "int32", 4},
    {DType::kI64, "i64", "int64", 8},
    {DType::kU8, "u8", "uint8", 1},
    {DType::kU16, "u16", "uint16", 2},
    {DType::kU32, "u32", "uint32", 4},
    {DType::kU64, "u64", "uint64", 8},
    {DType::kF16, "f16", "float16", 2},
    {DType::kBF16, "bf16", "bfloat16", 2},
    {DType::kF32, "f32", "float32", 4},
    {DType::kF64, "f64", "float64", 8},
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

size_t size_of(DType dtype) { return info(dtype).size; }
bool is_float(DType dtype) { return kFloats.contains(dtype); }
bool is_half(DType dtype) { return dtype == DType::kF16 || dtype == DType::kBF16; }
bool is_integer(DType dtype) { return kIntegers.contains(dtype); }
bool is_signed_integer(DType dtype) { return kSignedIntegers.contains(dtype); }
std::string_view to_string(DType dtype) { return info(dtype).name; }
std::string_view numpy_name(DType dtype) { return info(dtype).numpy_name; }

std::optional<DType> parse_dtype(std::string_view name) {
  for (const DTypeInfo& entry : kDTypes) {
    if (entry.name == name || entry.numpy_name == name) return entry.dtype;
  }
  return std::nullopt;
}

std::vector<DType> DTypeSet::members() const {
  std::vector<DType> found;
  for (const DTypeInfo& entry : kDTypes) {
    if (contains(entry.dtype)) found.push_back(entry.dtype);
  }
  return found;
}

}  // namespace foothill

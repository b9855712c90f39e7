#include "graph/ge_types.h"

#include <array>
#include <utility>

#include "support/error.h"

namespace foothill::graph {
namespace {

constexpr auto kNumbering = std::to_array<std::pair<int64_t, DType>>({
    {0, DType::kF32},   {1, DType::kF16},   {2, DType::kI8},    {3, DType::kI32},
    {4, DType::kU8},    {6, DType::kI16},   {7, DType::kU16},   {8, DType::kU32},
    {9, DType::kI64},   {10, DType::kU64},  {11, DType::kF64},  {12, DType::kBool},
    {16, DType::kC64},  {17, DType::kC128}, {18, DType::kQI8},  {19, DType::kQI16},
    {20, DType::kQI32}, {21, DType::kQU8},  {22, DType::kQU16}, {27, DType::kBF16},
    {33, DType::kC32},
});

}  // namespace

std::optional<DType> dtype_from_ge(int64_t number) {
  for (const auto& [candidate, dtype] : kNumbering) {
    if (candidate == number) return dtype;
  }
  return std::nullopt;
}

DType require_dtype_from_ge(int64_t number) {
  if (const std::optional<DType> dtype = dtype_from_ge(number)) return *dtype;
  std::vector<std::string> choices;
  choices.reserve(kNumbering.size());
  for (const auto& [candidate, dtype] : kNumbering) {
    choices.push_back(format("{} ({})", numpy_name(dtype), candidate));
  }
  fail_unsupported(format("the data type with number {} is not supported", number),
                   format("use one of {}", join(choices)));
}

int64_t to_ge(DType dtype) {
  for (const auto& [number, candidate] : kNumbering) {
    if (candidate == dtype) return number;
  }
  fail_unsupported(format("the GE interface does not take the element type {}", numpy_name(dtype)),
                   "keep that type inside an ONNX model, or run the model with ge.load");
}

}  // namespace foothill::graph

// What the files of GE operators share. Only they include this.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "graph/op_def.h"
#include "ir/known.h"
#include "ir/ops.h"

namespace foothill::ops::ge {

using graph::OpBuilder;
using graph::OpContext;
using graph::OpFamily;
using graph::OpList;
using ir::Op;
using ir::Value;
using ir::Values;

// The C++ headers that declare the operators.
inline constexpr std::string_view kArrayOps = "array_ops.h";
inline constexpr std::string_view kBitwiseOps = "bitwise_ops.h";
inline constexpr std::string_view kElewiseOps = "elewise_calculation_ops.h";
inline constexpr std::string_view kExperimentOps = "experiment_ops.h";
inline constexpr std::string_view kMathOps = "math_ops.h";
inline constexpr std::string_view kMatrixOps = "matrix_calculation_ops.h";
inline constexpr std::string_view kNonlinearOps = "nonlinear_fuc_ops.h";
inline constexpr std::string_view kNormOps = "nn_norm_ops.h";
inline constexpr std::string_view kPadOps = "pad_ops.h";
inline constexpr std::string_view kReduceOps = "reduce_ops.h";
inline constexpr std::string_view kSelectionOps = "selection_ops.h";
inline constexpr std::string_view kSplitOps = "split_combination_ops.h";
inline constexpr std::string_view kTransformationOps = "transformation_ops.h";

// Starts a definition.
OpBuilder define(OpList& ops, std::string_view type, std::string_view header, std::string_view doc);
// The same, with the ports x and y.
OpBuilder define_unary(OpList& ops, std::string_view type, std::string_view header,
                       std::string_view doc, DTypeSet types = kAnyType);
// The same, with the ports x1, x2 and y, in the header of elementwise operators.
OpBuilder define_binary(OpList& ops, std::string_view type, std::string_view doc,
                        DTypeSet types = kNumbers);

// The lowerings of operators that are one primitive.
template <Op kOp>
Value unary_primitive(Value x) {
  return unary(kOp, x);
}
template <Op kOp>
Value binary_primitive(Value x1, Value x2) {
  return binary(kOp, x1, x2);
}

// For lowerings that widen their inputs, which would hide a difference.
void check_same_type(Value a, Value b);

// The one element of an input that names an axis.
int64_t single_axis(Value axis);

// Fails unless the attribute `name` is int32 or int64.
DType index_type(DType dtype, std::string_view name);

// Fails unless the attribute `name` is the number of `things`.
void check_count(std::string_view name, int64_t declared, size_t actual, std::string_view things);

// Fails because the attribute `name` is none of `choices`.
[[noreturn]] void fail_choice(std::string_view name, std::string_view value,
                              std::string_view choices);

}  // namespace foothill::ops::ge

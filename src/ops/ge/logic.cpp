// Comparisons, logic, bit operations and choices.
#include <algorithm>

#include "nn/activation.h"
#include "nn/arithmetic.h"
#include "ops/ge/common.h"

namespace foothill::ops::ge {
namespace {

Value select_rows(Value condition, Value x1, Value x2) {
  const int64_t rank = std::max(x1.rank(), x2.rank());
  if (condition.rank() == 1 && rank > 1) condition = unsqueeze(condition, ir::axis_range(1, rank));
  return select(condition, x1, x2);
}

void define_comparisons(OpList& ops) {
  define_binary(ops, "Equal", "x1 == x2.", kAnyType).lower(binary_primitive<Op::kEqual>);
  define_binary(ops, "NotEqual", "x1 != x2.", kAnyType).lower([](Value x1, Value x2) {
    return not_equal(x1, x2);
  });
  define_binary(ops, "Less", "x1 < x2.").lower(binary_primitive<Op::kLess>);
  define_binary(ops, "LessEqual", "x1 <= x2.").lower(binary_primitive<Op::kLessEqual>);
  define_binary(ops, "Greater", "x1 > x2.").lower([](Value x1, Value x2) { return x1 > x2; });
  define_binary(ops, "GreaterEqual", "x1 >= x2.").lower([](Value x1, Value x2) {
    return x1 >= x2;
  });
  define_unary(ops, "IsNan", kMathOps, "Where x is NaN.").lower(nn::is_nan);
  define_unary(ops, "IsInf", kMathOps, "Where x is infinite.").lower(nn::is_inf);
  define_unary(ops, "IsFinite", kMathOps, "Where x is neither infinite nor NaN.")
      .lower(nn::is_finite);
}

void define_bit_operations(OpList& ops) {
  define_binary(ops, "LogicalAnd", "x1 and x2.", kBools).lower(binary_primitive<Op::kAnd>);
  define_binary(ops, "LogicalOr", "x1 or x2.", kBools).lower(binary_primitive<Op::kOr>);
  define_unary(ops, "LogicalNot", kElewiseOps, "Not x.", kBools).lower(unary_primitive<Op::kNot>);
  define_binary(ops, "BitwiseAnd", "x1 & x2.", kIntegers).lower(binary_primitive<Op::kAnd>);
  define_binary(ops, "BitwiseOr", "x1 | x2.", kIntegers).lower(binary_primitive<Op::kOr>);
  define_binary(ops, "BitwiseXor", "x1 ^ x2.", kIntegers).lower(binary_primitive<Op::kXor>);
  define_unary(ops, "Invert", kElewiseOps, "x with every bit flipped.", kIntegers)
      .lower(unary_primitive<Op::kNot>);
  define(ops, "LeftShift", kBitwiseOps, "x << y.")
      .input("x", kIntegers)
      .input("y", kIntegers)
      .output("z")
      .lower(binary_primitive<Op::kShiftLeft>);
  define(ops, "RightShift", kBitwiseOps, "x >> y. A signed integer keeps its sign.")
      .input("x", kIntegers)
      .input("y", kIntegers)
      .output("z")
      .lower(binary_primitive<Op::kShiftRight>);
}

void define_choices(OpList& ops) {
  define(
      ops, "Select", kSelectionOps,
      "x1 where `condition` holds, else x2. A vector of conditions chooses along the first axis.")
      .input("condition", kBools)
      .input("x1")
      .input("x2")
      .output("y")
      .lower(select_rows);
  define(ops, "SelectV2", kSelectionOps,
         "`then` where `condition` holds, else `else`. All three broadcast.")
      .input("condition", kBools)
      .input("then")
      .input("else")
      .output("result")
      .lower([](Value condition, Value x1, Value x2) { return select(condition, x1, x2); });
  define(ops, "MaskedFill", kSelectionOps, "`value` where `mask` holds, else x.")
      .input("x")
      .input("mask", kBools)
      .input("value")
      .output("y")
      .lower([](Value x, Value mask, Value value) { return select(mask, value, x); });
  define(ops, "ClipByValue", kElewiseOps,
         "min(max(x, clip_value_min), clip_value_max). Complex numbers have NumPy's order.")
      .input("x", kNumbers | kComplex)
      .input("clip_value_min", kNumbers | kComplex)
      .input("clip_value_max", kNumbers | kComplex)
      .output("y")
      .lower([](Value x, Value low, Value high) { return nn::clip(x, low, high); });
}

const OpFamily kLogic([](OpList& ops) {
  define_comparisons(ops);
  define_bit_operations(ops);
  define_choices(ops);
});

}  // namespace
}  // namespace foothill::ops::ge

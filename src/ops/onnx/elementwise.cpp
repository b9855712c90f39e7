// Arithmetic, comparisons, logic and casts.
#include <limits>

#include "ir/narrow.h"
#include "nn/activation.h"
#include "nn/arithmetic.h"
#include "ops/onnx/common.h"

namespace foothill::onnx {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

void define_unary(OpBuilder op, DTypeSet types, Op primitive) {
  op.input("X", types).output("Y").lower([primitive](Value x) { return unary(primitive, x); });
}

OpBuilder with_two_inputs(OpBuilder op, DTypeSet types) {
  return op.input("A", types).input("B", types).output("C");
}

void define_binary(OpBuilder op, DTypeSet types, Op primitive) {
  with_two_inputs(op, types).lower(
      [primitive](Value a, Value b) { return binary(primitive, a, b); });
}

// Half types stay wide until the end.
Value fold(Op primitive, const Values& parts) {
  if (parts.empty()) fail("it has no inputs", "give it at least one");
  Value result = widen(parts[0]);
  for (size_t i = 1; i < parts.size(); ++i) result = binary(primitive, result, widen(parts[i]));
  return result;
}

void define_variadic(OpBuilder op, Op primitive) {
  op.dynamic_input("data", kNumbers).output("result").lower([primitive](const Values& parts) {
    const Value result = fold(primitive, parts);
    return cast(result, parts[0].dtype());
  });
}

Value bit_shift(Value x, Value count, const std::string& direction) {
  const bool left = choice<bool>("direction", direction, {{"LEFT", true}, {"RIGHT", false}});
  return left ? x << count : x >> count;
}

Value is_inf(Value x, bool detect_negative, bool detect_positive) {
  x = decoded(x);
  if (detect_negative && detect_positive) return nn::is_inf(x);
  if (detect_negative || detect_positive) return equal(x, detect_negative ? -kInfinity : kInfinity);
  return x.builder().full(DType::kBool, x.shape(), false);
}

void define_functions(OpList& ops) {
  define_unary(ops.onnx("Abs"), kNumbers, Op::kAbs);
  define_unary(ops.onnx("Neg"), kNumbers, Op::kNeg);
  define_unary(ops.onnx("Floor"), kFloats, Op::kFloor);
  define_unary(ops.onnx("Ceil"), kFloats, Op::kCeil);
  define_unary(ops.onnx("Round", 11), kFloats, Op::kRound);
  define_unary(ops.onnx("Sqrt"), kFloats, Op::kSqrt);
  define_unary(ops.onnx("Exp"), kFloats, Op::kExp);
  define_unary(ops.onnx("Expm1", 29), kFloats, Op::kExpm1);
  define_unary(ops.onnx("Log"), kFloats, Op::kLog);
  define_unary(ops.onnx("Log1p", 29), kFloats, Op::kLog1p);
  define_unary(ops.onnx("Erf", 9), kFloats, Op::kErf);
  define_unary(ops.onnx("Sin", 7), kFloats, Op::kSin);
  define_unary(ops.onnx("Cos", 7), kFloats, Op::kCos);
  define_unary(ops.onnx("Tan", 7), kFloats, Op::kTan);
  define_unary(ops.onnx("Asin", 7), kFloats, Op::kAsin);
  define_unary(ops.onnx("Acos", 7), kFloats, Op::kAcos);
  define_unary(ops.onnx("Atan", 7), kFloats, Op::kAtan);
  define_unary(ops.onnx("Sinh", 9), kFloats, Op::kSinh);
  define_unary(ops.onnx("Cosh", 9), kFloats, Op::kCosh);
  define_unary(ops.onnx("Tanh"), kFloats, Op::kTanh);
  define_unary(ops.onnx("Asinh", 9), kFloats, Op::kAsinh);
  define_unary(ops.onnx("Acosh", 9), kFloats, Op::kAcosh);
  define_unary(ops.onnx("Atanh", 9), kFloats, Op::kAtanh);
  ops.onnx("Reciprocal").input("X", kFloats).output("Y").lower([](Value x) { return 1 / x; });
  ops.onnx("Sign", 9).input("X", kNumbers).output("Y").lower(nn::sign);
}

void define_arithmetic(OpList& ops) {
  define_binary(ops.onnx("Add", 7), kNumbers, Op::kAdd);
  define_binary(ops.onnx("Sub", 7), kNumbers, Op::kSub);
  define_binary(ops.onnx("Mul", 7), kNumbers, Op::kMul);
  define_binary(ops.onnx("Div", 7), kNumbers, Op::kDiv);
  with_two_inputs(ops.onnx("Pow", 7), kNumbers).lower(nn::power);
  with_two_inputs(ops.onnx("Mod", 10), kNumbers)
      .attr("fmod", false)
      .lower([](Value a, Value b, bool fmod) { return fmod ? a % b : nn::floor_modulo(a, b); });

  define_variadic(ops.onnx("Sum"), Op::kAdd);
  define_variadic(ops.onnx("Max"), Op::kMax);
  define_variadic(ops.onnx("Min"), Op::kMin);
  ops.onnx("Mean").dynamic_input("data", kFloats).output("mean").lower([](const Values& parts) {
    const Value sum = fold(Op::kAdd, parts);
    return cast(sum / parts.size(), parts[0].dtype());
  });

  ops.onnx("Clip", 6)
      .input("input", kFloats)
      .output("output")
      .attr("min", std::numeric_limits<float>::lowest())
      .attr("max", std::numeric_limits<float>::max())
      .lower([](Value x, double low, double high) { return nn::clip(x, low, high); });
  ops.onnx("Clip", 11)
      .input("input", kNumbers)
      .optional_input("min", kNumbers)
      .optional_input("max", kNumbers)
      .output("output")
      .lower([](Value x, OptionalValue low, OptionalValue high) { return nn::clip(x, low, high); });
}

void define_logic(OpList& ops) {
  define_binary(ops.onnx("Equal", 7), kAnyType, Op::kEqual);
  define_binary(ops.onnx("Less", 7), kNumbers, Op::kLess);
  define_binary(ops.onnx("LessOrEqual", 12), kNumbers, Op::kLessEqual);
  with_two_inputs(ops.onnx("Greater", 7), kNumbers).lower([](Value a, Value b) { return a > b; });
  with_two_inputs(ops.onnx("GreaterOrEqual", 12), kNumbers).lower([](Value a, Value b) {
    return a >= b;
  });
  ops.onnx("IsNaN", 9).input("X", kFloats | kFloat8s).output("Y").lower([](Value x) {
    return nn::is_nan(decoded(x));
  });
  ops.onnx("IsInf", 10)
      .input("X", kFloats | kFloat8s)
      .output("Y")
      .attr("detect_negative", true)
      .attr("detect_positive", true)
      .lower(is_inf);
  ops.onnx("Where", 9)
      .input("condition", kBools)
      .input("X")
      .input("Y")
      .output("output")
      .lower([](Value condition, Value x, Value y) { return select(condition, x, y); });

  define_unary(ops.onnx("Not"), kBools, Op::kNot);
  define_binary(ops.onnx("And", 7), kBools, Op::kAnd);
  define_binary(ops.onnx("Or", 7), kBools, Op::kOr);
  define_binary(ops.onnx("Xor", 7), kBools, Op::kXor);

  define_unary(ops.onnx("BitwiseNot", 18), kIntegers, Op::kNot);
  define_binary(ops.onnx("BitwiseAnd", 18), kIntegers, Op::kAnd);
  define_binary(ops.onnx("BitwiseOr", 18), kIntegers, Op::kOr);
  define_binary(ops.onnx("BitwiseXor", 18), kIntegers, Op::kXor);
  with_two_inputs(ops.onnx("BitShift", 11), kIntegers)
      .required_attr<std::string>("direction")
      .lower(bit_shift);
}

const OpFamily kElementwise([](OpList& ops) {
  define_functions(ops);
  define_arithmetic(ops);
  define_logic(ops);
});

}  // namespace
}  // namespace foothill::onnx

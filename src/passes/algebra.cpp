#include <cmath>

#include "ir/ops.h"
#include "passes/rules.h"

namespace foothill::passes {
namespace {

using ir::Node;
using ir::Op;
using ir::Value;

std::optional<double> number_of(Value value) {
  const auto literal = literal_of(value.builder().program(), value.id());
  return literal ? std::optional(literal->as_double()) : std::nullopt;
}

// x + (-0) and x - (+0) are x for every float, and the other zeros lose the sign of a zero x.
bool is_neutral_zero(Value value, bool negative) {
  const auto number = number_of(value);
  return number == 0.0 && (!is_float(value.dtype()) || std::signbit(*number) == negative);
}

bool holds_every_value(DType wide, DType narrow) {
  if (narrow == DType::kBool) return true;
  if (size_of(wide) <= size_of(narrow)) return false;
  if (is_float(narrow) || is_float(wide)) return is_float(narrow) && is_float(wide);
  return is_signed_integer(wide) || !is_signed_integer(narrow);
}

std::optional<Value> simplify_cast(Rewriter& rewriter, const Node& node, Value x) {
  if (x.dtype() == node.type.dtype) return x;
  if (x.op() != Op::kCast || !holds_every_value(x.dtype(), x.operand(0).dtype())) {
    return std::nullopt;
  }
  return rewriter.emit({.op = Op::kCast, .type = node.type, .operands = {x.operand(0).id()}});
}

std::optional<Value> simplify_division(Value x, Value divisor) {
  const auto number = number_of(divisor);
  if (number == 1.0) return x;
  if (!number || !is_float(x.dtype())) return std::nullopt;
  int exponent = 0;
  const double inverse = 1.0 / *number;
  const bool is_exact = std::fabs(std::frexp(*number, &exponent)) == 0.5 &&
                        std::isfinite(inverse) &&
                        Scalar(inverse).converted(x.dtype()).as_double() == inverse;
  return is_exact ? std::optional(x * inverse) : std::nullopt;
}

std::optional<Value> simplify_power(Value x, Value exponent) {
  const auto number = number_of(exponent);
  if (number == 1.0) return x;
  if (number == 2.0) return x * x;
  // Two roundings in place of one, which a half type could not afford.
  if (number == 3.0 && !is_half(x.dtype())) return x * x * x;
  if (number == -1.0 && is_float(x.dtype())) return 1 / x;
  return std::nullopt;
}

}  // namespace

std::optional<Value> simplify_algebra(Rewriter& rewriter, const Node& node) {
  if (!is_elementwise(node.op)) return std::nullopt;
  const Value a = rewriter.operand(node, 0);
  const Value b = rewriter.operand(node, node.operands.size() - 1);
  const auto when = [](bool holds, Value value) {
    return holds ? std::optional(value) : std::nullopt;
  };
  switch (node.op) {
    case Op::kCast:
      return simplify_cast(rewriter, node, a);
    case Op::kNeg:
    case Op::kNot:
      return a.op() == node.op ? std::optional(a.operand(0)) : std::nullopt;
    case Op::kAdd:
      return is_neutral_zero(b, true) ? a : when(is_neutral_zero(a, true), b);
    case Op::kSub:
      return when(is_neutral_zero(b, false), a);
    case Op::kMul:
      return number_of(b) == 1.0 ? a : when(number_of(a) == 1.0, b);
    case Op::kDiv:
      return simplify_division(a, b);
    case Op::kPow:
      return simplify_power(a, b);
    case Op::kMax:
    case Op::kMin:
    case Op::kAnd:
    case Op::kOr:
      return when(a.same_as(b), a);
    case Op::kSelect: {
      const Value if_true = rewriter.operand(node, 1);
      if (const auto condition = number_of(a)) return *condition != 0 ? if_true : b;
      return when(if_true.same_as(b), b);
    }
    default:
      return std::nullopt;
  }
}

}  // namespace foothill::passes

#include "ir/arithmetic.h"

#include <algorithm>
#include <cmath>

#include "support/error.h"

namespace foothill::ir {
namespace {

// clang-format off
Scalar apply_float(Op op, double a, double b) {
  switch (op) {
    case Op::kFinite: return a;
    case Op::kNeg: return -a;
    case Op::kAbs: return std::fabs(a);
    case Op::kFloor: return std::floor(a);
    case Op::kCeil: return std::ceil(a);
    case Op::kRound: return std::nearbyint(a);
    case Op::kTrunc: return std::trunc(a);
    case Op::kSqrt: return std::sqrt(a);
    case Op::kExp: return std::exp(a);
    case Op::kExpm1: return std::expm1(a);
    case Op::kLog: return std::log(a);
    case Op::kLog1p: return std::log1p(a);
    case Op::kTanh: return std::tanh(a);
    case Op::kErf: return std::erf(a);
    case Op::kSin: return std::sin(a);
    case Op::kCos: return std::cos(a);
    case Op::kTan: return std::tan(a);
    case Op::kAsin: return std::asin(a);
    case Op::kAcos: return std::acos(a);
    case Op::kAtan: return std::atan(a);
    case Op::kSinh: return std::sinh(a);
    case Op::kCosh: return std::cosh(a);
    case Op::kAsinh: return std::asinh(a);
    case Op::kAcosh: return std::acosh(a);
    case Op::kAtanh: return std::atanh(a);
    case Op::kAdd: return a + b;
    case Op::kSub: return a - b;
    case Op::kMul: return a * b;
    case Op::kDiv: return a / b;
    case Op::kRem: return std::fmod(a, b);
    case Op::kPow: return std::pow(a, b);
    case Op::kAtan2: return std::atan2(a, b);
    case Op::kMax: return a > b || std::isnan(a) ? a : b;
    case Op::kMin: return a < b || std::isnan(a) ? a : b;
    case Op::kEqual: return a == b;
    case Op::kLess: return a < b;
    case Op::kLessEqual: return a <= b;
    default: fail_internal("not a floating-point primitive");
  }
}
// clang-format on

// A negative exponent gives the truncated quotient: 0, unless the base is 1 or -1.
template <typename T>
uint64_t integer_power(T base, T exponent) {
  if constexpr (std::is_signed_v<T>) {
    if (exponent < 0 && base != 1 && base != -1) return 0;
  }
  uint64_t result = 1;
  auto square = static_cast<uint64_t>(base);
  for (auto bits = static_cast<uint64_t>(exponent); bits != 0; bits >>= 1) {
    if ((bits & 1) != 0) result *= square;
    square *= square;
  }
  return result;
}

// clang-format off
template <typename T>
Scalar apply_integer(Op op, uint64_t width, T a, T b) {
  // Unsigned arithmetic wraps, as the primitives do.
  const auto x = static_cast<uint64_t>(a);
  const auto y = static_cast<uint64_t>(b);
  const bool negative = std::is_signed_v<T> && static_cast<int64_t>(x) < 0;
  const bool by_minus_one = std::is_signed_v<T> && b == static_cast<T>(-1);
  switch (op) {
    case Op::kNeg: return -x;
    case Op::kAbs: return negative ? -x : x;
    case Op::kNot: return ~x;
    case Op::kAdd: return x + y;
    case Op::kSub: return x - y;
    case Op::kMul: return x * y;
    case Op::kDiv: return b == 0 ? 0 : by_minus_one ? -x : static_cast<uint64_t>(a / b);
    case Op::kRem: return b == 0 || by_minus_one ? 0 : a % b;
    case Op::kPow: return integer_power(a, b);
    case Op::kMax: return std::max(a, b);
    case Op::kMin: return std::min(a, b);
    case Op::kAnd: return x & y;
    case Op::kOr: return x | y;
    case Op::kXor: return x ^ y;
    case Op::kShiftLeft: return y < width ? x << y : 0;
    case Op::kShiftRight: return y < width ? a >> y : static_cast<T>(negative ? -1 : 0);
    case Op::kEqual: return a == b;
    case Op::kLess: return a < b;
    case Op::kLessEqual: return a <= b;
    default: fail_internal("not an integer primitive");
  }
}
// clang-format on

}  // namespace

Scalar apply(Op op, DType dtype, Scalar a, Scalar b) {
  if (is_float(dtype)) return apply_float(op, a.as_double(), b.as_double());
  if (dtype == DType::kBool && op == Op::kNot) return !a.as_bool();
  const uint64_t width = 8 * size_of(dtype);
  if (is_signed_integer(dtype)) return apply_integer(op, width, a.as_int(), b.as_int());
  return apply_integer(op, width, a.as_unsigned(), b.as_unsigned());
}

}  // namespace foothill::ir

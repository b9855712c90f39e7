// The elementwise functions of complex numbers, over their parts. The inverse functions follow
// Kahan's "Branch Cuts for Complex Elementary Functions": the sign of a zero picks a cut's side.
#include <cmath>
#include <limits>
#include <numbers>

#include "ir/complex.h"
#include "ir/ops.h"

namespace foothill::ir {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

// x + iy, in float32 or float64.
struct Parts {
  Value x;
  Value y;
};

Parts parts_of(Value z) { return {widen(real_part(z)), widen(imaginary_part(z))}; }
Parts times_i(Parts z) { return {-z.y, z.x}; }
Parts over_i(Parts z) { return {z.y, -z.x}; }
Parts choose(Value condition, Parts a, Parts b) {
  return {select(condition, a.x, b.x), select(condition, a.y, b.y)};
}

bool is_double(Value x) { return x.dtype() == DType::kF64; }
Value number_like(Value x, double number) { return x.builder().scalar(x.dtype(), number); }
Value atan2(Value y, Value x) { return binary(Op::kAtan2, y, x); }
Value has_nan(Parts z) { return not_equal(z.x, z.x) | not_equal(z.y, z.y); }
Value is_zero(Parts z) { return equal(z.x, 0) & equal(z.y, 0); }

// x, negated where the sign bit of `sign` is set.
Value times_sign(Value x, Value sign) {
  return select(bitcast(sign, is_double(sign) ? DType::kI64 : DType::kI32) < 0, -x, x);
}

// The number that x is everywhere, if that is plain to see.
std::optional<double> literal(Value x) {
  constexpr int kDeepestSearch = 8;
  for (int depth = 0; depth < kDeepestSearch; ++depth) {
    if (x.op() != Op::kView && x.op() != Op::kReshape) break;
    x = x.operand(0);
  }
  const std::optional<Scalar> number = uniform_value(x.node());
  return number ? std::optional(number->as_double()) : std::nullopt;
}

bool is_real(Value z) { return literal(imaginary_part(z)) == 0.0; }

// Scales z by a power of 4, so that its squares neither overflow nor vanish.
class Rescaled {
 public:
  explicit Rescaled(Parts z) : factor_(is_double(z.x) ? 0x1p700 : 0x1p90) {
    const double limit = is_double(z.x) ? 0x1p400 : 0x1p50;
    const Value larger = maximum(abs(z.x), abs(z.y));
    is_large_ = larger > limit;
    is_small_ = larger < 1 / limit;
    x_ = z.x;
    const Value scale = by_size(1 / factor_, factor_, 1);
    x_ = z.x * scale;
    const Value y = z.y * scale;
    // An infinite part outweighs a NaN.
    const Value is_infinite = equal(abs(z.x), kInfinity) | equal(abs(z.y), kInfinity);
    norm_ = select(is_infinite, kInfinity, x_ * x_ + y * y);
  }

  Value modulus() const { return sqrt(norm_) * by_size(factor_, 1 / factor_, 1); }
  Value log_modulus() const {
    return 0.5 * log(norm_) + by_size(std::log(factor_), -std::log(factor_), 0);
  }
  // sqrt((|x| + |z|) / 2), the larger part of the square root.
  Value root() const {
    return sqrt(0.5 * (abs(x_) + sqrt(norm_))) *
           by_size(std::sqrt(factor_), 1 / std::sqrt(factor_), 1);
  }

 private:
  Value by_size(double if_large, double if_small, double otherwise) const {
    return select(is_large_, if_large, select(is_small_, if_small, number_like(x_, otherwise)));
  }

  double factor_;
  Value is_large_;
  Value is_small_;
  Value x_;
  Value norm_;
};

Parts multiply(Parts a, Parts b) { return {a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x}; }

// Smith's method, which squares nothing.
Parts divide(Parts a, Parts b) {
  const double half_of_largest = is_double(a.x) ? 0x1p1022 : 0x1p126;
  const Value largest = maximum(maximum(abs(a.x), abs(a.y)), maximum(abs(b.x), abs(b.y)));
  const Value scale = select(largest > half_of_largest, 0.5, number_like(a.x, 1));
  const Value by_zero = is_zero(b);
  const Value turns = abs(b.x) < abs(b.y);
  a = choose(turns, over_i(a), a);
  b = choose(turns, over_i(b), b);
  const Value ratio = b.y / b.x;
  const Parts top{a.x * scale, a.y * scale};
  const Value bottom = select(by_zero, 0, b.x * scale + b.y * scale * ratio);
  const Parts turned = choose(by_zero, top, {top.x + top.y * ratio, top.y - top.x * ratio});
  return {turned.x / bottom, turned.y / bottom};
}

Parts square_root(Parts z) {
  const Value is_vertical = equal(abs(z.y), kInfinity);
  const Value larger = select(is_vertical, kInfinity, Rescaled(z).root());
  const Value smaller = select(is_vertical | equal(larger, 0), larger, abs(z.y) / (2 * larger));
  const Parts root = choose(z.x < 0, {smaller, larger}, {larger, smaller});
  return {root.x, times_sign(root.y, z.y)};
}

// size * factor, in which a factor of 0 wins over a size that overflowed.
Value damped(Value size, Value factor) {
  return select(equal(factor, 0), times_sign(factor, size), size * factor);
}

Parts exponential(Parts z) {
  // exp(x) overflows before its product with a cosine does, so a large one comes in two halves.
  const Value is_large = z.x > (is_double(z.x) ? 700 : 80);
  const Value first = exp(select(is_large, 0.5 * z.x, z.x));
  const Value second = select(is_large, first, 1);
  return {first * cos(z.y) * second, select(equal(z.y, 0), z.y, first * sin(z.y) * second)};
}

Parts exponential_minus_one(Parts z) {
  const Parts whole = exponential(z);
  const Value half_sine = sin(0.5 * z.y);
  const Value near_zero = expm1(z.x) * cos(z.y) - 2 * half_sine * half_sine;
  return {select(z.x < 1, near_zero, whole.x - 1), whole.y};
}

Parts logarithm(Parts z) {
  const Value larger = maximum(abs(z.x), abs(z.y));
  const Value smaller = minimum(abs(z.x), abs(z.y));
  const Value near_one = 0.5 * log1p((larger - 1) * (larger + 1) + smaller * smaller);
  return {select((larger > 0.5) & (larger < 2), near_one, Rescaled(z).log_modulus()),
          atan2(z.y, z.x)};
}

Parts logarithm_of_one_plus(Parts z) {
  const Parts whole = logarithm({1 + z.x, z.y});
  const Value near_zero = 0.5 * log1p(z.x * (2 + z.x) + z.y * z.y);
  return {select(maximum(abs(z.x), abs(z.y)) < 0.5, near_zero, whole.x), whole.y};
}

Parts hyperbolic_sine(Parts z) {
  return {unary(Op::kSinh, z.x) * cos(z.y), damped(unary(Op::kCosh, z.x), sin(z.y))};
}

Parts hyperbolic_cosine(Parts z) {
  return {unary(Op::kCosh, z.x) * cos(z.y), damped(unary(Op::kSinh, z.x), sin(z.y))};
}

Parts hyperbolic_tangent(Parts z) {
  constexpr double kSaturated = 20;
  const Value tangent = unary(Op::kTan, z.y);
  const Value secant_squared = 1 + tangent * tangent;
  const Value sine = unary(Op::kSinh, z.x);
  const Value bottom = 1 + secant_squared * sine * sine;
  return choose(
      abs(z.x) > kSaturated,
      {times_sign(number_like(z.x, 1), z.x), 4 * tangent / secant_squared * exp(-2 * abs(z.x))},
      {secant_squared * sqrt(1 + sine * sine) * sine / bottom, tangent / bottom});
}

Parts inverse_sine(Parts z) {
  const Parts a = square_root({1 - z.x, -z.y});
  const Parts b = square_root({1 + z.x, z.y});
  return {atan2(z.x, a.x * b.x - a.y * b.y), unary(Op::kAsinh, a.x * b.y - a.y * b.x)};
}

Parts inverse_cosine(Parts z) {
  const Parts a = square_root({1 - z.x, -z.y});
  const Parts b = square_root({1 + z.x, z.y});
  return {2 * atan2(a.x, b.x), unary(Op::kAsinh, a.y * b.x - a.x * b.y)};
}

Parts inverse_hyperbolic_cosine(Parts z) {
  const Parts a = square_root({z.x - 1, z.y});
  const Parts b = square_root({z.x + 1, z.y});
  return {unary(Op::kAsinh, a.x * b.x + a.y * b.y), 2 * atan2(a.y, b.x)};
}

Parts inverse_hyperbolic_tangent(Parts z) {
  constexpr double kAtThePole = 1e-16;
  const Value distance = Rescaled({1 - abs(z.x), z.y}).modulus();
  const Value size = select(distance < kAtThePole, 0.5 * (std::numbers::ln2 - log(distance)),
                            0.25 * log1p(4 * (abs(z.x) / distance) / distance));
  return {times_sign(size, z.x), 0.5 * (atan2(z.y, 1 + z.x) + atan2(z.y, 1 - z.x))};
}

Parts whole_power(Parts base, int exponent) {
  if (exponent < 0) {
    return divide({number_like(base.x, 1), number_like(base.x, 0)}, whole_power(base, -exponent));
  }
  if (exponent == 1) return base;
  const Parts half = whole_power(base, exponent / 2);
  return exponent % 2 == 0 ? multiply(half, half) : multiply(multiply(half, half), base);
}

Parts power(Value a, Value b) {
  // The exponential magnifies the error of the logarithm.
  const Parts base = parts_of(cast(a, DType::kC128));
  constexpr double kLargestMultiplied = 100;
  const double whole = is_real(b) ? literal(real_part(b)).value_or(0) : 0;
  if (whole != 0 && whole == std::trunc(whole) && std::fabs(whole) < kLargestMultiplied) {
    return whole_power(base, static_cast<int>(whole));
  }
  const Parts exponent = parts_of(cast(b, DType::kC128));
  const Value zero = number_like(base.x, 0);
  const Parts general = exponential(multiply(exponent, logarithm(base)));
  return choose(is_zero(exponent), {number_like(base.x, 1), zero},
                choose(is_zero(base) & (exponent.x > 0), {zero, zero}, general));
}

// `op` is less or less_equal.
Value compare(Op op, Parts a, Parts b) {
  return ~has_nan(a) & ~has_nan(b) & select(equal(a.x, b.x), binary(op, a.y, b.y), a.x < b.x);
}

// clang-format off
std::optional<Parts> apply(Op op, Parts z) {
  switch (op) {
    case Op::kNeg:
    case Op::kFloor:
    case Op::kCeil:
    case Op::kRound:
    case Op::kTrunc: return Parts{unary(op, z.x), unary(op, z.y)};
    case Op::kSqrt: return square_root(z);
    case Op::kExp: return exponential(z);
    case Op::kExpm1: return exponential_minus_one(z);
    case Op::kLog: return logarithm(z);
    case Op::kLog1p: return logarithm_of_one_plus(z);
    case Op::kSinh: return hyperbolic_sine(z);
    case Op::kCosh: return hyperbolic_cosine(z);
    case Op::kTanh: return hyperbolic_tangent(z);
    case Op::kSin: return over_i(hyperbolic_sine(times_i(z)));
    case Op::kCos: return hyperbolic_cosine(times_i(z));
    case Op::kTan: return over_i(hyperbolic_tangent(times_i(z)));
    case Op::kAsin: return inverse_sine(z);
    case Op::kAcos: return inverse_cosine(z);
    case Op::kAtan: return over_i(inverse_hyperbolic_tangent(times_i(z)));
    case Op::kAsinh: return over_i(inverse_sine(times_i(z)));
    case Op::kAcosh: return inverse_hyperbolic_cosine(z);
    case Op::kAtanh: return inverse_hyperbolic_tangent(z);
    default: return std::nullopt;
  }
}
// clang-format on

std::optional<Parts> apply(Op op, Value left, Value right) {
  const Parts a = parts_of(left);
  const Parts b = parts_of(right);
  switch (op) {
    case Op::kAdd:
    case Op::kSub:
      return Parts{binary(op, a.x, b.x), binary(op, a.y, b.y)};
    case Op::kMul:
      if (is_real(right)) return Parts{a.x * b.x, a.y * b.x};
      return is_real(left) ? Parts{a.x * b.x, a.x * b.y} : multiply(a, b);
    case Op::kDiv:
      return is_real(right) ? Parts{a.x / b.x, a.y / b.x} : divide(a, b);
    case Op::kPow:
      return power(left, right);
    case Op::kMax:
      return choose(has_nan(a) | compare(Op::kLessEqual, b, a), a, b);
    case Op::kMin:
      return choose(has_nan(a) | compare(Op::kLessEqual, a, b), a, b);
    default:
      return std::nullopt;
  }
}

Value rounded(Parts z, DType dtype) { return cast(make_complex(z.x, z.y), dtype); }

}  // namespace

std::optional<Value> complex_unary(Op op, Value x) {
  if (op == Op::kAbs) return cast(Rescaled(parts_of(x)).modulus(), real_type(x.dtype()));
  const std::optional<Parts> result = apply(op, parts_of(x));
  return result ? std::optional(rounded(*result, x.dtype())) : std::nullopt;
}

std::optional<Value> complex_binary(Op op, Value a, Value b) {
  if (op == Op::kEqual) {
    return equal(real_part(a), real_part(b)) & equal(imaginary_part(a), imaginary_part(b));
  }
  if (is_comparison(op)) return compare(op, parts_of(a), parts_of(b));
  const std::optional<Parts> result = apply(op, a, b);
  if (!result) return std::nullopt;
  return broadcast_to(rounded(*result, a.dtype()),
                      broadcast_shapes(a.builder(), a.shape(), b.shape()));
}

}  // namespace foothill::ir

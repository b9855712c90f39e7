// Elementwise functions of one tensor.
#include <cmath>
#include <limits>

#include "nn/arithmetic.h"
#include "ops/ge/common.h"

namespace foothill::ops::ge {
namespace {

constexpr double kNaturalBase = -1;

// shift + scale * x, widened. Adding a shift of 0 would clear the sign of a zero.
Value affine(Value x, double scale, double shift) {
  const Value product = nn::scaled(widen(x), scale);
  return shift == 0 ? product : product + shift;
}

void check_base(double base) {
  if (base != kNaturalBase && !std::isgreater(base, 0)) {
    fail(format("the base is {}", base), "make it positive, or -1 for e");
  }
}

Value exponential(Value x, double base, double scale, double shift) {
  check_base(base);
  const Value exponent = affine(x, scale, shift);
  return cast(base == kNaturalBase ? exp(exponent) : ir::pow(base, exponent), x.dtype());
}

Value logarithm(Value x, double base, double scale, double shift) {
  check_base(base);
  if (!(kFloats | kComplex).contains(x.dtype())) x = cast(x, DType::kF32);
  const Value natural = log(affine(x, scale, shift));
  return cast(base == kNaturalBase ? natural : natural / std::log(base), x.dtype());
}

// To a multiple of a power of ten, exactly. A result outside the type wraps.
Value round_integers(Value x, int64_t decimals) {
  constexpr int64_t kMostDigits = std::numeric_limits<int64_t>::digits10;
  if (decimals < -kMostDigits) {
    fail(format("decimals is {}, and x is {}", decimals, x),
         format("use {} or more for integers", -kMostDigits));
  }
  int64_t unit = 1;
  for (int64_t i = decimals; i < 0; ++i) unit *= 10;
  const Value wide = x.dtype() == DType::kU64 ? x : cast(x, DType::kI64);
  const Value rest = wide % unit;
  // An odd quotient tips a tie away from zero.
  const Value goes_out = abs(rest) + ((wide / unit) & 1) > unit / 2;
  return cast(wide - rest + select(goes_out, nn::sign(wide) * unit, 0), x.dtype());
}

Value round_to_decimals(Value x, int64_t decimals) {
  if (is_complex(x.dtype())) {
    const Value real = round_to_decimals(real_part(x), decimals);
    return make_complex(real, round_to_decimals(imaginary_part(x), decimals));
  }
  if (!is_float(x.dtype())) return decimals >= 0 ? x : round_integers(x, decimals);
  if (decimals == 0) return round(x);
  const Value wide = widen(x);
  const double factor = std::pow(10.0, std::fabs(static_cast<double>(decimals)));
  const Value whole = round(decimals > 0 ? wide * factor : wide / factor);
  // Where the factor or the product overflows, x has no digits to lose, or loses them all.
  const Value result = decimals > 0 ? select(nn::is_finite(whole), whole / factor, wide)
                                    : select(equal(whole, 0), whole, whole * factor);
  return cast(result, x.dtype());
}

template <Op kOp>
Value truncating(Value x) {
  return cast(unary(kOp, is_integer(x.dtype()) ? cast(x, DType::kF64) : x), x.dtype());
}

OpBuilder define_function(OpList& ops, std::string_view type, std::string_view doc,
                          DTypeSet types = kFloats | kComplex) {
  return define_unary(ops, type, kElewiseOps, doc, types);
}

void define_algebraic(OpList& ops) {
  define_function(ops, "Neg", "-x.", kNumbers | kComplex).lower(unary_primitive<Op::kNeg>);
  define_function(ops, "Abs",
                  "The magnitude of x. That of a complex number has the type of its parts.",
                  kNumbers | kComplex)
      .lower(unary_primitive<Op::kAbs>);
  define_function(ops, "Sign",
                  "-1, 0 or 1, or x / abs(x) if complex. A NaN stays, as in NumPy (unconfirmed).",
                  kNumbers | kComplex)
      .lower(nn::sign);
  define_function(ops, "Square", "x * x.", kNumbers | kComplex).lower([](Value x) {
    return x * x;
  });
  define_function(ops, "Reciprocal", "1 / x. Integers truncate.", kNumbers | kComplex)
      .lower([](Value x) { return 1 / x; });
  define_function(ops, "Sqrt", "The square root of x.").lower(unary_primitive<Op::kSqrt>);
  define_function(ops, "Rsqrt", "1 / sqrt(x).").lower([](Value x) {
    return cast(1 / sqrt(widen(x)), x.dtype());
  });

  define_function(ops, "Floor", "x, rounded down.", kFloats).lower(unary_primitive<Op::kFloor>);
  define_function(ops, "Ceil", "x, rounded up.", kFloats).lower(unary_primitive<Op::kCeil>);
  define_function(ops, "Rint", "The nearest whole number. Ties go to even.", kFloats)
      .lower(unary_primitive<Op::kRound>);
  define_function(ops, "Round", "x, rounded to `decimals` places. Ties go to even.",
                  kNumbers | kComplex)
      .attr("decimals", 0)
      .lower(round_to_decimals);
  define(ops, "Trunc", kMathOps, "The input, rounded towards zero.")
      .input("input_x", kNumbers)
      .output("output_y")
      .lower([](Value x) { return is_float(x.dtype()) ? trunc(x) : x; });
}

void define_transcendental(OpList& ops) {
  define_function(ops, "Exp", "`base` to the power shift + scale * x. A base of -1 means e.")
      .attr("base", kNaturalBase)
      .attr("scale", 1.0)
      .attr("shift", 0.0)
      .lower(exponential);
  define_function(ops, "Log",
                  "The logarithm of shift + scale * x to `base`. A base of -1 means e. Integers "
                  "and bools give float32.",
                  kAnyType)
      .attr("base", kNaturalBase)
      .attr("scale", 1.0)
      .attr("shift", 0.0)
      .lower(logarithm);
  define_function(ops, "Expm1", "exp(x) - 1, accurate near 0.").lower(unary_primitive<Op::kExpm1>);
  define_function(ops, "Log1p", "log(1 + x), accurate near 0.").lower(unary_primitive<Op::kLog1p>);
  define_unary(ops, "Erf", kMathOps, "The error function.", kFloats)
      .lower(unary_primitive<Op::kErf>);

  define_function(ops, "Sin", "The sine.").lower(unary_primitive<Op::kSin>);
  define_function(ops, "Cos", "The cosine.").lower(unary_primitive<Op::kCos>);
  define_function(ops, "Tan", "The tangent. That of an integer is truncated.", kNumbers | kComplex)
      .lower(truncating<Op::kTan>);
  define_function(ops, "Asin", "The inverse sine. That of an integer is truncated.",
                  kNumbers | kComplex)
      .lower(truncating<Op::kAsin>);
  define_function(ops, "Acos", "The inverse cosine. That of an integer is truncated.",
                  kNumbers | kComplex)
      .lower(truncating<Op::kAcos>);
  define_function(ops, "Atan", "The inverse tangent.").lower(unary_primitive<Op::kAtan>);
  define_function(ops, "Sinh", "The hyperbolic sine.").lower(unary_primitive<Op::kSinh>);
  define_function(ops, "Cosh", "The hyperbolic cosine.").lower(unary_primitive<Op::kCosh>);
  define_unary(ops, "Tanh", kNonlinearOps, "The hyperbolic tangent.", kFloats | kComplex)
      .lower(unary_primitive<Op::kTanh>);
  define_function(ops, "Asinh", "The inverse hyperbolic sine.").lower(unary_primitive<Op::kAsinh>);
  define_function(ops, "Acosh", "The inverse hyperbolic cosine.")
      .lower(unary_primitive<Op::kAcosh>);
  define_function(ops, "Atanh", "The inverse hyperbolic tangent.")
      .lower(unary_primitive<Op::kAtanh>);
}

const OpFamily kMath([](OpList& ops) {
  define_algebraic(ops);
  define_transcendental(ops);
});

}  // namespace
}  // namespace foothill::ops::ge

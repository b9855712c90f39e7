// Special functions, and operators that treat special values apart.
#include "nn/arithmetic.h"
#include "nn/elementwise.h"
#include "nn/special.h"
#include "ops/ge/common.h"

namespace foothill::ops::ge {
namespace {

template <Op kLogarithm>
Value times_logarithm(Value x, Value y) {
  check_same_type(x, y);
  return cast(nn::times_unless_zero(widen(x), unary(kLogarithm, widen(y))), x.dtype());
}

Value log_add_exp(Value x1, Value x2, double base, double scale, double shift) {
  if (base != -1 || scale != 1 || shift != 0) {
    fail_unsupported(
        format("base, scale and shift are {}, {} and {}, and where they apply is not documented",
               base, scale, shift),
        "leave them at -1, 1 and 0, and scale the inputs or the result with other operators");
  }
  check_same_type(x1, x2);
  return cast(nn::log_add_exp(widen(x1), widen(x2)), x1.dtype());
}

Value is_positive_infinity(Value x) { return equal(x, Scalar::highest(x.dtype())); }
Value is_negative_infinity(Value x) { return equal(x, Scalar::lowest(x.dtype())); }

Value nan_to_num(Value x, double nan, double positive, double negative) {
  const Value finite =
      select(is_positive_infinity(x), positive, select(is_negative_infinity(x), negative, x));
  return select(nn::is_nan(x), nan, finite);
}

Value is_close(Value x1, Value x2, double relative, double absolute, bool equal_nan) {
  check_same_type(x1, x2);
  const Value distance = abs(nn::as_real(x1) - nn::as_real(x2));
  const Value allowed = absolute + relative * abs(nn::as_real(x2));
  const Value close = equal(x1, x2) | (nn::is_finite(distance) & (distance <= allowed));
  return equal_nan ? close | (nn::is_nan(x1) & nn::is_nan(x2)) : close;
}

void define_functions(OpList& ops) {
  define_unary(ops, "Erfc", kMathOps, "1 - erf(x), accurate for large x.", kFloats).lower(nn::erfc);
  define(ops, "Erfinv", kElewiseOps, "The inverse of the error function.")
      .input("input_x", kFloats)
      .output("output_y")
      .lower(nn::erfinv);
  define_unary(ops, "Lgamma", kMathOps, "log(abs(gamma(x))).", kFloats).lower(nn::lgamma);
  define_unary(ops, "Digamma", kMathOps, "The derivative of Lgamma.", kFloats).lower(nn::digamma);

  define_binary(ops, "Xlogy", "x1 * log(x2), or 0 where x1 is 0.", kFloats | kComplex)
      .lower(times_logarithm<Op::kLog>);
  define(ops, "Xlog1py", kElewiseOps, "x * log(1 + y), or 0 where x is 0.")
      .input("x", kFloats | kComplex)
      .input("y", kFloats | kComplex)
      .output("z")
      .lower(times_logarithm<Op::kLog1p>);
  define(ops, "LogAddExp", "arithmetic.h",
         "log(exp(x1) + exp(x2)). Refuses a `base`, `scale` or `shift` other than the default.")
      .input("x1", kFloats)
      .input("x2", kFloats)
      .output("y")
      .attr("base", -1.0)
      .attr("scale", 1.0)
      .attr("shift", 0.0)
      .lower(log_add_exp);
}

const OpFamily kSpecialFunctions([](OpList& ops) {
  define_functions(ops);
  define_unary(ops, "IsPosInf", kMathOps, "Where x is plus infinity.", kFloats)
      .lower(is_positive_infinity);
  define_unary(ops, "IsNegInf", kMathOps, "Where x is minus infinity.", kFloats)
      .lower(is_negative_infinity);
  define_unary(ops, "NanToNum", kElewiseOps, "x, with NaN and the two infinities replaced.",
               kFloats)
      .required_attr<double>("nan")
      .required_attr<double>("posinf")
      .required_attr<double>("neginf")
      .lower(nan_to_num);
  define_binary(ops, "IsClose",
                "Where x1 equals x2, or both are finite and within atol + rtol * abs(x2).",
                kAnyType)
      .attr("rtol", 1e-5)
      .attr("atol", 1e-8)
      .attr("equal_nan", false)
      .lower(is_close);
});

}  // namespace
}  // namespace foothill::ops::ge

#include "nn/arithmetic.h"

#include <limits>

namespace foothill::nn {
namespace {

using ir::Value;

constexpr double kInfinity = std::numeric_limits<double>::infinity();

Value filled_like(Value x, bool value) { return x.builder().full(DType::kBool, x.shape(), value); }

// Where truncating the quotient rounded it up.
Value signs_differ(Value remainder, Value divisor) {
  return not_equal(remainder, 0) & ((remainder < 0) ^ (divisor < 0));
}

Value float_power(Value base, Value exponent) {
  const Value wide = exponent.dtype() == DType::kF64 ? cast(base, DType::kF64) : widen(base);
  const Value result = pow(wide, cast(exponent, wide.dtype()));
  if (is_float(exponent.dtype())) return result;
  // A large odd exponent becomes an even float.
  return select(not_equal(exponent & 1, 0) & (wide < 0), -abs(result), result);
}

Value integer_power(Value base, Value exponent) {
  if (exponent.dtype() == base.dtype()) return pow(base, exponent);
  const Value exact = pow(cast(base, DType::kI64), cast(exponent, DType::kI64));
  if (!is_float(exponent.dtype())) return exact;
  // float64 holds neither every base nor every result, so it serves only where it must.
  const Value rounded = pow(cast(base, DType::kF64), cast(exponent, DType::kF64));
  const Value is_whole = equal(trunc(exponent), exponent) & (exponent >= 0);
  return select(is_whole, cast(exact, base.dtype()), cast(rounded, base.dtype()));
}

}  // namespace

Value scaled(Value x, double factor) { return factor == 1 ? x : x * factor; }

Value sign(Value x) {
  if (is_complex(x.dtype()))
    return select(equal(x, 0), x, cast(widen(x) / abs(widen(x)), x.dtype()));
  if (kUnsignedIntegers.contains(x.dtype())) return minimum(x, 1);
  return select(x > 0, 1, select(x < 0, -1, x));
}

Value is_nan(Value x) {
  return is_float(real_type(x.dtype())) ? not_equal(x, x) : filled_like(x, false);
}

Value is_inf(Value x) {
  if (is_complex(x.dtype())) return is_inf(real_part(x)) | is_inf(imaginary_part(x));
  return is_float(x.dtype()) ? equal(abs(x), kInfinity) : filled_like(x, false);
}

Value is_finite(Value x) {
  if (is_complex(x.dtype())) return is_finite(real_part(x)) & is_finite(imaginary_part(x));
  return is_float(x.dtype()) ? abs(x) < kInfinity : filled_like(x, true);
}

Value floor_divide(Value a, Value b) {
  const DType dtype = a.dtype();
  if (kUnsignedIntegers.contains(dtype)) return a / b;
  if (is_integer(dtype)) return a / b - cast(signs_differ(a % b, b), dtype);

  // floor(a / b) would disagree with the remainder wherever a / b rounds up to a whole number.
  a = widen(a);
  b = widen(b);
  const Value ratio = a / b;
  const Value remainder = a % b;
  const Value quotient = round((a - remainder) / b) - cast(signs_differ(remainder, b), a.dtype());
  const Value signed_zero = ratio * 0;
  return cast(select(equal(b, 0), ratio, select(equal(quotient, 0), signed_zero, quotient)), dtype);
}

Value floor_modulo(Value a, Value b) {
  const Value remainder = a % b;
  if (kUnsignedIntegers.contains(a.dtype())) return remainder;
  const Value result = select(signs_differ(remainder, b), remainder + b, remainder);
  return is_float(a.dtype()) ? select(equal(remainder, 0), sign(b) * 0, result) : result;
}

Value power(Value base, Value exponent) {
  const DType dtype = base.dtype();
  if (is_complex(dtype)) return pow(base, cast(exponent, dtype));
  return cast(is_float(dtype) ? float_power(base, exponent) : integer_power(base, exponent), dtype);
}

}  // namespace foothill::nn

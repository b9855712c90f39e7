#include "ir/narrow.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "ir/ops.h"

namespace foothill::ir {
namespace {

constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();
constexpr double kInfinity = std::numeric_limits<double>::infinity();

// What the codes past the largest finite number mean.
enum class Specials : uint8_t {
  kNone,
  kNaN,
  kInfinityThenNaN,
  kNaNForNegativeZero,
};

// A sign, an exponent and a mantissa, with subnormal numbers.
struct FloatFormat {
  DType dtype;
  int mantissa_bits;
  int bias;
  int largest_code = 0;
  Specials specials = Specials::kNone;
  int nan_code = 0;

  int sign_bit() const { return 1 << (bit_width(dtype) - 1); }
  double smallest_normal() const { return std::ldexp(1.0, 1 - bias); }
  double smallest_subnormal() const { return std::ldexp(smallest_normal(), -mantissa_bits); }
};

constexpr FloatFormat kFloat32{DType::kF32, 23, 127};
constexpr FloatFormat kFloat64{DType::kF64, 52, 1023};

constexpr auto kFormats = std::to_array<FloatFormat>({
    {DType::kF8E4M3FN, 3, 7, 0x7E, Specials::kNaN, 0x7F},
    {DType::kF8E4M3FNUZ, 3, 8, 0x7F, Specials::kNaNForNegativeZero, 0x80},
    {DType::kF8E5M2, 2, 15, 0x7B, Specials::kInfinityThenNaN, 0x7E},
    {DType::kF8E5M2FNUZ, 2, 16, 0x7F, Specials::kNaNForNegativeZero, 0x80},
    {DType::kF6E2M3, 3, 1, 0x1F},
    {DType::kF6E3M2, 2, 3, 0x1F},
    {DType::kF4E2M1, 1, 1, 0x7},
});

// An exponent alone: no sign, no zero and no subnormal numbers.
constexpr FloatFormat kPowers{DType::kF8E8M0, 0, 127, 0xFE, Specials::kNaN, 0xFF};

const FloatFormat& format_of(DType dtype) {
  return *std::ranges::find(kFormats, dtype, &FloatFormat::dtype);
}

bool is_signed(DType dtype) {
  return is_signed_integer(dtype) || dtype == DType::kI4 || dtype == DType::kI2;
}

int code_mask(DType dtype) { return (1 << bit_width(dtype)) - 1; }

// What separates the codes of `narrow` from those of `wide` cut to the same mantissa.
int64_t bias_gap(const FloatFormat& wide, const FloatFormat& narrow) {
  return int64_t{wide.bias - narrow.bias} << narrow.mantissa_bits;
}

Value decode_integer(Value code, DType dtype) {
  if (!is_signed(dtype)) return code & code_mask(dtype);
  const int spare_bits = 8 - bit_width(dtype);
  return bitcast(code << spare_bits, DType::kI8) >> spare_bits;
}

Value encode_integer(Value x, DType dtype) {
  if (is_float(x.dtype())) {
    // A cast saturates, which would leave ones in the low bits of an infinity.
    constexpr double kBeyondInt32 = 0x1p31;
    x = widen(x);
    x = select(abs(x) < kBeyondInt32, cast(x, DType::kI32), 0);
  }
  return cast(x, DType::kU8) & code_mask(dtype);
}

Value decode_float(Value code, const FloatFormat& format) {
  code = cast(code, DType::kI32);
  const Value magnitude = code & (format.sign_bit() - 1);
  const int shift = kFloat32.mantissa_bits - format.mantissa_bits;
  const Value normal = bitcast((magnitude + bias_gap(kFloat32, format)) << shift, DType::kF32);
  const Value subnormal = cast(magnitude, DType::kF32) * format.smallest_subnormal();
  Value result = select(magnitude < (1 << format.mantissa_bits), subnormal, normal);
  if (format.specials == Specials::kNaNForNegativeZero) {
    result = select(equal(code, format.nan_code), kNaN, result);
  } else if (format.specials != Specials::kNone) {
    result = select(magnitude > format.largest_code, kNaN, result);
  }
  if (format.specials == Specials::kInfinityThenNaN) {
    result = select(equal(magnitude, format.largest_code + 1), kInfinity, result);
  }
  return select(equal(code & format.sign_bit(), 0), result, -result);
}

// The code of the nearest number, as if the exponent had no upper limit.
Value round_magnitude(Value magnitude, DType bits_type, const FloatFormat& format) {
  const FloatFormat& wide = magnitude.dtype() == DType::kF64 ? kFloat64 : kFloat32;
  const Value bits = bitcast(magnitude, bits_type);
  const int shift = wide.mantissa_bits - format.mantissa_bits;
  const int64_t below_half = (int64_t{1} << (shift - 1)) - 1;
  const Value is_odd = (bits >> shift) & 1;
  const Value normal = ((bits + below_half + is_odd) >> shift) - bias_gap(wide, format);
  const Value subnormal = cast(round(magnitude * (1 / format.smallest_subnormal())), bits_type);
  return select(magnitude < format.smallest_normal(), subnormal, normal);
}

Value encode_float(Value x, const FloatFormat& format, bool saturate) {
  // Going through float32 would round the wider types twice.
  const bool fits_float32 = x.dtype() == DType::kF32 || size_of(x.dtype()) <= 2;
  const DType bits_type = fits_float32 ? DType::kI32 : DType::kI64;
  x = cast(x, fits_float32 ? DType::kF32 : DType::kF64);
  // In every format that has one, the code for overflow follows the largest finite one.
  const bool can_overflow = !saturate && format.specials != Specials::kNone;
  const int limit = format.largest_code + (can_overflow ? 1 : 0);
  const Value rounded = minimum(round_magnitude(abs(x), bits_type, format), limit);
  const Value code = select(equal(x, x), rounded, format.nan_code);
  Value is_negative = bitcast(x, bits_type) < 0;
  if (format.specials == Specials::kNaNForNegativeZero) is_negative = is_negative & (code > 0);
  return cast(select(is_negative, code | format.sign_bit(), code), DType::kU8);
}

Value decode_power(Value code) {
  code = cast(code, DType::kI32);
  // The smallest power is subnormal in float32.
  const Value bits = maximum(code << kFloat32.mantissa_bits, 1 << (kFloat32.mantissa_bits - 1));
  return select(equal(code, kPowers.nan_code), kNaN, bitcast(bits, DType::kF32));
}

Value encode_power(Value x, const Narrowing& narrowing) {
  constexpr int64_t kOne = int64_t{1} << kFloat64.mantissa_bits;
  // In float64 every power in range is a normal number.
  x = abs(cast(x, DType::kF64));
  Value bits = bitcast(x, DType::kI64);
  if (narrowing.power_rounding == PowerRounding::kUp) bits = bits + (kOne - 1);
  if (narrowing.power_rounding == PowerRounding::kNearest) bits = bits + kOne / 2;
  const Value code = (bits >> kFloat64.mantissa_bits) - bias_gap(kFloat64, kPowers);
  const Value nearest = minimum(maximum(code, 0), kPowers.largest_code);
  const double largest = std::ldexp(1.0, kPowers.bias);
  const Value is_number = narrowing.saturate ? equal(x, x) : (x >= 1 / largest) & (x <= largest);
  return cast(select(is_number, nearest, kPowers.nan_code), DType::kU8);
}

Value encode(Value x, DType dtype, const Narrowing& narrowing) {
  if (kNarrowIntegers.contains(dtype)) return encode_integer(x, dtype);
  if (dtype == kPowers.dtype) return encode_power(x, narrowing);
  return encode_float(x, format_of(dtype), narrowing.saturate);
}

}  // namespace

Value convert(Value x, DType dtype, const Narrowing& narrowing) {
  if (x.dtype() == dtype) return x;
  x = decoded(is_narrow(dtype) ? real_part(x) : x);
  return is_narrow(dtype) ? bitcast(encode(x, dtype, narrowing), dtype) : cast(x, dtype);
}

Value decoded(Value x) {
  const DType dtype = x.dtype();
  if (!is_narrow(dtype)) return x;
  const Value code = bitcast(x, DType::kU8);
  if (kNarrowIntegers.contains(dtype)) return decode_integer(code, dtype);
  return dtype == kPowers.dtype ? decode_power(code) : decode_float(code, format_of(dtype));
}

Range integer_range(DType dtype) {
  expect(bit_width(dtype) <= 32, "the range fits in 64 bits");
  const int64_t count = int64_t{1} << bit_width(dtype);
  return is_signed(dtype) ? Range{-count / 2, count / 2 - 1} : Range{0, count - 1};
}

}  // namespace foothill::ir

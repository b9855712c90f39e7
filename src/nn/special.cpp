#include "nn/special.h"

#include <array>
#include <cmath>
#include <limits>
#include <numbers>

#include "nn/approximation.h"

namespace foothill::nn {
namespace {

using ir::Value;

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
constexpr long double kPi = std::numbers::pi_v<long double>;

// ---- The error function ------------------------------------------------------------------------

// With q = (x - kPivot) / (x + kPivot), the half line maps to an interval on which
// (1 + 2 * x) * exp(x * x) * erfc(x) is smooth and near 1 (Shepherd and Laframboise, 1981).
constexpr double kPivot = 3.75;
constexpr double kErfcIsZero = 28;  // Even in float64.

long double scaled_erfc(long double q) {
  const long double x = kPivot * (1 + q) / (1 - q);
  return (1 + 2 * x) * std::exp(x * x) * std::erfc(x);
}

// exp(-x * x). Rounding the square would cost as many ULPs as the square is large.
Value gaussian(Value x) {
  const double grid = x.dtype() == DType::kF64 ? 0x1p20 : 0x1p7;
  const Value head = round(x * grid) * (1 / grid);  // Short enough to square exactly.
  return exp(-(head * head)) * exp((head - x) * (head + x));
}

// erfinv(x) / x, as a function of w = -log(1 - x * x), in which it is smooth (Giles, 2010).
long double erfinv_ratio(long double w) {
  const long double x = std::sqrt(-std::expm1(-w));
  const long double complement = std::exp(-w) / (1 + x);
  long double root = 0;
  long double step = 4;
  for (int bit = 0; bit < 72; ++bit, step /= 2) {
    if (std::erfc(root + step) >= complement) root += step;
  }
  return root / x;
}

long double erfinv_ratio_by_root(long double root_of_w) {
  return erfinv_ratio(root_of_w * root_of_w);
}

// ---- The gamma function ------------------------------------------------------------------------

// Up to here the functions are fitted in x, and beyond it in 1 / x.
constexpr double kLarge = 3;
// The positive zero of digamma, as a sum with twice the digits of a double.
constexpr double kRootHead = 1.4616321449683622;
constexpr double kRootTail = 9.549995429965697e-17;

// B(2), B(4), ..., which make the asymptotic series exact to a long double from kAsymptotic on.
constexpr auto kBernoulli = std::to_array<long double>(
    {1.0L / 6, -1.0L / 30, 1.0L / 42, -1.0L / 30, 5.0L / 66, -691.0L / 2730, 7.0L / 6});
constexpr long double kAsymptotic = 20;

// lgamma(x) - (x - 0.5) * (log(x) - 1), for x = 1 / inverse.
long double stirling_remainder(long double inverse) {
  const long double x = 1 / inverse;
  if (x < kAsymptotic) return std::log(std::tgamma(x)) - (x - 0.5L) * (std::log(x) - 1);
  long double sum = std::log(2 * kPi) / 2 - 0.5L;
  for (int n = 2; const long double bernoulli : kBernoulli) {
    sum += bernoulli / (n * (n - 1)) * std::pow(inverse, n - 1);
    n += 2;
  }
  return sum;
}

long double precise_digamma(long double x) {
  long double sum = 0;
  while (x < kAsymptotic) sum -= 1 / x++;
  for (int n = 2; const long double bernoulli : kBernoulli) {
    sum -= bernoulli / n * std::pow(x, -n);
    n += 2;
  }
  return sum + std::log(x) - 0.5L / x;
}

// Zeros are divided out before fitting, so that the results keep their digits near them.
long double lgamma_without_zeros(long double x) {
  return std::log(std::tgamma(x)) / ((x - 1) * (x - 2));
}
long double digamma_without_zero(long double x) {
  return precise_digamma(x) / (x - kRootHead - kRootTail);
}
// digamma(x) - log(x), for x = 1 / inverse, with 1 added to set the scale of its error.
long double digamma_remainder(long double inverse) {
  return 1 + precise_digamma(1 / inverse) + std::log(inverse);
}

// Of the square of r, the distance from x to the nearest integer.
long double sine_ratio(long double square) {
  const long double angle = kPi * std::sqrt(square);
  return std::sin(angle) / angle;
}
long double cotangent_ratio(long double square) {
  const long double angle = kPi * std::sqrt(square);
  return angle / std::tan(angle);
}

Value lgamma_of_positive(Value x, Value log_x) {
  static const Approximation kMiddle(lgamma_without_zeros, 1, kLarge);
  static const Approximation kRemainder(stirling_remainder, 0, 1 / kLarge);
  // gamma(x) is gamma(x + 1) / x.
  const Value is_small = x < 1;
  const Value zeros = (x - 1) * select(is_small, x, x - 2);
  const Value near = zeros * kMiddle(select(is_small, x + 1, x)) - select(is_small, log_x, 0);
  return select(x <= kLarge, near, (x - 0.5) * (log_x - 1) + kRemainder(1 / x));
}

Value digamma_of_positive(Value x) {
  static const Approximation kMiddle(digamma_without_zero, 1, kLarge);
  static const Approximation kRemainder(digamma_remainder, 0, 1 / kLarge);
  const Value inverse = 1 / x;
  // digamma(x) is digamma(x + 1) - 1 / x.
  const Value is_small = x < 1;
  const Value z = select(is_small, x + 1, x);
  const double root = Scalar(kRootHead).converted(x.dtype()).as_double();
  const Value zero = (z - root) - (kRootHead - root + kRootTail);
  const Value near = zero * kMiddle(z) - select(is_small, inverse, 0);
  return select(x <= kLarge, near, log(x) + (kRemainder(inverse) - 1));
}

}  // namespace

Value erfc(Value x) {
  static const Approximation kScaled(scaled_erfc, -1, 0.77);  // Just past kErfcIsZero.
  const Value wide = widen(x);
  const Value size = minimum(abs(wide), kErfcIsZero);
  const Value tail = kScaled((size - kPivot) / (size + kPivot)) / (1 + 2 * size) * gaussian(size);
  return cast(select(wide < 0, 2 - tail, select(equal(wide, 0), 1, tail)), x.dtype());
}

Value erfinv(Value x) {
  // The largest w is 16 in float32 and 36.1 in float64.
  static const Approximation kCentre(erfinv_ratio, 0, 6.25);
  static const Approximation kTail(erfinv_ratio_by_root, 2.5, 4);
  static const Approximation kFarTail(erfinv_ratio_by_root, 4, 6.125);
  const Value wide = widen(x);
  const Value w = -log((1 - wide) * (1 + wide));
  const Value root = sqrt(w);
  Value ratio = select(w < 6.25, kCentre(w), kTail(root));
  if (wide.dtype() == DType::kF64) ratio = select(w < 16, ratio, kFarTail(root));
  return cast(wide * select(equal(abs(wide), 1), kInfinity, ratio), x.dtype());
}

Value lgamma(Value x) {
  static const Approximation kSine(sine_ratio, 0, 0.25);
  const Value wide = widen(x);
  const Value size = abs(wide);
  const Value log_size = log(size);
  const Value positive = lgamma_of_positive(size, log_size);
  // gamma(x) * gamma(-x) is -pi / (x * sin(pi * x)).
  const Value r = abs(size - round(size));
  const Value reflected = -(positive + log_size) - log(r * kSine(r * r));
  const Value is_pole = equal(size, floor(size));
  return cast(select(wide < 0, select(is_pole, kInfinity, reflected), positive), x.dtype());
}

Value digamma(Value x) {
  static const Approximation kCotangent(cotangent_ratio, 0, 0.25);
  const Value wide = widen(x);
  const Value is_negative = wide < 0;
  const Value positive = digamma_of_positive(select(is_negative, 1 - wide, wide));
  // digamma(x) is digamma(1 - x) - pi * cot(pi * x).
  const Value r = wide - round(wide);
  const Value reflected = select(equal(r, 0), kNan, positive - kCotangent(r * r) / r);
  return cast(select(is_negative, reflected, positive), x.dtype());
}

}  // namespace foothill::nn

#include "nn/approximation.h"

#include <cmath>
#include <numbers>
#include <utility>

#include "nn/arithmetic.h"

namespace foothill::nn {

using ir::Value;

Approximation::Approximation(long double (*function)(long double), double low, double high)
    : centre_((low + high) / 2), radius_((high - low) / 2) {
  for (int node = 0; node < kNodes; ++node) {
    const long double angle = std::numbers::pi_v<long double> * (node + 0.5L) / kNodes;
    const long double sample = function(centre_ + radius_ * std::cos(angle));
    for (int k = 0; k < kNodes; ++k) {
      chebyshev_[k] += sample * std::cos(k * angle) * (k == 0 ? 1 : 2) / kNodes;
    }
  }
}

int Approximation::terms_for(DType dtype) const {
  const long double negligible =
      std::abs(chebyshev_[0]) * (dtype == DType::kF64 ? 0x1p-54L : 0x1p-25L);
  // Two in a row, because one may be small by chance.
  for (int k = 2; k + 1 < kNodes; ++k) {
    if (std::abs(chebyshev_[k]) + std::abs(chebyshev_[k + 1]) < negligible) return k;
  }
  fail_internal("a Chebyshev series does not converge");
}

Value Approximation::operator()(Value x) const {
  // Into powers of t, which Horner's rule evaluates in fewer steps than Clenshaw's takes.
  const int terms = terms_for(x.dtype());
  Coefficients powers{};
  Coefficients current{1};      // T(k)
  Coefficients previous{0, 1};  // T(k - 1), and T(-1) is T(1).
  for (int k = 0; k < terms; ++k) {
    for (int i = 0; i <= k; ++i) powers[i] += chebyshev_[k] * current[i];
    for (int i = 0; i <= k + 1; ++i) previous[i] = (i > 0 ? 2 * current[i - 1] : 0) - previous[i];
    std::swap(previous, current);
  }
  const Value t = scaled(x - centre_, 1 / radius_);
  Value sum = x.builder().scalar(x.dtype(), static_cast<double>(powers[terms - 1]));
  for (int k = terms - 2; k >= 0; --k) sum = sum * t + static_cast<double>(powers[k]);
  return sum;
}

}  // namespace foothill::nn

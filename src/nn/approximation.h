// Polynomials that stand in for smooth functions. They are fitted on first use, in long double,
// so one definition serves every float type and no table of coefficients has to be trusted.
#pragma once

#include <array>

#include "ir/ops.h"

namespace foothill::nn {

class Approximation {
 public:
  // `function` must be smooth on the open interval, and not much smaller anywhere than its mean.
  Approximation(long double (*function)(long double), double low, double high);

  // For a float32 or float64 x in the interval, with as many terms as that type needs.
  ir::Value operator()(ir::Value x) const;

 private:
  static constexpr int kNodes = 64;
  using Coefficients = std::array<long double, kNodes>;

  int terms_for(DType dtype) const;

  double centre_;
  double radius_;
  Coefficients chebyshev_{};
};

}  // namespace foothill::nn

#include "nn/activation_slope.h"

#include <numbers>

#include "nn/activation.h"
#include "nn/arithmetic.h"

namespace foothill::nn {
namespace {

using ir::Value;

// The derivative of x * sigmoid(u), given u and x times the derivative of u.
Value gated_slope(Value u, Value scaled_slope) {
  const Value gate = sigmoid(u);
  return gate * (1 + scaled_slope * (1 - gate));
}

}  // namespace

Value swish_slope(Value x, double beta) { return gated_slope(scaled(x, beta), scaled(x, beta)); }

Value gelu_slope(Value x) {
  constexpr double kDensityAtZero = std::numbers::inv_sqrtpi / std::numbers::sqrt2;
  return 0.5 * (1 + erf(x * (1 / std::numbers::sqrt2))) + x * kDensityAtZero * exp(-0.5 * x * x);
}

Value gelu_tanh_slope(Value x) {
  // The slope is 0 or 1 long before this, and the cube of a larger x could overflow.
  const Value bounded = clip(x, -100, 100);
  const Value cubic = kGeluCubic * (bounded * bounded);
  return gated_slope(bounded * (kGeluLinear + cubic), bounded * (kGeluLinear + 3 * cubic));
}

Value mish_slope(Value x, std::optional<Value> gate) {
  const Value t = gate ? *gate : tanh(softplus(x));
  return t + x * sigmoid(x) * ((1 - t) * (1 + t));
}

}  // namespace foothill::nn

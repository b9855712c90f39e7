// Activations. Each keeps the type of x, computes half types in float32, and keeps a NaN.
#pragma once

#include <numbers>
#include <optional>

#include "ir/ops.h"

namespace foothill::nn {

// min(max(x, low), high), so `high` wins if the bounds cross.
ir::Value clip(ir::Value x, std::optional<ir::Operand> low, std::optional<ir::Operand> high);
ir::Value relu(ir::Value x);
// `slope` may be a tensor of the type of x.
ir::Value leaky_relu(ir::Value x, ir::Operand slope);
// scale * (x > 0 ? x : alpha * (exp(input_scale * x) - 1))
ir::Value elu(ir::Value x, double alpha, double scale = 1, double input_scale = 1);

inline constexpr double kSeluAlpha = 1.6732632423543772;
inline constexpr double kSeluScale = 1.0507009873554805;
inline ir::Value selu(ir::Value x, double alpha = kSeluAlpha, double scale = kSeluScale) {
  return elu(x, alpha, scale);
}

ir::Value sigmoid(ir::Value x);
ir::Value softplus(ir::Value x);                                 // log(1 + exp(x))
ir::Value softsign(ir::Value x);                                 // x / (1 + |x|)
ir::Value swish(ir::Value x, double beta = 1);                   // x * sigmoid(beta * x)
ir::Value mish(ir::Value x);                                     // x * tanh(softplus(x))
ir::Value hard_sigmoid(ir::Value x, double alpha, double beta);  // clip(alpha * x + beta, 0, 1)
ir::Value hard_swish(ir::Value x);
ir::Value gelu(ir::Value x);
// swish(x, kFastGeluBeta) is close to gelu(x).
inline constexpr double kFastGeluBeta = 1.702;

// x * sigmoid(kGeluLinear * x + kGeluCubic * x^3)
inline constexpr double kGeluLinear = 2 * std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
inline constexpr double kGeluCubic = 0.044715 * kGeluLinear;
ir::Value gelu_tanh(ir::Value x);

}  // namespace foothill::nn

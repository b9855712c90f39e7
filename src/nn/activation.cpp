#include "nn/activation.h"

#include <numbers>

#include "nn/arithmetic.h"

namespace foothill::nn {

using ir::Operand;
using ir::Value;

Value clip(Value x, std::optional<Operand> low, std::optional<Operand> high) {
  if (low) x = maximum(x, *low);
  return high ? minimum(x, *high) : x;
}

Value relu(Value x) { return maximum(x, 0); }

Value leaky_relu(Value x, Operand slope) {
  const Value wide = widen(x);
  if (slope.value()) slope = widen(*slope.value());
  return cast(select(wide < 0, wide * slope, wide), x.dtype());
}

Value elu(Value x, double alpha, double scale, double input_scale) {
  const Value wide = widen(x);
  const Value below_zero = scaled(expm1(scaled(wide, input_scale)), alpha);
  return cast(scaled(select(wide > 0, wide, below_zero), scale), x.dtype());
}

Value sigmoid(Value x) {
  const Value wide = widen(x);
  // exp(-x) would overflow while the result is still above zero.
  const Value decay = exp(is_complex(x.dtype()) ? select(wide < 0, wide, -wide) : -abs(wide));
  return cast(select(wide < 0, decay, 1) / (1 + decay), x.dtype());
}

Value softplus(Value x) {
  const Value wide = widen(x);
  return cast(relu(wide) + log1p(exp(-abs(wide))), x.dtype());
}

Value softsign(Value x) {
  const Value wide = widen(x);
  return cast(wide / (1 + abs(wide)), x.dtype());
}

Value swish(Value x, double beta) {
  const Value wide = widen(x);
  return cast(wide * sigmoid(scaled(wide, beta)), x.dtype());
}

Value mish(Value x) {
  const Value wide = widen(x);
  // tanh(log(1 + e)) is a ratio of polynomials in e, and is 1 past this bound in every type.
  const Value e = exp(minimum(wide, 20));
  const Value above = e * (e + 2);
  return cast(wide * (above / (above + 2)), x.dtype());
}

Value hard_sigmoid(Value x, double alpha, double beta) {
  return cast(clip(widen(x) * alpha + beta, 0, 1), x.dtype());
}

Value hard_swish(Value x) {
  const Value wide = widen(x);
  // Adding first is exact near -3, where x / 6 + 0.5 would cancel.
  return cast(wide * (clip(wide + 3, 0, 6) * (1.0 / 6)), x.dtype());
}

Value gelu(Value x) {
  const Value wide = widen(x);
  return cast(0.5 * wide * (1 + erf(wide * (1 / std::numbers::sqrt2))), x.dtype());
}

Value gelu_tanh(Value x) {
  const Value wide = widen(x);
  // (1 + tanh(u)) / 2 is sigmoid(2 * u), which does not cancel for negative u.
  return cast(wide * sigmoid(wide * (kGeluLinear + kGeluCubic * (wide * wide))), x.dtype());
}

}  // namespace foothill::nn

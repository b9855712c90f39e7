#include "nn/normalization.h"

#include "nn/reduction.h"

namespace foothill::nn {
namespace {

using ir::kKeepDims;
using ir::Value;

Normalized normalize(Value deviation, const Ints& axes, double epsilon, std::optional<Value> scale,
                     std::optional<Value> bias) {
  const auto fitted = [&](Value parameter) {
    return broadcast_to(cast(parameter, deviation.dtype()), deviation.shape());
  };
  Normalized result;
  result.variance = mean(deviation * deviation, axes, kKeepDims);
  result.rstd = 1 / sqrt(result.variance + epsilon);
  result.y = deviation * result.rstd;
  if (scale) result.y = result.y * fitted(*scale);
  if (bias) result.y = result.y + fitted(*bias);
  return result;
}

}  // namespace

Normalized layer_norm(Value x, const Ints& axes, double epsilon, std::optional<Value> scale,
                      std::optional<Value> bias) {
  const Value wide = widen(x);
  // Two passes: the mean square less the squared mean cancels to noise when the mean is large.
  const Value centre = mean(wide, axes, kKeepDims);
  Normalized result = normalize(wide - centre, axes, epsilon, scale, bias);
  result.y = cast(result.y, x.dtype());
  result.mean = centre;
  return result;
}

Normalized rms_norm(Value x, const Ints& axes, double epsilon, std::optional<Value> scale) {
  Normalized result = normalize(widen(x), axes, epsilon, scale, std::nullopt);
  result.y = cast(result.y, x.dtype());
  result.mean = x.builder().full(result.rstd.dtype(), result.rstd.shape(), 0);
  return result;
}

Value mean_variance_norm(Value x, const Ints& axes, double epsilon) {
  const Normalized statistics = layer_norm(x, axes.empty() ? ir::axis_range(0, x.rank()) : axes, 0);
  return cast((widen(x) - statistics.mean) / (sqrt(statistics.variance) + epsilon), x.dtype());
}

Value layer_norm_gradient(Value dy, Value standardized, Value rstd, const Ints& axes) {
  return rms_norm_gradient(dy, standardized, rstd, axes) - mean(dy, axes, kKeepDims) * rstd;
}

Value rms_norm_gradient(Value dy, Value standardized, Value rstd, const Ints& axes) {
  return (dy - standardized * mean(dy * standardized, axes, kKeepDims)) * rstd;
}

}  // namespace foothill::nn

// Normalisation layers.
#pragma once

#include <optional>

#include "ir/ops.h"

namespace foothill::nn {

// `y` has the type of x. The statistics keep the reduced axes, and are float32 for half types.
struct Normalized {
  ir::Value y;
  ir::Value mean;      // Zero for `rms_norm`.
  ir::Value variance;  // The mean of the squared deviations from `mean`.
  ir::Value rstd;      // 1 / sqrt(variance + epsilon)
};

// y = (x - mean) * rstd * scale + bias. `scale` and `bias` may have any float type, and must
// broadcast to the shape of x.
Normalized layer_norm(ir::Value x, const Ints& axes, double epsilon,
                      std::optional<ir::Value> scale = {}, std::optional<ir::Value> bias = {});
Normalized rms_norm(ir::Value x, const Ints& axes, double epsilon,
                    std::optional<ir::Value> scale = {});
// (x - mean) / (standard deviation + epsilon). No axes means all of them.
ir::Value mean_variance_norm(ir::Value x, const Ints& axes, double epsilon);

// The gradient at x of `standardized`, which is (x - mean) * rstd over `axes`, given `dy`, the
// gradient there. All have one type.
ir::Value layer_norm_gradient(ir::Value dy, ir::Value standardized, ir::Value rstd,
                              const Ints& axes);
// The same for x * rstd.
ir::Value rms_norm_gradient(ir::Value dy, ir::Value standardized, ir::Value rstd, const Ints& axes);

}  // namespace foothill::nn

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

}  // namespace foothill::nn

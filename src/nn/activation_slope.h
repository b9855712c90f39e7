// The derivatives of activations at x, which is float32 or float64.
#pragma once

#include <optional>

#include "ir/ops.h"

namespace foothill::nn {

ir::Value swish_slope(ir::Value x, double beta = 1);
ir::Value gelu_slope(ir::Value x);
ir::Value gelu_tanh_slope(ir::Value x);
// `gate` is tanh(softplus(x)), if the caller has it.
ir::Value mish_slope(ir::Value x, std::optional<ir::Value> gate = {});

}  // namespace foothill::nn

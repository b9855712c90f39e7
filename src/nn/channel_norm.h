// Normalisation of [batch, channels, spatial...], channel by channel. There may be no spatial axes.
// Parameters and statistics are [channels], and may have any float type.
#pragma once

#include <cstdint>

#include "ir/ops.h"
#include "nn/normalization.h"

namespace foothill::nn {

// With given statistics.
ir::Value batch_norm(ir::Value x, ir::Value scale, ir::Value bias, ir::Value mean,
                     ir::Value variance, double epsilon);
// With the statistics of this batch, which come back as [channels].
Normalized batch_norm_training(ir::Value x, ir::Value scale, ir::Value bias, double epsilon);
// With the statistics of each channel of each image.
ir::Value instance_norm(ir::Value x, ir::Value scale, ir::Value bias, double epsilon);

// x / (bias + alpha * sum of squares) ^ beta, summing over `size` neighbouring channels. An even
// size reaches one further up than down.
ir::Value local_response_norm(ir::Value x, int64_t size, double alpha, double beta, double bias);

}  // namespace foothill::nn

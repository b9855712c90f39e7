// Normalisation of [batch, channels, spatial...], channel by channel. There may be no spatial axes.
// Parameters and statistics are [channels], and may have any float type.
#pragma once

#include <cstdint>
#include <string_view>

#include "ir/ops.h"
#include "nn/normalization.h"

namespace foothill::nn {

// Makes `parameter` broadcast along the channels of x, in the type of `widen(x)`.
ir::Value per_channel(ir::Value x, ir::Value parameter, std::string_view name);
Ints axes_but_channels(ir::Value x);
// A scalar of the type of `widen(x)`.
ir::Value elements_per_channel(ir::Value x);
// The shape of x, as [batch, groups, channels in a group, spatial...].
ir::Shape grouped_channels(ir::Value x, int64_t groups);

// With given statistics.
ir::Value batch_norm(ir::Value x, ir::Value scale, ir::Value bias, ir::Value mean,
                     ir::Value variance, double epsilon);
// With the statistics of this batch, which come back as [channels].
Normalized batch_norm_training(ir::Value x, ir::Value scale, ir::Value bias, double epsilon);
// With the statistics of each channel of each image.
Normalized instance_norm(ir::Value x, ir::Value scale, ir::Value bias, double epsilon);

// Over `size` neighbours along `axis`. An even size reaches one further up than down.
ir::Value sum_of_neighbours(ir::Value x, int64_t axis, int64_t size);
// x / (bias + alpha * s) ^ beta, where s is that sum of squares along each of `axes`.
ir::Value local_response_norm(ir::Value x, const Ints& axes, int64_t size, double alpha,
                              double beta, double bias);

}  // namespace foothill::nn

#include "nn/channel_norm.h"

namespace foothill::nn {
namespace {

using ir::Shape;
using ir::Value;

// Channels are often a symbol in x and a number in the parameters. This keeps the number.
Value with_channels_of(Value parameter, Value x) {
  Shape shape = x.shape();
  shape[1] = parameter.dim(0);
  return reshape(x, shape);
}

Normalized normalize_channels(Value x, const Ints& axes, Value scale, Value bias, double epsilon) {
  scale = per_channel(x, scale, "scale");
  bias = per_channel(x, bias, "bias");
  return layer_norm(with_channels_of(scale, x), axes, epsilon, scale, bias);
}

}  // namespace

Value per_channel(Value x, Value parameter, std::string_view name) {
  const Expr channels = x.dim(1);
  x.builder().require_equal(parameter.count(), channels, [&] {
    return Problem{format("the {} is {}, but {} has {} channels", name, parameter, x, channels),
                   "give it one element for each channel"};
  });
  Shape shape(x.rank() - 1, 1);
  shape[0] = parameter.count();
  return reshape(cast(parameter, widen(x).dtype()), shape);
}

Ints axes_but_channels(Value x) {
  Ints axes = ir::axis_range(2, x.rank());
  axes.push_back(0);
  return axes;
}

Value elements_per_channel(Value x) {
  Shape shape = x.shape();
  shape[ir::normalize_axis(1, x.rank())] = 1;
  return cast(x.builder().dim(product(shape)), widen(x).dtype());
}

Shape grouped_channels(Value x, int64_t groups) {
  if (groups < 1) fail(format("num_groups is {}", groups), "make it at least 1");
  x.builder().require(is_equal(mod(x.dim(1), groups), 0), [&] {
    return Problem{format("the channels of {} do not divide into {} groups", x, groups),
                   "choose a num_groups that divides the size of axis 1"};
  });
  Shape grouped = x.shape();
  grouped[1] = floor_div(grouped[1], groups);
  grouped.insert(grouped.begin() + 1, groups);
  return grouped;
}

Value batch_norm(Value x, Value scale, Value bias, Value mean, Value variance, double epsilon) {
  const Value factor =
      per_channel(x, scale, "scale") / sqrt(per_channel(x, variance, "variance") + epsilon);
  // Folding the mean into the bias would save one subtraction, and cancel when the mean is large.
  const Value deviation = widen(with_channels_of(factor, x)) - per_channel(x, mean, "mean");
  return cast(deviation * factor + per_channel(x, bias, "bias"), x.dtype());
}

Normalized batch_norm_training(Value x, Value scale, Value bias, double epsilon) {
  const Ints axes = axes_but_channels(x);
  const Normalized result = normalize_channels(x, axes, scale, bias, epsilon);
  return {result.y, squeeze(result.mean, axes), squeeze(result.variance, axes),
          squeeze(result.rstd, axes)};
}

Normalized instance_norm(Value x, Value scale, Value bias, double epsilon) {
  return normalize_channels(x, ir::axis_range(2, x.rank()), scale, bias, epsilon);
}

Value sum_of_neighbours(Value x, int64_t axis, int64_t size) {
  if (size < 1) fail(format("the size is {}", size), "sum over at least one channel");
  Shape shape = x.shape();
  shape.insert(shape.begin(), size);
  Exprs index = coordinates_of(shape);
  const Expr step = index.front() - (size - 1) / 2;
  index.erase(index.begin());
  Expr& position = index[ir::normalize_axis(axis, x.rank())];
  position = position + step;
  return reduce_sum(padded_view(x, shape, index, x.builder().scalar(x.dtype(), 0)), {0});
}

Value local_response_norm(Value x, const Ints& axes, int64_t size, double alpha, double beta,
                          double bias) {
  const Value wide = widen(x);
  Value sums = wide * wide;
  for (const int64_t axis : axes) sums = sum_of_neighbours(sums, axis, size);
  return cast(wide / pow(bias + alpha * sums, beta), x.dtype());
}

}  // namespace foothill::nn

#include "nn/channel_norm.h"

namespace foothill::nn {
namespace {

using ir::Shape;
using ir::Value;

// Makes `parameter` broadcast along axis 1 of x.
Value per_channel(Value x, Value parameter, std::string_view name) {
  const Expr channels = x.dim(1);
  x.builder().require_equal(parameter.count(), channels, [&] {
    return Problem{format("the {} is {}, but {} has {} channels", name, parameter, x, channels),
                   "give it one element for each channel"};
  });
  Shape shape(x.rank() - 1, 1);
  shape[0] = parameter.count();
  return reshape(widen(parameter), shape);
}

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

Value batch_norm(Value x, Value scale, Value bias, Value mean, Value variance, double epsilon) {
  const DType dtype = widen(x).dtype();
  const auto parameter = [&](Value given, std::string_view name) {
    return cast(per_channel(x, given, name), dtype);
  };
  const Value factor = parameter(scale, "scale") / sqrt(parameter(variance, "variance") + epsilon);
  // Folding the mean into the bias would save one subtraction, and cancel when the mean is large.
  const Value deviation = widen(with_channels_of(factor, x)) - parameter(mean, "mean");
  return cast(deviation * factor + parameter(bias, "bias"), x.dtype());
}

Normalized batch_norm_training(Value x, Value scale, Value bias, double epsilon) {
  Ints axes = ir::axis_range(2, x.rank());
  axes.push_back(0);
  const Normalized result = normalize_channels(x, axes, scale, bias, epsilon);
  return {result.y, squeeze(result.mean, axes), squeeze(result.variance, axes),
          squeeze(result.rstd, axes)};
}

Value instance_norm(Value x, Value scale, Value bias, double epsilon) {
  return normalize_channels(x, ir::axis_range(2, x.rank()), scale, bias, epsilon).y;
}

Value local_response_norm(Value x, int64_t size, double alpha, double beta, double bias) {
  if (size < 1) fail(format("the size is {}", size), "sum over at least one channel");
  const Value wide = widen(x);
  Shape shape = x.shape();
  shape.insert(shape.begin(), size);
  Exprs index = coordinates_of(shape);
  const Expr step = index.front() - (size - 1) / 2;
  index.erase(index.begin());
  Expr& channel = index[ir::normalize_axis(1, x.rank())];
  channel = channel + step;
  const Value near = padded_view(wide, shape, index, x.builder().scalar(wide.dtype(), 0));
  return cast(wide / pow(bias + alpha * reduce_sum(near * near, {0}), beta), x.dtype());
}

}  // namespace foothill::nn

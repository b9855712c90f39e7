#include "nn/conv.h"

#include <algorithm>
#include <utility>

#include "nn/sampling.h"
#include "nn/shape.h"
#include "nn/slice.h"

namespace foothill::nn {
namespace {

using ir::axis_range;
using ir::Shape;
using ir::Value;

// The size of one of `groups` equal parts of an axis.
Expr group_size(Value x, int64_t axis, const Expr& groups) {
  x.builder().require(is_less(0, groups) * is_equal(mod(x.dim(axis), groups), 0), [&] {
    return Problem{format("axis {} of {} does not divide into {} groups", axis, x, groups),
                   "use a number of groups that divides the channels"};
  });
  return floor_div(x.dim(axis), groups);
}

// Gives x the number of channels that the weights take, which is often the simpler expression.
Value fitted_to(Value weights, const Expr& channels, Value x) {
  if (x.dtype() != weights.dtype()) {
    fail(format("the input is {} but the weights are {}", x, weights),
         "cast one to the type of the other");
  }
  Shape shape = x.shape();
  shape[1] = channels;
  x.builder().require_equal(x.dim(1), channels, [&] {
    return Problem{format("the input {} has {} channels, but the weights {} take {}", x, x.dim(1),
                          weights, channels),
                   "check the number of groups, and that the channels are on axis 1"};
  });
  return reshape(x, shape);
}

// From sums with the channels last to the operator's result.
Value finish(Value sums, std::optional<Value> bias, DType dtype) {
  if (bias) sums = sums + widen(with_shape(*bias, {sums.dim(-1)}, "the bias"));
  return channels_first(cast(sums, dtype));
}

// For a depthwise convolution: the windows with the one channel that each output reads.
Value channel_for_each_output(Value windows, const Expr& outputs, const Expr& outputs_per_channel) {
  Shape shape = windows.shape();
  shape.back() = outputs;
  Exprs index = coordinates_of(shape);
  index.back() = floor_div(index.back(), outputs_per_channel);
  return view(windows, shape, index);
}

// A row for each window: [rows, kernel elements * inputs], after an axis of groups if there are
// several.
Value window_rows(Value windows, int64_t groups, const Expr& inputs) {
  const Shape shape = windows.shape();
  const auto kernel = shape.begin() + windows.rank() / 2;
  const Expr rows = product(Shape(shape.begin(), kernel));
  const Expr depth = product(Shape(kernel, shape.end() - 1)) * inputs;
  if (groups == 1) return reshape(windows, {rows, depth});
  Shape grouped = joined({{groups}, shape});
  grouped.back() = inputs;
  Exprs index = coordinates_of(grouped);
  index.back() = index.front() * inputs + index.back();
  index.erase(index.begin());
  return reshape(view(windows, grouped, index), {groups, rows, depth});
}

// [batch, count..., kernel..., channels] to [batch, count..., output channels].
Value apply_weights(Value windows, Value weights, int64_t groups) {
  const int64_t rank = weights.rank() - 2;
  const Expr outputs = group_size(weights, 0, groups);
  const Expr inputs = weights.dim(1);
  if (groups > 1 && inputs == 1) {
    // That would be a product of thin matrices, and is far quicker as a sum of whole vectors of
    // channels.
    const Value factors = channels_last(unsqueeze(squeeze(weights, {1}), {0}));
    return reduce_sum(channel_for_each_output(windows, weights.dim(0), outputs) * factors,
                      axis_range(1 + rank, 1 + 2 * rank));
  }
  Shape shape = windows.shape();
  shape.resize(1 + rank);
  shape.push_back(weights.dim(0));
  const Value filters = channels_last(weights);
  const Value rows = window_rows(windows, groups, inputs);
  if (groups == 1) {
    return reshape(matmul(rows, swap_last_axes(reshape(filters, {outputs, rows.dim(-1)}))), shape);
  }
  const Value sums =
      matmul(rows, swap_last_axes(reshape(filters, {groups, outputs, rows.dim(-1)})));
  return reshape(transpose(sums, {1, 0, 2}), shape);
}

// Without strides, a transposed convolution is an ordinary one, which stores no windows. But that
// would mostly multiply padding if the image grows much.
bool suits_mirrored_conv(const WindowAxes& axes) {
  const Expr inputs = product(each(axes, &WindowAxis::count));
  const Expr outputs = product(each(axes, &WindowAxis::size));
  return std::ranges::all_of(axes, [](const WindowAxis& axis) { return axis.stride == 1; }) &&
         !prove_nonnegative(outputs - 2 * inputs);
}

Value mirrored_conv(Value pixels, Value weights, WindowAxes axes, int64_t groups) {
  for (WindowAxis& axis : axes) {
    std::swap(axis.size, axis.count);
    axis.before = axis.span() - 1 - axis.before;
    axis.after = axis.count + axis.span() - 1 - axis.size - axis.before;
  }
  const Shape kernel = spatial_shape(weights);
  const Expr inputs = group_size(weights, 0, groups);
  const Expr outputs = weights.dim(1);
  const Value mirrored = reshape(flip(weights, axis_range(2, weights.rank())),
                                 joined({{groups, inputs, outputs}, kernel}));
  const Value filters =
      reshape(move_axis(mirrored, 2, 1), joined({{groups * outputs, inputs}, kernel}));
  return apply_weights(extract_windows(pixels, axes, 0), filters, groups);
}

// The gradient of the weights is a small result of very long sums. Summing parts of the batch first
// keeps each part in the cache and gives every thread work. A part has at least `depth` rows, so
// the partial sums take no more memory than the gradient of the output.
Expr images_per_part(const Expr& batch, const Expr& pixels, const Expr& depth) {
  constexpr int64_t kFewestRows = 512;
  constexpr int64_t kMostImages = 256;
  for (int64_t images = 1; images <= kMostImages; ++images) {
    if (exact_div(batch, images) && prove_nonnegative(images * pixels - max(depth, kFewestRows))) {
      return images;
    }
  }
  return batch;
}

// True if windows overlap, and each phase of the stride has equally many elements of the kernel.
bool suits_conv_by_phases(const WindowAxes& axes) {
  const auto divides = [](const WindowAxis& axis) {
    return axis.dilation == 1 && mod(axis.kernel, axis.stride) == 0 &&
           prove_nonnegative(axis.before);
  };
  return std::ranges::all_of(axes, divides) &&
         std::ranges::any_of(axes,
                             [](const WindowAxis& axis) { return axis.kernel != axis.stride; }) &&
         std::ranges::any_of(axes, [](const WindowAxis& axis) { return axis.stride > 1; });
}

// One convolution without strides gives every phase, as channels, which a view then interleaves.
Value conv_by_phases(Value pixels, Value weights, const WindowAxes& axes) {
  const Expr outputs = weights.dim(1);
  Shape phases;
  WindowAxes dense;
  for (const WindowAxis& axis : axes) {
    phases.emplace_back(axis.stride);
    dense.push_back({.size = ceil_div(axis.size + axis.before, axis.stride),
                     .kernel = floor_div(axis.kernel, axis.stride),
                     .count = axis.count});
  }
  phases.push_back(outputs);
  const Shape filter_shape =
      joined({{weights.dim(0), product(phases)}, each(dense, &WindowAxis::kernel)});
  Exprs tap = coordinates_of(filter_shape);
  Exprs phase = unflatten(tap[1], phases);
  tap[1] = phase.back();
  for (size_t i = 0; i < axes.size(); ++i) tap[2 + i] = tap[2 + i] * axes[i].stride + phase[i];
  const Value sums = mirrored_conv(pixels, view(weights, filter_shape, tap), dense, 1);

  const Shape shape = joined({{pixels.dim(0)}, each(axes, &WindowAxis::size), {outputs}});
  Exprs index = coordinates_of(shape);
  for (size_t i = 0; i < axes.size(); ++i) {
    phase[i] = mod(index[1 + i] + axes[i].before, axes[i].stride);
    index[1 + i] = floor_div(index[1 + i] + axes[i].before, axes[i].stride);
  }
  phase.back() = index.back();
  index.back() = flatten(phase, phases);
  return view(sums, shape, index);
}

// What each of the `pixels`, [rows, channels], adds to the output of a transposed convolution:
// [rows, kernel elements, output channels], in some shape.
Value contributions(Value pixels, Value weights, int64_t groups) {
  const Expr rows = pixels.dim(0);
  const Expr inputs = group_size(weights, 0, groups);
  const Expr outputs = weights.dim(1);
  const Expr elements = product(spatial_shape(weights));
  const Value filters = channels_last(weights);
  if (groups == 1) return matmul(pixels, reshape(filters, {inputs, elements * outputs}));
  if (inputs == 1) {
    return reshape(pixels, {rows, 1, groups, 1}) *
           transpose(reshape(filters, {groups, elements, outputs}), {1, 0, 2});
  }
  const Value sums = matmul(transpose(reshape(pixels, {rows, groups, inputs}), {1, 0, 2}),
                            reshape(filters, {groups, inputs, elements * outputs}));
  return transpose(reshape(sums, {groups, rows, elements, outputs}), {1, 2, 0, 3});
}

// The counterpart of `extract_windows`.
Value deformed_windows(Value x, const WindowAxes& axes, const Deformation& deformation) {
  const int64_t rank = std::ssize(axes);
  const Expr batch = x.dim(0);
  const Expr groups = deformation.groups;
  const Expr channels = group_size(x, 1, groups);
  const Shape counts = each(axes, &WindowAxis::count);
  const Shape kernel = each(axes, &WindowAxis::kernel);
  const Expr elements = product(kernel);

  // Each group of channels is sampled as an image of its own.
  const Shape points = joined({{batch * groups}, counts, kernel});
  const auto for_each_point = [&](Value given, int64_t parts, int64_t part, std::string_view name) {
    given = with_shape(given, joined({{batch, groups * elements * parts}, counts}), name);
    given = reshape(given, joined({{batch * groups, elements * parts}, counts}));
    return reshape(channels_last(slice(cast(given, x.dtype()), 1, part, elements, parts)), points);
  };
  const Exprs at = coordinates_of(points);
  std::vector<Taps> taps;
  for (int64_t i = 0; i < rank; ++i) {
    const Value regular = x.builder().iota(points, axes[i].position(at[1 + i], at[1 + rank + i]));
    const Value moved =
        cast(regular, x.dtype()) + for_each_point(deformation.offsets, rank, i, "the offset");
    taps.push_back(padded_taps(moved, {Interpolation::kLinear}, axes[i].size, Outside::kZero));
  }
  const Value images = reshape(x, joined({{batch * groups, channels}, spatial_shape(x)}));
  Value windows = reduce_sum(weighted_taps(channels_last(images), taps), axis_range(0, rank));
  if (deformation.mask) {
    windows = windows * unsqueeze(for_each_point(*deformation.mask, 1, 0, "the mask"), {-1});
  }
  windows = reshape(windows, {batch, groups, product(counts) * elements, channels});
  return reshape(transpose(windows, {0, 2, 1, 3}), joined({{batch}, counts, kernel, {x.dim(1)}}));
}

// The start of both forward convolutions. Fits x to the weights.
WindowAxes place_kernel(Value& x, Value weights, const Window& window, int64_t groups) {
  const Shape sizes = spatial_shape(x);
  WindowAxes axes = place_windows(x.builder(), sizes, spatial_shape(weights, "the filter"), window);
  group_size(weights, 0, groups);
  x = fitted_to(weights, weights.dim(1) * groups, x);
  return axes;
}

}  // namespace

Value conv(Value x, Value weights, std::optional<Value> bias, const Window& window,
           int64_t groups) {
  const WindowAxes axes = place_kernel(x, weights, window, groups);
  const Value windows = extract_windows(channels_last(widen(x)), axes, 0);
  return finish(apply_weights(windows, widen(weights), groups), bias, x.dtype());
}

Value conv_transpose(Value x, Value weights, std::optional<Value> bias, const Window& window,
                     int64_t groups, const Ints& output_padding, const Exprs& output_sizes) {
  const Shape counts = spatial_shape(x);
  const Shape kernel = spatial_shape(weights, "the filter");
  return conv_transpose(
      x, weights, bias,
      spread_windows(x.builder(), counts, kernel, window, output_padding, output_sizes), groups);
}

Value conv_transpose(Value x, Value weights, std::optional<Value> bias, const WindowAxes& axes,
                     int64_t groups) {
  x = fitted_to(weights, weights.dim(0), x);
  const Value pixels = channels_last(widen(x));
  if (suits_mirrored_conv(axes)) {
    return finish(mirrored_conv(pixels, widen(weights), axes, groups), bias, x.dtype());
  }
  if (groups == 1 && suits_conv_by_phases(axes)) {
    return finish(conv_by_phases(pixels, widen(weights), axes), bias, x.dtype());
  }
  // Convolving an input with zeros between its elements would waste most multiplications.
  const Value rows = reshape(pixels, {x.dim(0) * product(spatial_shape(x)), x.dim(1)});
  const Value windows = reshape(contributions(rows, widen(weights), groups),
                                windows_shape(x.dim(0), axes, weights.dim(1) * groups));
  return finish(overlap_add(windows, axes), bias, x.dtype());
}

Value conv_weight_gradient(Value x, Value gradient, const Shape& shape, const Window& window,
                           int64_t groups) {
  const Shape sizes = spatial_shape(x);
  const Shape kernel(shape.begin() + 2, shape.end());
  const WindowAxes axes = place_windows(x.builder(), sizes, kernel, window);
  const Shape counts = each(axes, &WindowAxis::count);
  gradient = with_shape(gradient, joined({{x.dim(0), shape[0]}, counts}), "the gradient");
  const Expr outputs = group_size(gradient, 1, groups);
  const Expr& inputs = shape[1];
  x = with_shape(x, joined({{x.dim(0), inputs * groups}, sizes}), "the input");

  const Value windows = extract_windows(channels_last(widen(x)), axes, 0);
  const Value pixels = channels_last(widen(gradient));
  if (groups > 1 && inputs == 1) {
    const Value terms =
        channel_for_each_output(windows, shape[0], outputs) * unsqueeze(pixels, kernel_axes(axes));
    return reshape(move_axis(reduce_sum(terms, axis_range(0, x.rank() - 1)), -1, 0), shape);
  }
  const Expr depth = product(kernel) * inputs;
  const Expr images = images_per_part(x.dim(0), product(counts), depth);
  const Expr parts = images == x.dim(0) ? 1 : floor_div(x.dim(0), images);
  const Expr rows = images * product(counts);
  // The windows go on the left, where a matmul reads them in place.
  const Value columns =
      swap_last_axes(reshape(window_rows(windows, groups, inputs), {groups, parts, rows, depth}));
  const Value partial_sums =
      matmul(columns, move_axis(reshape(pixels, {parts, rows, groups, outputs}), 2, 0));
  const Value sums = swap_last_axes(reduce_sum(partial_sums, {1}));
  return channels_first(reshape(sums, joined({{shape[0]}, kernel, {inputs}})));
}

Value deformable_conv(Value x, Value weights, std::optional<Value> bias, const Window& window,
                      int64_t groups, const Deformation& deformation) {
  const WindowAxes axes = place_kernel(x, weights, window, groups);
  const Value windows = deformed_windows(widen(x), axes, deformation);
  return finish(apply_weights(windows, widen(weights), groups), bias, x.dtype());
}

Value deformed_image(Value x, const WindowAxes& axes, const Deformation& deformation) {
  const int64_t rank = std::ssize(axes);
  Ints order{0};
  Shape shape{x.dim(0)};
  for (int64_t i = 0; i < rank; ++i) {
    order.insert(order.end(), {1 + i, 1 + rank + i});
    shape.push_back(axes[i].count * axes[i].kernel);
  }
  order.push_back(1 + 2 * rank);
  shape.push_back(x.dim(1));
  const Value windows = deformed_windows(widen(x), axes, deformation);
  return finish(reshape(transpose(windows, order), shape), std::nullopt, x.dtype());
}

Value columns_to_image(Value columns, const Exprs& sizes, const Exprs& kernel,
                       const Window& window) {
  ir::Builder& builder = columns.builder();
  const WindowAxes axes = place_windows(builder, checked_sizes(builder, sizes, "the image's shape"),
                                        checked_sizes(builder, kernel, "the kernel"), window);
  const Shape counts = each(axes, &WindowAxis::count);
  const Shape block = each(axes, &WindowAxis::kernel);
  const Expr batch = columns.dim(0);
  const Expr channels = group_size(columns, 1, product(block));
  columns = with_shape(columns, {batch, columns.dim(1), product(counts)}, "the input");
  columns = reshape(columns, {batch, channels, product(block), product(counts)});
  const Value windows =
      reshape(transpose(columns, {0, 3, 2, 1}), joined({{batch}, counts, block, {channels}}));
  return channels_first(overlap_add(windows, axes));
}

}  // namespace foothill::nn

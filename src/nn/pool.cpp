#include "nn/pool.h"

#include <algorithm>

#include "nn/arithmetic.h"
#include "nn/reduction.h"
#include "nn/scatter.h"
#include "nn/shape.h"

namespace foothill::nn {
namespace {

using ir::kKeepDims;
using ir::Shape;
using ir::Value;

WindowAxes place(Value x, const Shape& kernel, const Window& window) {
  return place_windows(x.builder(), spatial_shape(x), kernel, window);
}

// Once the channels are last.
Ints spatial_axes(Value x) { return ir::axis_range(1, 1 + std::ssize(spatial_shape(x))); }

Value windows_for_maximum(Value x, const WindowAxes& axes) {
  return extract_windows(channels_last(x), axes, identity_of(ir::Op::kReduceMax, x.dtype()));
}

// How many elements of a window lie from `low` up to, but not including, `high`.
Expr elements_between(const WindowAxis& axis, const Expr& window, const Expr& low,
                      const Expr& high) {
  const Expr start = axis.position(window, 0);
  return min(ceil_div(high - start, axis.dilation), axis.kernel) -
         max(ceil_div(low - start, axis.dilation), 0);
}

// What the sum of each window is divided by: [count..., 1].
Value divisors(Value like, const WindowAxes& axes, const Divisor& rule) {
  const Shape shape = joined({each(axes, &WindowAxis::count), {1}});
  const Exprs at = coordinates_of(shape);
  Expr divisor = 1;
  for (size_t i = 0; i < axes.size(); ++i) {
    const WindowAxis& axis = axes[i];
    const Expr low = rule.counts_padding ? -axis.before : 0;
    const Expr high = rule.counts_padding ? axis.size + axis.after : axis.size;
    const bool all_count =
        axis.overhang == 0 && (rule.counts_padding || (axis.before == 0 && axis.after == 0));
    divisor =
        divisor * (all_count ? axis.kernel : max(elements_between(axis, at[i], low, high), 1));
  }
  return cast(like.builder().iota(shape, rule.fixed != 0 ? rule.fixed : divisor), like.dtype());
}

// Positions are compared for every channel, and twice as many int32 fit in a vector.
DType position_type(const WindowAxes& axes) {
  const bool is_small = product(each(axes, &WindowAxis::size)).range().high < INT32_MAX;
  return is_small ? DType::kI32 : DType::kI64;
}

// Requires that x has an element for each window of an image of `shape`. Puts the channels last.
Value for_each_window(Value x, const Shape& shape, const WindowAxes& axes, std::string_view name) {
  return channels_last(
      with_shape(x, joined({{shape[0], shape[1]}, each(axes, &WindowAxis::count)}), name));
}

Value norm(Value x, const Ints& axes, double p, bool keep_dims) {
  if (!(p > 0)) fail(format("p is {}", p), "use a positive power");
  if (p == 1) return reduce_sum(abs(x), axes, keep_dims);
  if (p == 2) return sqrt(reduce_sum(x * x, axes, keep_dims));
  return pow(reduce_sum(pow(abs(x), p), axes, keep_dims), 1 / p);
}

Value to_column_major(Value position, const Shape& sizes) {
  ir::Builder& builder = position.builder();
  Value reordered = builder.scalar(DType::kI64, 0);
  for (auto size = sizes.rbegin(); size != sizes.rend(); ++size) {
    const Value length = builder.dim(max(*size, 1));
    reordered = reordered * length + position % length;
    position = position / length;
  }
  return reordered;
}

}  // namespace

Value max_pool(Value x, const Shape& kernel, const Window& window) {
  const WindowAxes axes = place(x, kernel, window);
  return channels_first(reduce_max(windows_for_maximum(x, axes), kernel_axes(axes)));
}

Value first_maximum(Value windows, Value positions, const Ints& axes) {
  const Value largest = unsqueeze(reduce_max(windows, axes), axes);
  const Value is_largest = equal(windows, largest) | is_nan(windows);
  const Scalar nowhere = identity_of(ir::Op::kReduceMin, positions.dtype());
  return reduce_min(select(is_largest, positions, nowhere), axes);
}

Value max_pool_choices(Value x, const Shape& kernel, const Window& window) {
  const WindowAxes axes = place(x, kernel, window);
  const Shape plane = joined({{1}, spatial_shape(x), {1}});
  const Value numbers = x.builder().iota(plane, flatten(coordinates_of(plane), plane));
  const DType dtype = position_type(axes);
  const Scalar nowhere = identity_of(ir::Op::kReduceMin, dtype);
  const Value positions = extract_windows(cast(numbers, dtype), axes, nowhere);
  const Value first = first_maximum(windows_for_maximum(x, axes), positions, kernel_axes(axes));
  return channels_first(select(equal(first, nowhere), -1, first));
}

Value max_pool_positions(Value x, const Shape& kernel, const Window& window, StorageOrder order) {
  const Value choices = cast(max_pool_choices(x, kernel, window), DType::kI64);
  const Shape sizes = spatial_shape(x);
  const Value in_plane =
      order == StorageOrder::kColumnMajor ? to_column_major(choices, sizes) : choices;
  const Exprs at = coordinates_of(choices.shape());
  const Value plane_start =
      x.builder().iota(choices.shape(), (at[0] * x.dim(1) + at[1]) * product(sizes));
  return select(choices < 0, -1, plane_start + in_plane);
}

Value max_pool_gradient(Value gradient, Value choices, const Shape& shape, const Shape& kernel,
                        const Window& window) {
  ir::Builder& builder = gradient.builder();
  const Shape sizes(shape.begin() + 2, shape.end());
  const WindowAxes axes = place_windows(builder, sizes, kernel, window);
  const Value terms = widen(for_each_window(gradient, shape, axes, "the gradient"));
  choices = for_each_window(choices, shape, axes, "the tensor of positions");

  // The positions in the padding are nonsense, but `overlap_add` drops those elements.
  const Shape elements = windows_shape(1, axes, 1);
  const Exprs at = coordinates_of(elements);
  Expr position = 0;
  for (size_t i = 0; i < axes.size(); ++i) {
    position = position * sizes[i] + axes[i].position(at[1 + i], at[1 + axes.size() + i]);
  }
  const Value is_chosen = equal(unsqueeze(choices, kernel_axes(axes)),
                                cast(builder.iota(elements, position), choices.dtype()));
  const Value windows = select(is_chosen, unsqueeze(terms, kernel_axes(axes)), 0);
  return channels_first(cast(overlap_add(windows, axes), gradient.dtype()));
}

Value scatter_to_choices(Value gradient, Value choices, const Shape& shape, const Shape& kernel,
                         const Window& window) {
  ir::Builder& builder = gradient.builder();
  const Shape sizes(shape.begin() + 2, shape.end());
  const WindowAxes axes = place_windows(builder, sizes, kernel, window);
  const Shape counts = each(axes, &WindowAxis::count);
  const auto by_channel = [&](Value x, std::string_view name) {
    return reshape(with_shape(x, joined({{shape[0], shape[1]}, counts}), name),
                   {shape[0], shape[1], product(counts)});
  };
  Value terms = by_channel(gradient, "the gradient");
  choices = by_channel(choices, "the tensor of positions");
  const Value zeros = builder.full(terms.dtype(), {shape[0], shape[1], product(sizes)}, 0);
  // A window of nothing but padding has the choice -1, and adds nothing to the last element.
  const bool all_choose = std::ranges::all_of(axes, [](const WindowAxis& axis) {
    return axis.dilation == 1 && is_less(max(axis.before, axis.after), axis.kernel) == 1;
  });
  if (!all_choose) terms = select(choices < 0, 0, terms);
  const Negative negative = all_choose ? Negative::kIsOutside : Negative::kCountsFromEnd;
  return reshape(scatter_elements(zeros, choices, terms, 2, ir::Op::kAdd, negative), shape);
}

Value max_unpool(Value x, Value positions, const Shape& shape) {
  x = with_shape(x, positions.shape(), "the input");
  const Value zeros = x.builder().full(x.dtype(), {product(shape)}, 0);
  return reshape(scatter_elements(zeros, reshape(positions, {x.count()}), reshape(x, {x.count()}),
                                  0, std::nullopt, Negative::kIsOutside),
                 shape);
}

Value average_pool(Value x, const Shape& kernel, const Window& window, const Divisor& divisor) {
  const WindowAxes axes = place(x, kernel, window);
  const Value wide = is_integer(x.dtype()) ? cast(x, DType::kI64) : widen(x);
  const Value sums = reduce_sum(extract_windows(channels_last(wide), axes, 0), kernel_axes(axes));
  return channels_first(cast(sums / divisors(sums, axes, divisor), x.dtype()));
}

Value average_pool_gradient(Value gradient, const Shape& shape, const Shape& kernel,
                            const Window& window, const Divisor& divisor) {
  const WindowAxes axes =
      place_windows(gradient.builder(), {shape.begin() + 2, shape.end()}, kernel, window);
  const Value terms = widen(for_each_window(gradient, shape, axes, "the gradient"));
  const Value shares = unsqueeze(terms / divisors(terms, axes, divisor), kernel_axes(axes));
  const Value windows = broadcast_to(shares, windows_shape(shape[0], axes, shape[1]));
  return channels_first(cast(overlap_add(windows, axes), gradient.dtype()));
}

Value lp_pool(Value x, const Shape& kernel, const Window& window, double p) {
  const WindowAxes axes = place(x, kernel, window);
  const Value windows = extract_windows(channels_last(widen(x)), axes, 0);
  return channels_first(cast(norm(windows, kernel_axes(axes), p, false), x.dtype()));
}

Value global_max_pool(Value x) {
  const Ints axes = spatial_axes(x);
  return channels_first(reduce_max(channels_last(x), axes, kKeepDims));
}

Value global_average_pool(Value x) {
  const Ints axes = spatial_axes(x);
  return channels_first(mean(channels_last(x), axes, kKeepDims));
}

Value global_lp_pool(Value x, double p) {
  const Ints axes = spatial_axes(x);
  return channels_first(cast(norm(channels_last(widen(x)), axes, p, kKeepDims), x.dtype()));
}

}  // namespace foothill::nn

#include "nn/pool.h"

#include <limits>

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

// Of what `extract_windows` gives.
Ints kernel_axes(const WindowAxes& axes) {
  return ir::axis_range(1 + std::ssize(axes), 1 + 2 * std::ssize(axes));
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

Value max_pool_positions(Value x, const Shape& kernel, const Window& window, StorageOrder order) {
  constexpr int64_t kNowhere = std::numeric_limits<int64_t>::max();
  ir::Builder& builder = x.builder();
  const WindowAxes axes = place(x, kernel, window);
  const Value windows = windows_for_maximum(x, axes);
  const Value largest = unsqueeze(reduce_max(windows, kernel_axes(axes)), kernel_axes(axes));
  const Value is_largest = equal(windows, largest) | is_nan(windows);

  const Shape sizes = spatial_shape(x);
  const Shape plane = joined({{1}, sizes, {1}});
  const Value positions =
      extract_windows(builder.iota(plane, flatten(coordinates_of(plane), plane)), axes, kNowhere);
  const Value first =
      channels_first(reduce_min(select(is_largest, positions, kNowhere), kernel_axes(axes)));

  const Value found = not_equal(first, kNowhere);
  Value in_plane = select(found, first, 0);
  if (order == StorageOrder::kColumnMajor) in_plane = to_column_major(in_plane, sizes);
  const Exprs at = coordinates_of(first.shape());
  const Value plane_start =
      builder.iota(first.shape(), (at[0] * x.dim(1) + at[1]) * product(sizes));
  return select(found, plane_start + in_plane, -1);
}

Value max_unpool(Value x, Value positions, const Shape& shape) {
  x = with_shape(x, positions.shape(), "the input");
  const Value zeros = x.builder().full(x.dtype(), {product(shape)}, 0);
  return reshape(scatter_elements(zeros, reshape(positions, {x.count()}), reshape(x, {x.count()}),
                                  0, std::nullopt, Negative::kIsOutside),
                 shape);
}

Value average_pool(Value x, const Shape& kernel, const Window& window, bool counts_padding) {
  const WindowAxes axes = place(x, kernel, window);
  const Value sums =
      reduce_sum(extract_windows(channels_last(widen(x)), axes, 0), kernel_axes(axes));
  const Shape shape = joined({each(axes, &WindowAxis::count), {1}});
  const Exprs at = coordinates_of(shape);
  Expr divisor = 1;
  for (size_t i = 0; i < axes.size(); ++i) {
    const WindowAxis& axis = axes[i];
    const Expr low = counts_padding ? -axis.before : 0;
    const Expr high = counts_padding ? axis.size + axis.after : axis.size;
    const bool all_count =
        axis.overhang == 0 && (counts_padding || (axis.before == 0 && axis.after == 0));
    divisor =
        divisor * (all_count ? axis.kernel : max(elements_between(axis, at[i], low, high), 1));
  }
  const Value divisors = cast(x.builder().iota(shape, divisor), sums.dtype());
  return channels_first(cast(sums / divisors, x.dtype()));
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

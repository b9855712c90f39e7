#include "nn/slice.h"

#include <algorithm>

#include "nn/shape.h"

namespace foothill::nn {
namespace {

using ir::Shape;
using ir::Value;
using ir::Values;

// Past the end of any axis. Exporters write INT64_MAX or INT64_MIN, which no arithmetic survives.
constexpr int64_t kFar = kMaxElements + 1;

Expr saturated(const Expr& e) {
  return e.is_constant() ? Expr(std::clamp(e.offset(), -kFar, kFar)) : e;
}

// A bound as a position from `-backwards` to `size - backwards`.
Expr clamped_bound(const Expr& written, const Expr& size, const Expr& backwards) {
  const Expr bound = saturated(written);
  const Expr low = -backwards;
  Expr high = size - backwards;
  if (bound == kFar) return high;
  if (bound == -kFar) return low;
  if (prove_nonnegative(bound)) return min(bound, high);
  if (prove_nonnegative(-1 - bound)) return max(bound + size, low);
  return clamp(bound + is_less(bound, 0) * size, low, high);
}

}  // namespace

Stride strided_range(Value x, int64_t axis, const std::optional<Expr>& start,
                     const std::optional<Expr>& stop, const Expr& step) {
  axis = ir::normalize_axis(axis, x.rank());
  const Expr size = x.dim(axis);
  Expr stride = saturated(step);
  x.builder().require(1 - is_equal(stride, 0), [&] {
    return Problem{format("the step along axis {} is 0", axis), "use a positive or negative step"};
  });
  // Any step past the size takes one element. Limiting it keeps addresses from overflowing.
  constexpr int64_t kHarmlessStep = int64_t{1} << 16;
  const Range steps = stride.range();
  const Expr backwards = is_less(stride, 0);
  if (steps.low < -kHarmlessStep || steps.high > kHarmlessStep) {
    stride = clamp(stride, -size - 1, size + 1);
  }

  const Expr first = start ? clamped_bound(*start, size, backwards) : backwards * (size - 1);
  const Expr end = stop ? clamped_bound(*stop, size, backwards) : choose(backwards, -1, size);
  const Expr direction = 1 - 2 * backwards;
  const Expr count = ceil_div(max((end - first) * direction, 0), stride * direction);
  return {first, count, stride};
}

Value strided_slice(Value x, int64_t axis, const std::optional<Expr>& start,
                    const std::optional<Expr>& stop, const Expr& step) {
  const Stride range = strided_range(x, axis, start, stop, step);
  return slice(x, axis, range.first, range.count, range.step);
}

Value spread_slice(Value values, const Shape& shape, const std::vector<Stride>& strides,
                   std::optional<Value> background) {
  const auto is_in_slice = [&](const Shape& whole, const std::vector<Stride>& steps) {
    return spread_slice(values.builder().full(DType::kBool, values.shape(), 1), whole, steps);
  };
  // Short steps along the last axis interleave a row with the rest, which needs no gathering.
  constexpr int64_t kLongestInterleaved = 4;
  const int64_t last_step = strides.empty() ? 0 : strides.back().step.constant().value_or(0);
  if (last_step > 1 && last_step <= kLongestInterleaved && exact_div(shape.back(), last_step)) {
    const Stride last = strides.back();
    Shape groups = shape;
    groups.back() = floor_div(shape.back(), last_step);
    std::vector<Stride> by_group = strides;
    by_group.back() = {floor_div(last.first, last_step), last.count};
    const Value row = unsqueeze(spread_slice(values, groups, by_group), {-1});
    const Shape group = {last_step};
    const Value offset =
        values.builder().iota(group, coordinates_of(group)[0] - mod(last.first, last_step));
    if (!background) return reshape(select(equal(offset, 0), row, 0), shape);
    const Value is_taken = equal(offset, 0) & unsqueeze(is_in_slice(groups, by_group), {-1});
    return reshape(select(is_taken, row, reshape(*background, is_taken.shape())), shape);
  }
  if (background) {
    return select(is_in_slice(shape, strides), spread_slice(values, shape, strides), *background);
  }
  Exprs index = coordinates_of(shape);
  Shape counts;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    const Stride& stride = strides[axis];
    const Expr direction = 1 - 2 * is_less(stride.step, 0);
    const Expr distance = (index[axis] - stride.first) * direction;
    const Expr step = stride.step * direction;
    // A position between two steps is sent outside.
    index[axis] = floor_div(distance, step) - min(mod(distance, step), 1) * (shape[axis] + 1);
    counts.push_back(stride.count);
  }
  return padded_view(reshape(values, counts), shape, index,
                     values.builder().scalar(values.dtype(), 0));
}

Value slice_at(Value x, int64_t axis, const Expr& position) {
  axis = ir::normalize_axis(axis, x.rank());
  const Expr size = x.dim(axis);
  const Expr at = saturated(position);
  x.builder().require(is_at_most(-size, at) * is_less(at, size), [&] {
    return Problem{format("the index {} is outside axis {} of {}", position, axis, x),
                   "use an index below the size of the axis"};
  });
  return squeeze(slice(x, axis, at + is_less(at, 0) * size, 1), {axis});
}

Value flip(Value x, const Ints& axes) {
  Exprs index = coordinates_of(x.shape());
  for (const int64_t axis : ir::normalize_axes(axes, x.rank())) {
    index[axis] = x.dim(axis) - 1 - index[axis];
  }
  return view(x, x.shape(), index);
}

Value roll(Value x, int64_t axis, const Expr& shift) {
  const Expr size = x.dim(axis);
  const Expr moved = mod(shift, max(size, 1));
  if (moved == 0) return x;
  const Value rolled =
      ir::concat({slice(x, axis, size - moved, moved), slice(x, axis, 0, size - moved)}, axis);
  return reshape(rolled, x.shape());
}

Values split(Value x, int64_t axis, const Exprs& sizes) {
  axis = ir::normalize_axis(axis, x.rank());
  const Exprs counts = checked_sizes(x.builder(), sizes, "the sizes of the parts");
  Exprs starts = {0};
  for (const Expr& count : counts) starts.push_back(starts.back() + count);
  x.builder().require_equal(starts.back(), x.dim(axis), [&] {
    return Problem{format("parts of sizes {} do not make up axis {} of {}", sizes, axis, x),
                   "make the sizes add up to that of the axis"};
  });
  Values parts;
  for (size_t i = 0; i < counts.size(); ++i) parts.push_back(slice(x, axis, starts[i], counts[i]));
  return parts;
}

Values split_evenly(Value x, int64_t axis, int64_t parts) {
  constexpr int64_t kMaxParts = int64_t{1} << 20;
  if (parts < 1 || parts > kMaxParts) {
    fail(format("cannot split into {} parts", parts), format("ask for 1 to {}", kMaxParts));
  }
  x.builder().require(is_equal(mod(x.dim(axis), parts), 0), [&] {
    return Problem{format("axis {} of {} does not divide into {} equal parts", axis, x, parts),
                   "choose a number of parts that divides it, or give the size of each"};
  });
  const Expr size = floor_div(x.dim(axis), parts);
  Values result;
  for (int64_t i = 0; i < parts; ++i) result.push_back(slice(x, axis, size * i, size));
  return result;
}

Value diagonal(Value x, int64_t offset) {
  require_matrices(x);
  const Expr first_row = max(-saturated(offset), 0);
  const Expr first_column = max(saturated(offset), 0);
  Shape shape = x.shape();
  shape.pop_back();
  shape.back() = max(min(x.dim(-2) - first_row, x.dim(-1) - first_column), 0);
  Exprs index = coordinates_of(shape);
  const Expr along = index.back();
  index.back() = first_row + along;
  index.push_back(first_column + along);
  return view(x, shape, index);
}

Value triangular(Value x, Triangle keep, const Expr& offset) {
  require_matrices(x);
  const Shape matrix = {x.dim(-2), x.dim(-1)};
  const Exprs at = coordinates_of(matrix);
  const Value above = x.builder().iota(matrix, at[1] - at[0] - saturated(offset));
  return select(keep == Triangle::kUpper ? above >= 0 : above <= 0, x, 0);
}

}  // namespace foothill::nn

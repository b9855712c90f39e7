#include "nn/sampling.h"

#include "nn/activation.h"
#include "nn/scatter.h"
#include "nn/shape.h"
#include "nn/slice.h"
#include "nn/window.h"

namespace foothill::nn {
namespace {

using ir::Shape;
using ir::Value;

Value size_like(Value x, const Expr& size) { return cast(x.builder().dim(size), x.dtype()); }

Value mirrored(Value positions, const Expr& size, Outside outside) {
  const int64_t repeats_edge = outside == Outside::kMirrorAtEdge ? 1 : 0;
  const Value period = size_like(positions, max(2 * (size - 1 + repeats_edge), 1));
  const Value phase = positions - floor(positions / period) * period;
  return minimum(phase, period - repeats_edge - phase);
}

bool mirrors(Outside outside) {
  return outside == Outside::kMirrorAtCentre || outside == Outside::kMirrorAtEdge;
}

// Nothing changes further out, and an infinite coordinate would give NaN weights.
Value bounded(Value coordinates, const Filter& filter, const Expr& size, Outside outside) {
  if (mirrors(outside)) return coordinates;
  return clip(coordinates, -filter.radius(), size_like(coordinates, size + 1));
}

// The derivatives of the weights of `padded_taps` by the coordinates. Linear or cubic.
Value tap_slopes(Value coordinates, const Filter& filter, const Expr& size, Outside outside) {
  const Value inside = bounded(coordinates, filter, size, outside);
  const Value positions = neighbours(inside, filter.radius());
  const Value d = abs(positions - inside);
  Value is_moving = equal(inside, coordinates);
  Value fall = positions.builder().scalar(positions.dtype(), 1);
  if (filter.interpolation == Interpolation::kCubic) {
    const double a = filter.cubic_coefficient;
    fall = select(d > 1, a * (d - 2) * (4 - 3 * d), (2 * (a + 3) - 3 * (a + 2) * d) * d);
  } else if (outside == Outside::kEdge || outside == Outside::kMirrorAtCentre) {
    // At the kink on an edge, PyTorch takes the slope to be 0.
    is_moving = is_moving & not_equal(inside, 0) & not_equal(inside, size_like(inside, size - 1));
  }
  if (outside == Outside::kZero) is_moving = is_moving & is_inside(positions, size);
  return select(is_moving, select(positions > inside, fall, -fall), 0);
}

// The taps of all axes together: [taps..., points..., 1].
struct JointTaps {
  ir::Values indices;
  Value weight;
};

JointTaps joint_taps(const std::vector<Taps>& taps) {
  const int64_t rank = std::ssize(taps);
  JointTaps joint;
  for (int64_t i = 0; i < rank; ++i) {
    // Makes room for the taps of the other axes, and for the channels.
    Ints added = ir::axis_range(0, rank);
    added[i] = -1;
    joint.indices.push_back(unsqueeze(taps[i].index, added));
    const Value factor = unsqueeze(taps[i].weight, added);
    joint.weight = i == 0 ? factor : joint.weight * factor;
  }
  return joint;
}

// Where the points of `grid` are along each spatial axis of x.
ir::Values grid_coordinates(Value x, Value grid, bool align_corners) {
  const Shape sizes = spatial_shape(x);
  const int64_t rank = std::ssize(sizes);
  const auto problem = [&] {
    return Problem{
        format("the grid {} does not fit the input {}", grid, x),
        format("give it rank {}, the same batch size and a last axis of size {}", x.rank(), rank)};
  };
  if (grid.rank() != x.rank()) throw Error(ErrorKind::kInvalid, problem());
  x.builder().require(is_equal(grid.dim(0), x.dim(0)) * is_equal(grid.dim(-1), rank), problem);

  ir::Values coordinates;
  for (int64_t i = 0; i < rank; ++i) {
    const Value from_start = widen(slice_at(grid, -1, rank - 1 - i)) + 1;
    const Value size = size_like(from_start, sizes[i]);
    coordinates.push_back(align_corners ? from_start * 0.5 * (size - 1)
                                        : (from_start * size - 1) * 0.5);
  }
  return coordinates;
}

std::vector<Taps> taps_at(Value x, const ir::Values& coordinates, const Filter& filter,
                          Outside outside) {
  std::vector<Taps> taps;
  taps.reserve(coordinates.size());
  for (const Value along_axis : coordinates) {
    taps.push_back(padded_taps(along_axis, filter, x.dim(2 + std::ssize(taps)), outside));
  }
  return taps;
}

}  // namespace

Value Filter::weight_at(Value distance) const {
  const Value d = abs(distance);
  if (interpolation == Interpolation::kLinear) return maximum(1 - d, 0);
  // Factored, so that the zeros at distances 1 and 2 are exact.
  const double a = cubic_coefficient;
  const Value near = (d - 1) * (((a + 2) * d - 1) * d - 1);
  const Value far = a * (d - 1) * (d - 2) * (d - 2);
  return select(d >= 2, 0, select(d > 1, far, near));
}

Value neighbours(Value coordinates, const Expr& reach) {
  Shape shape(coordinates.rank() + 1, 1);
  shape[0] = 2 * reach;
  const Value steps = coordinates.builder().iota(shape, coordinates_of(shape)[0] + 1 - reach);
  return floor(coordinates) + cast(steps, coordinates.dtype());
}

Value is_inside(Value coordinates, const Expr& size) {
  return (coordinates >= 0) & (coordinates <= size_like(coordinates, size - 1));
}

Value clamped_index(Value positions, const Expr& size) {
  // The last step is in integers, as a float may not hold the size of a long axis exactly.
  const Value moderate = select(positions > 0, minimum(positions, kMaxElements), 0);
  return minimum(cast(moderate, DType::kI64), positions.builder().dim(size - 1));
}

Taps padded_taps(Value coordinates, const Filter& filter, const Expr& size, Outside outside) {
  coordinates = bounded(coordinates, filter, size, outside);
  Value positions;
  Value weight;
  if (filter.interpolation == Interpolation::kNearest) {
    positions = unsqueeze(round(coordinates), {0});
    weight = positions.builder().full(positions.dtype(), positions.shape(), 1);
  } else {
    positions = neighbours(coordinates, filter.radius());
    weight = filter.weight_at(positions - coordinates);
  }
  if (outside == Outside::kZero) weight = select(is_inside(positions, size), weight, 0);
  if (mirrors(outside)) positions = mirrored(positions, size, outside);
  return {clamped_index(positions, size), weight};
}

Value weighted(Value x, Value weight) {
  return select(equal(weight, 0), 0, x * cast(weight, x.dtype()));
}

namespace {

Value values_at_taps(Value images, const std::vector<Taps>& taps, std::optional<Value> batch) {
  const int64_t rank = std::ssize(taps);
  auto [indices, weight] = joint_taps(taps);
  Ints axes = ir::axis_range(1, 1 + rank);
  if (batch) {
    axes.push_back(0);
    indices.push_back(unsqueeze(*batch, {-1}));
  }
  Shape shape = weight.shape();
  shape.back() = images.dim(-1);
  Exprs index(images.rank());
  index.front() = coordinates_of(shape)[rank];
  index.back() = coordinates_of(shape).back();
  return gather(images, shape, index, axes, indices);
}

}  // namespace

Value weighted_taps(Value images, const std::vector<Taps>& taps, std::optional<Value> batch) {
  const auto [indices, weight] = joint_taps(taps);
  return weighted(values_at_taps(images, taps, batch), weight);
}

Value spread_over_taps(Value samples, const std::vector<Taps>& taps, Value batch,
                       const Shape& shape) {
  auto [indices, weight] = joint_taps(taps);
  indices.insert(indices.begin(), unsqueeze(batch, {-1}));
  for (Value& index : indices) index = broadcast_to(cast(index, DType::kI64), weight.shape());
  return scatter_nd(samples.builder().full(samples.dtype(), shape, 0), concat(indices, -1),
                    weighted(samples, weight), ir::Op::kAdd, Negative::kIsOutside);
}

Value as_interpolable(Value x) {
  if (is_float(x.dtype())) return widen(x);
  if (x.dtype() == DType::kBool) {
    fail(format("{} cannot be interpolated", x), "use the nearest mode, or cast it to a number");
  }
  return cast(x, size_of(x.dtype()) <= 2 ? DType::kF32 : DType::kF64);
}

Value from_interpolated(Value x, DType dtype) {
  return cast(is_integer(dtype) ? round(x) : x, dtype);
}

Value grid_sample(Value x, Value grid, Interpolation interpolation, Outside outside,
                  bool align_corners) {
  const std::vector<Taps> taps =
      taps_at(x, grid_coordinates(x, grid, align_corners), {interpolation}, outside);
  const Ints tap_axes = ir::axis_range(0, std::ssize(taps));
  if (interpolation == Interpolation::kNearest) {
    // The one weight is 0 or 1, so integers can stay exact.
    const Value numbers = x.dtype() == DType::kBool ? cast(x, DType::kU8) : x;
    const Value samples = squeeze(weighted_taps(channels_last(numbers), taps), tap_axes);
    return channels_first(cast(samples, x.dtype()));
  }
  const Value terms = weighted_taps(channels_last(as_interpolable(x)), taps);
  return channels_first(from_interpolated(reduce_sum(terms, tap_axes), x.dtype()));
}

ir::Values grid_sample_gradients(Value gradient, Value x, Value grid, Interpolation interpolation,
                                 Outside outside, bool align_corners) {
  ir::Builder& builder = x.builder();
  const ir::Values coordinates = grid_coordinates(x, grid, align_corners);
  const std::vector<Taps> taps = taps_at(x, coordinates, {interpolation}, outside);
  const Shape points = coordinates.front().shape();
  Shape shape = points;
  shape.insert(shape.begin() + 1, x.dim(1));
  const Value samples = channels_last(widen(with_shape(gradient, shape, "the gradient")));
  const Value images = channels_last(widen(x));
  const Value batch = builder.iota(points, coordinates_of(points)[0]);
  const Value for_x =
      channels_first(cast(spread_over_taps(samples, taps, batch, images.shape()), x.dtype()));
  if (interpolation == Interpolation::kNearest) {
    return {for_x, builder.full(grid.dtype(), grid.shape(), 0)};
  }

  const int64_t rank = std::ssize(taps);
  // The sum over the channels is the same for every axis.
  const Value matches = reduce_sum(values_at_taps(images, taps, {}) * samples, {-1}, ir::kKeepDims);
  Ints taps_and_channels = ir::axis_range(0, rank);
  taps_and_channels.push_back(-1);
  ir::Values for_grid;
  for (int64_t i = rank; i-- > 0;) {
    const Expr size = x.dim(2 + i);
    std::vector<Taps> slopes = taps;
    slopes[i].weight = tap_slopes(coordinates[i], {interpolation}, size, outside);
    const auto [indices, weight] = joint_taps(slopes);
    const Value slope = reduce_sum(weighted(matches, weight), taps_and_channels);
    for_grid.push_back(slope * size_like(slope, align_corners ? size - 1 : size) * 0.5);
  }
  return {for_x, cast(stack(for_grid, -1), grid.dtype())};
}

Value affine_grid(Value theta, const Shape& sizes, bool align_corners) {
  ir::Builder& builder = theta.builder();
  const int64_t rank = std::ssize(sizes);
  const auto problem = [&] {
    return Problem{format("theta is {}, but the grid has {} spatial axes", theta, rank),
                   format("give it the shape [batch,{},{}]", rank, rank + 1)};
  };
  if (theta.rank() != 3) throw Error(ErrorKind::kInvalid, problem());
  builder.require(is_equal(theta.dim(1), rank) * is_equal(theta.dim(2), rank + 1), problem);

  const Value wide =
      widen(reshape(theta, joined({{theta.dim(0)}, Shape(rank, 1), {rank, rank + 1}})));
  Value grid = slice_at(wide, -1, rank);
  for (int64_t i = 0; i < rank; ++i) {
    Shape shape(rank + 1, 1);
    shape[i] = sizes[i];
    const Value from_centre = builder.iota(shape, 2 * coordinates_of(shape)[i] + 1 - sizes[i]);
    const Value width = size_like(wide, max(align_corners ? sizes[i] - 1 : sizes[i], 1));
    grid = grid + cast(from_centre, wide.dtype()) / width * slice_at(wide, -1, rank - 1 - i);
  }
  return cast(grid, theta.dtype());
}

}  // namespace foothill::nn

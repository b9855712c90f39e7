// Reading an image between its elements. Element i is at coordinate i.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "ir/ops.h"

namespace foothill::nn {

enum class Interpolation : uint8_t { kNearest, kLinear, kCubic };

struct Filter {
  Interpolation interpolation = Interpolation::kLinear;
  double cubic_coefficient = -0.75;  // The `a` of Keys's cubic convolution.

  // The weight is zero from this distance on.
  int64_t radius() const { return interpolation == Interpolation::kCubic ? 2 : 1; }
  // Linear or cubic.
  ir::Value weight_at(ir::Value distance) const;
};

// The elements along one axis that make up each sample: [taps, points...].
struct Taps {
  ir::Value index;  // Always inside the axis.
  ir::Value weight;
};

// What lies beyond the ends of an axis.
enum class Outside : uint8_t {
  kZero,
  kEdge,
  kMirrorAtCentre,  // Of the first and last elements.
  kMirrorAtEdge,
};

// The `reach` whole numbers on each side of each coordinate, as floats along a new first axis.
ir::Value neighbours(ir::Value coordinates, const Expr& reach);
ir::Value is_inside(ir::Value coordinates, const Expr& size);
// Whole numbers as int64 indices, moved inside the axis. A NaN gives 0.
ir::Value clamped_index(ir::Value positions, const Expr& size);
// Nearest rounds ties to even.
Taps padded_taps(ir::Value coordinates, const Filter& filter, const Expr& size, Outside outside);

// x * weight, but a tap of no weight adds nothing, even where x is infinite or NaN.
ir::Value weighted(ir::Value x, ir::Value weight);
// From [batch, spatial..., channels] and the taps of each spatial axis, whose points broadcast,
// gives [taps..., points..., channels]. The samples are its sum over the taps. `batch` picks the
// image of each point; without it, the first axis of the points does.
ir::Value weighted_taps(ir::Value images, const std::vector<Taps>& taps,
                        std::optional<ir::Value> batch = {});
// The gradient of those samples, [points..., channels], for images of `shape`.
ir::Value spread_over_taps(ir::Value samples, const std::vector<Taps>& taps, ir::Value batch,
                           const ir::Shape& shape);

// A float type that holds the elements of x well enough to interpolate them, and the way back,
// which rounds and saturates for integers.
ir::Value as_interpolable(ir::Value x);
ir::Value from_interpolated(ir::Value x, DType dtype);

// A grid runs from -1 to 1: between the centres of the corner elements if `align_corners`, and
// otherwise between their outer edges. Its last axis lists the spatial axes from the last one.
//
// [batch, channels, spatial...] at [batch, points..., spatial axes] gives [batch, channels,
// points...].
ir::Value grid_sample(ir::Value x, ir::Value grid, Interpolation interpolation, Outside outside,
                      bool align_corners);
// Its gradients for x and for the grid.
ir::Values grid_sample_gradients(ir::Value gradient, ir::Value x, ir::Value grid,
                                 Interpolation interpolation, Outside outside, bool align_corners);
// The grid of `sizes` under the transforms `theta`, [batch, spatial axes, spatial axes + 1].
ir::Value affine_grid(ir::Value theta, const ir::Shape& sizes, bool align_corners);

}  // namespace foothill::nn

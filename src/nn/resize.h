// Resampling a tensor to another size, one axis at a time. Sizes, scales and regions may arrive at
// run time.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "ir/ops.h"
#include "nn/sampling.h"

namespace foothill::nn {

// Where in the input element i of the output lies.
enum class CoordinateMap : uint8_t {
  kHalfPixel,           // (i + 0.5) / scale - 0.5
  kHalfPixelSymmetric,  // The same, moved so that the centres of input and output meet.
  kHalfPixelOrFirst,    // The same, but 0 for an output of one element.
  kHalfPixelUnshifted,  // (i + 0.5) / scale
  kAsymmetric,          // i / scale
  kAlignCorners,        // The first and last elements meet those of the input,
  kCrop,                // or the ends of a region of it.
};

// Which element is the nearest.
enum class Rounding : uint8_t { kHalfDown, kHalfUp, kDown, kUp, kDownUnlessShrinking };

struct ResizeOptions {
  Filter filter;
  CoordinateMap map = CoordinateMap::kHalfPixel;
  Rounding rounding = Rounding::kHalfDown;
  bool antialias = false;  // Widens the filter when shrinking.
  bool exclude_outside =
      false;                 // Drops the taps outside the input, in place of repeating its edge.
  double extrapolation = 0;  // Fills what a crop takes from outside the input.
};

struct ResizeAxis {
  int64_t axis = 0;
  Expr size;
  // A float64 scalar. It need not be size / x.dim(axis), which is the default.
  std::optional<ir::Value> scale;
  // For `kCrop`: the start and the end, where the input runs from 0 to 1.
  std::optional<ir::Value> region;
};

using ResizeAxes = std::vector<ResizeAxis>;

enum class AspectRatio : uint8_t { kStretch, kNotLarger, kNotSmaller };

// There is one scale or size for each of `axes`, which are distinct and not negative.
ResizeAxes resized_by(ir::Value x, const Ints& axes, ir::Value scales);
ResizeAxes resized_to(ir::Value x, const Ints& axes, const Exprs& sizes,
                      AspectRatio aspect = AspectRatio::kStretch);

// Interpolated integers are rounded, and saturate.
ir::Value resize(ir::Value x, const ResizeAxes& axes, const ResizeOptions& options);
// The gradient of a `resize` to the sizes of `gradient`, without antialiasing or a crop. `original`
// has the sizes before it.
ir::Value resize_gradient(ir::Value gradient, const ResizeAxes& original,
                          const ResizeOptions& options);
// Each element is the mean of the part of x, a float32 or float64, that it covers.
ir::Value resize_by_area(ir::Value x, const ResizeAxes& axes, bool align_corners);

}  // namespace foothill::nn

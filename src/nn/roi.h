// Pooling regions of interest to one size. x is [batch, channels, height, width], `boxes` is
// [regions, 4] as x1, y1, x2, y2, and `batch`, [regions], names the image of each. The result is
// [regions, channels, bins...].
#pragma once

#include <array>
#include <cstdint>

#include "ir/ops.h"
#include "nn/sampling.h"

namespace foothill::nn {

struct RoiBins {
  std::array<int64_t, 2> counts;  // Down, then across.
  double box_scale = 1;           // From the units of the boxes to elements of x.
};

struct RoiSampling {
  int64_t samples = 0;  // Along each side of a bin. 0 takes about one for each element.
  // Element i covers i to i + 1. Otherwise its centre is i, and a box is at least 1 by 1.
  bool half_pixel = true;
  // ONNX's maximum, which is over the weighted corners of all samples, in place of their mean.
  bool takes_maximum = false;
  // A box reaches one of its units past x2 and y2, and has no least size.
  bool includes_end = false;
};

// Each bin combines a regular grid of bilinear samples.
ir::Value roi_align(ir::Value x, ir::Value boxes, ir::Value batch, const RoiBins& bins,
                    const RoiSampling& sampling);
// The gradient of its mean, for an x of `shape`.
ir::Value roi_align_gradient(ir::Value gradient, const ir::Shape& shape, ir::Value boxes,
                             ir::Value batch, const RoiBins& bins, const RoiSampling& sampling);
// Samples a grid of `sizes` from corner to corner of each box. Here a box is y1, x1, y2, x2, where
// the image runs from 0 to 1. Points outside the image give `extrapolation`.
ir::Value crop_and_resize(ir::Value x, ir::Value boxes, ir::Value batch, const ir::Shape& sizes,
                          Interpolation interpolation, double extrapolation);
// Each bin is the maximum of the whole elements that it touches, or 0 if there are none.
ir::Value roi_max_pool(ir::Value x, ir::Value boxes, ir::Value batch, const RoiBins& bins);

}  // namespace foothill::nn

// Pooling regions of interest to one size. x is [batch, channels, height, width], `boxes` is
// [regions, 4] as x1, y1, x2, y2, and `batch`, [regions], names the image of each. The result is
// [regions, channels, bins...].
#pragma once

#include <array>
#include <cstdint>

#include "ir/ops.h"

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
};

// Each bin combines a regular grid of bilinear samples.
ir::Value roi_align(ir::Value x, ir::Value boxes, ir::Value batch, const RoiBins& bins,
                    const RoiSampling& sampling);
// Each bin is the maximum of the whole elements that it touches, or 0 if there are none.
ir::Value roi_max_pool(ir::Value x, ir::Value boxes, ir::Value batch, const RoiBins& bins);

}  // namespace foothill::nn

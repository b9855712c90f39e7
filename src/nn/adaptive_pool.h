// Pooling of images, [batch, channels, spatial...], to a given size. Along an axis of n elements,
// bin i of m runs from floor(i * n / m) up to ceil((i + 1) * n / m).
#pragma once

#include "ir/ops.h"

namespace foothill::nn {

ir::Value adaptive_average_pool(ir::Value x, const ir::Shape& counts);
// For an image whose spatial axes have `sizes`.
ir::Value adaptive_average_pool_gradient(ir::Value gradient, const ir::Shape& sizes);

// The maxima, and as int64 where in its flattened channel each first is.
ir::Values adaptive_max_pool(ir::Value x, const ir::Shape& counts);

}  // namespace foothill::nn

// Pooling of images, [batch, channels, spatial...], with any number of spatial axes.
#pragma once

#include <cstdint>

#include "ir/ops.h"
#include "nn/window.h"

namespace foothill::nn {

// The padding takes no part, and a NaN beats every number.
ir::Value max_pool(ir::Value x, const ir::Shape& kernel, const Window& window);

// Of the spatial axes. Batch and channels come first in both.
enum class StorageOrder : uint8_t { kRowMajor, kColumnMajor };

// Where in the flattened x each window's first maximum is; -1 for a window of nothing but padding.
ir::Value max_pool_positions(ir::Value x, const ir::Shape& kernel, const Window& window,
                             StorageOrder order);

// Zeros of `shape`, with the elements of x at `positions` of the flattened result.
ir::Value max_unpool(ir::Value x, ir::Value positions, const ir::Shape& shape);

// `counts_padding` is about the divisor. What `ceil_mode` adds is never counted.
ir::Value average_pool(ir::Value x, const ir::Shape& kernel, const Window& window,
                       bool counts_padding);
// The p-norm of each window.
ir::Value lp_pool(ir::Value x, const ir::Shape& kernel, const Window& window, double p);

// One window covers the whole image. The spatial axes stay, with size 1.
ir::Value global_max_pool(ir::Value x);
ir::Value global_average_pool(ir::Value x);
ir::Value global_lp_pool(ir::Value x, double p);

}  // namespace foothill::nn

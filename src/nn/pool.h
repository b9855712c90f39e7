// Pooling of images, [batch, channels, spatial...], with any number of spatial axes.
#pragma once

#include <cstdint>

#include "ir/ops.h"
#include "nn/window.h"

namespace foothill::nn {

// The padding takes no part, and a NaN beats every number.
ir::Value max_pool(ir::Value x, const ir::Shape& kernel, const Window& window);

// The least of the `positions` at which `windows` has its maximum over `axes`.
ir::Value first_maximum(ir::Value windows, ir::Value positions, const Ints& axes);
// Where in its flattened channel each window's first maximum is, as int32 or int64; -1 for a window
// of nothing but padding.
ir::Value max_pool_choices(ir::Value x, const ir::Shape& kernel, const Window& window);
// For an image of `shape`. Each window's gradient goes to its choice, if that is in the window.
ir::Value max_pool_gradient(ir::Value gradient, ir::Value choices, const ir::Shape& shape,
                            const ir::Shape& kernel, const Window& window);
// The same by scattering, which is quicker for channels-first data but fuses with nothing. A choice
// may be anywhere in its channel.
ir::Value scatter_to_choices(ir::Value gradient, ir::Value choices, const ir::Shape& shape,
                             const ir::Shape& kernel, const Window& window);

// Of the spatial axes. Batch and channels come first in both.
enum class StorageOrder : uint8_t { kRowMajor, kColumnMajor };

// Where in the flattened x each window's first maximum is; -1 for a window of nothing but padding.
ir::Value max_pool_positions(ir::Value x, const ir::Shape& kernel, const Window& window,
                             StorageOrder order);

// Zeros of `shape`, with the elements of x at `positions` of the flattened result.
ir::Value max_unpool(ir::Value x, ir::Value positions, const ir::Shape& shape);

// What the sum of a window is divided by.
struct Divisor {
  bool counts_padding = false;  // What `ceil_mode` adds is never counted.
  int64_t fixed = 0;            // Unless 0, takes the place of the count.
};

// The mean of integers is truncated.
ir::Value average_pool(ir::Value x, const ir::Shape& kernel, const Window& window,
                       const Divisor& divisor);
// For an image of `shape`.
ir::Value average_pool_gradient(ir::Value gradient, const ir::Shape& shape, const ir::Shape& kernel,
                                const Window& window, const Divisor& divisor);
// The p-norm of each window.
ir::Value lp_pool(ir::Value x, const ir::Shape& kernel, const Window& window, double p);

// One window covers the whole image. The spatial axes stay, with size 1.
ir::Value global_max_pool(ir::Value x);
ir::Value global_average_pool(ir::Value x);
ir::Value global_lp_pool(ir::Value x, double p);

}  // namespace foothill::nn

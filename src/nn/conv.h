// Convolution of images, [batch, channels, spatial...], with any number of spatial axes. The
// operands have one type, which may be an integer type. Half types are computed in float32.
#pragma once

#include <cstdint>
#include <optional>

#include "ir/ops.h"
#include "nn/window.h"

namespace foothill::nn {

// `weights` is [output channels, channels / groups, kernel...] and `bias` is [output channels].
// The padding is zeros.
ir::Value conv(ir::Value x, ir::Value weights, std::optional<ir::Value> bias, const Window& window,
               int64_t groups = 1);

// The gradient of `conv` for its input. `weights` is [channels, output channels / groups,
// kernel...]. For `output_padding` and `output_sizes` see `spread_windows`.
ir::Value conv_transpose(ir::Value x, ir::Value weights, std::optional<ir::Value> bias,
                         const Window& window, int64_t groups = 1, const Ints& output_padding = {},
                         const Exprs& output_sizes = {});
// The same for windows that are already placed. x has their counts.
ir::Value conv_transpose(ir::Value x, ir::Value weights, std::optional<ir::Value> bias,
                         const WindowAxes& axes, int64_t groups);

// The gradient of `conv` for its weights, which have `shape`. Half types give float32.
ir::Value conv_weight_gradient(ir::Value x, ir::Value gradient, const ir::Shape& shape,
                               const Window& window, int64_t groups);

// Moves each element of each window by its own fractional offset, and scales it by its mask.
struct Deformation {
  ir::Value offsets;              // [batch, groups * kernel elements * spatial axes, output...]
  std::optional<ir::Value> mask;  // [batch, groups * kernel elements, output...]
  int64_t groups = 1;             // Of channels that move together.
};

ir::Value deformable_conv(ir::Value x, ir::Value weights, std::optional<ir::Value> bias,
                          const Window& window, int64_t groups, const Deformation& deformation);
// Its windows side by side: [batch, channels, count * kernel...].
ir::Value deformed_image(ir::Value x, const WindowAxes& axes, const Deformation& deformation);

// Adds up windows, [batch, channels * kernel elements, windows], into an image of `sizes`.
ir::Value columns_to_image(ir::Value columns, const Exprs& sizes, const Exprs& kernel,
                           const Window& window);

}  // namespace foothill::nn

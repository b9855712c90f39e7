// The attributes that ONNX's convolutions and pools share.
#pragma once

#include "nn/window.h"
#include "ops/onnx/common.h"

namespace foothill::onnx {

// Adds auto_pad, dilations, pads and strides, in that order.
inline OpBuilder with_window_attrs(OpBuilder op) {
  return op.attr("auto_pad", "NOTSET")
      .attr("dilations", Ints{})
      .attr("pads", Ints{})
      .attr("strides", Ints{});
}

nn::Window window_from(std::string_view auto_pad, const Ints& dilations, const Ints& pads,
                       const Ints& strides, bool ceil_mode = false);

// A convolution's kernel_shape is optional, and only repeats what its weights say.
void check_kernel_shape(Value weights, const Ints& kernel_shape);

}  // namespace foothill::onnx

#include "ops/onnx/window.h"

#include <algorithm>

namespace foothill::onnx {

nn::Window window_from(std::string_view auto_pad, const Ints& dilations, const Ints& pads,
                       const Ints& strides, bool ceil_mode) {
  nn::Window window{.strides = strides, .dilations = dilations};
  // Some exporters write an empty string for the default.
  if (auto_pad.empty() || auto_pad == "NOTSET") {
    window.pads = pads;
    window.ceil_mode = ceil_mode;
    return window;
  }
  // With these, the operator documents give the same sizes whatever ceil_mode is.
  window.padding = choice<nn::Padding>("auto_pad", auto_pad,
                                       {{"NOTSET", nn::Padding::kExplicit},
                                        {"VALID", nn::Padding::kExplicit},
                                        {"SAME_UPPER", nn::Padding::kSameUpper},
                                        {"SAME_LOWER", nn::Padding::kSameLower}});
  if (std::ranges::any_of(pads, [](int64_t pad) { return pad != 0; })) {
    fail(format("auto_pad is {} but pads is {}", quote(auto_pad), pads), "set only one of them");
  }
  return window;
}

void check_kernel_shape(Value weights, const Ints& kernel_shape) {
  if (kernel_shape.empty()) return;
  const Shape kernel = nn::spatial_shape(weights, "W");
  require_entries("kernel_shape", kernel_shape.size(), kernel.size());
  for (size_t i = 0; i < kernel.size(); ++i) {
    weights.builder().require_equal(kernel[i], kernel_shape[i], [&] {
      return Problem{format("kernel_shape is {} but W is {}", kernel_shape, weights),
                     "make it the last axes of W, or leave it out"};
    });
  }
}

}  // namespace foothill::onnx

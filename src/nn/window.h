// Sliding windows, which convolution and pooling are made of. An image is [batch, channels,
// spatial...], with any number of spatial axes. The work is done with the channels last, where
// they fill vectors; the transposes between one operator and the next cancel.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "ir/ops.h"

namespace foothill::nn {

enum class Padding : uint8_t {
  kExplicit,
  // Enough for ceil(size / stride) windows. An odd element goes at the end, or at the start.
  kSameUpper,
  kSameLower,
};

// How a kernel moves over an image. An empty list stands for all ones, or for no padding.
struct Window {
  Ints strides;
  Ints dilations;
  Ints pads;  // The start of every spatial axis, then the end of every one.
  Padding padding = Padding::kExplicit;
  // Keeps a last window that hangs over the padding, unless it would start past the image.
  bool ceil_mode = false;
};

// The windows along one spatial axis.
struct WindowAxis {
  Expr size;  // Of the image.
  Expr kernel;
  int64_t stride = 1;
  int64_t dilation = 1;
  Expr before;
  Expr after;
  Expr overhang;  // How far the last window reaches past the padding.
  Expr count;

  Expr span() const { return (kernel - 1) * dilation + 1; }
  // Where in the image an element of a window lies. In the padding, that is outside it.
  Expr position(const Expr& window, const Expr& element) const {
    return window * stride + element * dilation - before;
  }
};

using WindowAxes = std::vector<WindowAxis>;

// Fits windows into an image whose spatial axes have `sizes`.
WindowAxes place_windows(ir::Builder& builder, const ir::Shape& sizes, const ir::Shape& kernel,
                         const Window& window);
// The way back: the image that holds `counts` windows, and `extra` elements after them. If `sizes`
// is not empty, the image has those, and the padding is whatever that takes.
WindowAxes spread_windows(ir::Builder& builder, const ir::Shape& counts, const ir::Shape& kernel,
                          const Window& window, const Ints& extra = {}, const Exprs& sizes = {});

// One field of every axis: `each(axes, &WindowAxis::count)`.
ir::Shape each(const WindowAxes& axes, Expr WindowAxis::* field);
// Shapes, or coordinates, end to end.
Exprs joined(std::initializer_list<Exprs> parts);

// The axes after the first two. Fails unless there is one. `name` is for the error.
ir::Shape spatial_shape(ir::Value image, std::string_view name = "the input");
ir::Value channels_last(ir::Value image);
ir::Value channels_first(ir::Value image);

// [batch, count..., kernel..., channels], and where the kernel's axes are in that.
ir::Shape windows_shape(const Expr& batch, const WindowAxes& axes, const Expr& channels);
Ints kernel_axes(const WindowAxes& axes);

// [batch, size..., channels] to [batch, count..., kernel..., channels], padded with `fill`.
ir::Value extract_windows(ir::Value x, const WindowAxes& axes, Scalar fill);
// The way back, adding up the elements of windows that overlap.
ir::Value overlap_add(ir::Value windows, const WindowAxes& axes);

}  // namespace foothill::nn

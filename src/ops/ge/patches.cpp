// Sliding windows of an image, laid out as channels.
#include "nn/conv.h"
#include "nn/shape.h"
#include "nn/window.h"
#include "ops/ge/common.h"

namespace foothill::ops::ge {
namespace {

// One entry for both spatial axes, or one for each.
Ints pair_of(const Ints& values, std::string_view name) {
  if (values.size() == 1) return {values[0], values[0]};
  if (values.size() != 2) fail(format("{} is {}", name, values), "give one number, or two");
  return values;
}

// From one number, one for each axis, or top, bottom, left, right.
Ints pads_of(const Ints& pads, std::string_view name) {
  if (pads.size() == 4) return {pads[0], pads[2], pads[1], pads[3]};
  const Ints pair = pair_of(pads, name);
  return {pair[0], pair[1], pair[0], pair[1]};
}

bool has_channels_first(const OpContext& context, Value x, std::string_view usual) {
  if (x.rank() != 4) fail(format("{} is not a batch of images", x), "give a tensor of rank 4");
  std::string layout = context.input_format("x");
  if (layout == graph::kPlainFormat) layout = usual;
  if (layout != "NCHW" && layout != "NHWC") fail_choice("the format of x", layout, "NCHW or NHWC");
  return layout == "NCHW";
}

// As [batch, rows, columns, kernel rows, kernel columns, channels].
Value windows_of(Value x, bool channels_first, const Ints& kernel, const nn::Window& window) {
  if (channels_first) x = nn::channels_last(x);
  const nn::WindowAxes axes =
      nn::place_windows(x.builder(), {x.dim(1), x.dim(2)},
                        nn::checked_sizes(x.builder(), ir::to_shape(kernel), "ksizes"), window);
  return nn::extract_windows(x, axes, 0);
}

Value image_to_columns(const OpContext& context, Value x, const Ints& kernel, const Ints& strides,
                       const Ints& dilations, const std::string& mode, const Ints& pads) {
  nn::Window window{pair_of(strides, "strides"), pair_of(dilations, "dilations")};
  if (mode == "CALCULATED") {
    window.pads = pads_of(pads, "pads");
  } else if (mode == "SAME") {
    window.padding = nn::Padding::kSameUpper;
  } else if (mode != "VALID") {
    fail_choice("padding_mode", mode, "CALCULATED, SAME or VALID");
  }
  const bool channels_first = has_channels_first(context, x, "NCHW");
  const Value windows = windows_of(x, channels_first, pair_of(kernel, "ksizes"), window);
  if (!channels_first) return nn::merge_axes(windows, 3, 5);
  return nn::merge_axes(transpose(windows, {0, 5, 3, 4, 1, 2}), 1, 3);
}

Value extract_patches(const OpContext& context, Value x, const Ints& kernel, const Ints& strides,
                      const Ints& rates, const std::string& padding) {
  if (padding != "SAME" && padding != "VALID") fail_choice("padding", padding, "SAME or VALID");
  const bool channels_first = has_channels_first(context, x, "NHWC");
  const auto spatial = [&](const Ints& values, std::string_view name) {
    const size_t height = channels_first ? 2 : 1;
    if (values.size() != 4 || values[0] != 1 || values[channels_first ? 1 : 3] != 1) {
      fail(format("{} is {}", name, values),
           "give an entry for each axis of x, with 1 for the batch and the channels");
    }
    return Ints{values[height], values[height + 1]};
  };
  nn::Window window{spatial(strides, "strides"), spatial(rates, "rates")};
  if (padding == "SAME") window.padding = nn::Padding::kSameUpper;
  const Value y =
      nn::merge_axes(windows_of(x, channels_first, spatial(kernel, "ksizes"), window), 3, 5);
  return channels_first ? nn::channels_first(y) : y;
}

Value columns_to_image(Value x, Value size, const Ints& kernel, const Ints& dilation,
                       const Ints& padding, const Ints& stride) {
  const ir::Shape block = ir::to_shape(pair_of(kernel, "kernel_size"));
  const Exprs sizes = as_sizes(size);
  if (x.rank() != 4 || sizes.size() != 2) {
    fail(format("x is {}, and output_size is {}", x, sizes),
         "give x as [batch, channels, kernel elements, windows], and a height and a width");
  }
  x = nn::with_shape(x, {x.dim(0), x.dim(1), product(block), x.dim(3)}, "x");
  return nn::columns_to_image(
      nn::merge_axes(x, 1, 2), sizes, block,
      {pair_of(stride, "stride"), pair_of(dilation, "dilation"), pads_of(padding, "padding")});
}

const OpFamily kPatches([](OpList& ops) {
  define_unary(
      ops, "Im2col", kTransformationOps,
      "A pixel for each window. NCHW, which ND means here, gives [n, c * kh * kw, rows, "
      "columns], in the order of PyTorch's unfold. NHWC gives [n, rows, columns, kh * kw * "
      "c]. Four `pads` are top, bottom, left, right.",
      kNumbers)
      .required_attr<Ints>("ksizes")
      .attr("strides", Ints{1})
      .attr("dilations", Ints{1})
      .attr("padding_mode", "CALCULATED")
      .attr("pads", Ints{0})
      .lower(image_to_columns);
  define_unary(
      ops, "ExtractImagePatches", kTransformationOps,
      "A pixel for each window, with kh * kw * c channels, as in TensorFlow. ND means NHWC. "
      "The lists are in the order of x's format.",
      kNumbers)
      .required_attr<Ints>("ksizes")
      .required_attr<Ints>("strides")
      .required_attr<Ints>("rates")
      .required_attr<std::string>("padding")
      .lower(extract_patches);
  define_unary(ops, "Col2im", kTransformationOps,
               "PyTorch's fold: adds up windows, [n, c, kh * kw, count], into an NCHW image.",
               kFloats)
      .input("output_size", kIndices)
      .required_attr<Ints>("kernel_size")
      .required_attr<Ints>("dilation")
      .required_attr<Ints>("padding")
      .required_attr<Ints>("stride")
      .lower(columns_to_image);
});

}  // namespace
}  // namespace foothill::ops::ge

// Convolutions, their transposes and their gradients.
#include <algorithm>

#include "nn/conv.h"
#include "nn/shape.h"
#include "nn/slice.h"
#include "ops/ge/image_layout.h"
#include "ops/ge/products.h"

namespace foothill::ops::ge {
namespace {

using ir::Shape;
using OptionalValue = std::optional<Value>;

constexpr DTypeSet kFactors = kFloats | DTypeSet{DType::kI8};
constexpr DTypeSet kBiases = kFloats | DTypeSet{DType::kI32};

// What all of them have in common. The lowerings work in the standard order of axes.
struct Convolution {
  // `image` is the input whose format says where the axes of all images are.
  Convolution(const OpContext& context, std::string_view image, int64_t rank, const Ints& strides,
              const Ints& pads, const Ints& dilations, const std::string& data_format)
      : context(context),
        images(context.input_format(image), data_format, rank),
        window{.strides = images.spatial(strides, "strides"),
               .dilations = images.spatial(dilations, "dilations"),
               .pads = window_pads(pads, rank)} {
    if (std::ranges::count(window.pads, -1) == 2 * rank) {
      window.pads.clear();
      window.padding = nn::Padding::kSameUpper;
    }
  }

  // A filter without a format is taken to be from the same framework as the images.
  ImageLayout filter_layout(std::string_view name) const {
    return {name, images.is_standard() ? "NCHW" : "HWCN", images.spatial_rank()};
  }
  Value read_filter(Value filter) const {
    return filter_layout(context.input_format("filter")).read(filter, "filter");
  }
  Value write(Value y, std::string_view port = "y") const {
    const std::string name = context.output_format(port);
    return (name == "ND" ? images : ImageLayout(name, images.spatial_rank())).write(y);
  }

  const OpContext& context;
  ImageLayout images;
  nn::Window window;
};

// Integers are multiplied as int32. `offset_x` is the code that stands for 0, as the padding does.
std::pair<Value, Value> factors(Value x, Value filter, OptionalValue offset_w, int64_t offset_x) {
  const auto [codes, weights] = without_offsets(x, filter, offset_w, offset_x);
  if (is_float(x.dtype())) return {x, filter};
  return {cast(codes, DType::kI32), cast(weights, DType::kI32)};
}

template <int64_t kRank>
Value convolve(const OpContext& context, Value x, Value filter, OptionalValue bias,
               OptionalValue offset_w, const Ints& strides, const Ints& pads, const Ints& dilations,
               int64_t groups, const std::string& data_format, int64_t offset_x) {
  const Convolution conv(context, "x", kRank, strides, pads, dilations, data_format);
  std::tie(x, filter) =
      factors(conv.images.read(x, "x"), conv.read_filter(filter), offset_w, offset_x);
  if (groups == -1) {
    const int64_t each = std::max<int64_t>(require_static(context.builder, filter.dim(1)), 1);
    // Most have one group, and then the channels need not be known.
    const std::optional<int64_t> channels = x.dim(1).constant();
    groups = std::max<int64_t>(channels.value_or(each) / each, 1);
  }
  return conv.write(nn::conv(x, filter, bias, conv.window, groups));
}

// ---- Transposes, which are also the gradients for the input ------------------------------------

// Gives an image of `shape`, of which the last `extra` elements along each axis are in no window.
Value transpose_to(const Shape& shape, Value x, Value filter, OptionalValue bias,
                   const nn::Window& window, int64_t groups, const Ints& extra) {
  ir::Builder& builder = x.builder();
  Shape sizes;
  for (size_t i = 0; i < extra.size(); ++i) {
    if (extra[i] < 0) fail(format("output_padding is {}", extra), "use values from 0");
    sizes.push_back(shape[2 + i] - extra[i]);
  }
  nn::WindowAxes axes = nn::place_windows(builder, sizes, nn::spatial_shape(filter), window);
  for (size_t i = 0; i < axes.size(); ++i) axes[i].size = shape[2 + i];
  const Shape counts = each(axes, &nn::WindowAxis::count);
  const Shape expected = nn::joined({{shape[0], filter.dim(0)}, counts});
  Expr fits = is_equal(shape[1], filter.dim(1) * groups);
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    fits = min(fits, is_equal(x.dim(axis), expected[axis]));
  }
  builder.require(fits, [&] {
    return Problem{format("in the order NCHW, input_size is {} and the filter {}, but their "
                          "convolution does not have the shape {}",
                          shape, filter.shape(), x.shape()),
                   "check input_size, groups and the formats"};
  });
  return nn::conv_transpose(reshape(x, expected), filter, bias, axes, groups);
}

template <int64_t kRank>
Value transposed(const OpContext& context, Value input_size, Value x, Value filter,
                 OptionalValue bias, OptionalValue offset_w, const Ints& strides, const Ints& pads,
                 const Ints& dilations, int64_t groups, const std::string& data_format,
                 const Ints& output_padding, int64_t offset_x) {
  const Convolution conv(context, "x", kRank, strides, pads, dilations, data_format);
  std::tie(x, filter) =
      factors(conv.images.read(x, "x"), conv.read_filter(filter), offset_w, offset_x);
  const Shape shape = conv.images.read_shape(input_size, "input_size");
  const Ints extra = conv.images.spatial(output_padding, "output_padding", 0);
  if (std::ranges::all_of(shape, [](const Expr& size) { return size == 0; })) {
    return conv.write(nn::conv_transpose(x, filter, bias, conv.window, groups, extra));
  }
  return conv.write(transpose_to(shape, x, filter, bias, conv.window, groups, extra));
}

Value deconvolution(const OpContext& context, Value x, Value filter, OptionalValue bias,
                    OptionalValue offset_w, const Ints& strides, const Ints& pads,
                    const Ints& dilations, int64_t groups, const std::string& data_format,
                    int64_t offset_x) {
  return transposed<2>(context, context.builder.ints({0, 0, 0, 0}), x, filter, bias, offset_w,
                       strides, pads, dilations, groups, data_format, {0}, offset_x);
}

template <int64_t kRank>
Value input_gradient(const OpContext& context, Value input_size, Value filter, Value gradient,
                     const Ints& strides, const Ints& pads, const Ints& dilations, int64_t groups,
                     const std::string& data_format) {
  const Convolution conv(context, "out_backprop", kRank, strides, pads, dilations, data_format);
  std::tie(gradient, filter) =
      factors(conv.images.read(gradient, "out_backprop"), conv.read_filter(filter), {}, 0);
  return conv.write(transpose_to(conv.images.read_shape(input_size, "input_size"), gradient, filter,
                                 {}, conv.window, groups, Ints(kRank, 0)));
}

template <int64_t kRank>
Value filter_gradient(const OpContext& context, Value x, Value filter_size, Value gradient,
                      const Ints& strides, const Ints& pads, const Ints& dilations, int64_t groups,
                      const std::string& data_format) {
  check_same_type(x, gradient);
  const Convolution conv(context, "x", kRank, strides, pads, dilations, data_format);
  const ImageLayout filters = conv.filter_layout(context.output_format("y"));
  return filters.write(nn::conv_weight_gradient(
      conv.images.read(x, "x"), conv.images.read(gradient, "out_backprop"),
      filters.read_shape(filter_size, "filter_size"), conv.window, groups));
}

// ---- Depthwise ---------------------------------------------------------------------------------

// In the standard order a depthwise filter is [multiplier, channels, h, w], or else already that of
// a grouped convolution, [channels * multiplier, 1, h, w]. This gives the shape of the latter.
Shape grouped_shape(ir::Builder& builder, const Shape& filter, const Expr& channels) {
  builder.require(either(is_equal(filter[1], 1), is_equal(filter[1], channels)), [&] {
    return Problem{
        format("the filter is for {} channels, but the image has {}", filter[1], channels),
        "check the formats of both"};
  });
  return {filter[0] * filter[1], 1, filter[2], filter[3]};
}

Value as_grouped(Value filter, const Expr& channels) {
  return reshape(nn::move_axis(filter, 1, 0),
                 grouped_shape(filter.builder(), filter.shape(), channels));
}

Value depthwise(const OpContext& context, Value x, Value filter, OptionalValue bias,
                OptionalValue offset_w, const Ints& strides, const Ints& dilations,
                const Ints& pads, const std::string& data_format, int64_t offset_x) {
  const Convolution conv(context, "x", 2, strides, pads, dilations, data_format);
  std::tie(x, filter) =
      factors(conv.images.read(x, "x"), conv.read_filter(filter), offset_w, offset_x);
  const int64_t channels = require_static(context.builder, x.dim(1));
  return conv.write(nn::conv(x, as_grouped(filter, channels), bias, conv.window, channels));
}

Value depthwise_input_gradient(const OpContext& context, Value input_size, Value filter,
                               Value gradient, const Ints& strides, const Ints& dilations,
                               const Ints& pads, const std::string& data_format) {
  const Convolution conv(context, "out_backprop", 2, strides, pads, dilations, data_format);
  const Shape shape = conv.images.read_shape(input_size, "input_size");
  const int64_t channels = require_static(context.builder, shape[1]);
  return conv.write(transpose_to(shape, conv.images.read(gradient, "out_backprop"),
                                 as_grouped(conv.read_filter(filter), channels), {}, conv.window,
                                 channels, {0, 0}),
                    "input_grad");
}

Value depthwise_filter_gradient(const OpContext& context, Value x, Value filter_size,
                                Value gradient, const Ints& strides, const Ints& dilations,
                                const Ints& pads, const std::string& data_format) {
  check_same_type(x, gradient);
  const Convolution conv(context, "input", 2, strides, pads, dilations, data_format);
  const ImageLayout filters = conv.filter_layout(context.output_format("filter_grad"));
  const Shape shape = filters.read_shape(filter_size, "filter_size");
  x = conv.images.read(x, "input");
  const int64_t channels = require_static(context.builder, x.dim(1));
  const Value sums = nn::conv_weight_gradient(x, conv.images.read(gradient, "out_backprop"),
                                              grouped_shape(context.builder, shape, channels),
                                              conv.window, channels);
  return filters.write(
      nn::move_axis(reshape(sums, {shape[1], shape[0], shape[2], shape[3]}), 1, 0));
}

// ---- Deformable --------------------------------------------------------------------------------

// The channels of `offsets` are all the x offsets, all the y offsets, and then any masks.
nn::Deformation deformation_of(Value offsets, int64_t groups, bool modulated) {
  const Values parts = nn::split_evenly(offsets, 1, modulated ? 3 : 2);
  return {.offsets = nn::merge_axes(nn::stack({parts[1], parts[0]}, 2), 1, 2),
          .mask = modulated ? OptionalValue(parts[2]) : std::nullopt,
          .groups = groups};
}

Value deformable(const OpContext& context, Value x, Value filter, Value offsets, OptionalValue bias,
                 const Ints& strides, const Ints& pads, const Ints& dilations, int64_t groups,
                 const std::string& data_format, int64_t deformable_groups, bool modulated) {
  const Convolution conv(context, "x", 2, strides, pads, dilations, data_format);
  return conv.write(nn::deformable_conv(
      conv.images.read(x, "x"), conv.read_filter(filter), bias, conv.window, groups,
      deformation_of(conv.images.read(offsets, "offsets"), deformable_groups, modulated)));
}

Value deformable_offsets(const OpContext& context, Value x, Value offsets, const Ints& strides,
                         const Ints& pads, const Ints& ksize, const Ints& dilations,
                         const std::string& data_format, int64_t groups, bool modulated) {
  const Convolution conv(context, "x", 2, strides, pads, dilations, data_format);
  x = conv.images.read(x, "x");
  const nn::WindowAxes axes =
      nn::place_windows(context.builder, nn::spatial_shape(x), ir::to_shape(ksize), conv.window);
  return conv.write(nn::deformed_image(
      x, axes, deformation_of(conv.images.read(offsets, "offsets"), groups, modulated)));
}

// ---- Prototypes --------------------------------------------------------------------------------

OpBuilder with_weights(OpBuilder op, DTypeSet types = kFactors) {
  return op.input("x", types)
      .input("filter", types)
      .optional_input("bias", kBiases)
      .optional_input("offset_w")
      .output("y");
}

OpBuilder with_window(OpBuilder op, int64_t rank) {
  return op.required_attr<Ints>("strides")
      .required_attr<Ints>("pads")
      .attr("dilations", Ints(rank + 2, 1))
      .attr("groups", 1)
      .attr("data_format", rank == 2 ? "NHWC" : "NDHWC");
}

OpBuilder with_transposed_window(OpBuilder op, int64_t rank) {
  return with_window(op, rank).attr("output_padding", Ints(rank + 2, 0)).attr("offset_x", 0);
}

OpBuilder with_depthwise_window(OpBuilder op) {
  return op.required_attr<Ints>("strides")
      .attr("dilations", Ints(4, 1))
      .required_attr<Ints>("pads")
      .attr("data_format", "NHWC");
}

template <int64_t kRank>
void define_for_rank(OpList& ops) {
  const std::string type = format("Conv{}D", kRank);
  const std::string_view formats = kRank == 2
                                       ? "NCHW or NHWC, and the filter's NCHW, NHWC or HWCN"
                                       : "NCDHW or NDHWC, and the filter's NCDHW, NDHWC or DHWCN";
  const auto start = [&](std::string_view suffix, const std::string& doc) {
    return define(ops, type + std::string(suffix), kConvolutionOps, doc);
  };

  with_window(
      with_weights(start(
          "", format("Convolution. The format of `x` is {}, where N counts outputs. Without one, "
                     "`x` follows `data_format`, and the filter is channels-first if `x` is and "
                     "has N last if not. `strides` and `dilations` are in the order of `x`; `pads` "
                     "has the start and the end of each spatial axis, or is all -1 for SAME. "
                     "`groups` of -1 follows from the shapes. int8 gives int32, with "
                     "`offset_x` subtracted from `x` before padding. `offset_w` is reserved.",
                     formats))),
      kRank)
      .attr("offset_x", 0)
      .lower(convolve<kRank>);
  with_transposed_window(
      with_weights(
          start("Transpose", format("{}BackpropInput plus a bias. If `input_size` is a constant of "
                                    "zeros, it follows from the attributes.",
                                    type))
              .input("input_size", kIndices)),
      kRank)
      .lower(transposed<kRank>);
  with_window(start("BackpropInput",
                    format("The gradient of {} for `x`, which has the shape `input_size` and the "
                           "format of `out_backprop`.",
                           type)),
              kRank)
      .input("input_size", kIndices)
      .input("filter", kFloats)
      .input("out_backprop", kFloats)
      .output("y")
      .lower(input_gradient<kRank>);
  with_window(start("BackpropFilter",
                    format("The gradient of {} for its filter, which has the shape `filter_size` "
                           "and the format of `y`. Half types give float32, as torchair expects.",
                           type)),
              kRank)
      .input("x", kFloats)
      .input("filter_size", kIndices)
      .input("out_backprop", kFloats)
      .output("y")
      .lower(filter_gradient<kRank>);
}

void define_with_sizes_as_attributes(OpList& ops) {
  with_transposed_window(with_weights(define(ops, "Conv2DTransposeD", kConvolutionOps,
                                             "Conv2DTranspose with `input_size` as an attribute."),
                                      kFactors | DTypeSet{DType::kI4})
                             .required_attr<Ints>("input_size"),
                         2)
      .lower([](const OpContext& context, Value x, Value filter, OptionalValue bias,
                OptionalValue offset_w, const Ints& input_size, const Ints& strides,
                const Ints& pads, const Ints& dilations, int64_t groups,
                const std::string& data_format, const Ints& output_padding, int64_t offset_x) {
        return transposed<2>(context, context.builder.ints(input_size), x, filter, bias, offset_w,
                             strides, pads, dilations, groups, data_format, output_padding,
                             offset_x);
      });
  with_window(define(ops, "Conv2DBackpropInputD", kConvolutionOps,
                     "Conv2DBackpropInput with `input_size` as an attribute. int8 gives int32.")
                  .required_attr<Ints>("input_size"),
              2)
      .input("filter", kFactors)
      .input("out_backprop", kFactors)
      .output("y")
      .lower([](const OpContext& context, Value filter, Value gradient, const Ints& input_size,
                const Ints& strides, const Ints& pads, const Ints& dilations, int64_t groups,
                const std::string& data_format) {
        return input_gradient<2>(context, context.builder.ints(input_size), filter, gradient,
                                 strides, pads, dilations, groups, data_format);
      });
  with_window(define(ops, "Conv2DBackpropFilterD", kConvolutionOps,
                     "Conv2DBackpropFilter with `filter_size` as an attribute.")
                  .required_attr<Ints>("filter_size"),
              2)
      .input("x", kFloats)
      .input("out_backprop", kFloats)
      .output("y")
      .lower([](const OpContext& context, Value x, Value gradient, const Ints& filter_size,
                const Ints& strides, const Ints& pads, const Ints& dilations, int64_t groups,
                const std::string& data_format) {
        return filter_gradient<2>(context, x, context.builder.ints(filter_size), gradient, strides,
                                  pads, dilations, groups, data_format);
      });
  with_weights(define(ops, "Deconvolution", kConvolutionOps,
                      "Conv2DTranspose, to the smallest size that fits."))
      .attr("strides", Ints{1, 1})
      .attr("pads", Ints(4, 0))
      .attr("dilations", Ints(4, 1))
      .attr("groups", 1)
      .attr("data_format", "NCHW")
      .attr("offset_x", 0)
      .lower(deconvolution);
}

void define_depthwise(OpList& ops) {
  with_depthwise_window(
      with_weights(define(ops, "DepthwiseConv2D", kConvolutionOps,
                          "Conv2D with a group for each channel. The filter's C and N are the "
                          "channels and the multiplier, or 1 and their product."),
                   kFactors | DTypeSet{DType::kI4}))
      .attr("offset_x", 0)
      .lower(depthwise);
  with_depthwise_window(define(ops, "DepthwiseConv2DBackpropInput", kConvolutionOps,
                               "The gradient of DepthwiseConv2D for `x`."))
      .input("input_size", kIndices)
      .input("filter", kFloats)
      .input("out_backprop", kFloats)
      .output("input_grad")
      .lower(depthwise_input_gradient);
  with_depthwise_window(
      define(ops, "DepthwiseConv2DBackpropFilter", kConvolutionOps,
             "The gradient of DepthwiseConv2D for its filter. Half types give float32."))
      .input("input", kFloats)
      .input("filter_size", kIndices)
      .input("out_backprop", kFloats)
      .output("filter_grad")
      .lower(depthwise_filter_gradient);
}

void define_deformable(OpList& ops) {
  with_window(define(ops, "DeformableConv2D", kConvolutionOps,
                     "Conv2D of windows whose elements are moved and interpolated. As Paddle-Lite "
                     "arranges them, the channels of `offsets` are [x y mask, deformable groups, "
                     "kernel height, kernel width]. There is no mask unless `modulated`."),
              2)
      .input("x", kFloats)
      .input("filter", kFloats)
      .input("offsets", kFloats)
      .optional_input("bias", kFloats)
      .output("y")
      .attr("deformable_groups", 1)
      .attr("modulated", true)
      .lower(deformable);
  define_unary(
      ops, "DeformableOffsets", kConvolutionOps,
      "The windows of DeformableConv2D side by side, for a Conv2D with strides of `ksize`.",
      kFloats)
      .input("offsets", kFloats)
      .required_attr<Ints>("strides")
      .required_attr<Ints>("pads")
      .required_attr<Ints>("ksize")
      .attr("dilations", Ints(4, 1))
      .attr("data_format", "NCHW")
      .attr("deformable_groups", 1)
      .attr("modulated", true)
      .lower(deformable_offsets);
}

const OpFamily kConvolutions([](OpList& ops) {
  define_for_rank<2>(ops);
  define_for_rank<3>(ops);
  define_with_sizes_as_attributes(ops);
  define_depthwise(ops);
  define_deformable(ops);
});

}  // namespace
}  // namespace foothill::ops::ge

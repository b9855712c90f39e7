// Resizing images.
#include <algorithm>

#include "nn/arithmetic.h"
#include "nn/shape.h"
#include "ops/ge/image_layout.h"
#include "ops/onnx/resampling.h"

namespace foothill::ops::ge {
namespace {

using graph::Floats;
using nn::CoordinateMap;
using nn::Interpolation;
using nn::Rounding;
using OptionalValue = std::optional<Value>;

// ---- As in TensorFlow --------------------------------------------------------------------------

nn::ResizeOptions tensorflow_options(Interpolation interpolation, bool align_corners,
                                     bool half_pixel) {
  if (align_corners && half_pixel) {
    fail("align_corners and half_pixel_centers are both set", "set at most one");
  }
  if (align_corners) return {{interpolation}, CoordinateMap::kAlignCorners, Rounding::kHalfUp};
  if (!half_pixel) return {{interpolation}, CoordinateMap::kAsymmetric, Rounding::kDown};
  if (interpolation != Interpolation::kCubic) {
    return {{interpolation}, CoordinateMap::kHalfPixel, Rounding::kHalfUp};
  }
  return {.filter = {interpolation, -0.5}, .exclude_outside = true};
}

// An image in the standard order, and the new sizes of its spatial axes.
struct Resizing {
  Resizing(const OpContext& context, std::string_view port, Value image, const Exprs& sizes)
      : layout(context.input_format(port), "NHWC", 2), x(layout.read(image, port)) {
    if (sizes.size() != 2) fail(format("size is {}", sizes), "give a height and a width");
    axes = nn::resized_to(x, {2, 3}, sizes);
  }

  ImageLayout layout;
  Value x;
  nn::ResizeAxes axes;
};

Value resize_nearest(const OpContext& context, Value x, Value size, bool align_corners,
                     bool half_pixel) {
  const Resizing to(context, "x", x, as_sizes(size));
  return to.layout.write(nn::resize(
      to.x, to.axes, tensorflow_options(Interpolation::kNearest, align_corners, half_pixel)));
}

template <Interpolation kInterpolation>
Value interpolate(const OpContext& context, Value x, Value size, bool align_corners,
                  bool half_pixel, DType dtype) {
  if (!is_float(dtype) && plain_type(dtype) != DType::kU8) {
    fail(format("dtype is {}", dtype), "use a float type or uint8");
  }
  const Resizing to(context, kInterpolation == Interpolation::kCubic ? "images" : "x",
                    nn::as_interpolable(x), as_sizes(size));
  const Value y =
      nn::resize(to.x, to.axes, tensorflow_options(kInterpolation, align_corners, half_pixel));
  return to.layout.write(nn::from_interpolated(y, dtype));
}

Value resize_gradient(const OpContext& context, Value gradient, const Exprs& original,
                      const nn::ResizeOptions& options) {
  const Resizing to(context, "grads", gradient, original);
  return to.layout.write(nn::resize_gradient(to.x, to.axes, options));
}

Value bilinear_gradient(const OpContext& context, Value gradient, Value original,
                        bool align_corners, bool half_pixel) {
  const ImageLayout layout(context.input_format("grads"), "NHWC", 2);
  const Value y =
      resize_gradient(context, gradient, nn::spatial_shape(layout.read(original, "original_image")),
                      tensorflow_options(Interpolation::kLinear, align_corners, half_pixel));
  return nn::with_shape(y, original.shape(), "the gradient, once resized,");
}

OpBuilder with_alignment(OpBuilder op) {
  return op.attr("align_corners", false).attr("half_pixel_centers", false);
}

void define_tensorflow_forms(OpList& ops) {
  with_alignment(
      define_unary(ops, "ResizeNearestNeighborV2", kImageOps,
                   "Resizes to the height and width in `size` by the nearest element, as "
                   "TensorFlow does. `x` is NHWC unless it has another format.",
                   kNumbers))
      .input("size", kIndices)
      .lower(resize_nearest);
  with_alignment(define_unary(ops, "ResizeNearestNeighborV2D", kImageOps,
                              "ResizeNearestNeighborV2 with `size` as an attribute.", kNumbers)
                     .required_attr<Ints>("size"))
      .lower([](const OpContext& context, Value x, const Ints& size, bool align_corners,
                bool half_pixel) {
        return resize_nearest(context, x, context.builder.ints(size), align_corners, half_pixel);
      });
  with_alignment(define(ops, "ResizeNearestNeighborV2Grad", kImageOps,
                        "The gradient of ResizeNearestNeighborV2. `size` is that before resizing."))
      .input("grads", kNumbers)
      .input("size", kIndices)
      .output("y")
      .lower([](const OpContext& context, Value gradient, Value size, bool align_corners,
                bool half_pixel) {
        return resize_gradient(
            context, gradient, as_sizes(size),
            tensorflow_options(Interpolation::kNearest, align_corners, half_pixel));
      });

  with_alignment(
      define_unary(ops, "ResizeBilinearV2", kImageOps,
                   "Resizes to the height and width in `size` by bilinear interpolation, "
                   "as TensorFlow does. `x` is NHWC unless it has another format. A "
                   "`dtype` of uint8 rounds and saturates.",
                   kNumbers))
      .input("size", kIndices)
      .attr("dtype", DType::kF32)
      .lower(interpolate<Interpolation::kLinear>);
  with_alignment(define_unary(ops, "ResizeBilinearV2D", kImageOps,
                              "ResizeBilinearV2 to float32, with `size` as an attribute.", kFloats))
      .required_attr<Ints>("size")
      .lower([](const OpContext& context, Value x, bool align_corners, bool half_pixel,
                const Ints& size) {
        return interpolate<Interpolation::kLinear>(context, x, context.builder.ints(size),
                                                   align_corners, half_pixel, DType::kF32);
      });
  with_alignment(define(ops, "ResizeBilinearV2Grad", kImageOps,
                        "The gradient of ResizeBilinearV2, with the type and format of `grads`."))
      .input("grads", kFloats)
      .input("original_image", kFloats)
      .output("y")
      .lower(bilinear_gradient);
  with_alignment(define(ops, "ResizeBicubic", kImageOps,
                        "ResizeBilinearV2 with TensorFlow's cubic filters, whose weights are "
                        "computed here and not read from a table."))
      .input("images", kNumbers)
      .input("size", kIndices)
      .output("y")
      .attr("dtype", DType::kF32)
      .lower(interpolate<Interpolation::kCubic>);
  define(ops, "ResizeArea", kImageOps,
         "Each element is the mean, as float32, of the part of the image that it covers. `images` "
         "is NHWC unless it has another format.")
      .input("images", kNumbers)
      .input("size", kIndices)
      .output("y")
      .attr("align_corners", false)
      .lower([](const OpContext& context, Value x, Value size, bool align_corners) {
        const Resizing to(context, "images", nn::as_interpolable(x), as_sizes(size));
        return to.layout.write(cast(nn::resize_by_area(to.x, to.axes, align_corners), DType::kF32));
      });
}

// ---- As in ONNX and PyTorch --------------------------------------------------------------------

Value float_constant(ir::Builder& builder, const Floats& numbers) {
  return builder.constant(Tensor::copy_of(DType::kF64, {std::ssize(numbers)}, numbers.data()));
}

// Every axis, or for a shorter list the last spatial ones.
Ints resized_axes(const OpContext& context, Value x, int64_t count) {
  if (count == 0 || count > x.rank() - 2) return ir::axis_range(0, x.rank());
  const ImageLayout layout(context.input_format("x"), "NCHW", x.rank() - 2);
  return ir::axis_range(layout.axis(x.rank() - count), layout.axis(x.rank() - 1) + 1);
}

nn::ResizeOptions onnx_options(const std::string& coordinates, double cubic_coefficient,
                               int64_t exclude_outside, double extrapolation,
                               const std::string& mode, const std::string& nearest_mode) {
  return {.filter = {onnx::interpolation_from(mode), cubic_coefficient},
          .map = onnx::coordinate_map_from(coordinates),
          .rounding = onnx::rounding_from(nearest_mode),
          .exclude_outside = exclude_outside != 0,
          .extrapolation = extrapolation};
}

Value resize(const OpContext& context, Value x, OptionalValue roi, OptionalValue scales,
             OptionalValue sizes, const std::string& coordinates, double cubic_coefficient,
             int64_t exclude_outside, double extrapolation, const std::string& mode,
             const std::string& nearest_mode) {
  const Expr entries = (scales ? scales->count() : 0) + (sizes ? sizes->count() : 0);
  return onnx::resize_by_lists(x, resized_axes(context, x, require_static(x.builder(), entries)),
                               roi, scales, sizes,
                               onnx_options(coordinates, cubic_coefficient, exclude_outside,
                                            extrapolation, mode, nearest_mode));
}

// PyTorch does not interpolate along an axis that keeps its size, whatever the scale.
Value resize_as_pytorch(Value x, nn::ResizeAxes targets, const nn::ResizeOptions& options) {
  for (nn::ResizeAxis& target : targets) {
    if (target.scale && options.filter.interpolation != Interpolation::kNearest) {
      const Value change = x.builder().dim(target.size - x.dim(target.axis));
      target.scale = select(equal(change, 0), 1, *target.scale);
    }
  }
  return nn::resize(x, targets, options);
}

Value resize_by_attributes(const OpContext& context, Value x, const Ints& sizes,
                           const Floats& scales, const Ints& roi, const std::string& coordinates,
                           double cubic_coefficient, int64_t exclude_outside, double extrapolation,
                           const std::string& mode, const std::string& nearest_mode) {
  ir::Builder& builder = context.builder;
  const nn::ResizeOptions options = onnx_options(coordinates, cubic_coefficient, exclude_outside,
                                                 extrapolation, mode, nearest_mode);
  const Ints axes =
      resized_axes(context, x, sizes.empty() ? std::ssize(scales) : std::ssize(sizes));
  if (sizes.empty()) {
    return onnx::resize_by_lists(x, axes, builder.ints(roi), float_constant(builder, scales), {},
                                 options);
  }
  if (scales.empty() || options.map == CoordinateMap::kCrop) {
    return onnx::resize_by_lists(x, axes, builder.ints(roi), {}, builder.ints(sizes), options);
  }
  if (sizes.size() != axes.size() || scales.size() != axes.size()) {
    fail(format("sizes has {} entries and scales {}", sizes.size(), scales.size()),
         format("give each {}", axes.size()));
  }
  nn::ResizeAxes targets = nn::resized_to(x, axes, ir::to_shape(sizes));
  for (size_t i = 0; i < targets.size(); ++i) {
    if (scales[i] > 0) targets[i].scale = builder.scalar(DType::kF64, scales[i]);
  }
  return resize_as_pytorch(x, targets, options);
}

Value upsample_volume(const OpContext& context, Value x, const Ints& sizes, const Floats& scales,
                      const nn::ResizeOptions& options) {
  if (sizes.size() + scales.size() != 3 || sizes.empty() == scales.empty()) {
    fail(format("output_size has {} entries and scales {}", sizes.size(), scales.size()),
         "give one of them 3 entries, and the other none");
  }
  const ImageLayout layout(context.input_format("x"), "NCDHW", 3);
  x = layout.read(x, "x");
  const nn::ResizeAxes targets =
      scales.empty() ? nn::resized_to(x, {2, 3, 4}, ir::to_shape(sizes))
                     : nn::resized_by(x, {2, 3, 4}, float_constant(context.builder, scales));
  return layout.write(resize_as_pytorch(x, targets, options));
}

Value upsample(const OpContext& context, Value x, double scale, int64_t down, int64_t across) {
  if (std::min(down, across) < 1 || std::max(down, across) > INT32_MAX) {
    fail(format("the strides are {} and {}", down, across), "use values from 1 to 2^31 - 1");
  }
  const ImageLayout layout(context.input_format("x"), "NCHW", 2);
  x = cast(nn::scaled(widen(layout.read(x, "x")), scale), x.dtype());
  return layout.write(nn::resize(x, nn::resized_to(x, {2, 3}, {x.dim(2) * down, x.dim(3) * across}),
                                 {{Interpolation::kNearest}}));
}

OpBuilder with_onnx_options(OpBuilder op) {
  return op.attr("coordinate_transformation_mode", "half_pixel")
      .attr("cubic_coeff_a", -0.75)
      .attr("exclude_outside", 0)
      .attr("extrapolation_value", 0.0)
      .attr("mode", "nearest")
      .attr("nearest_mode", "round_prefer_floor");
}

void define_onnx_and_pytorch_forms(OpList& ops) {
  with_onnx_options(
      define_unary(ops, "Resize", kImageOps,
                   "ONNX's Resize. `scales` or `sizes` may also list only the spatial "
                   "axes, of an `x` that is NCHW unless it has another format.",
                   kNumbers))
      .optional_input("roi", kFloats)
      .optional_input("scales", kFloats)
      .optional_input("sizes", kIndices)
      .lower(resize);
  with_onnx_options(
      define_unary(ops, "ResizeD", kImageOps,
                   "Resize with attributes for inputs. Given both, `sizes` sets the shape and, as "
                   "in PyTorch, each positive entry of `scales` the spacing of the samples.",
                   kFloats)
          .required_attr<Ints>("sizes")
          .attr("scales", Floats{})
          .attr("roi", Ints{}))
      .lower(resize_by_attributes);
  define_unary(ops, "Upsample", kPoolingOps,
               "Repeats each element of an NCHW image, multiplied by `scale`.", kFloats)
      .attr("scale", 1.0)
      .attr("stride_h", 2)
      .attr("stride_w", 2)
      .lower(upsample);
  define_unary(ops, "UpsampleNearest3d", kImageOps,
               "PyTorch's nearest resizing of an NCDHW image, by `output_size` or `scales`.",
               kNumbers)
      .attr("output_size", Ints{})
      .attr("scales", Floats{})
      .lower([](const OpContext& context, Value x, const Ints& sizes, const Floats& scales) {
        return upsample_volume(
            context, x, sizes, scales,
            {{Interpolation::kNearest}, CoordinateMap::kAsymmetric, Rounding::kDown});
      });
  define_unary(ops, "UpsampleTrilinear3d", kImageOps,
               "PyTorch's trilinear resizing of an NCDHW image, by `output_size` or `scales`.",
               kFloats)
      .attr("output_size", Ints{})
      .attr("scales", Floats{})
      .attr("align_corners", false)
      .lower([](const OpContext& context, Value x, const Ints& sizes, const Floats& scales,
                bool align_corners) {
        return upsample_volume(
            context, x, sizes, scales,
            {.map = align_corners ? CoordinateMap::kAlignCorners : CoordinateMap::kHalfPixel});
      });
}

const OpFamily kResizes([](OpList& ops) {
  define_tensorflow_forms(ops);
  define_onnx_and_pytorch_forms(ops);
});

}  // namespace
}  // namespace foothill::ops::ge

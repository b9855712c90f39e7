// Resizing, and sampling on a grid.
#include "ops/onnx/resampling.h"

#include "nn/shape.h"
#include "nn/slice.h"
#include "ops/onnx/common.h"

namespace foothill::onnx {
namespace {

using nn::CoordinateMap;
using nn::Interpolation;
using nn::Rounding;

nn::AspectRatio aspect_ratio_from(std::string_view policy) {
  return choice<nn::AspectRatio>("keep_aspect_ratio_policy", policy,
                                 {{"stretch", nn::AspectRatio::kStretch},
                                  {"not_larger", nn::AspectRatio::kNotLarger},
                                  {"not_smaller", nn::AspectRatio::kNotSmaller}});
}

// An empty tensor stands for an absent one: opset 11 had no other way to say so.
size_t entries(OptionalValue list) {
  return list ? require_static(list->builder(), list->count()) : 0;
}

Value checked_list(std::string_view name, OptionalValue list, size_t expected) {
  if (!list) fail(format("{} is missing", name), format("give it {} entries", expected));
  require_entries(name, entries(list), expected);
  return reshape(*list, {expected});
}

Value resize(Value x, OptionalValue roi, OptionalValue scales, OptionalValue sizes,
             const std::string& mode, const std::string& coordinates,
             const std::string& nearest_mode, double cubic_coefficient, bool exclude_outside,
             double extrapolation, bool antialias, const Ints& given_axes,
             const std::string& aspect_policy) {
  const nn::ResizeOptions options{.filter = {interpolation_from(mode), cubic_coefficient},
                                  .map = coordinate_map_from(coordinates),
                                  .rounding = rounding_from(nearest_mode),
                                  .antialias = antialias,
                                  .exclude_outside = exclude_outside,
                                  .extrapolation = extrapolation};
  const nn::AspectRatio aspect = aspect_ratio_from(aspect_policy);
  const Ints axes =
      given_axes.empty() ? ir::axis_range(0, x.rank()) : listed_axes(given_axes, x.rank());
  return resize_by_lists(x, axes, roi, scales, sizes, options, aspect);
}

// Also Resize before opset 11.
Value upsample(Value x, Value scales, const std::string& mode) {
  const Ints axes = ir::axis_range(0, x.rank());
  return nn::resize(x, nn::resized_by(x, axes, checked_list("scales", scales, axes.size())),
                    {.filter = {interpolation_from(mode)},
                     .map = CoordinateMap::kAsymmetric,
                     .rounding = Rounding::kDownUnlessShrinking});
}

Value upsample_7(Value x, const std::string& mode, const graph::Floats& scales) {
  const Tensor tensor = Tensor::copy_of(DType::kF64, {std::ssize(scales)}, scales.data());
  return upsample(x, x.builder().constant(tensor), mode);
}

Value grid_sample(Value x, Value grid, bool align_corners, const std::string& mode,
                  const std::string& padding_mode) {
  return nn::grid_sample(x, grid, interpolation_from(mode),
                         outside_from(padding_mode, align_corners), align_corners);
}

void define_upsample(OpBuilder op) {
  op.input("X").input("scales", kFloats).output("Y").attr("mode", "nearest").lower(upsample);
}

const OpFamily kResampling([](OpList& ops) {
  ops.onnx("Upsample", 7)
      .input("X")
      .output("Y")
      .attr("mode", "nearest")
      .required_attr<graph::Floats>("scales")
      .lower(upsample_7);
  define_upsample(ops.onnx("Upsample", 9));
  define_upsample(ops.onnx("Resize", 10));
  ops.onnx("Resize", 11)
      .input("X")
      .optional_input("roi", kFloats)
      .optional_input("scales", kFloats)
      .optional_input("sizes", kIndices)
      .output("Y")
      .attr("mode", "nearest")
      .attr("coordinate_transformation_mode", "half_pixel")
      .attr("nearest_mode", "round_prefer_floor")
      .attr("cubic_coeff_a", -0.75)
      .attr("exclude_outside", false)
      .attr("extrapolation_value", 0.0)
      .attr("antialias", false)
      .attr("axes", Ints{})
      .attr("keep_aspect_ratio_policy", "stretch")
      .lower(resize);
  ops.onnx("GridSample", 16)
      .input("X")
      .input("grid", kFloats)
      .output("Y")
      .attr("align_corners", false)
      .attr("mode", "linear")
      .attr("padding_mode", "zeros")
      .lower(grid_sample);
  ops.onnx("AffineGrid", 20)
      .input("theta", kFloats)
      .input("size", kIndices)
      .output("grid")
      .attr("align_corners", false)
      .lower(affine_grid);
});

}  // namespace

Interpolation interpolation_from(std::string_view mode) {
  return choice<Interpolation>("mode", mode,
                               {{"nearest", Interpolation::kNearest},
                                {"linear", Interpolation::kLinear},
                                {"bilinear", Interpolation::kLinear},
                                {"cubic", Interpolation::kCubic},
                                {"bicubic", Interpolation::kCubic}});
}

CoordinateMap coordinate_map_from(std::string_view mode) {
  return choice<CoordinateMap>("coordinate_transformation_mode", mode,
                               {{"half_pixel", CoordinateMap::kHalfPixel},
                                {"half_pixel_symmetric", CoordinateMap::kHalfPixelSymmetric},
                                {"pytorch_half_pixel", CoordinateMap::kHalfPixelOrFirst},
                                {"tf_half_pixel_for_nn", CoordinateMap::kHalfPixelUnshifted},
                                {"asymmetric", CoordinateMap::kAsymmetric},
                                {"align_corners", CoordinateMap::kAlignCorners},
                                {"tf_crop_and_resize", CoordinateMap::kCrop}});
}

Rounding rounding_from(std::string_view mode) {
  return choice<Rounding>("nearest_mode", mode,
                          {{"round_prefer_floor", Rounding::kHalfDown},
                           {"round_prefer_ceil", Rounding::kHalfUp},
                           {"floor", Rounding::kDown},
                           {"ceil", Rounding::kUp}});
}

nn::Outside outside_from(std::string_view padding_mode, bool align_corners) {
  using enum nn::Outside;
  return choice<nn::Outside>("padding_mode", padding_mode,
                             {{"zeros", kZero},
                              {"border", kEdge},
                              {"reflection", align_corners ? kMirrorAtCentre : kMirrorAtEdge}});
}

Value resize_by_lists(Value x, const Ints& axes, OptionalValue roi, OptionalValue scales,
                      OptionalValue sizes, const nn::ResizeOptions& options,
                      nn::AspectRatio aspect) {
  const bool has_scales = entries(scales) != 0;
  if (has_scales == (entries(sizes) != 0)) {
    fail(has_scales ? "it has both scales and sizes" : "it has neither scales nor sizes",
         "give exactly one of them");
  }
  nn::ResizeAxes targets =
      has_scales
          ? nn::resized_by(x, axes, checked_list("scales", scales, axes.size()))
          : nn::resized_to(x, axes, as_sizes(checked_list("sizes", sizes, axes.size())), aspect);
  if (options.map == CoordinateMap::kCrop) {
    const Value regions = reshape(checked_list("roi", roi, 2 * axes.size()), {2, axes.size()});
    for (size_t i = 0; i < axes.size(); ++i) targets[i].region = nn::slice_at(regions, 1, i);
  }
  return nn::resize(x, targets, options);
}

Value affine_grid(Value theta, Value size, bool align_corners) {
  ir::Builder& builder = theta.builder();
  const Shape shape = nn::checked_sizes(builder, as_sizes(size), "size");
  if (shape.size() != 4 && shape.size() != 5) {
    fail(format("size has {} entries", shape.size()), "give the shape of a 2-D or 3-D image batch");
  }
  builder.require_equal(theta.dim(0), shape[0], [&] {
    return Problem{format("theta is {} but size is {}", theta, shape),
                   "give one transform for each image"};
  });
  return nn::affine_grid(theta, {shape.begin() + 2, shape.end()}, align_corners);
}

}  // namespace foothill::onnx

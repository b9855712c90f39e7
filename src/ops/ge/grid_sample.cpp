// Sampling images on a grid of coordinates.
#include "ops/ge/image_layout.h"
#include "ops/onnx/resampling.h"

namespace foothill::ops::ge {
namespace {

Value sample(const ImageLayout& layout, Value x, Value grid, const std::string& mode,
             const std::string& padding, bool align_corners) {
  return layout.write(nn::grid_sample(layout.read(x, "x"), grid, onnx::interpolation_from(mode),
                                      onnx::outside_from(padding, align_corners), align_corners));
}

template <int64_t kRank>
Values gradients(const OpContext& context, Value gradient, Value x, Value grid,
                 const std::string& mode, const std::string& padding, bool align_corners) {
  check_same_type(gradient, x);
  const ImageLayout layout(context.input_format("x"), "NCHW", kRank);
  const Values both = nn::grid_sample_gradients(
      layout.read(gradient, "grad"), layout.read(x, "x"), grid, onnx::interpolation_from(mode),
      onnx::outside_from(padding, align_corners), align_corners);
  return {layout.write(both[0]), both[1]};
}

OpBuilder with_grid(OpBuilder op) {
  return op.input("grid", kFloats)
      .attr("interpolation_mode", "bilinear")
      .attr("padding_mode", "zeros");
}

OpBuilder define_gradients(OpList& ops, std::string_view forward) {
  return with_grid(define(ops, format("{}Grad", forward), kImageOps,
                          format("The gradients of {}.", forward))
                       .input("grad", kFloats)
                       .input("x", kFloats))
      .output("dx")
      .output("dgrid")
      .attr("align_corners", false);
}

const OpFamily kGridSamplers([](OpList& ops) {
  with_grid(
      define_unary(ops, "GridSampler2D", kImageOps,
                   "PyTorch's grid_sample of an NCHW image: bilinear, nearest or bicubic, with "
                   "zeros, border or reflection outside.",
                   kFloats))
      .attr("align_corners", false)
      .lower([](const OpContext& context, Value x, Value grid, const std::string& mode,
                const std::string& padding, bool align_corners) {
        return sample({context.input_format("x"), "NCHW", 2}, x, grid, mode, padding,
                      align_corners);
      });
  with_grid(
      define_unary(ops, "GridSampler3D", kImageOps, "GridSampler2D in three dimensions.", kFloats))
      .attr("data_format", "NCDHW")
      .attr("align_corners", false)
      .lower([](const OpContext& context, Value x, Value grid, const std::string& mode,
                const std::string& padding, const std::string& data_format, bool align_corners) {
        return sample({context.input_format("x"), data_format, 3}, x, grid, mode, padding,
                      align_corners);
      });
  define_gradients(ops, "GridSampler2D").lower(gradients<2>);
  define_gradients(ops, "GridSampler3D").lower(gradients<3>);
  define(ops, "AffineGrid", kTransformationOps,
         "The grid that applies the transforms `theta` to images of the shape `output_size`.")
      .input("theta", kFloats)
      .input("output_size", kIndices)
      .output("y")
      .attr("align_corners", false)
      .lower(onnx::affine_grid);
});

}  // namespace
}  // namespace foothill::ops::ge

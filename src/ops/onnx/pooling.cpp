// Pooling, of whole images and of regions.
#include "nn/pool.h"
#include "nn/roi.h"
#include "nn/shape.h"
#include "nn/slice.h"
#include "ops/onnx/window.h"

namespace foothill::onnx {
namespace {

Values max_pool(const OpContext& context, Value x, const std::string& auto_pad,
                const Ints& dilations, const Ints& pads, const Ints& strides, bool ceil_mode,
                const Ints& kernel_shape, bool column_major) {
  const nn::Window window = window_from(auto_pad, dilations, pads, strides, ceil_mode);
  const Shape kernel = ir::to_shape(kernel_shape);
  Values results{nn::max_pool(x, kernel, window)};
  if (context.node.outputs.size() > 1) {
    const auto order = column_major ? nn::StorageOrder::kColumnMajor : nn::StorageOrder::kRowMajor;
    results.push_back(nn::max_pool_positions(x, kernel, window, order));
  }
  return results;
}

Value max_unpool(Value x, Value indices, OptionalValue output_shape, const Ints& kernel_shape,
                 const Ints& pads, const Ints& strides) {
  ir::Builder& builder = x.builder();
  if (output_shape) {
    const Shape shape = nn::checked_sizes(builder, as_sizes(*output_shape), "output_shape");
    require_entries("output_shape", shape.size(), x.rank());
    return nn::max_unpool(x, indices, shape);
  }
  const nn::WindowAxes axes =
      nn::spread_windows(builder, nn::spatial_shape(x), ir::to_shape(kernel_shape),
                         {.strides = strides, .pads = pads});
  return nn::max_unpool(x, indices,
                        nn::joined({{x.dim(0), x.dim(1)}, each(axes, &nn::WindowAxis::size)}));
}

Value average_pool(Value x, const std::string& auto_pad, const Ints& dilations, const Ints& pads,
                   const Ints& strides, bool ceil_mode, const Ints& kernel_shape,
                   bool count_include_pad) {
  return nn::average_pool(x, ir::to_shape(kernel_shape),
                          window_from(auto_pad, dilations, pads, strides, ceil_mode),
                          {.counts_padding = count_include_pad});
}

Value lp_pool(Value x, const std::string& auto_pad, const Ints& dilations, const Ints& pads,
              const Ints& strides, bool ceil_mode, const Ints& kernel_shape, int64_t p) {
  return nn::lp_pool(x, ir::to_shape(kernel_shape),
                     window_from(auto_pad, dilations, pads, strides, ceil_mode),
                     static_cast<double>(p));
}

Value roi_align(Value x, Value rois, Value batch_indices, const std::string& mode,
                int64_t output_height, int64_t output_width, int64_t sampling_ratio,
                double spatial_scale, const std::string& coordinates) {
  const nn::RoiSampling sampling{
      .samples = sampling_ratio,
      .half_pixel = choice<bool>("coordinate_transformation_mode", coordinates,
                                 {{"half_pixel", true}, {"output_half_pixel", false}}),
      .takes_maximum = choice<bool>("mode", mode, {{"avg", false}, {"max", true}})};
  return nn::roi_align(x, rois, batch_indices, {{output_height, output_width}, spatial_scale},
                       sampling);
}

Value max_roi_pool(Value x, Value rois, const Ints& pooled_shape, double spatial_scale) {
  require_entries("pooled_shape", pooled_shape.size(), 2);
  require_rank(rois, 2, "rois");
  const Values columns = nn::split(rois, 1, {1, 4});
  return nn::roi_max_pool(x, columns[1], cast(squeeze(columns[0], {1}), DType::kI64),
                          {{pooled_shape[0], pooled_shape[1]}, spatial_scale});
}

// Later opsets only added attributes, whose defaults keep the earlier meaning.
OpBuilder pool_op(OpBuilder op, DTypeSet types) {
  return with_window_attrs(op.input("X", types).output("Y"))
      .attr("ceil_mode", false)
      .required_attr<Ints>("kernel_shape");
}

void define_roi_align(OpBuilder op, const char* default_coordinates) {
  op.input("X", kFloats)
      .input("rois", kFloats)
      .input("batch_indices", kIndices)
      .output("Y")
      .attr("mode", "avg")
      .attr("output_height", 1)
      .attr("output_width", 1)
      .attr("sampling_ratio", 0)
      .attr("spatial_scale", 1.0)
      .attr("coordinate_transformation_mode", default_coordinates)
      .lower(roi_align);
}

const OpFamily kPools([](OpList& ops) {
  pool_op(ops.onnx("MaxPool"), kNumbers)
      .optional_output("Indices")
      .attr("storage_order", false)
      .lower(max_pool);
  ops.onnx("MaxUnpool", 9)
      .input("X", kFloats)
      .input("I", kIndices)
      .optional_input("output_shape", kIndices)
      .output("output")
      .required_attr<Ints>("kernel_shape")
      .attr("pads", Ints{})
      .attr("strides", Ints{})
      .lower(max_unpool);
  pool_op(ops.onnx("AveragePool"), kFloats).attr("count_include_pad", false).lower(average_pool);
  pool_op(ops.onnx("LpPool", 2), kFloats).attr("p", 2).lower(lp_pool);

  ops.onnx("GlobalMaxPool").input("X", kFloats).output("Y").lower(nn::global_max_pool);
  ops.onnx("GlobalAveragePool").input("X", kFloats).output("Y").lower(nn::global_average_pool);
  ops.onnx("GlobalLpPool", 2)
      .input("X", kFloats)
      .output("Y")
      .attr("p", 2)
      .lower([](Value x, int64_t p) { return nn::global_lp_pool(x, static_cast<double>(p)); });

  define_roi_align(ops.onnx("RoiAlign", 10), "output_half_pixel");
  define_roi_align(ops.onnx("RoiAlign", 16), "half_pixel");
  ops.onnx("MaxRoiPool")
      .input("X", kFloats)
      .input("rois", kFloats)
      .output("Y")
      .required_attr<Ints>("pooled_shape")
      .attr("spatial_scale", 1.0)
      .lower(max_roi_pool);
});

}  // namespace
}  // namespace foothill::onnx

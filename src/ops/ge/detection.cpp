// Operators on boxes and on the regions of images that they mark.
#include "nn/boxes.h"
#include "nn/roi.h"
#include "nn/selection.h"
#include "nn/sequence.h"
#include "nn/shape.h"
#include "nn/slice.h"
#include "ops/ge/image_layout.h"

namespace foothill::ops::ge {
namespace {

using ir::Shape;
using OptionalValue = std::optional<Value>;

Value rows_of(Value x, int64_t width, std::string_view name) {
  return nn::with_shape(x, {x.dim(0), width}, name);
}

// ---- Regions of interest -----------------------------------------------------------------------

struct Regions {
  // Each row of `rois` is the number of an image, and then x1, y1, x2, y2.
  explicit Regions(Value rois)
      : batch(cast(nn::slice_at(rows_of(rois, 5, "rois"), 1, 0), DType::kI64)),
        boxes(widen(slice(rows_of(rois, 5, "rois"), 1, 1, 4))) {}

  Value batch;
  Value boxes;
};

nn::RoiSampling roi_sampling(int64_t samples, int64_t end_mode) {
  if (end_mode < 0 || end_mode > 2)
    fail_choice("roi_end_mode", format("{}", end_mode), "0, 1 or 2");
  return {.samples = samples, .half_pixel = end_mode == 2, .includes_end = end_mode == 1};
}

Value roi_align(const OpContext& context, Value x, Value rois, OptionalValue rois_n, double scale,
                int64_t height, int64_t width, int64_t samples, int64_t end_mode,
                const std::string& pool_mode) {
  check_reserved(rois_n, "rois_n");
  if (pool_mode == "max") {
    fail_unsupported("pool_mode \"max\" is not supported, as frameworks disagree on its meaning",
                     "use \"avg\", or ROIPooling");
  }
  if (pool_mode != "avg") fail_choice("pool_mode", pool_mode, "avg");
  const ImageLayout layout(context.input_format("features"), "NCHW", 2);
  const Regions regions(rois);
  return layout.write(nn::roi_align(layout.read(x, "features"), regions.boxes, regions.batch,
                                    {{height, width}, scale}, roi_sampling(samples, end_mode)));
}

Value roi_align_gradient(const OpContext& context, Value gradient, Value rois, OptionalValue rois_n,
                         const Ints& shape, int64_t width, int64_t height, double scale,
                         int64_t samples, int64_t end_mode) {
  check_reserved(rois_n, "rois_n");
  const ImageLayout layout(context.input_format("ydiff"), "NCHW", 2);
  const Regions regions(rois);
  return layout.write(nn::roi_align_gradient(
      layout.read(gradient, "ydiff"), layout.read_shape(context.builder.ints(shape), "xdiff_shape"),
      regions.boxes, regions.batch, {{height, width}, scale}, roi_sampling(samples, end_mode)));
}

Value roi_pool(const OpContext& context, Value x, Value rois, OptionalValue counts, int64_t height,
               int64_t width, double scale_h, double scale_w) {
  ir::Builder& builder = context.builder;
  const Value lists = rois.rank() == 3 ? nn::swap_last_axes(rois) : unsqueeze(rois, {0});
  const Shape slots{lists.dim(0), lists.dim(1)};
  Value is_used = builder.full(DType::kBool, slots, true);
  if (counts) {
    const Value count = nn::slice_at(nn::flatten_to_matrix(*counts, 1), 1, 0);
    is_used =
        builder.iota(slots, coordinates_of(slots)[1]) <
        unsqueeze(cast(nn::with_shape(count, {slots[0]}, "roi_actual_num"), DType::kI64), {1});
  }
  is_used = reshape(is_used, {product(slots), 1});
  const Regions regions(select(is_used, nn::merge_axes(lists, 0, 1), 0));
  const Value down = builder.scalar(regions.boxes.dtype(), scale_h);
  const Value across = builder.scalar(regions.boxes.dtype(), scale_w);
  const ImageLayout layout(context.input_format("x"), "NCHW", 2);
  const Value pooled = nn::roi_max_pool(layout.read(x, "x"),
                                        regions.boxes * nn::stack({across, down, across, down}, 0),
                                        regions.batch, {{height, width}});
  return layout.write(select(unsqueeze(is_used, {2, 3}), pooled, 0));
}

Value crop_and_resize(const OpContext& context, Value x, Value boxes, Value batch, Value size,
                      double extrapolation, const std::string& method) {
  if (method != "bilinear" && method != "nearest") {
    fail_choice("method", method, "bilinear or nearest");
  }
  const Shape sizes = nn::checked_sizes(context.builder, as_sizes(size), "crop_size");
  if (sizes.size() != 2) fail(format("crop_size is {}", sizes), "give a height and a width");
  const ImageLayout layout(context.input_format("x"), "NHWC", 2);
  const Value crops = nn::crop_and_resize(
      nn::as_interpolable(layout.read(x, "x")), boxes, batch, sizes,
      method == "nearest" ? nn::Interpolation::kNearest : nn::Interpolation::kLinear,
      extrapolation);
  return layout.write(cast(crops, DType::kF32));
}

void define_regions(OpList& ops) {
  define(
      ops, "ROIAlign", kDetectionOps,
      "The mean of bilinear samples in each bin of each region. A row of `rois` is an image's "
      "number, x1, y1, x2, y2. Following Paddle-Lite, MindSpore and MMCV, `roi_end_mode` 0 makes "
      "a box at least 1 by 1, 1 adds one to x2 and y2, and 2 shifts it by half an element. "
      "`rois_n` is reserved. Refuses a `pool_mode` of max.")
      .input("features", kFloats)
      .input("rois", kFloats)
      .optional_input("rois_n", kIndices)
      .output("y")
      .required_attr<double>("spatial_scale")
      .required_attr<int64_t>("pooled_height")
      .required_attr<int64_t>("pooled_width")
      .attr("sample_num", 2)
      .attr("roi_end_mode", 1)
      .attr("pool_mode", "avg")
      .lower(roi_align);
  define(ops, "ROIAlignGrad", kDetectionOps, "The gradient of ROIAlign for its features.")
      .input("ydiff", kFloats)
      .input("rois", kFloats)
      .optional_input("rois_n", kIndices)
      .output("xdiff")
      .required_attr<Ints>("xdiff_shape")
      .required_attr<int64_t>("pooled_width")
      .required_attr<int64_t>("pooled_height")
      .required_attr<double>("spatial_scale")
      .attr("sample_num", 2)
      .attr("roi_end_mode", 1)
      .lower(roi_align_gradient);
  define_unary(ops, "ROIPooling", kDetectionOps,
               "The maximum in each bin of each region, as in Fast R-CNN. `rois` is [batch, 5, "
               "regions], or as for ROIAlign. Regions past the first column of `roi_actual_num` "
               "give zeros.",
               kFloats)
      .input("rois", kFloats)
      .optional_input("roi_actual_num", kIndices)
      .required_attr<int64_t>("pooled_h")
      .required_attr<int64_t>("pooled_w")
      .required_attr<double>("spatial_scale_h")
      .required_attr<double>("spatial_scale_w")
      .lower(roi_pool);
  define_unary(ops, "CropAndResize", kImageOps,
               "Resamples boxes of NHWC images as float32. A box is y1, x1, y2, x2, from 0 to 1.",
               kNumbers)
      .input("boxes", kFloats)
      .input("box_index", kIndices)
      .input("crop_size", kIndices)
      .attr("extrapolation_value", 0.0)
      .attr("method", "bilinear")
      .lower(crop_and_resize);
}

// ---- Overlaps ----------------------------------------------------------------------------------

Value overlaps(Value boxes, Value truths, const std::string& mode, double extra, bool aligned) {
  check_same_type(boxes, truths);
  if (mode != "iou" && mode != "iof") fail_choice("mode", mode, "iou or iof");
  const Value truth = unsqueeze(widen(rows_of(truths, 4, "gtboxes")), {1});
  const Value box = aligned
                        ? unsqueeze(widen(nn::with_shape(boxes, {truth.dim(0), 4}, "bboxes")), {1})
                        : widen(rows_of(boxes, 4, "bboxes"));
  const Value common = nn::common_area(box, truth, extra);
  Value whole = nn::box_area(truth, extra);
  if (mode == "iou") whole = whole + nn::box_area(box, extra) - common;
  return cast(select(equal(common, 0), 0, common / whole), boxes.dtype());
}

Value kept_boxes(Value boxes, Value scores, Value most, Value overlap, Value score,
                 int64_t offset) {
  boxes = widen(rows_of(boxes, 4, "boxes"));
  scores = nn::with_shape(scores, {boxes.dim(0)}, "scores");
  if (offset != 0) {
    const Values corners = nn::split(boxes, 1, {2, 2});
    boxes =
        ir::concat({minimum(corners[0], corners[1]), maximum(corners[0], corners[1]) + offset}, 1);
  }
  const Value rows = nn::non_max_suppression(unsqueeze(boxes, {0}), unsqueeze(scores, {0, 1}),
                                             {most, overlap, score});
  return cast(nn::slice_at(rows, 1, 2), DType::kI32);
}

Values counted_boxes(Value boxes, Value scores, Value most, Value overlap, Value score, bool pads) {
  ir::Builder& builder = boxes.builder();
  const Value kept = kept_boxes(boxes, scores, most, overlap, score, 0);
  const Value count = builder.dim(kept.dim(0), DType::kI32);
  if (!pads) return {kept, count};
  const Shape shape{nn::checked_size(builder, as_size(most, "max_output_size"), "max_output_size")};
  return {padded_view(kept, shape, coordinates_of(shape), builder.scalar(DType::kI32, 0)), count};
}

Value kept_in_each_class(Value boxes, Value scores, OptionalValue most, OptionalValue overlap,
                         OptionalValue score, int64_t centred, int64_t max_boxes_size) {
  if (max_boxes_size != 0) {
    fail_unsupported("max_boxes_size is not supported, as its meaning is not published",
                     "leave it at 0, for a result with one row for each box that is kept");
  }
  ir::Builder& builder = boxes.builder();
  const Value rows = nn::non_max_suppression(
      centred != 0 ? nn::corners_of(widen(boxes)) : boxes, scores,
      {most.value_or(builder.dim(0)), overlap.value_or(builder.scalar(DType::kF32, 0)), score});
  return cast(rows, DType::kI32);
}

OpBuilder define_suppression(OpList& ops, std::string_view type, std::string_view doc) {
  return define(ops, type, kImageOps, doc)
      .input("boxes", kFloats)
      .input("scores", kFloats)
      .input("max_output_size", kIndices)
      .input("iou_threshold", kFloats)
      .input("score_threshold", kFloats)
      .output("selected_indices");
}

const OpFamily kDetection([](OpList& ops) {
  define_regions(ops);
  define(ops, "Iou", kDetectionOps,
         "For each of `gtboxes` and each of `bboxes` (if `aligned`, the one in its row), their "
         "common area over their union, or for iof over the former's area. Following MindSpore, a "
         "box is x1, y1, x2, y2, and `eps` is added to every width and height.")
      .input("bboxes", kFloats)
      .input("gtboxes", kFloats)
      .output("overlap")
      .attr("mode", "iou")
      .attr("eps", 1.0)
      .attr("aligned", false)
      .lower(overlaps);
  define_suppression(ops, "NonMaxSuppressionV3",
                     "The boxes, best first, that overlap no better one that is kept. Following "
                     "MMCV, `offset` is added to every width and height.")
      .attr("offset", 0)
      .lower(kept_boxes);
  define_suppression(ops, "NonMaxSuppressionV4",
                     "NonMaxSuppressionV3, and the number of boxes. It can pad them with zeros.")
      .output("valid_outputs")
      .attr("pad_to_max_output_size", false)
      .lower(counted_boxes);
  define(ops, "NonMaxSuppressionV6", kDetectionOps,
         "ONNX's NonMaxSuppression, with int32 rows of batch, class and box. Refuses a "
         "`max_boxes_size` other than 0.")
      .input("boxes", kFloats)
      .input("scores", kFloats)
      .optional_input("max_output_size", kIndices)
      .optional_input("iou_threshold", kFloats)
      .optional_input("score_threshold", kFloats)
      .output("selected_indices")
      .attr("center_point_box", 0)
      .attr("max_boxes_size", 0)
      .lower(kept_in_each_class);
});

}  // namespace
}  // namespace foothill::ops::ge

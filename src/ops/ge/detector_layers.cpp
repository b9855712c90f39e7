// The layers of single-shot detectors, and the others that only Caffe models need.
#include <algorithm>
#include <cmath>
#include <limits>

#include "nn/boxes.h"
#include "nn/selection.h"
#include "nn/shape.h"
#include "nn/slice.h"
#include "ops/ge/image_layout.h"

namespace foothill::ops::ge {
namespace {

using graph::Floats;
using ir::Shape;

constexpr double kNoScore = -std::numeric_limits<double>::infinity();

Value floats(ir::Builder& builder, const Floats& values, const Ints& shape) {
  const Tensor tensor(DType::kF32, shape);
  for (int64_t i = 0; i < tensor.size(); ++i) tensor.set(i, values[i]);
  return builder.constant(tensor);
}

Value positions_along(ir::Builder& builder, const Shape& shape, int64_t axis) {
  return builder.iota(shape, coordinates_of(shape)[axis]);
}

// Fills out the end of each axis.
Value padded_to(Value x, const Shape& shape, double fill) {
  return padded_view(x, shape, coordinates_of(shape), x.builder().scalar(x.dtype(), fill));
}

Value normalize(Value x, Value scale, bool across_spatial, bool channel_shared, double epsilon) {
  const Value wide = widen(x);
  const Ints axes = across_spatial ? ir::axis_range(1, x.rank()) : Ints{1};
  const Expr count = channel_shared ? Expr(1) : x.dim(1);
  const Value factors = nn::with_shape(reshape(scale, {scale.count()}), {count}, "x2");
  Shape along_channels(x.rank() - 1, 1);
  along_channels[0] = count;
  const Value length = sqrt(reduce_sum(wide * wide, axes, ir::kKeepDims) + epsilon);
  return cast(wide / length * reshape(cast(factors, wide.dtype()), along_channels), x.dtype());
}

Value crop(Value x, Value like, int64_t first, const Ints& offsets) {
  first = ir::normalize_axis(first, x.rank());
  if (like.rank() != x.rank() || (offsets.size() > 1 && std::ssize(offsets) != x.rank() - first)) {
    fail(format("x is {}, size is {} and offsets is {}", x, like, offsets),
         "give both the same rank, and one offset, or one for each axis from `axis` on");
  }
  for (int64_t axis = first; axis < x.rank(); ++axis) {
    const int64_t offset = offsets.empty() ? 0 : offsets[offsets.size() == 1 ? 0 : axis - first];
    const Expr end = like.dim(axis) + offset;
    x.builder().require(offset < 0 ? Expr(0) : is_equal(min(end, x.dim(axis)), end), [&] {
      return Problem{format("{} at the offsets {} does not lie inside {}", like, offsets, x),
                     "crop to a smaller size, or at smaller offsets"};
    });
    x = slice(x, axis, offset, like.dim(axis));
  }
  return x;
}

// ---- Anchors -----------------------------------------------------------------------------------

// The corners of each box of a cell, from its centre.
Floats anchor_corners(const Floats& least, const Floats& most, const Floats& given, bool flips) {
  if (least.empty() || (!most.empty() && most.size() != least.size())) {
    fail(format("min_size is {} and max_size is {}", least, most),
         "give at least one min_size, and a max_size for each or for none");
  }
  Floats ratios = {1};
  for (const double ratio : given) {
    if (std::ranges::any_of(ratios, [&](double seen) { return std::abs(seen - ratio) < 1e-6; })) {
      continue;
    }
    ratios.push_back(ratio);
    if (flips) ratios.push_back(1 / ratio);
  }
  Floats corners;
  const auto add = [&](double size, double ratio) {
    const double across = size * std::sqrt(ratio) / 2;
    const double down = size / std::sqrt(ratio) / 2;
    corners.insert(corners.end(), {-across, -down, across, down});
  };
  for (size_t i = 0; i < least.size(); ++i) {
    add(least[i], 1);
    if (!most.empty()) add(std::sqrt(least[i] * most[i]), 1);
    for (size_t j = 1; j < ratios.size(); ++j) add(least[i], ratios[j]);
  }
  return corners;
}

Value prior_box(Value x, Value image, const Floats& least, const Floats& most, const Floats& ratios,
                int64_t image_h, int64_t image_w, double step_h, double step_w, bool flips,
                bool clips, double offset, const Floats& variance) {
  if (variance.size() != 1 && variance.size() != 4) {
    fail(format("variance is {}", variance), "give one number or four");
  }
  ir::Builder& builder = x.builder();
  const Shape cells{x.dim(2), x.dim(3), 1};
  const auto size = [&](const Expr& value) { return cast(builder.dim(value), DType::kF32); };
  const bool has_size = image_h != 0 && image_w != 0;
  const Value height = size(has_size ? Expr(image_h) : image.dim(2));
  const Value width = size(has_size ? Expr(image_w) : image.dim(3));
  const auto centres = [&](int64_t axis, Value extent, double step) {
    const Value cell = cast(positions_along(builder, cells, axis), DType::kF32) + offset;
    return step_h != 0 && step_w != 0 ? cell * step : cell * (extent / size(cells[axis]));
  };
  const Value down = centres(0, height, step_h);
  const Value across = centres(1, width, step_w);
  const Floats corners = anchor_corners(least, most, ratios, flips);
  Value boxes = (nn::stack({across, down, across, down}, 3) +
                 floats(builder, corners, {std::ssize(corners) / 4, 4})) /
                nn::stack({width, height, width, height}, 0);
  if (clips) boxes = minimum(maximum(boxes, 0), 1);
  const Value variances =
      broadcast_to(floats(builder, variance, {std::ssize(variance)}), boxes.shape());
  return cast(reshape(nn::stack({boxes, variances}, 0), {1, 2, boxes.count()}), x.dtype());
}

// ---- Choosing boxes ----------------------------------------------------------------------------

struct Detections {
  Value rows;  // [batch, most, 6]: the class, the score and the box, best first, and then zeros.
  Value is_found;  // [batch, most, 1]
  Value counts;    // [batch], as int32.
};

// `boxes` is [batch, classes, n, 4] and `scores` is [batch, classes, n], both float32.
Detections best_detections(Value boxes, Value scores, const nn::Suppression& limits,
                           const Expr& most) {
  ir::Builder& builder = boxes.builder();
  const Expr batch = scores.dim(0);
  const Value classes = builder.dim(scores.dim(1));
  // Each class of each image has boxes of its own.
  boxes = nn::merge_axes(boxes, 0, 1);
  scores = nn::merge_axes(scores, 0, 1);
  const Value kept = nn::non_max_suppression(boxes, unsqueeze(scores, {1}), limits);
  const Expr count = kept.dim(0);
  const Value group = slice(kept, 1, 0, 1);
  const Values places = {group, slice(kept, 1, 2, 1)};
  const Value score = gather(scores, {count, 1}, {0, 0}, {0, 1}, places);
  const Shape corners{count, 4};
  const Value box = gather(boxes, corners, {0, 0, coordinates_of(corners)[1]}, {0, 1}, places);
  const Value table = padded_to(ir::concat({cast(group % classes, DType::kF32), score, box}, 1),
                                {count + most, 6}, 0);

  const Value is_own =
      equal(nn::swap_last_axes(group / classes), positions_along(builder, {batch, 1}, 0));
  const Value ranks = select(is_own, nn::swap_last_axes(score), kNoScore);
  const nn::TopK best =
      nn::top_k(padded_to(ranks, {batch, count + most}, kNoScore), most, 1, nn::Extreme::kLargest);
  const Shape shape{batch, most, 6};
  const Value rows =
      gather(table, shape, {0, coordinates_of(shape)[2]}, {0}, {unsqueeze(best.positions, {2})});
  const Value is_found = unsqueeze(best.values > kNoScore, {2});
  return {select(is_found, rows, 0), is_found, reduce_sum(cast(is_found, DType::kI32), {1, 2})};
}

Values combined_suppression(Value boxes, Value scores, Value most_per_class, Value most_in_all,
                            Value overlap, Value least_score, bool pads_per_class, bool clips) {
  ir::Builder& builder = boxes.builder();
  scores = nn::with_shape(scores, {boxes.dim(0), boxes.dim(1), scores.dim(-1)}, "scores");
  scores = cast(nn::swap_last_axes(scores), DType::kF32);
  boxes = broadcast_to(nn::move_axis(cast(boxes, DType::kF32), 2, 1),
                       {scores.dim(0), scores.dim(1), scores.dim(2), 4});
  const auto size = [&](Value value, std::string_view name) {
    return nn::checked_size(builder, as_size(value, name), name);
  };
  Expr most = size(most_in_all, "max_total_size");
  if (pads_per_class) {
    most = min(most, size(most_per_class, "max_output_size_per_class") * scores.dim(1));
  }
  const Detections found =
      best_detections(boxes, scores, {most_per_class, overlap, least_score}, most);
  const Value corners = slice(found.rows, 2, 2, 4);
  return {clips ? minimum(maximum(corners, 0), 1) : corners, nn::slice_at(found.rows, 2, 1),
          nn::slice_at(found.rows, 2, 0), found.counts};
}

Value decoded(Value deltas, Value anchors, int64_t code_type) {
  enum : uint8_t { kCorners = 1, kCentreAndSize = 2, kCornersBySize = 3 };
  if (code_type == kCorners) return anchors + deltas;
  const Values ends = nn::split(anchors, -1, {2, 2});
  const Value size = ends[1] - ends[0];
  if (code_type == kCornersBySize) return anchors + deltas * ir::concat({size, size}, -1);
  if (code_type != kCentreAndSize) fail_choice("code_type", format("{}", code_type), "1, 2 or 3");
  const Values moves = nn::split(deltas, -1, {2, 2});
  return nn::corners_of(
      ir::concat({(ends[0] + ends[1]) / 2 + moves[0] * size, exp(moves[1]) * size}, -1));
}

Values ssd_detections(Value deltas, Value scores, Value anchors, int64_t classes,
                      bool shares_location, int64_t background, double overlap, int64_t top_k,
                      double eta, bool has_variance, int64_t code_type, int64_t keep_top_k,
                      double least_score) {
  constexpr int64_t kDefaultRows = 1024;
  constexpr int64_t kRowAlignment = 128;
  constexpr int64_t kRowLength = 8;
  if (eta != 1) fail_unsupported("an eta other than 1 is not supported", "leave it at 1");
  if (classes < 1) fail(format("num_classes is {}", classes), "give at least 1");
  ir::Builder& builder = deltas.builder();
  const DType dtype = scores.dtype();
  const Expr batch = deltas.dim(0);
  const auto arranged = [](Value x, const Exprs& sizes) {
    return nn::reshape_inferring(cast(x, DType::kF32), sizes, nn::Zero::kIsEmpty);
  };
  // The anchors are the same for every image.
  anchors = arranged(nn::slice_at(anchors, 0, 0), {2, -1, 4});
  const Expr count = anchors.dim(1);
  deltas = nn::move_axis(arranged(deltas, {batch, count, shares_location ? 1 : classes, 4}), 2, 1);
  if (!has_variance) deltas = deltas * nn::slice_at(anchors, 0, 1);
  Value boxes = broadcast_to(decoded(deltas, nn::slice_at(anchors, 0, 0), code_type),
                             {batch, classes, count, 4});
  scores = select(equal(positions_along(builder, {classes, 1}, 0), background), kNoScore,
                  nn::swap_last_axes(arranged(scores, {batch, count, classes})));
  if (top_k >= 0) {
    const nn::TopK best = nn::top_k(scores, min(count, Expr(top_k)), 2, nn::Extreme::kLargest);
    const Shape shape{batch, classes, best.values.dim(2), 4};
    boxes = gather(boxes, shape, coordinates_of(shape), {2}, {unsqueeze(best.positions, {3})});
    scores = best.values;
  }

  const int64_t most = keep_top_k < 0 ? kDefaultRows : std::min(keep_top_k, kMaxElements);
  const Detections found =
      best_detections(boxes, scores,
                      {builder.dim(count), builder.scalar(DType::kF32, overlap),
                       builder.scalar(DType::kF32, least_score)},
                      most);
  const Value image = cast(positions_along(builder, {batch, most, 1}, 0), DType::kF32);
  const Value rows = ir::concat({select(found.is_found, image, 0), found.rows}, 2);
  const int64_t length = (most + kRowAlignment - 1) / kRowAlignment * kRowAlignment;
  return {padded_to(unsqueeze(found.counts, {1}), {batch, kRowLength}, 0),
          cast(padded_to(rows, {batch, length, kRowLength}, 0), dtype)};
}

const OpFamily kDetectorLayers([](OpList& ops) {
  define(ops, "Normalize", kNormOps,
         "SSD's layer: x1 / sqrt(s + eps) * x2, where s sums squares over axis 1, or over all "
         "but the first. x2 has one factor, or one for each channel. Refuses int8.")
      .input("x1", kFloats)
      .input("x2", kFloats)
      .output("y")
      .attr("across_spatial", true)
      .attr("channel_shared", true)
      .attr("eps", 1e-10)
      .lower(normalize);
  define_unary(
      ops, "Crop", kSelectionOps,
      "Caffe's layer: from `axis` on, the part of x at `offsets` with the shape of `size`.")
      .input("size")
      .attr("axis", 2)
      .required_attr<Ints>("offsets")
      .lower(crop);
  define_unary(ops, "PriorBox", kDetectionOps,
               "SSD's anchors for the cells of x, as Caffe gives them: [1, 2, 4 * boxes], with the "
               "corners as fractions of the image and then the variances.",
               kFloats)
      .input("img", kFloats)
      .required_attr<Floats>("min_size")
      .required_attr<Floats>("max_size")
      .required_attr<Floats>("aspect_ratio")
      .attr("img_h", 0)
      .attr("img_w", 0)
      .attr("step_h", 0.0)
      .attr("step_w", 0.0)
      .attr("flip", true)
      .attr("clip", false)
      .attr("offset", 0.5)
      .attr("variance", Floats{0.1})
      .lower(prior_box);
  define(ops, "SSDDetectionOutput", kDetectionOps,
         "Decodes SSD's boxes and keeps the best that do not overlap, `keep_top_k` or else 1024 "
         "at most. The first column of out_boxnum, [batch, 8], counts them. y is [batch, that "
         "limit rounded up to 128, 8], best first: image, class, score, x1, y1, x2, y2, 0. "
         "Refuses an `eta` other than 1.")
      .input("bbox_delta", kFloats)
      .input("score", kFloats)
      .input("anchors", kFloats)
      .output("out_boxnum")
      .output("y")
      .attr("num_classes", 2)
      .attr("share_location", true)
      .attr("background_label_id", 0)
      .attr("iou_threshold", 0.3)
      .attr("top_k", 200)
      .attr("eta", 1.0)
      .attr("variance_encoded_in_target", false)
      .attr("code_type", 1)
      .attr("keep_top_k", -1)
      .attr("confidence_threshold", 0.0)
      .lower(ssd_detections);
  define(ops, "CombinedNonMaxSuppression", kImageOps,
         "Suppresses overlapping boxes in each class, and gives each image's best, then zeros. "
         "`boxes` is [batch, n, 1 or classes, 4] and `scores` is [batch, n, classes].")
      .input("boxes", {DType::kF32})
      .input("scores", {DType::kF32})
      .input("max_output_size_per_class", kIndices)
      .input("max_total_size", kIndices)
      .input("iou_threshold", {DType::kF32})
      .input("score_threshold", {DType::kF32})
      .output("nmsed_boxes")
      .output("nmsed_scores")
      .output("nmsed_classes")
      .output("valid_detections")
      .attr("pad_per_class", false)
      .attr("clip_boxes", true)
      .lower(combined_suppression);
});

}  // namespace
}  // namespace foothill::ops::ge

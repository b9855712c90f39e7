// Operators that choose elements by their values.
#include "nn/selection.h"

#include "nn/boxes.h"
#include "nn/slice.h"
#include "ops/onnx/common.h"

namespace foothill::onnx {
namespace {

Values top_k(Value x, const Expr& k, int64_t axis, bool largest) {
  const nn::TopK found =
      nn::top_k(x, k, axis, largest ? nn::Extreme::kLargest : nn::Extreme::kSmallest);
  return {found.values, found.positions};
}

Value flattened_unless(Value x, std::optional<int64_t> axis) {
  return axis ? x : reshape(x, {x.count()});
}

Value non_max_suppression(Value boxes, Value scores, OptionalValue most, OptionalValue overlap,
                          OptionalValue score, bool centred) {
  ir::Builder& builder = boxes.builder();
  // Some exporters write an empty tensor for an input that they leave out.
  for (OptionalValue* limit : {&most, &overlap, &score}) {
    if (*limit && (*limit)->count() == 0) limit->reset();
  }
  return nn::non_max_suppression(
      centred ? nn::corners_of(boxes) : boxes, scores,
      {most.value_or(builder.dim(0)), overlap.value_or(builder.scalar(DType::kF32, 0)), score});
}

const OpFamily kSelection([](OpList& ops) {
  ops.onnx("TopK")
      .input("X", kNumbers)
      .output("Values")
      .output("Indices")
      .attr("axis", -1)
      .required_attr<int64_t>("k")
      .lower([](Value x, int64_t axis, int64_t k) { return top_k(x, k, axis, true); });
  // With `sorted` off any order is right, so it stays sorted.
  ops.onnx("TopK", 10)
      .input("X", kNumbers)
      .input("K", kIndices)
      .output("Values")
      .output("Indices")
      .attr("axis", -1)
      .attr("largest", true)
      .attr("sorted", true)
      .lower([](Value x, Value k, int64_t axis, bool largest, bool) {
        return top_k(x, as_size(k, "K"), axis, largest);
      });
  ops.onnx("NonZero", 9).input("X").output("Y").lower(nn::nonzero);
  ops.onnx("Compress", 9)
      .input("input")
      .input("condition", kBools)
      .output("output")
      .optional_attr<int64_t>("axis")
      .lower([](Value x, Value mask, std::optional<int64_t> axis) {
        return nn::compress(flattened_unless(x, axis), mask, axis.value_or(0));
      });
  ops.onnx("Unique", 11)
      .input("X")
      .output("Y")
      .optional_output("indices")
      .optional_output("inverse_indices")
      .optional_output("counts")
      .optional_attr<int64_t>("axis")
      .attr("sorted", true)
      .lower([](Value x, std::optional<int64_t> axis, bool sorted) {
        const nn::Unique found = nn::unique(flattened_unless(x, axis), axis.value_or(0), sorted);
        return Values{found.values, found.first_positions, found.inverse, found.counts};
      });
  ops.onnx("NonMaxSuppression", 10)
      .input("boxes", {DType::kF32})
      .input("scores", {DType::kF32})
      .optional_input("max_output_boxes_per_class", kIndices)
      .optional_input("iou_threshold", {DType::kF32})
      .optional_input("score_threshold", {DType::kF32})
      .output("selected_indices")
      .attr("center_point_box", false)
      .lower(non_max_suppression);
});

}  // namespace
}  // namespace foothill::onnx

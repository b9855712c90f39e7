#include "nn/loss.h"

#include "nn/indexing.h"
#include "nn/shape.h"

namespace foothill::nn {

using ir::Value;

Labels weigh_labels(Value scores, Value labels, std::optional<Value> class_weights,
                    std::optional<int64_t> ignored_label) {
  ir::Shape shape = scores.shape();
  shape.erase(shape.begin() + ir::normalize_axis(1, scores.rank()));
  labels = broadcast_to(cast(labels, DType::kI64), shape);
  const Value counts = ignored_label ? not_equal(labels, *ignored_label)
                                     : labels.builder().full(DType::kBool, shape, true);
  const Value classes = select(counts, labels, 0);
  const DType wide = is_half(scores.dtype()) ? DType::kF32 : scores.dtype();
  if (!class_weights) return {classes, counts, cast(counts, wide)};
  const Value table = with_shape(*class_weights, {scores.dim(1)}, "the weight");
  return {classes, counts,
          select(counts, cast(take(table, classes, 0, Negative::kIsOutside), wide), 0)};
}

Value total_weight(const Labels& labels) {
  return reduce_sum(labels.weights, ir::axis_range(0, labels.weights.rank()));
}

Value likelihood_loss(Value log_probabilities, const Labels& labels, LossReduction how) {
  const Value picked =
      gather_elements(log_probabilities, unsqueeze(labels.classes, {1}), 1, Negative::kIsOutside);
  const Value losses = select(labels.counts, -widen(squeeze(picked, {1})) * labels.weights, 0);
  if (how == LossReduction::kNone) return losses;
  const Value total = reduce_sum(losses, ir::axis_range(0, losses.rank()));
  return how == LossReduction::kSum ? total : total / total_weight(labels);
}

Value at_labels(Value values, const Labels& labels, const Expr& class_count) {
  ir::Builder& builder = values.builder();
  const Value is_label = one_hot(labels.classes, class_count, builder.scalar(DType::kBool, true),
                                 builder.scalar(DType::kBool, false), 1, Negative::kIsOutside);
  return select(is_label, unsqueeze(select(labels.counts, values, 0), {1}), 0);
}

}  // namespace foothill::nn

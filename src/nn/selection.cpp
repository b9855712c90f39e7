#include "nn/selection.h"

#include <algorithm>

#include "nn/arithmetic.h"
#include "nn/indexing.h"
#include "nn/sequence.h"
#include "nn/shape.h"

namespace foothill::nn {

using ir::Shape;
using ir::Type;
using ir::Value;
using ir::Values;

TopK top_k(Value x, const Expr& k, int64_t axis, Extreme extreme) {
  ir::Builder& builder = x.builder();
  axis = ir::normalize_axis(axis, x.rank());
  builder.require(is_at_most(0, k) * is_at_most(k, x.dim(axis)), [&] {
    return Problem{format("k is {}, but axis {} of {} has {} elements", k, axis, x, x.dim(axis)),
                   "keep k from 0 to the size of the axis"};
  });
  const Value rows = move_axis(widen(x), axis, -1);
  Shape shape = rows.shape();
  shape.back() = checked_size(builder, k, "k");
  const Value found =
      builder.call({"top_k", {{DType::kI64, shape}}}, {rows, builder.dim(shape.back())},
                   {extreme == Extreme::kLargest ? 1 : 0})[0];
  const Value positions = move_axis(found, -1, axis);
  return {gather_elements(x, positions, axis, Negative::kIsOutside), positions};
}

Value nonzero(Value x) {
  ir::Builder& builder = x.builder();
  const Value mask = cast(x, DType::kBool);
  const Expr count = mask.op() == ir::Op::kConstant
                         ? Expr(std::ranges::count(mask.node().value.elements<bool>(), true))
                         : builder.new_symbol("nonzero");
  return builder.call({"nonzero", {{DType::kI64, {x.rank(), count}}}}, {mask})[0];
}

Value compress(Value x, Value mask, int64_t axis) {
  if (mask.rank() != 1) fail(format("the condition is {}", mask), "give it rank 1");
  return take(x, squeeze(nonzero(mask), {0}), axis, Negative::kIsOutside);
}

Unique unique(Value x, int64_t axis, bool sorted) {
  ir::Builder& builder = x.builder();
  axis = ir::normalize_axis(axis, x.rank());
  const Value rows = flatten_to_matrix(move_axis(widen(x), axis, 0), 1);
  const Type distinct{DType::kI64, {builder.new_symbol("unique")}};
  const Values found =
      builder.call({"unique_rows", {distinct, {DType::kI64, {x.dim(axis)}}, distinct}}, {rows},
                   {sorted ? 1 : 0});
  return {take(x, found[0], axis, Negative::kIsOutside), found[0], found[1], found[2]};
}

Value non_max_suppression(Value boxes, Value scores, const Suppression& limits) {
  ir::Builder& builder = boxes.builder();
  const bool have_ranks = boxes.rank() == 3 && scores.rank() == 3;
  builder.require(have_ranks ? is_equal(boxes.dim(0), scores.dim(0)) *
                                   is_equal(boxes.dim(1), scores.dim(2)) * is_equal(boxes.dim(2), 4)
                             : 0,
                  [&] {
                    return Problem{format("the boxes {} do not fit the scores {}", boxes, scores),
                                   "give boxes as [batch, n, 4] and scores as [batch, classes, n]"};
                  });
  const auto single = [](Value v) { return cast(v, DType::kF32); };
  const Value eligible =
      limits.score_threshold
          ? single(scores) > single(as_scalar(*limits.score_threshold, "the score threshold"))
          : ~is_nan(scores);
  const Values operands = {single(boxes), single(scores), eligible,
                           as_scalar(limits.most_per_class, "the number of boxes"),
                           single(as_scalar(limits.overlap_threshold, "the overlap threshold"))};
  const Type selected{DType::kI64, {builder.new_symbol("selected"), 3}};
  return builder.call({"non_max_suppression", {selected}}, operands)[0];
}

}  // namespace foothill::nn

#include "nn/selection.h"

#include <algorithm>

#include "ir/complex.h"
#include "ir/known.h"
#include "nn/arithmetic.h"
#include "nn/cumulative.h"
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
  const Value rows = move_axis(x, axis, -1);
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

Unique unique(Value x, int64_t axis, bool sorted, Nans nans) {
  ir::Builder& builder = x.builder();
  axis = ir::normalize_axis(axis, x.rank());
  const Value rows =
      flatten_to_matrix(move_axis(is_complex(x.dtype()) ? to_pairs(x) : x, axis, 0), 1);
  const Type distinct{DType::kI64, {builder.new_symbol("unique")}};
  const Values found =
      builder.call({"unique_rows", {distinct, {DType::kI64, {x.dim(axis)}}, distinct}}, {rows},
                   {sorted ? 1 : 0, nans == Nans::kDiffer ? 1 : 0});
  return {take(x, found[0], axis, Negative::kIsOutside), found[0], found[1], found[2]};
}

Unique unique_consecutive(Value x, int64_t axis) {
  ir::Builder& builder = x.builder();
  axis = ir::normalize_axis(axis, x.rank());
  const Value rows = flatten_to_matrix(move_axis(x, axis, 0), 1);
  const Exprs at = coordinates_of(rows.shape());
  const Value before =
      padded_view(rows, rows.shape(), {at[0] - 1, at[1]}, builder.scalar(x.dtype(), 0));
  const Value starts_run =
      reduce_max(not_equal(rows, before), {1}) | equal(counting(builder, rows.dim(0)), 0);
  const Value firsts = squeeze(nonzero(starts_run), {0});
  const Value ends = padded_view(firsts, firsts.shape(), {coordinates_of(firsts.shape())[0] + 1},
                                 builder.dim(rows.dim(0)));
  return {take(x, firsts, axis, Negative::kIsOutside), firsts,
          cumulative_sum(cast(starts_run, DType::kI64), 0) - 1, ends - firsts};
}

Value search_sorted(Value sorted, Value values, bool after_equals) {
  if (sorted.dtype() != values.dtype()) {
    fail(format("{} is searched for the values {}", sorted, values), "cast them to one type");
  }
  const Shape result = values.shape();
  Shape rows = sorted.shape();
  if (sorted.rank() == 1) {
    values = reshape(values, {values.count()});
  } else {
    const Expr count = values.dim(-1);
    rows[ir::normalize_axis(-1, sorted.rank())] = count;
    values = with_shape(values, rows, "values");
  }
  const Value queries = flatten_to_matrix(widen(values), -1);
  const Value places = sorted.builder().call({"search_sorted", {{DType::kI64, queries.shape()}}},
                                             {flatten_to_matrix(widen(sorted), -1), queries},
                                             {after_equals ? 1 : 0})[0];
  return reshape(places, result);
}

Value repeat(Value x, Value counts, int64_t axis) {
  ir::Builder& builder = x.builder();
  axis = ir::normalize_axis(axis, x.rank());
  if (counts.count() == 1) {
    Shape shape = x.shape();
    const Expr count = checked_size(builder, as_size(counts, "repeats"), "the number of repeats");
    shape.insert(shape.begin() + axis + 1, count);
    return merge_axes(broadcast_to(unsqueeze(x, {axis + 1}), shape), axis, axis + 1);
  }
  const Value each = broadcast_to(cast(counts, DType::kI64), {x.dim(axis)});
  const Type listed{DType::kI64, {builder.new_symbol("repeated")}};
  return take(x, builder.call({"repeated_positions", {listed}}, {each})[0], axis,
              Negative::kIsOutside);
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

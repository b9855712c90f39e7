// Mixtures of experts: choosing experts for each token, sorting tokens by expert, and undoing that.
#include <limits>

#include "nn/activation.h"
#include "nn/checks.h"
#include "nn/indexing.h"
#include "nn/reduction.h"
#include "nn/scatter.h"
#include "nn/selection.h"
#include "nn/sequence.h"
#include "nn/shape.h"
#include "nn/slice.h"
#include "ops/ge/quantized.h"

namespace foothill::ops::ge {
namespace {

using ir::Shape;
using nn::Extreme;
using OptionalValue = std::optional<Value>;

Value as_int32(Value x) { return cast(x, DType::kI32); }
Value flat(Value x) { return reshape(x, {x.count()}); }
Value rows_at(Value x, Value rows) { return nn::take(x, rows, 0, nn::Negative::kIsOutside); }

void check_range(std::string_view name, int64_t value, int64_t low, int64_t high) {
  if (value < low || value > high)
    fail(format("{} is {}", name, value), format("keep it from {} to {}", low, high));
}

// Stable.
nn::TopK sorted(Value vector) { return nn::top_k(vector, vector.dim(0), 0, Extreme::kSmallest); }

Value inverse_permutation(Value order) {
  const Value places = nn::counting(order.builder(), order.dim(0));
  return nn::scatter_elements(places, order, places, 0, std::nullopt, nn::Negative::kIsOutside);
}

// For each of `bounds`, how many of `experts` are below it.
Value count_below(Value experts, Value bounds) {
  return reduce_sum(cast(cast(experts, DType::kI64) < unsqueeze(bounds, {1}), DType::kI64), {1});
}

Values softmax_gating(Value x, OptionalValue finished, int64_t k) {
  ir::Builder& builder = x.builder();
  const nn::TopK best = nn::top_k(nn::softmax(widen(x), {-1}), k, -1, Extreme::kLargest);
  Shape tokens = x.shape();
  tokens.pop_back();
  Value experts = best.positions;
  if (finished) {
    experts = select(unsqueeze(nn::with_shape(*finished, tokens, "finished"), {-1}),
                     builder.dim(x.dim(-1)), experts);
  }
  const Value rows =
      transpose(reshape(nn::counting(builder, experts.count()), {k, product(tokens)}), {1, 0});
  return {cast(best.values, x.dtype()), as_int32(experts),
          as_int32(reshape(rows, experts.shape()))};
}

// Gives minus infinity to the experts outside the `kept` best of the groups.
Value within_best_groups(Value scores, int64_t groups, int64_t kept, bool by_two_best) {
  const Shape shape = {scores.dim(0), groups, floor_div(scores.dim(1), groups)};
  scores.builder().require_equal(shape[2] * groups, scores.dim(1), [&] {
    return Problem{format("{} experts do not divide into {} groups", scores.dim(1), groups),
                   "choose a group_count that divides them"};
  });
  const Value grouped = reshape(scores, shape);
  const Value merit = by_two_best
                          ? reduce_sum(nn::top_k(grouped, 2, 2, Extreme::kLargest).values, {2})
                          : reduce_max(grouped, {2});
  const Value best = unsqueeze(nn::top_k(merit, kept, 1, Extreme::kLargest).positions, {1});
  const Value matches =
      cast(equal(best, unsqueeze(nn::counting(scores.builder(), groups), {1})), DType::kI32);
  const Value is_kept = reduce_sum(matches, {2}, ir::kKeepDims) > 0;
  return reshape(select(is_kept, grouped, -std::numeric_limits<double>::infinity()),
                 scores.shape());
}

Values grouped_gating(Value x, OptionalValue bias, int64_t k, int64_t kept_groups, int64_t groups,
                      int64_t select_mode, int64_t renorm, int64_t norm_type, bool /*out_flag*/,
                      double factor, double epsilon) {
  nn::require_rank(x, 2, "x");
  check_range("group_count", groups, 1, kMaxElements);
  check_range("k_group", kept_groups, 1, groups);
  check_range("group_select_mode", select_mode, 0, 1);
  check_range("renorm", renorm, 0, 1);
  check_range("norm_type", norm_type, 0, 1);
  x.builder().require(is_at_most(k, floor_div(x.dim(1), groups) * kept_groups), [&] {
    return Problem{format("k is {}, more than the experts in {} of {} groups of {}", k, kept_groups,
                          groups, x),
                   "lower k, or raise k_group"};
  });
  const Value scores = norm_type == 0 ? nn::softmax(widen(x), {1}) : nn::sigmoid(widen(x));
  Value ranking = plus(scores, bias);
  if (kept_groups < groups)
    ranking = within_best_groups(ranking, groups, kept_groups, select_mode == 1);
  const Value experts = nn::top_k(ranking, k, 1, Extreme::kLargest).positions;
  Value weights = nn::gather_elements(scores, experts, 1, nn::Negative::kIsOutside);
  if (norm_type == 1 || renorm == 1)
    weights = weights / (reduce_sum(weights, {1}, ir::kKeepDims) + epsilon);
  return {cast(weights * factor, x.dtype()), as_int32(experts), cast(scores, DType::kF32)};
}

Values init_routing(Value x, Value row_idx, Value expert_idx, int64_t active) {
  nn::require_rank(x, 2, "x");
  check_range("active_num", active, 0, std::numeric_limits<int64_t>::max());
  const Expr tokens = x.dim(0);
  const Shape choices = {tokens, expert_idx.dim(-1)};
  const nn::TopK order = sorted(flat(nn::with_shape(expert_idx, choices, "expert_idx")));
  const Value sources = cast(
      rows_at(flat(nn::with_shape(row_idx, choices, "row_idx")), order.positions), DType::kI64);
  const Value kept = slice(sources, 0, 0, min(std::min(active, kMaxElements), tokens) * choices[1]);
  return {rows_at(x, kept % x.builder().dim(tokens)), as_int32(inverse_permutation(sources)),
          as_int32(order.values)};
}

// The choices of all tokens, sorted by expert. Those of inactive experts come last.
class SortedChoices {
 public:
  SortedChoices(Value expert_idx, int64_t first, std::optional<int64_t> count)
      : builder_(expert_idx.builder()), count_(count.value_or(0)) {
    const int64_t inactive = count.value_or(kMaxElements);
    const Value experts = flat(cast(expert_idx, DType::kI64)) - first;
    const nn::TopK order = sorted(select((experts >= 0) & (experts < inactive), experts, inactive));
    experts_ = order.values;
    sources_ = order.positions;
    is_active_ = experts_ < inactive;
  }

  // The number of choices of each active expert, and their running totals.
  Value ends() const { return count_below(experts_, nn::counting(builder_, count_) + 1); }
  Value sizes() const { return ends() - starts(); }

  // Where the choices go among the expanded rows. -1 stands for none.
  struct Placement {
    Value choice_of_row;
    Value row_of_choice;
  };

  Placement in_order() const {
    const Value rows = nn::counting(builder_, sources_.dim(0));
    return {select(is_active_, sources_, -1), unsorted(select(is_active_, rows, -1))};
  }

  // With `capacity` rows for each expert.
  Placement in_slots(int64_t capacity) const {
    const Value slot = nn::counting(builder_, capacity);
    const Value is_filled = slot < unsqueeze(sizes(), {1});
    const Value choices = ir::concat({sources_, builder_.ints({-1})}, 0);
    const Value place =
        select(is_filled, unsqueeze(starts(), {1}) + slot, builder_.dim(sources_.dim(0)));
    const Value turn = nn::counting(builder_, sources_.dim(0)) -
                       rows_at(starts(), select(is_active_, experts_, 0));
    return {flat(rows_at(choices, place)),
            unsorted(select(is_active_ & (turn < capacity), experts_ * capacity + turn, -1))};
  }

 private:
  Value starts() const { return count_below(experts_, nn::counting(builder_, count_)); }
  Value unsorted(Value x) const { return rows_at(x, inverse_permutation(sources_)); }

  ir::Builder& builder_;
  int64_t count_;
  Value experts_;
  Value sources_;
  Value is_active_;
};

// Rows of (expert, size) for the experts that have tokens, and then zeros.
Value listed_sizes(Value sizes, int64_t first, int64_t rows) {
  const nn::TopK order = sorted(cast(equal(sizes, 0), DType::kI64));
  const Value pairs = nn::stack(
      {select(equal(order.values, 0), order.positions + first, 0), rows_at(sizes, order.positions)},
      1);
  const Shape shape = {rows, 2};
  return padded_view(pairs, shape, coordinates_of(shape), sizes.builder().scalar(DType::kI64, 0));
}

Values init_routing_v3(Value x, Value expert_idx, OptionalValue scale, OptionalValue offset,
                       int64_t active, int64_t capacity, int64_t experts, int64_t drop_pad_mode,
                       int64_t tokens_type, bool wants_tokens, int64_t quant_mode,
                       const Ints& range, int64_t row_idx_type) {
  nn::require_rank(x, 2, "x");
  check_range("drop_pad_mode", drop_pad_mode, 0, 1);
  check_range("expert_tokens_num_type", tokens_type, 0, 2);
  check_range("quant_mode", quant_mode, -1, 1);
  check_range("row_idx_type", row_idx_type, 0, 1 - drop_pad_mode);
  const bool has_slots = drop_pad_mode == 1;
  if (has_slots) check_range("expert_capacity", capacity, 1, INT32_MAX);
  if (has_slots || wants_tokens || !range.empty()) check_range("expert_num", experts, 1, INT32_MAX);
  if (!range.empty() &&
      (range.size() != 2 || range[0] < 0 || range[0] >= range[1] || range[1] > experts)) {
    fail(format("active_expert_range is {}", range),
         format("give a start and a later end, from 0 to {}", experts));
  }
  if (quant_mode == 0 ? !scale : offset.has_value()) {
    fail(format("scale and offset do not suit quant_mode {}", quant_mode),
         "give mode 0 a scale, and no other mode an offset");
  }
  const int64_t first = range.empty() ? 0 : range[0];
  const int64_t count = range.empty() ? experts : range[1] - first;
  expert_idx = nn::with_shape(expert_idx, {x.dim(0), expert_idx.dim(-1)}, "expert_idx");
  const SortedChoices choices(expert_idx, first, count > 0 ? std::optional(count) : std::nullopt);
  const SortedChoices::Placement placement =
      has_slots ? choices.in_slots(capacity) : choices.in_order();

  Value chosen = placement.choice_of_row;
  if (!has_slots && active > 0)
    chosen = slice(chosen, 0, 0, min(std::min(active, kMaxElements), chosen.dim(0)));
  const Value is_used = chosen >= 0;
  chosen = maximum(chosen, 0);
  const Value tokens = chosen / x.builder().dim(expert_idx.dim(1));
  Value rows = rows_at(x, tokens);
  Value row_scales = x.builder().full(DType::kF32, tokens.shape(), 0);
  if (quant_mode == 0) {
    rows = quantized(rows, scale.value(), offset);
  } else if (quant_mode == 1) {
    if (scale) {
      const Value expert =
          select(is_used, cast(rows_at(flat(expert_idx), chosen), DType::kI64) - first, 0);
      scale = rows_at(*scale, select(x.builder().dim(scale->dim(0)) > 1, expert, 0));
    }
    const DynamicCodes codes = quantize_to_fit(times(widen(rows), scale), {1}, DType::kI8, true);
    rows = codes.codes;
    row_scales = flat(codes.scale);
  } else if (scale) {
    row_scales = rows_at(nn::with_shape(*scale, {x.dim(0)}, "scale"), tokens);
  }
  // The code 0 stands for zero in the 8-bit floats too, which cannot be selected as they are.
  const DType bits = is_narrow(rows.dtype()) ? DType::kU8 : rows.dtype();
  rows = bitcast(select(unsqueeze(is_used, {1}), bitcast(rows, bits), 0), rows.dtype());
  if (has_slots) rows = reshape(rows, {count, capacity, x.dim(1)});

  Value totals = tokens_type == 0 ? choices.ends() : choices.sizes();
  if (tokens_type == 2) totals = listed_sizes(totals, first, std::max<int64_t>(experts, 0));
  return {rows, as_int32(row_idx_type == 0 ? placement.row_of_choice : placement.choice_of_row),
          totals, select(is_used, row_scales, 0)};
}

Value finalize_routing(Value expanded, Value row_idx, OptionalValue x1, OptionalValue x2,
                       OptionalValue bias, OptionalValue scales, OptionalValue expert_idx,
                       int64_t mode) {
  check_range("drop_pad_mode", mode, 0, 3);
  if (bias && !expert_idx) fail("bias is connected without expert_idx", "connect both, or no bias");
  nn::require_matrices(expanded);
  const OptionalValue per_choice = scales ? scales : expert_idx;
  const Shape choices =
      per_choice ? Shape{per_choice->dim(0), per_choice->dim(-1)} : Shape{row_idx.count(), 1};
  row_idx = nn::with_shape(row_idx, {product(choices)}, "expanded_row_idx");
  const Value rows = mode < 2 ? transpose(reshape(row_idx, {choices[1], choices[0]}), {1, 0})
                              : reshape(row_idx, choices);
  const Value is_dropped = equal(rows, -1);
  Value terms = widen(
      rows_at(nn::flatten_to_matrix(expanded, expanded.rank() - 1), select(is_dropped, 0, rows)));
  if (bias) {
    nn::require_rank(*bias, 2, "bias");
    terms = plus(terms, rows_at(*bias, select(is_dropped, 0,
                                              nn::with_shape(*expert_idx, choices, "expert_idx"))));
  }
  if (scales) terms = times(terms, unsqueeze(nn::with_shape(*scales, choices, "scales"), {2}));
  const Value sum = reduce_sum(select(unsqueeze(is_dropped, {2}), 0, terms), {1});
  return cast(plus(plus(sum, x1), x2), expanded.dtype());
}

const OpFamily kExpertRouting([](OpList& ops) {
  define_unary(ops, "MoeGatingTopKSoftmax", kExperimentOps,
               "The `k` largest of the softmax over the last axis, and their experts. A finished "
               "token's expert "
               "is the number of experts. row_idx numbers the choices: all first ones, then all "
               "second ones.",
               kFloats)
      .optional_input("finished", kBools)
      .output("expert_idx")
      .output("row_idx")
      .required_attr<int64_t>("k")
      .lower(softmax_gating);
  define_unary(ops, "MoeGatingTopK", kExperimentOps,
               "DeepSeek's gating. out is the softmax of x, or with `norm_type` 1 its sigmoid. By "
               "out + bias, this picks "
               "the `k_group` groups with the best expert, or with `group_select_mode` 1 the best "
               "two, and then `k` "
               "experts in them. y is their out, divided by its sum after a sigmoid or with "
               "`renorm` (unconfirmed), "
               "times `routed_scaling_factor`.",
               kFloats)
      .optional_input("bias", kFloats)
      .output("expert_idx")
      .output("out")
      .required_attr<int64_t>("k")
      .attr("k_group", 1)
      .attr("group_count", 1)
      .attr("group_select_mode", 0)
      .attr("renorm", 0)
      .attr("norm_type", 0)
      .attr("out_flag", false)
      .attr("routed_scaling_factor", 1.0)
      .attr("eps", 1e-20)
      .lower(grouped_gating);
  define(ops, "MoeInitRouting", kExperimentOps,
         "Copies each row of x for each of its experts, sorted by expert, and keeps `active_num` "
         "tokens' worth. "
         "expanded_row_idx gives the place of each choice, as row_idx numbers them.")
      .input("x", kFloats)
      .input("row_idx", kIndices)
      .input("expert_idx", kIndices)
      .output("expanded_x")
      .output("expanded_row_idx")
      .output("expanded_expert_idx")
      .required_attr<int64_t>("active_num")
      .lower(init_routing);
  define(ops, "MoeInitRoutingV3", kExperimentOps,
         "Copies each row of x for each of its active experts, sorted by expert; with "
         "`drop_pad_mode` 1, into "
         "`expert_capacity` slots each. expanded_row_idx gives each choice's row, or with "
         "`row_idx_type` 1 each row's "
         "choice; -1 is none, and unused rows are zero. `expert_tokens_num_type` 0, 1 and 2 give "
         "running totals, sizes, "
         "and (expert, size) pairs. `quant_mode` 0 is AscendQuantV2, and 1 DynamicQuant with a row "
         "of scale for each "
         "expert (unconfirmed). Refuses higher modes.")
      .input("x", kFloats | DTypeSet{DType::kI8, DType::kF8E4M3FN, DType::kF8E5M2})
      .input("expert_idx", kIndices)
      .optional_input("scale", {DType::kF32})
      .optional_input("offset", {DType::kF32})
      .output("expanded_x")
      .output("expanded_row_idx")
      .output("expert_tokens_count_or_cumsum")
      .output("expanded_scale")
      .attr("active_num", -1)
      .attr("expert_capacity", -1)
      .attr("expert_num", -1)
      .attr("drop_pad_mode", 0)
      .attr("expert_tokens_num_type", 0)
      .attr("expert_tokens_num_flag", false)
      .attr("quant_mode", -1)
      .attr("active_expert_range", Ints{})
      .attr("row_idx_type", 0)
      .lower(init_routing_v3);
  define(ops, "MoeComputeExpertTokens", kExperimentOps,
         "For each expert, where its rows end in sorted_experts.")
      .input("sorted_experts", kIndices)
      .output("total_rows_before_expert")
      .required_attr<int64_t>("num_experts")
      .lower([](Value experts, int64_t count) {
        check_range("num_experts", count, 1, INT32_MAX);
        return cast(count_below(flat(experts), nn::counting(experts.builder(), count) + 1),
                    experts.dtype());
      });
  define(ops, "MoeFinalizeRouting", kExperimentOps,
         "x1 + x2 + the sum over a token's choices of scales * (its row of expanded_x + its "
         "expert's bias). "
         "expanded_row_idx lists all first choices, then all second ones.")
      .input("expanded_x", kFloats)
      .input("x1", kFloats)
      .optional_input("x2", kFloats)
      .input("bias", kFloats)
      .input("scales", kFloats)
      .input("expanded_row_idx", kIndices)
      .input("expanded_expert_idx", kIndices)
      .output("y")
      .lower([](Value expanded, Value x1, OptionalValue x2, Value bias, Value scales, Value rows,
                Value experts) {
        return finalize_routing(expanded, rows, x1, x2, bias, scales, experts, 0);
      });
  define(ops, "MoeFinalizeRoutingV2", kExperimentOps,
         "MoeFinalizeRouting, with more inputs optional. With `drop_pad_mode` 2 or 3, "
         "expanded_row_idx lists the "
         "choices token by token. A row of -1 adds nothing (unconfirmed).")
      .input("expanded_x", kFloats)
      .input("expanded_row_idx", kIndices)
      .optional_input("x1", kFloats)
      .optional_input("x2", kFloats)
      .optional_input("bias", kFloats)
      .optional_input("scales", kFloats)
      .optional_input("expert_idx", kIndices)
      .output("y")
      .attr("drop_pad_mode", 0)
      .lower(finalize_routing);
});

}  // namespace
}  // namespace foothill::ops::ge

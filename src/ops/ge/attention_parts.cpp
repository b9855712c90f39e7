#include "ops/ge/attention_parts.h"

#include <algorithm>
#include <limits>

#include "nn/checks.h"
#include "nn/sequence.h"
#include "nn/shape.h"

namespace foothill::ops::ge {
namespace {

using ir::Shape;
using OptionalValue = std::optional<Value>;

constexpr double kHidden = -std::numeric_limits<double>::infinity();

Value rearranged(Value x, std::string_view from, std::string_view to) {
  Ints permutation;
  for (const char letter : to) permutation.push_back(static_cast<int64_t>(from.find(letter)));
  return transpose(x, permutation);
}

Value along_batch(Value list) { return unsqueeze(list, {1, 2, 3}); }

// Counted from each sequence's first token, along axis 2.
Value positions(ir::Builder& builder, const Tokens& tokens) {
  const Value places = unsqueeze(nn::counting(builder, tokens.size), {0, 1, 3});
  return tokens.starts ? places - along_batch(*tokens.starts) : places;
}

Value lengths(ir::Builder& builder, const Tokens& tokens) {
  return tokens.lengths ? along_batch(*tokens.lengths) : builder.dim(tokens.size);
}

// The pairs that the sparse mode hides by their positions alone.
OptionalValue hidden_by_position(Value scores, const Tokens& queries, const Tokens& keys,
                                 const Masking& masking) {
  ir::Builder& builder = scores.builder();
  const Value key = nn::swap_last_axes(positions(builder, keys));
  const Value ahead = key - positions(builder, queries);
  // The same, with the last query at the last key.
  const Value ahead_of_end = ahead - (lengths(builder, keys) - lengths(builder, queries));
  const auto outside_band = [&](Value distance) {
    return (distance > masking.next_tokens) | (-distance > masking.pre_tokens);
  };
  switch (masking.sparse_mode) {
    case 0:
      if (!masking.mask || std::min(masking.pre_tokens, masking.next_tokens) >= INT32_MAX)
        return std::nullopt;
      return masking.decodes ? outside_band(ahead) & (builder.dim(queries.size) > 1)
                             : outside_band(ahead);
    case 1:
      return std::nullopt;
    case 2:
      return ahead > 0;
    case 3:
      return ahead_of_end > 0;
    case 4:
      return outside_band(ahead_of_end);
    default:
      if (!masking.prefix || (masking.sparse_mode != 5 && masking.sparse_mode != 6)) {
        fail_unsupported(format("sparse_mode is {}", masking.sparse_mode),
                         "use 0 to 4, or 5 or 6 where the input prefix is connected");
      }
      return (ahead_of_end > 0) &
             (key >= along_batch(per_sequence(*masking.prefix, scores.dim(0), "prefix")));
  }
}

}  // namespace

std::string HeadLayout::apart() const {
  return letters_.ends_with('H') ? letters_.substr(0, letters_.size() - 1) + "ND" : letters_;
}

std::string_view HeadLayout::standard() const {
  if (is_packed()) return "TND";
  return letters_ == "NSD" ? "NSD" : "BNSD";
}

Value HeadLayout::read(Value x, int64_t heads, std::string_view name) const {
  nn::require_rank(x, std::ssize(letters_), name);
  if (heads < 1) fail(format("{} is to have {} heads", name, heads), "give it at least one");
  const bool is_merged = letters_.ends_with('H');
  const size_t axis = apart().find('N');
  Shape shape = x.shape();
  x.builder().require(
      is_merged ? is_equal(mod(shape[axis], heads), 0) : is_equal(shape[axis], heads), [&] {
        return Problem{format("{} is {}, which in the layout {} does not have {} heads", name, x,
                              letters_, heads),
                       "make the attributes agree with the inputs' layout and numbers of heads"};
      });
  if (is_merged) shape.push_back(floor_div(shape[axis], heads));
  shape[axis] = heads;
  x = rearranged(reshape(x, shape), apart(), standard());
  return letters_ == "NSD" ? unsqueeze(x, {0}) : x;
}

Value HeadLayout::write(Value x) const {
  x = rearranged(letters_ == "NSD" ? squeeze(x, {0}) : x, standard(), apart());
  return letters_.ends_with('H') ? nn::merge_axes(x, -2, -1) : x;
}

void check_layout(std::string_view layout, std::initializer_list<std::string_view> known) {
  if (std::ranges::find(known, layout) == known.end())
    fail_choice("input_layout", layout, "one of " + join(known));
}

void refuse_inputs(std::initializer_list<std::pair<std::string_view, OptionalValue>> inputs) {
  for (const auto& [name, value] : inputs) {
    if (value)
      fail_unsupported(format("the input {} is not supported here", name), "leave it unconnected");
  }
}

Value per_sequence(Value list, const Expr& batch, std::string_view name) {
  const Expr count = list.count();
  list.builder().require(either(is_equal(count, 1), is_at_most(batch, count)), [&] {
    return Problem{format("{} is {}, but there are {} sequences", name, list, batch),
                   "give one number for each, or one for all"};
  });
  return view(reshape(cast(list, DType::kI64), {count}), {batch},
              {coordinates_of(Shape{batch})[0] * is_less(1, count)});
}

OptionalValue holds_token(const Tokens& tokens) {
  if (!tokens.lengths) return std::nullopt;
  const Value position = positions(tokens.lengths->builder(), tokens);
  return (position >= 0) & (position < along_batch(*tokens.lengths));
}

Value corner_for(const Shape& scores, Value x, std::string_view name, bool decodes) {
  const auto misfit = [&] {
    return Problem{format("{} is {}, which does not cover the scores {}", name, x, scores),
                   "give it as [batch, heads, queries, keys], with 1 for what is shared"};
  };
  if (x.rank() < 2 || x.rank() > 4) throw Error(ErrorKind::kInvalid, misfit());
  const Value full = unsqueeze(x, x.rank() == 3 ? Ints{1} : ir::axis_range(0, 4 - x.rank()));
  Exprs index = coordinates_of(scores);
  Shape needed = scores;
  if (decodes && x.rank() == 2) {
    const Expr is_step = is_equal(scores[2], 1);
    index[2] = index[2] + is_step * index[0];
    needed[2] = choose(is_step, scores[0], scores[2]);
  }
  for (int64_t axis = 0; axis < 4; ++axis) {
    const Expr size = full.dim(axis);
    const Expr covers = axis < 2 ? is_equal(needed[axis], size) : is_at_most(needed[axis], size);
    x.builder().require(axis < 3 ? either(covers, is_equal(size, 1)) : covers, misfit);
    if (axis < 3) index[axis] = index[axis] * is_less(1, size);
  }
  return view(full, scores, index);
}

Value masked_scores(Value scores, const Tokens& queries, const Tokens& keys,
                    const Masking& masking) {
  const auto hide = [&](Value hidden) { scores = select(hidden, kHidden, scores); };
  if (const OptionalValue hidden = hidden_by_position(scores, queries, keys, masking))
    hide(*hidden);
  // In the other modes the mask is a fixed triangle, which stands for their pattern.
  if (masking.mask && masking.sparse_mode <= 1) {
    hide(cast(corner_for(scores.shape(), *masking.mask, "atten_mask", masking.decodes),
              DType::kBool));
  }
  if (const OptionalValue is_real = holds_token(queries)) hide(~*is_real);
  if (const OptionalValue is_real = holds_token(keys)) hide(~nn::swap_last_axes(*is_real));
  return scores;
}

Weights attention_weights(Value scores, OptionalValue sinks) {
  Value largest = reduce_max(scores, {3}, ir::kKeepDims);
  if (sinks) {
    sinks = unsqueeze(cast(nn::with_shape(*sinks, {scores.dim(1)}, "the sink"), scores.dtype()),
                      {1, 2});
    largest = maximum(largest, *sinks);
  }
  const Value shift = select(equal(largest, kHidden), 0, largest);
  const Value weights = exp(scores - shift);
  Value total = reduce_sum(weights, {3}, ir::kKeepDims);
  if (sinks) total = total + exp(*sinks - shift);
  return {weights * select(equal(total, 0), 0, 1 / total), largest, total};
}

}  // namespace foothill::ops::ge

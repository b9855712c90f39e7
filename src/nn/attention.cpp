#include "nn/attention.h"

#include <limits>

#include "nn/activation.h"
#include "nn/reduction.h"
#include "nn/shape.h"

namespace foothill::nn {
namespace {

using ir::Shape;
using ir::Value;

// Keys or values, with the batch and the heads of the queries.
Value matched_to(Value q, Value x) {
  const auto misfit = [&] {
    return Problem{format("the queries {} do not fit the keys or values {}", q.shape(), x.shape()),
                   "give them one batch size, and a number of heads that divides the queries'"};
  };
  q.builder().require_equal(q.dim(0), x.dim(0), misfit);
  const Expr group = floor_div(q.dim(1), x.dim(1));
  q.builder().require_equal(group * x.dim(1), q.dim(1), misfit);
  x = cast(x, q.dtype());
  const Shape shape = {q.dim(0), q.dim(1), x.dim(2), x.dim(3)};
  if (shape == x.shape()) return x;
  Exprs index = coordinates_of(shape);
  index[1] = floor_div(index[1], group);
  return view(x, shape, index);
}

}  // namespace

Value split_heads(Value x, int64_t heads) {
  x.builder().require(heads > 0 ? is_equal(mod(x.dim(2), heads), 0) : 0, [&] {
    return Problem{format("the last axis of {} does not divide into {} heads", x, heads),
                   "give a number of heads that divides it"};
  });
  return transpose(reshape(x, {x.dim(0), x.dim(1), heads, floor_div(x.dim(2), heads)}),
                   {0, 2, 1, 3});
}

Value merge_heads(Value x) { return merge_axes(transpose(x, {0, 2, 1, 3}), 2, 3); }

Value attention_scores(Value q, Value k, std::optional<double> scale) {
  q = widen(q);
  const Value products = matmul(q, swap_last_axes(matched_to(q, k)));
  if (scale) return products * *scale;
  return products * (1 / sqrt(cast(q.builder().dim(q.dim(3)), q.dtype())));
}

Value weigh_values(Value probabilities, Value v) {
  return matmul(probabilities, matched_to(probabilities, v));
}

Attention attention(Value q, Value k, Value v, const AttentionOptions& options) {
  Attention result;
  result.scores = attention_scores(q, k, options.scale);
  result.capped =
      options.softcap > 0 ? tanh(result.scores / options.softcap) * options.softcap : result.scores;
  std::optional<Value> bias = options.bias;
  if (bias) bias = broadcast_to(cast(*bias, result.scores.dtype()), result.scores.shape());
  result.biased = bias ? result.capped + *bias : result.capped;
  result.probabilities = softmax(result.biased, {3});
  if (bias && options.bias_may_hide_all) {
    const Value sees_nothing =
        equal(reduce_max(*bias, {3}, ir::kKeepDims), -std::numeric_limits<double>::infinity());
    result.probabilities = select(sees_nothing, 0, result.probabilities);
  }
  result.output = weigh_values(result.probabilities, v);
  if (options.sinks) {
    // The real keys share what the sink leaves, so the softmax above stays a plain one.
    const Value sinks = reshape(cast(*options.sinks, result.biased.dtype()), {q.dim(1), 1, 1});
    result.output = result.output * sigmoid(log_sum_exp(result.biased, {3}, ir::kKeepDims) - sinks);
  }
  return result;
}

Value rotate_pairs(Value x, Value cos, Value sin, const Expr& size, Pairing pairing) {
  const Expr pairs = cos.dim(-1);
  x.builder().require(
      is_equal(2 * pairs, size) * is_equal(sin.dim(-1), pairs) * is_at_most(size, x.dim(-1)), [&] {
        return Problem{format("cannot rotate {} elements of {} by the cosines {} and sines {}",
                              size, x, cos, sin),
                       "rotate at most a whole head, with one cosine and sine for each pair"};
      });
  const bool adjacent = pairing == Pairing::kAdjacent;
  const Expr step = adjacent ? 2 : 1;
  const Value first = widen(slice(x, -1, 0, pairs, step));
  const Value second = widen(slice(x, -1, adjacent ? 1 : pairs, pairs, step));
  cos = broadcast_to(cast(cos, first.dtype()), first.shape());
  sin = broadcast_to(cast(sin, first.dtype()), first.shape());
  const ir::Values turned = {cos * first - sin * second, sin * first + cos * second};
  const Value rotated =
      cast(adjacent ? merge_axes(stack(turned, -1), -2, -1) : concat(turned, -1), x.dtype());
  const Expr rest = x.dim(-1) - size;
  return rest == 0 ? rotated : ir::concat({rotated, slice(x, -1, size, max(rest, 0))}, -1);
}

}  // namespace foothill::nn

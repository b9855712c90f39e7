// Attention and rotary position embedding.
#include "nn/attention.h"

#include <limits>

#include "graph/lowering.h"
#include "nn/indexing.h"
#include "nn/reduction.h"
#include "ops/onnx/common.h"

namespace foothill::onnx {
namespace {

using std::optional;

constexpr double kMasked = -std::numeric_limits<double>::infinity();
constexpr int64_t kUnbounded = -1;

// x as [batch, heads, sequence, head size].
Value with_heads(Value x, optional<int64_t> heads, std::string_view attribute) {
  if (x.rank() == 4) return x;
  if (x.rank() != 3) fail(format("{} is not a batch of sequences", x), "give it rank 3 or 4");
  if (!heads) fail(format("{} has no axis of heads", x), format("set {}", attribute));
  return nn::split_heads(x, *heads);
}

// The sum of the terms that are added to the scores.
class Bias {
 public:
  explicit Bias(DType dtype) : dtype_(dtype) {}

  // A bool says which scores take part.
  Value as_term(Value mask) const {
    if (mask.dtype() != DType::kBool) return cast(mask, dtype_);
    return select(mask, mask.builder().scalar(dtype_, 0), kMasked);
  }
  void add(Value mask) { sum_ = sum_ ? *sum_ + as_term(mask) : as_term(mask); }
  OptionalValue sum() const { return sum_; }

 private:
  DType dtype_;
  OptionalValue sum_;
};

// Keys past the end of the mask take no part.
Value extended_to(Value term, const Expr& keys) {
  if (term.rank() == 0 || term.dim(-1) == keys) return term;
  term.builder().require(is_at_most(term.dim(-1), keys), [&] {
    return Problem{format("attn_mask has the shape {}, but there are {} keys", term.shape(), keys),
                   "give its last axis at most one entry for each key"};
  });
  Shape shape = term.shape();
  shape.back() = keys;
  return padded_view(term, shape, coordinates_of(shape),
                     term.builder().scalar(term.dtype(), kMasked));
}

// A query sees from `left` keys before its own position to `right` after. `offset` is the position
// of the first query.
void add_window(Bias& bias, const Shape& scores, Value offset, int64_t left, int64_t right) {
  const Exprs at = coordinates_of(scores);
  const Value ahead = offset.builder().iota(scores, at[1] - at[0]) - offset;
  if (left != kUnbounded) bias.add(ahead >= -left);
  if (right != kUnbounded) bias.add(ahead <= right);
}

void check_attention(bool has_past_key, bool has_past_value, bool has_key_counts, int64_t stage,
                     int64_t left, int64_t right) {
  if (has_past_key != has_past_value) {
    fail("it has only one of past_key and past_value", "give both or neither");
  }
  if (has_past_key && has_key_counts) {
    fail("it has both past_key and nonpad_kv_seqlen", "keep the cache in one way or the other");
  }
  if (stage < 0 || stage > 3)
    fail(format("qk_matmul_output_mode is {}", stage), "use 0, 1, 2 or 3");
  if (left < kUnbounded || right < kUnbounded) {
    fail(format("the window sizes are {} and {}", left, right),
         "use 0 or more, or -1 for no limit");
  }
}

Values attention(const OpContext& context, Value q, Value k, Value v, OptionalValue mask,
                 OptionalValue past_key, OptionalValue past_value, OptionalValue key_counts,
                 optional<int64_t> q_heads, optional<int64_t> kv_heads, optional<double> scale,
                 double softcap, bool is_causal, int64_t left, int64_t right,
                 optional<int64_t> precision, int64_t stage) {
  check_attention(past_key.has_value(), past_value.has_value(), key_counts.has_value(), stage, left,
                  right);
  ir::Builder& builder = context.builder;
  const DType dtype = q.dtype();
  const bool heads_are_merged = q.rank() == 3;
  q = widen(with_heads(q, q_heads, "q_num_heads"));
  if (precision && dtype_from_onnx(*precision) == DType::kF64) q = cast(q, DType::kF64);
  k = with_heads(k, kv_heads, "kv_num_heads");
  v = with_heads(v, kv_heads, "kv_num_heads");
  Value offset = builder.dim(0);
  if (past_key && past_value) {
    k = ir::concat({*past_key, k}, 2);
    v = ir::concat({*past_value, v}, 2);
    offset = builder.dim(past_key->dim(2));
  }

  Bias bias(q.dtype());
  if (mask) {
    bias.add(context.node.version < 24 ? *mask : extended_to(bias.as_term(*mask), k.dim(2)));
  }
  if (key_counts) {
    const Value count = reshape(cast(*key_counts, DType::kI64), {q.dim(0), 1, 1, 1});
    const Shape keys = {k.dim(2)};
    bias.add(builder.iota(keys, coordinates_of(keys)[0]) < count);
    offset = count - builder.dim(q.dim(2));
  }
  add_window(bias, {q.dim(2), k.dim(2)}, offset, left, is_causal ? 0 : right);

  const nn::Attention result = nn::attention(q, k, v, {scale, softcap, bias.sum()});
  const Values stages = {result.scores, result.capped, result.biased, result.probabilities};
  const Value y = heads_are_merged ? nn::merge_heads(result.output) : result.output;
  return {cast(y, dtype), k, v, cast(stages[stage], dtype)};
}

// Applies a subgraph that takes and gives one tensor of type `dtype`.
Value modified(const OpContext& context, const optional<graph::GraphPtr>& modifier, Value x,
               DType dtype) {
  if (!modifier) return x;
  const Values results =
      graph::Scope(context.scope, context.builder).lower(**modifier, {cast(x, dtype)});
  require_entries("the list of the subgraph's outputs", results.size(), 1);
  return broadcast_to(cast(results[0], x.dtype()), x.shape());
}

Value flex_attention(const OpContext& context, Value q, Value k, Value v, optional<double> scale,
                     const optional<graph::GraphPtr>& score_modifier,
                     const optional<graph::GraphPtr>& probability_modifier,
                     optional<int64_t> precision) {
  require_rank(q, 4, "Q");
  require_rank(k, 4, "K");
  require_rank(v, 4, "V");
  const DType dtype = precision ? dtype_from_onnx(*precision) : widen(q).dtype();
  const Value scores = nn::attention_scores(dtype == DType::kF64 ? cast(q, dtype) : q, k, scale);
  const Value probabilities = nn::softmax(modified(context, score_modifier, scores, dtype), {3});
  return cast(nn::weigh_values(modified(context, probability_modifier, probabilities, dtype), v),
              q.dtype());
}

Value rotary_embedding(Value x, Value cos, Value sin, OptionalValue positions,
                       optional<int64_t> heads, int64_t rotated_size, bool interleaved) {
  const auto for_each_head = [&](Value cache) {
    require_rank(cache, positions ? 2 : 3, "the cache of cosines or sines");
    if (positions) cache = nn::take(cache, *positions, 0, nn::Negative::kIsOutside);
    return unsqueeze(cache, {-3});
  };
  const Value by_head = with_heads(x, heads, "num_heads");
  const Value y = nn::rotate_pairs(by_head, for_each_head(cos), for_each_head(sin),
                                   rotated_size == 0 ? by_head.dim(3) : rotated_size,
                                   interleaved ? nn::Pairing::kAdjacent : nn::Pairing::kHalves);
  return x.rank() == 3 ? nn::merge_heads(y) : y;
}

const OpFamily kAttention([](OpList& ops) {
  ops.onnx("Attention", 23)
      .input("Q", kFloats)
      .input("K", kFloats)
      .input("V", kFloats)
      .optional_input("attn_mask")
      .optional_input("past_key", kFloats)
      .optional_input("past_value", kFloats)
      .optional_input("nonpad_kv_seqlen", kIndices)
      .output("Y")
      .optional_output("present_key")
      .optional_output("present_value")
      .optional_output("qk_matmul_output")
      .optional_attr<int64_t>("q_num_heads")
      .optional_attr<int64_t>("kv_num_heads")
      .optional_attr<double>("scale")
      .attr("softcap", 0.0)
      .attr("is_causal", false)
      .attr("left_window_size", kUnbounded)
      .attr("right_window_size", kUnbounded)
      .optional_attr<int64_t>("softmax_precision")
      .attr("qk_matmul_output_mode", 0)
      .lower(attention);
  ops.add("ai.onnx.preview", "FlexAttention")
      .input("Q", kFloats)
      .input("K", kFloats)
      .input("V", kFloats)
      .output("Y")
      .optional_attr<double>("scale")
      .optional_attr<graph::GraphPtr>("score_mod")
      .optional_attr<graph::GraphPtr>("prob_mod")
      .optional_attr<int64_t>("softmax_precision")
      .lower(flex_attention);
  ops.onnx("RotaryEmbedding", 23)
      .input("X", kFloats)
      .input("cos_cache", kFloats)
      .input("sin_cache", kFloats)
      .optional_input("position_ids", kIndices)
      .output("Y")
      .optional_attr<int64_t>("num_heads")
      .attr("rotary_embedding_dim", 0)
      .attr("interleaved", false)
      .lower(rotary_embedding);
});

}  // namespace
}  // namespace foothill::onnx

// GroupQueryAttention: a decoder's attention, with a cache that each sequence fills to its own
// length.
#include <limits>

#include "nn/attention.h"
#include "nn/sequence.h"
#include "nn/slice.h"
#include "ops/onnx/microsoft/common.h"

namespace foothill::onnx {
namespace {

using std::optional;

constexpr int64_t kNoWindow = -1;

// Where the new tokens of each sequence stand.
struct Step {
  Expr added;     // New tokens in each sequence, padding included.
  Expr longest;   // The greatest length after this step.
  Expr capacity;  // Of the cache that the step gives.
  Value lengths;  // [batch, 1, 1, 1], after this step.
  Value cached;   // [batch, 1, 1, 1], before it.
};

Step plan_step(Value q, Value last_positions, Value total_length, const Expr& past_capacity) {
  ir::Builder& builder = q.builder();
  builder.require_equal(last_positions.count(), q.dim(0), [&] {
    return Problem{format("seqlens_k is {}, for a batch of {}", last_positions, q.dim(0)),
                   "give it one element for each sequence"};
  });
  Step step{.added = q.dim(2), .longest = as_size(total_length, "total_sequence_length")};
  step.capacity = max(step.longest, max(past_capacity, step.added));
  step.lengths = reshape(cast(last_positions, DType::kI64), {q.dim(0), 1, 1, 1}) + 1;
  // A first prompt is padded on the right, so it may be shorter than the step.
  step.cached = maximum(step.lengths - builder.dim(step.added), 0);

  const Value is_valid = (step.lengths >= 0) & (step.lengths <= builder.dim(step.longest)) &
                         (step.cached <= builder.dim(past_capacity));
  const Value all_valid = cast(reduce_min(is_valid, {0, 1, 2, 3}), DType::kI64);
  builder.require(
      is_equal(as_size(all_valid, "seqlens_k"), 1) * is_at_most(step.added, step.longest), [] {
        return Problem{"seqlens_k does not fit total_sequence_length, the new tokens and past_key",
                       "give each sequence's length less one, counting its cached and new tokens"};
      });
  return step;
}

// The cached rows of each sequence, then its new ones, then zeros.
Value extend_cache(OptionalValue past, Value fresh, const Step& step) {
  ir::Builder& builder = fresh.builder();
  Shape shape = fresh.shape();
  shape[2] = step.capacity;
  const Value zero = builder.scalar(fresh.dtype(), 0);
  const auto lengthened = [&](Value x) {
    return padded_view(x, shape, coordinates_of(shape), zero);
  };
  if (!past) return lengthened(fresh);
  require_rank(*past, 4, "past_key or past_value");
  for (const int64_t axis : {0, 1, 3}) {
    builder.require_equal(past->dim(axis), shape[axis], [&] {
      return Problem{format("the cache {} does not fit the new keys or values {}", *past, fresh),
                     "give it their batch size, number of heads and head size"};
    });
  }
  const Value row = unsqueeze(positions(builder, step.capacity), {1}) - step.cached;
  const Value is_new = (row >= 0) & (row < builder.dim(step.added));
  const Value moved = gather(fresh, shape, coordinates_of(shape), {2}, {select(is_new, row, 0)});
  return select(row < 0, lengthened(*past), select(is_new, moved, zero));
}

// [batch, new tokens]
Value rotary_positions(OptionalValue given, const Step& step) {
  ir::Builder& builder = step.cached.builder();
  const Value counting = positions(builder, step.added);
  if (!given) return squeeze(step.cached, {2, 3}) + counting;
  require_rank(*given, 2, "position_ids");
  const Value ids = cast(*given, DType::kI64);
  // A first prompt counts on from the first element alone.
  const Value first = nn::slice_at(nn::slice_at(ids, 0, 0), 0, 0);
  return select(builder.dim(is_equal(step.added, step.longest), DType::kBool), first + counting,
                ids);
}

Value visible_keys(const Step& step, bool is_causal, int64_t window) {
  ir::Builder& builder = step.cached.builder();
  if (window != kNoWindow && (window < 1 || !is_causal)) {
    fail(format("local_window_size is {}", window),
         "use -1 for no window, or a positive size with causal attention");
  }
  const Value key = positions(builder, step.capacity);
  if (!is_causal) return key < step.lengths;
  const Value behind = step.cached + unsqueeze(positions(builder, step.added), {1}) - key;
  return window == kNoWindow ? behind >= 0 : (behind >= 0) & (behind < window);
}

// What is added to the score of a visible key. The cache may be longer than `bias`.
Value visible_bias(OptionalValue bias, Value q, const Step& step) {
  const Value zero = q.builder().scalar(q.dtype(), 0);
  if (!bias) return zero;
  require_rank(*bias, 4, "attention_bias");
  q.builder().require(is_at_most(step.longest, bias->dim(3)), [&] {
    return Problem{format("attention_bias is {}, shorter than total_sequence_length", *bias),
                   "give its last axis an entry for each key"};
  });
  Shape shape = bias->shape();
  shape[3] = step.capacity;
  return padded_view(cast(*bias, q.dtype()), shape, coordinates_of(shape), zero);
}

// Queries, keys and values as [batch, heads, sequence, size].
Values heads_of(Value query, OptionalValue key, OptionalValue value, int64_t q_heads,
                int64_t kv_heads) {
  require_together(key, value, "key and value");
  require_rank(query, 3, "query");
  if (!key || !value) {
    const Expr all = Expr(q_heads) + 2 * Expr(kv_heads);
    return nn::split(nn::split_heads(query, all.offset()), 1, {q_heads, kv_heads, kv_heads});
  }
  for (const Value x : {*key, *value}) {
    require_rank(x, 3, "key or value");
    x.builder().require_equal(x.dim(1), query.dim(1), [&] {
      return Problem{format("the query {} and the key or value {} differ in length", query, x),
                     "give a key and a value for each new token"};
    });
  }
  return {nn::split_heads(query, q_heads), nn::split_heads(*key, kv_heads),
          nn::split_heads(*value, kv_heads)};
}

// The epsilons and the cache's bit width belong to inputs that are refused.
Values group_query_attention(Value query, OptionalValue key, OptionalValue value,
                             OptionalValue past_key, OptionalValue past_value, Value last_positions,
                             Value total_length, OptionalValue cos, OptionalValue sin,
                             OptionalValue position_ids, OptionalValue bias, OptionalValue sinks,
                             OptionalValue k_scale, OptionalValue v_scale, OptionalValue q_norm,
                             OptionalValue k_norm, OptionalValue query_lengths, int64_t q_heads,
                             int64_t kv_heads, double scale, double softcap, bool is_causal,
                             int64_t window, bool rotates, bool interleaved, int64_t smooth_softmax,
                             int64_t qk_output, bool has_window_cache,
                             const std::string& k_quantization, const std::string& v_quantization,
                             optional<int64_t> /*kv_cache_bit_width*/,
                             optional<double> /*qk_norm_epsilon*/) {
  refuse_if(k_scale || k_quantization != "NONE", "a quantised cache (k_scale, k_quant_type)");
  refuse_if(v_scale || v_quantization != "NONE", "a quantised cache (v_scale, v_quant_type)");
  refuse_if(q_norm.has_value(), "the input q_norm_weight");
  refuse_if(k_norm.has_value(), "the input k_norm_weight");
  refuse_if(query_lengths.has_value(), "the input query_seqlens");
  refuse_if(qk_output != 0, "qk_output");
  refuse_if(has_window_cache, "sliding_window_cache");
  require_together(past_key, past_value, "past_key and past_value");

  const Values heads = heads_of(query, key, value, q_heads, kv_heads);
  Value q = widen(heads[0]);
  Value k = heads[1];
  const Step step = plan_step(q, last_positions, total_length, past_key ? past_key->dim(2) : 0);
  if (rotates) {
    if (!cos || !sin) fail("do_rotary is set", "connect cos_cache and sin_cache");
    const Value at = rotary_positions(position_ids, step);
    q = rotate_at(q, at, *cos, *sin, 2 * cos->dim(-1), interleaved);
    k = rotate_at(k, at, *cos, *sin, 2 * cos->dim(-1), interleaved);
  }
  k = extend_cache(past_key, k, step);
  const Value v = extend_cache(past_value, heads[2], step);

  if (!sinks && smooth_softmax == 1) sinks = q.builder().full(q.dtype(), {q_heads}, 0);
  const Value mask = select(visible_keys(step, is_causal, window), visible_bias(bias, q, step),
                            -std::numeric_limits<double>::infinity());
  const nn::Attention result = nn::attention(q, k, v,
                                             {.scale = given_scale(scale),
                                              .softcap = softcap,
                                              .bias = mask,
                                              .bias_may_hide_all = !is_causal,
                                              .sinks = sinks});
  return {cast(nn::merge_heads(result.output), query.dtype()), k, v};
}

const OpFamily kGroupQueryAttention([](OpList& ops) {
  ops.add(kMicrosoftDomain, "GroupQueryAttention")
      .input("query", kFloats)
      .optional_input("key", kFloats)
      .optional_input("value", kFloats)
      .optional_input("past_key", kStorable)
      .optional_input("past_value", kStorable)
      .input("seqlens_k", kIndices)
      .input("total_sequence_length", kIndices)
      .optional_input("cos_cache", kFloats)
      .optional_input("sin_cache", kFloats)
      .optional_input("position_ids", kIndices)
      .optional_input("attention_bias", kFloats)
      .optional_input("head_sink", kFloats)
      .optional_input("k_scale")
      .optional_input("v_scale")
      .optional_input("q_norm_weight")
      .optional_input("k_norm_weight")
      .optional_input("query_seqlens")
      .output("output")
      .optional_output("present_key")
      .optional_output("present_value")
      .required_attr<int64_t>("num_heads")
      .required_attr<int64_t>("kv_num_heads")
      .attr("scale", 0.0)
      .attr("softcap", 0.0)
      .attr("causal", true)
      .attr("local_window_size", kNoWindow)
      .attr("do_rotary", false)
      .attr("rotary_interleaved", false)
      .attr("smooth_softmax", -1)
      .attr("qk_output", 0)
      .attr("sliding_window_cache", false)
      .attr("k_quant_type", "NONE")
      .attr("v_quant_type", "NONE")
      .optional_attr<int64_t>("kv_cache_bit_width")
      .optional_attr<double>("qk_norm_epsilon")
      .lower(group_query_attention);
});

}  // namespace
}  // namespace foothill::onnx

// Attention, QAttention, MultiHeadAttention and RotaryEmbedding.
#include "nn/attention.h"

#include <limits>

#include "nn/quantization.h"
#include "nn/sequence.h"
#include "nn/shape.h"
#include "nn/slice.h"
#include "ops/onnx/microsoft/common.h"
#include "ops/onnx/quantized_types.h"

namespace foothill::onnx {
namespace {

using std::optional;

constexpr double kDefaultFilter = -10000;

// All are [batch, heads, sequence, size].
struct Heads {
  Value q;
  Value k;
  Value v;
  Expr past = 0;  // How many of the keys came from the cache.

  void prepend(Value past_key, Value past_value) {
    k = ir::concat({past_key, cast(k, past_key.dtype())}, 2);
    v = ir::concat({past_value, cast(v, past_value.dtype())}, 2);
    past = past_key.dim(2);
  }
};

struct Masking {
  OptionalValue padding;
  double filter;  // Added to the scores of padding.
  OptionalValue bias;
  bool is_causal;
};

// `bounds` lists where each sequence ends, and then perhaps where each starts.
Value inside_bounds(Value bounds, const Expr& batch, const Expr& keys) {
  ir::Builder& builder = bounds.builder();
  const Expr count = bounds.dim(0);
  builder.require(either(is_equal(count, batch), is_equal(count, 2 * batch)), [&] {
    return Problem{format("the mask is {}, for a batch of {}", bounds, batch),
                   "give the end of each sequence, and then either each start or nothing"};
  });
  const Shape shape = {batch, 1, 1, 1};
  const Expr row = coordinates_of(shape)[0];
  const Value key = positions(builder, keys, bounds.dtype());
  const Value before_end = key < view(bounds, shape, {row});
  if (count == batch) return before_end;
  const Value zero = builder.scalar(bounds.dtype(), 0);
  return before_end & (key >= padded_view(bounds, shape, {batch + row}, zero));
}

// Which keys are not padding, in a shape that broadcasts to the scores.
Value unpadded(Value mask, const Heads& heads) {
  const Expr batch = heads.q.dim(0);
  const Expr keys = heads.k.dim(2);
  if (mask.rank() == 1) return inside_bounds(mask, batch, keys);
  refuse_if(mask.rank() != 2 && mask.rank() != 3, format("a mask of rank {}", mask.rank()));
  return unsqueeze(mask, mask.rank() == 2 ? Ints{1, 2} : Ints{1}) > 0;
}

nn::Attention attend(const Heads& heads, const Masking& masking, double scale) {
  ir::Builder& builder = heads.q.builder();
  const Value q = widen(heads.q);
  const Value zero = builder.scalar(q.dtype(), 0);
  OptionalValue sum;
  const auto add = [&](Value term) { sum = sum ? *sum + term : term; };
  if (masking.padding) add(select(unpadded(*masking.padding, heads), zero, masking.filter));
  if (masking.bias) add(cast(*masking.bias, q.dtype()));
  if (masking.is_causal) {
    const Shape scores = {q.dim(2), heads.k.dim(2)};
    const Exprs at = coordinates_of(scores);
    // Engines differ on how other numbers of queries line up with the keys.
    builder.require(
        either(is_at_most(scores[0], 1), is_equal(heads.past + scores[0], scores[1])), [] {
          return Problem{"unidirectional is set, but the queries and the new keys differ in number",
                         "leave it unset for cross attention"};
        });
    const Value ahead = builder.iota(scores, at[1] - at[0] - (scores[1] - scores[0]));
    add(select(ahead <= 0, zero, -std::numeric_limits<double>::infinity()));
  }
  return nn::attention(q, heads.k, heads.v,
                       {.scale = given_scale(scale), .bias = sum, .bias_may_hide_all = false});
}

// The queries, keys and values that lie side by side along the last axis of x.
Values split_projections(Value x, const optional<Ints>& sizes) {
  if (!sizes) return nn::split_evenly(x, -1, 3);
  require_entries("qkv_hidden_sizes", sizes->size(), 3);
  return nn::split(x, -1, ir::to_shape(*sizes));
}

// The output and the joint cache of keys and values.
Values self_attention(const Values& parts, OptionalValue past, const Masking& masking,
                      int64_t head_count, double scale, DType dtype) {
  require_rank(parts[0], 3, "the projected input");
  Heads heads{nn::split_heads(parts[0], head_count), nn::split_heads(parts[1], head_count),
              nn::split_heads(parts[2], head_count)};
  if (past) {
    require_rank(*past, 5, "past");
    const Values halves = nn::split(*past, 0, {1, 1});
    heads.prepend(squeeze(halves[0], {0}), squeeze(halves[1], {0}));
  }
  Values outputs = {cast(nn::merge_heads(attend(heads, masking, scale).output), dtype)};
  // Keys and values of different sizes cannot be stacked.
  if (parts[1].dim(2) == parts[2].dim(2)) {
    outputs.push_back(cast(nn::stack({heads.k, heads.v}, 0), dtype));
  }
  return outputs;
}

Values attention(Value x, Value weights, OptionalValue bias, OptionalValue mask, OptionalValue past,
                 OptionalValue attention_bias, OptionalValue past_length, int64_t head_count,
                 double scale, double filter, bool is_causal, bool rotates, bool shares_buffer,
                 const optional<Ints>& sizes, int64_t /*rotary_embedding_dim*/) {
  refuse_if(rotates, "do_rotary");
  refuse_if(shares_buffer, "past_present_share_buffer");
  refuse_if(past_length.has_value(), "the input past_sequence_length");
  const Value projected = biased(matmul(widen(x), widen(weights)), bias);
  return self_attention(split_projections(projected, sizes), past,
                        {mask, filter, attention_bias, is_causal}, head_count, scale, x.dtype());
}

// Only the projection is quantised.
Values quantized_attention(Value x, Value weights, Value bias, Value x_scale, Value weight_scale,
                           OptionalValue mask, OptionalValue x_zero_point,
                           OptionalValue weight_zero_point, OptionalValue past, int64_t head_count,
                           double scale, double filter, bool is_causal, bool rotates,
                           bool shares_buffer) {
  refuse_if(rotates, "do_rotary");
  refuse_if(shares_buffer, "past_present_share_buffer");
  const Value sums = nn::centred_matmul(x, x_zero_point, weights, weight_zero_point);
  const Value factor = nn::as_scalar(widen(x_scale), "input_scale") *
                       nn::per_column(widen(weight_scale), weights, "weight_scale");
  const Value projected = biased(nn::dequantize(sums, factor, std::nullopt), bias);
  return self_attention(split_projections(projected, std::nullopt), past,
                        {mask, filter, std::nullopt, is_causal}, head_count, scale, bias.dtype());
}

// From [batch, sequence, heads, count, size].
Values unpack_heads(Value packed, int64_t count, std::string_view name) {
  require_rank(packed, 5, name);
  Values parts = nn::split(packed, 3, Exprs(count, 1));
  for (Value& part : parts) part = nn::merge_axes(part, 2, 4);
  return parts;
}

// Queries, keys and values, whichever of the inputs they were packed in.
Values separate(Value query, OptionalValue key, OptionalValue value) {
  if (key && value) return {query, *key, *value};
  if (value) fail("it has a value but no key", "give both, or pack them into key or query");
  if (!key) return unpack_heads(query, 3, "query, which stands for key and value too,");
  const Values pair = unpack_heads(*key, 2, "key, which stands for value too,");
  return {query, pair[0], pair[1]};
}

Heads heads_of(Values parts, OptionalValue bias, int64_t head_count) {
  require_rank(parts[0], 3, "query");
  Exprs widths;
  for (const Value part : parts) {
    if (part.rank() != 4) require_rank(part, 3, "key or value");
    widths.push_back(part.rank() == 4 ? part.dim(1) * part.dim(3) : part.dim(2));
  }
  const Values biases = bias ? nn::split(*bias, 0, widths) : Values();
  for (size_t i = 0; i < parts.size(); ++i) {
    // What already has heads is a cache from an earlier step, and includes its bias.
    if (parts[i].rank() == 4) continue;
    parts[i] = nn::split_heads(bias ? biased(parts[i], biases[i]) : parts[i], head_count);
  }
  return {parts[0], parts[1], parts[2]};
}

Values multi_head_attention(Value query, OptionalValue key, OptionalValue value, OptionalValue bias,
                            OptionalValue mask, OptionalValue attention_bias,
                            OptionalValue past_key, OptionalValue past_value,
                            OptionalValue past_length, OptionalValue indirection,
                            int64_t head_count, double scale, double filter, bool is_causal) {
  refuse_if(past_length.has_value(), "the input past_sequence_length");
  refuse_if(indirection.has_value(), "the input cache_indirection");
  require_together(past_key, past_value, "past_key and past_value");
  Heads heads = heads_of(separate(query, key, value), bias, head_count);
  if (past_key && past_value) heads.prepend(*past_key, *past_value);
  const nn::Attention result = attend(heads, {mask, filter, attention_bias, is_causal}, scale);
  Values outputs = {nn::merge_heads(result.output), heads.k, heads.v, result.biased};
  for (Value& output : outputs) output = cast(output, query.dtype());
  return outputs;
}

Value rotary_embedding(Value x, Value position_ids, Value cos, Value sin, int64_t head_count,
                       int64_t rotated_size, bool interleaved, double scale, bool is_ragged) {
  refuse_if(scale != 1, "a scale other than 1");
  refuse_if(is_ragged, "is_packed_batching");
  require_rank(cos, 2, "cos_cache");
  ir::Builder& builder = x.builder();
  Value by_head = x;
  if (x.rank() != 4) {
    require_rank(x, 3, "input");
    if (head_count == 0 && rotated_size != 0) {
      fail("it has rotary_embedding_dim but no num_heads", "set both");
    }
    if (head_count == 0) head_count = require_static(builder, floor_div(x.dim(2), 2 * cos.dim(1)));
    by_head = nn::split_heads(x, head_count);
  }
  // A single number is the position of the first token.
  if (position_ids.rank() < 2) {
    position_ids = nn::as_scalar(position_ids, "position_ids") +
                   positions(builder, by_head.dim(2), position_ids.dtype());
  }
  const Value y = rotate_at(by_head, position_ids, cos, sin,
                            rotated_size == 0 ? by_head.dim(3) : rotated_size, interleaved);
  return x.rank() == 3 ? nn::merge_heads(y) : y;
}

OpBuilder attention_op(OpBuilder op) {
  return op.output("output")
      .required_attr<int64_t>("num_heads")
      .attr("scale", 0.0)
      .attr("mask_filter_value", kDefaultFilter)
      .attr("unidirectional", false);
}

OpBuilder self_attention_op(OpBuilder op) {
  return attention_op(op)
      .optional_output("present")
      .attr("do_rotary", false)
      .attr("past_present_share_buffer", false);
}

const OpFamily kAttention([](OpList& ops) {
  self_attention_op(ops.add(kMicrosoftDomain, "Attention"))
      .input("input", kFloats)
      .input("weights", kFloats)
      .optional_input("bias", kFloats)
      .optional_input("mask_index", kIndices)
      .optional_input("past", kFloats)
      .optional_input("attention_bias", kFloats)
      .optional_input("past_sequence_length")
      .optional_attr<Ints>("qkv_hidden_sizes")
      .attr("rotary_embedding_dim", 0)
      .lower(attention);
  self_attention_op(ops.add(kMicrosoftDomain, "QAttention"))
      .input("input", kBytes)
      .input("weight", kBytes)
      .input("bias", kSingleOrLess)
      .input("input_scale", kSingleOrLess)
      .input("weight_scale", kSingleOrLess)
      .optional_input("mask_index", kIndices)
      .optional_input("input_zero_point", kBytes)
      .optional_input("weight_zero_point", kBytes)
      .optional_input("past", kSingleOrLess)
      .lower(quantized_attention);
  attention_op(ops.add(kMicrosoftDomain, "MultiHeadAttention"))
      .input("query", kFloats)
      .optional_input("key", kFloats)
      .optional_input("value", kFloats)
      .optional_input("bias", kFloats)
      .optional_input("key_padding_mask", kIndices)
      .optional_input("attention_bias", kFloats)
      .optional_input("past_key", kFloats)
      .optional_input("past_value", kFloats)
      .optional_input("past_sequence_length")
      .optional_input("cache_indirection")
      .optional_output("present_key")
      .optional_output("present_value")
      .optional_output("qk")
      .lower(multi_head_attention);
  ops.add(kMicrosoftDomain, "RotaryEmbedding")
      .input("input", kFloats)
      .input("position_ids", kIndices)
      .input("cos_cache", kFloats)
      .input("sin_cache", kFloats)
      .output("output")
      .attr("num_heads", 0)
      .attr("rotary_embedding_dim", 0)
      .attr("interleaved", false)
      .attr("scale", 1.0)
      .attr("is_packed_batching", false)
      .lower(rotary_embedding);
});

}  // namespace
}  // namespace foothill::onnx

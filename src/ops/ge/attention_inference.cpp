// The prototypes of attention for inference: for prompts, for decoding steps, and for both.
#include "nn/slice.h"
#include "ops/ge/cached_attention.h"
#include "ops/ge/quantized.h"

namespace foothill::ops::ge {
namespace {

using OptionalValue = std::optional<Value>;

constexpr DTypeSet kQueries = kFloats | DTypeSet{DType::kI8};
constexpr DTypeSet kCaches = kFloats | kCodes;
constexpr DTypeSet kMasks = kFloats | DTypeSet{DType::kBool, DType::kI8, DType::kU8};

// The keys (0) or the values (1), from parameters that hold both along their first axis.
Cache shared_scales(int64_t which, const Values& tensors, OptionalValue scale, OptionalValue offset,
                    int64_t mode) {
  const auto own = [&](OptionalValue both) -> OptionalValue {
    if (!both) return std::nullopt;
    both->builder().require_equal(both->dim(0), 2, [&] {
      return Problem{format("an antiquant scale or offset is {}", *both),
                     "give it a first axis of 2, for the keys and the values"};
    });
    return nn::slice_at(*both, 0, which);
  };
  return {tensors, own(scale), own(offset), mode};
}

Value prompt(Value query, Value key, Value value, OptionalValue shift, OptionalValue mask,
             OptionalValue query_lengths, OptionalValue key_lengths, OptionalValue dequant1,
             OptionalValue quant1, OptionalValue dequant2, OptionalValue quant2,
             OptionalValue offset2, int64_t heads, double scale, int64_t pre_tokens,
             int64_t next_tokens, const std::string& layout, int64_t key_heads, int64_t sparse_mode,
             int64_t /*inner_precise*/) {
  check_layout(layout, {"BSH", "BSND", "BNSD", "NSD", "TND", "BNSD_BSND"});
  return attend({.query = query,
                 .keys = {{key}},
                 .values = {{value}},
                 .layout = layout,
                 .heads = heads,
                 .key_heads = key_heads,
                 .scale = scale,
                 .shift = shift,
                 .masking = {mask, sparse_mode, pre_tokens, next_tokens},
                 .query_lengths = query_lengths,
                 .key_lengths = key_lengths,
                 .scales = {dequant1, quant1, dequant2, quant2, offset2}})[0];
}

Value step(Value query, const Values& keys, const Values& values, OptionalValue shift,
           OptionalValue mask, OptionalValue key_lengths, OptionalValue dequant1,
           OptionalValue quant1, OptionalValue dequant2, OptionalValue quant2,
           OptionalValue offset2, OptionalValue cache_scale, OptionalValue cache_offset,
           OptionalValue block_table, OptionalValue key_padding, int64_t heads, double scale,
           const std::string& layout, int64_t key_heads, int64_t block_size,
           int64_t /*inner_precise*/) {
  check_layout(layout, {"BSH", "BSND", "BNSD"});
  return attend({.query = query,
                 .keys = shared_scales(0, keys, cache_scale, cache_offset, 0),
                 .values = shared_scales(1, values, cache_scale, cache_offset, 0),
                 .layout = layout,
                 .heads = heads,
                 .key_heads = key_heads,
                 .scale = scale,
                 .shift = shift,
                 .masking = {.mask = mask, .sparse_mode = 1, .decodes = true},
                 .key_lengths = key_lengths,
                 .scales = {dequant1, quant1, dequant2, quant2, offset2},
                 .block_table = block_table,
                 .block_size = block_size,
                 .key_padding = key_padding})[0];
}

Values fused(Value query, const Values& keys, const Values& values, OptionalValue shift,
             OptionalValue mask, OptionalValue query_lengths, OptionalValue key_lengths,
             OptionalValue dequant1, OptionalValue quant1, OptionalValue dequant2,
             OptionalValue quant2, OptionalValue offset2, OptionalValue cache_scale,
             OptionalValue cache_offset, OptionalValue block_table, OptionalValue query_padding,
             OptionalValue key_padding, OptionalValue key_scale, OptionalValue key_offset,
             OptionalValue value_scale, OptionalValue value_offset, OptionalValue key_prefix,
             OptionalValue value_prefix, OptionalValue prefix_length, OptionalValue query_rope,
             OptionalValue key_rope, OptionalValue key_rope_scale, OptionalValue query_scale,
             OptionalValue sinks, OptionalValue query_start, OptionalValue key_start, int64_t heads,
             double scale, int64_t pre_tokens, int64_t next_tokens, const std::string& layout,
             int64_t key_heads, int64_t sparse_mode, int64_t /*inner_precise*/, int64_t block_size,
             int64_t cache_mode, bool wants_lse, int64_t key_mode, int64_t value_mode,
             int64_t query_mode, int64_t pse_type, int64_t out_dtype) {
  check_layout(layout, {"BSH", "BSND", "BNSD", "NSD", "TND", "NTD", "BNSD_BSND", "BSH_BNSD",
                        "BSND_BNSD", "BSH_NBSD", "BSND_NBSD", "BNSD_NBSD", "NTD_TND", "TND_NTD"});
  refuse_inputs({{"key_rope_antiquant_scale", key_rope_scale},
                 {"dequant_scale_query", query_scale},
                 {"q_start_idx", query_start},
                 {"kv_start_idx", key_start}});
  for (const auto& [name, number] : {std::pair("query_quant_mode", query_mode),
                                     {"pse_type", pse_type},
                                     {"out_dtype", out_dtype}}) {
    if (number != 0) fail_unsupported(format("{} is {}", name, number), "leave it at 0");
  }
  CachedAttention request{.query = query,
                          .keys = {keys, key_scale, key_offset, key_mode},
                          .values = {values, value_scale, value_offset, value_mode},
                          .layout = layout,
                          .heads = heads,
                          .key_heads = key_heads,
                          .scale = scale,
                          .shift = shift,
                          .masking = {.mask = mask,
                                      .sparse_mode = sparse_mode,
                                      .pre_tokens = pre_tokens,
                                      .next_tokens = next_tokens,
                                      .decodes = true},
                          .query_lengths = query_lengths,
                          .key_lengths = key_lengths,
                          .scales = {dequant1, quant1, dequant2, quant2, offset2},
                          .block_table = block_table,
                          .block_size = block_size,
                          .query_padding = query_padding,
                          .key_padding = key_padding,
                          .shared_prefix_length = prefix_length,
                          .query_rope = query_rope,
                          .sinks = sinks};
  if (!(key_scale || key_offset || value_scale || value_offset)) {
    request.keys = shared_scales(0, keys, cache_scale, cache_offset, cache_mode);
    request.values = shared_scales(1, values, cache_scale, cache_offset, cache_mode);
  }
  request.keys.shared_prefix = key_prefix;
  request.values.shared_prefix = value_prefix;
  request.keys.rope = key_rope;
  Values results = attend(request);
  if (!wants_lse) results[1] = query.builder().full(DType::kF32, {0}, 0);
  return results;
}

OpBuilder with_inputs(OpBuilder op, std::initializer_list<std::string_view> names, DTypeSet types) {
  for (const std::string_view name : names) op.optional_input(name, types);
  return op;
}

OpBuilder define_cached(OpList& ops, std::string_view type, std::string_view doc,
                        std::initializer_list<std::string_view> lengths) {
  const OpBuilder op = define(ops, type, kFusionOps, doc)
                           .input("query", kQueries)
                           .dynamic_input("key", kCaches)
                           .dynamic_input("value", kCaches)
                           .optional_input("pse_shift", kFloats)
                           .optional_input("atten_mask", kMasks)
                           .output("attention_out");
  with_inputs(op, lengths, kIndices);
  with_inputs(op, {"dequant_scale1", "quant_scale1", "dequant_scale2"}, kScales);
  return with_inputs(op, {"quant_scale2", "quant_offset2", "antiquant_scale", "antiquant_offset"},
                     kFloats)
      .optional_input("block_table", kIndices)
      .required_attr<int64_t>("num_heads");
}

void define_prompt(OpList& ops) {
  const OpBuilder op = define(ops, "PromptFlashAttention", kFusionOps,
                              "softmax(query @ key * scale_value + pse_shift) @ value. Keys may "
                              "have fewer heads. Anything but 0 in "
                              "atten_mask hides a key, and a query that sees none gives zeros. "
                              "`sparse_mode` 0 also keeps a mask to "
                              "the band from `pre_tokens` before a query to `next_tokens` after "
                              "it; 1 is the mask alone. The others do not "
                              "read the mask: 2 is causal from the first query, 3 causal from the "
                              "last, and 4 the band from the last. The "
                              "actual lengths count each sequence's tokens, as running totals in "
                              "the layout TND. An int8 query needs the "
                              "first three scales; quant_scale2 makes the result int8.")
                           .input("query", kQueries)
                           .input("key", kQueries)
                           .input("value", kQueries)
                           .optional_input("pse_shift", kFloats)
                           .optional_input("atten_mask", kMasks)
                           .output("attention_out");
  with_inputs(op, {"actual_seq_lengths", "actual_seq_lengths_kv"}, kIndices);
  with_inputs(op, {"deq_scale1", "quant_scale1", "deq_scale2"}, kScales);
  with_inputs(op, {"quant_scale2", "quant_offset2"}, kFloats)
      .required_attr<int64_t>("num_heads")
      .attr("scale_value", 1.0)
      .attr("pre_tokens", 214748647)
      .attr("next_tokens", 0)
      .attr("input_layout", "BSH")
      .attr("num_key_value_heads", 0)
      .attr("sparse_mode", 0)
      .attr("inner_precise", 1)
      .lower(prompt);
}

void define_fused(OpList& ops) {
  const OpBuilder op = define_cached(
      ops, "FusedInferAttentionScore",
      "PromptFlashAttention and IncreFlashAttention together. The shared prefixes go before every "
      "sequence's keys and "
      "values, the rope inputs extend each head, and learnable_sink is the score of one more key "
      "for each head. Antiquant "
      "modes 0 to 3 are for each channel, token, head, and token of a head; separate scales for "
      "keys and values "
      "replace antiquant_scale. softmax_lse is empty without `softmax_lse_flag`, and minus "
      "infinity for a query that "
      "sees nothing (unconfirmed). Refuses other antiquant and sparse modes, caches of rank 5, "
      "key_rope_antiquant_scale, "
      "dequant_scale_query, the start indices, `query_quant_mode`, `pse_type` and `out_dtype`.",
      {"actual_seq_lengths", "actual_seq_lengths_kv"});
  with_inputs(op, {"query_padding_size", "kv_padding_size"}, kIndices);
  with_inputs(op,
              {"key_antiquant_scale", "key_antiquant_offset", "value_antiquant_scale",
               "value_antiquant_offset"},
              kFloats);
  with_inputs(op, {"key_shared_prefix", "value_shared_prefix"}, kCaches)
      .optional_input("actual_shared_prefix_len", kIndices);
  with_inputs(op,
              {"query_rope", "key_rope", "key_rope_antiquant_scale", "dequant_scale_query",
               "learnable_sink"},
              kFloats);
  with_inputs(op, {"q_start_idx", "kv_start_idx"}, kIndices)
      .output("softmax_lse")
      .attr("scale", 1.0)
      .attr("pre_tokens", INT32_MAX)
      .attr("next_tokens", INT32_MAX)
      .attr("input_layout", "BSH")
      .attr("num_key_value_heads", 0)
      .attr("sparse_mode", 0)
      .attr("inner_precise", 1)
      .attr("block_size", 0)
      .attr("antiquant_mode", 0)
      .attr("softmax_lse_flag", false)
      .attr("key_antiquant_mode", 0)
      .attr("value_antiquant_mode", 0)
      .attr("query_quant_mode", 0)
      .attr("pse_type", 0)
      .attr("out_dtype", 0)
      .lower(fused);
}

const OpFamily kAttentionInference([](OpList& ops) {
  define_prompt(ops);
  define_fused(ops);
  define_cached(
      ops, "IncreFlashAttention",
      "A decoding step of PromptFlashAttention; actual_seq_lengths counts the keys. key and value "
      "are one "
      "tensor, or one for each sequence. With block_table they are pages, [blocks, block_size, H] "
      "or [blocks, "
      "N, block_size, D]. An integer cache is (cache + antiquant_offset) * antiquant_scale, whose "
      "first axis "
      "is for keys and values. With kv_padding_size, sequences end that far before the cache does.",
      {"actual_seq_lengths"})
      .optional_input("kv_padding_size", kIndices)
      .attr("scale_value", 1.0)
      .attr("input_layout", "BSH")
      .attr("num_key_value_heads", 1)
      .attr("block_size", 0)
      .attr("inner_precise", 1)
      .lower(step);
});

}  // namespace
}  // namespace foothill::ops::ge

// Attention for inference, over keys and values that may be padded, paged or quantised.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "ops/ge/attention_parts.h"

namespace foothill::ops::ge {

// The keys or the values.
struct Cache {
  Values tensors;  // One, or one for each sequence.
  std::optional<Value> scale;
  std::optional<Value> offset;
  // The scale and offset are for: 0 the tensor or each channel, 1 each token, 2 each head, 3 each
  // token of each head.
  int64_t antiquant_mode = 0;
  std::optional<Value> shared_prefix;
  std::optional<Value> rope;  // More elements for each head.
};

// For int8 queries, 1 is the product with the keys and 2 that with the values. Any result is
// quantised if it has a scale.
struct AttentionScales {
  std::optional<Value> dequant1;
  std::optional<Value> quant1;
  std::optional<Value> dequant2;
  std::optional<Value> quant2;
  std::optional<Value> offset2;
};

struct CachedAttention {
  Value query;
  Cache keys;
  Cache values;
  std::string_view layout;  // That of the inputs, and after an underscore any other for the result.
  int64_t heads = 0;
  int64_t key_heads = 0;  // 0 for as many.
  double scale = 1;
  std::optional<Value> shift;
  Masking masking;
  std::optional<Value> query_lengths;
  std::optional<Value> key_lengths;
  AttentionScales scales;
  std::optional<Value> block_table;
  int64_t block_size = 0;
  // With these, sequences end this far before the end of their axis.
  std::optional<Value> query_padding;
  std::optional<Value> key_padding;
  std::optional<Value> shared_prefix_length;
  std::optional<Value> query_rope;
  std::optional<Value> sinks;
};

// The result, and the logarithm of the softmax's denominator.
Values attend(const CachedAttention& request);

}  // namespace foothill::ops::ge

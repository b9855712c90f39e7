// Attention whose memory is one matrix for each head, updated token by token.
#pragma once

#include <optional>

#include "ir/ops.h"

namespace foothill::nn {

// All are float32. `group` queries read each head's memory.
struct LinearAttention {
  ir::Value query;                 // [batch, time, heads, group, key size]
  ir::Value key;                   // [batch, time, heads, key size]
  ir::Value value;                 // [batch, time, heads, value size]
  ir::Value memory;                // [batch, heads, key size, value size]
  std::optional<ir::Value> decay;  // Logarithms: [batch, time, heads, key size or 1]
  // [batch, time, heads or 1]. With it, a token stores that share of what the memory lacks for its
  // key (the delta rule). Without it, a token stores its value.
  std::optional<ir::Value> rate;
};

struct LinearAttentionOutputs {
  ir::Value y;  // [batch, time, heads, group, value size]
  ir::Value memory;
  std::optional<ir::Value> history;  // The memory after each token, along axis 1.
};

LinearAttentionOutputs linear_attention(const LinearAttention& inputs, bool keep_history);

}  // namespace foothill::nn

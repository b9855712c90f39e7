// Scaled dot-product attention and rotary position embedding.
#pragma once

#include <cstdint>
#include <optional>

#include "ir/ops.h"

namespace foothill::nn {

// From [batch, sequence, heads * size] to [batch, heads, sequence, size], and back.
ir::Value split_heads(ir::Value x, int64_t heads);
ir::Value merge_heads(ir::Value x);

struct AttentionOptions {
  std::optional<double> scale;    // 1 / sqrt(head size) if absent.
  double softcap = 0;             // If positive, scores become softcap * tanh(scores / softcap).
  std::optional<ir::Value> bias;  // Broadcast to the scores and added.
  // Whether to look for queries whose bias is minus infinity at every key. They then give zeros,
  // not NaN.
  bool bias_may_hide_all = true;
  // For each head, the score of one more key, whose value is zero. It affects only `output`.
  std::optional<ir::Value> sinks;
};

// The result and the steps on the way, in the type of `widen(q)`.
struct Attention {
  ir::Value scores;  // [batch, heads, queries, keys]
  ir::Value capped;
  ir::Value biased;
  ir::Value probabilities;
  ir::Value output;
};

// All are [batch, heads, sequence, size]. k and v may have fewer heads than q, and then each
// serves a run of adjacent ones.
Attention attention(ir::Value q, ir::Value k, ir::Value v, const AttentionOptions& options);

// Its first and last steps.
ir::Value attention_scores(ir::Value q, ir::Value k, std::optional<double> scale);
ir::Value weigh_values(ir::Value probabilities, ir::Value v);

// Element i pairs with i + size / 2, or element 2i with 2i + 1.
enum class Pairing : uint8_t { kHalves, kAdjacent };

// Rotates pairs among the first `size` elements of the last axis. `cos` and `sin` have an entry
// for each pair along their last axis, and broadcast along the others.
ir::Value rotate_pairs(ir::Value x, ir::Value cos, ir::Value sin, const Expr& size,
                       Pairing pairing);

}  // namespace foothill::nn

// What GE's attention operators share. Between their layouts, tensors are [batch, heads, sequence,
// size], and scores [batch, heads, queries, keys].
#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "ops/ge/common.h"

namespace foothill::ops::ge {

// A letter for each axis: Batch, Sequence, Number of heads, Dimension of a head, H for N and D
// together, and T for the tokens of all sequences end to end.
class HeadLayout {
 public:
  explicit HeadLayout(std::string_view letters) : letters_(letters) {}

  bool is_packed() const { return letters_.find('T') != std::string::npos; }
  // A packed layout gives and takes [tokens, heads, size].
  Value read(Value x, int64_t heads, std::string_view name) const;
  Value write(Value x) const;

 private:
  std::string apart() const;  // The letters with ND for H.
  std::string_view standard() const;

  std::string letters_;
};

// Fails unless `layout` is one of `known`.
void check_layout(std::string_view layout, std::initializer_list<std::string_view> known);

// Fails if any of these inputs is connected.
void refuse_inputs(std::initializer_list<std::pair<std::string_view, std::optional<Value>>> inputs);

// One number for each of `batch` sequences, from a list of one or of at least that many.
Value per_sequence(Value list, const Expr& batch, std::string_view name);

// Where the tokens of each sequence are, along an axis that may have padding.
struct Tokens {
  Expr size;                     // Of the axis.
  std::optional<Value> lengths;  // int64 [batch]
  std::optional<Value> starts;
};

// As [batch, 1, size, 1]: whether each place holds a token. Nothing if all do.
std::optional<Value> holds_token(const Tokens& tokens);

// The corner of a mask or a bias that covers scores of this shape. One of rank 3 is [batch,
// queries, keys]. With `decodes`, one of rank 2 is [batch, keys] whenever there is a single query.
Value corner_for(const ir::Shape& scores, Value x, std::string_view name, bool decodes = false);

struct Masking {
  std::optional<Value> mask;  // Anything but 0 hides a key.
  int64_t sparse_mode = 0;
  int64_t pre_tokens = 0;
  int64_t next_tokens = 0;
  std::optional<Value> prefix;
  // A single query is a decoding step, which sparse mode 0 gives no band.
  bool decodes = false;
};

// `scores`, with minus infinity at every pair that is hidden or padding.
Value masked_scores(Value scores, const Tokens& queries, const Tokens& keys,
                    const Masking& masking);

// A softmax over the keys, in which a query that sees nothing gives zeros.
struct Weights {
  Value probabilities;
  Value largest;  // Of the scores.
  Value total;    // Of exp(scores - largest).
};

// `sinks` has, for each head, the score of one more key, whose value is zero.
Weights attention_weights(Value scores, std::optional<Value> sinks = {});

}  // namespace foothill::ops::ge

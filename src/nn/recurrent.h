// Recurrent layers, each in one direction. Half types are computed in float32.
#pragma once

#include <functional>
#include <optional>

#include "ir/ops.h"

namespace foothill::nn {

using Activation = std::function<ir::Value(ir::Value)>;

// The weights of a layer's gates are stacked, in the order that its function gives.
struct RecurrentLayer {
  ir::Value x;                       // [time, batch, features]
  ir::Value input_weights;           // [gates * hidden, features]
  ir::Value hidden_weights;          // [gates * hidden, hidden]
  ir::Value input_bias;              // [gates * hidden]
  ir::Value hidden_bias;             // [gates * hidden]
  ir::Values initial;                // The hidden state, then any cell: each [batch, hidden].
  std::optional<ir::Value> lengths;  // [batch]. Past its length, a sequence's output is zero.
  bool reverse = false;
};

struct RecurrentOutputs {
  ir::Value y;       // [time, batch, hidden]
  ir::Values final;  // Like `initial`. Zero for a sequence whose given length is 0.
};

RecurrentOutputs rnn(const RecurrentLayer& layer, const Activation& activation);

// The gates are update, reset and candidate.
struct GruOptions {
  Activation gate;
  Activation candidate;
  bool reset_after_product = false;
};

RecurrentOutputs gru(const RecurrentLayer& layer, const GruOptions& options);

// The gates are input, output, forget and candidate.
struct LstmOptions {
  Activation gate;
  Activation candidate;
  Activation cell;
  std::optional<ir::Value> peepholes;    // [3 * hidden], for the first three gates.
  bool forget_what_is_replaced = false;  // The forget gate is 1 - the input gate.
};

RecurrentOutputs lstm(const RecurrentLayer& layer, const LstmOptions& options);

}  // namespace foothill::nn

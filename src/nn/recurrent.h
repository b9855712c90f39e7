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
  // In place of `lengths`: whether each step counts, as bools that broadcast to y.
  std::optional<ir::Value> active;
  bool reverse = false;
  bool keep_steps = false;
};

struct RecurrentOutputs {
  ir::Value y;       // [time, batch, hidden]
  ir::Values final;  // Like `initial`. Zero for a sequence whose given length is 0.
  // With `keep_steps`, and shaped like y: each state after every step, then the values inside the
  // cell that its function lists. A step that does not count keeps the states and zeroes the rest.
  ir::Values steps;
};

RecurrentOutputs rnn(const RecurrentLayer& layer, const Activation& activation);

// The gates are update, reset and candidate. Inside the cell are those, activated, and the hidden
// state's share of the candidate, with its bias.
struct GruOptions {
  Activation gate;
  Activation candidate;
  bool reset_after_product = false;
};

RecurrentOutputs gru(const RecurrentLayer& layer, const GruOptions& options);

// The gates are input, output, forget and candidate. Inside the cell are those, activated, and the
// activated cell state.
struct LstmOptions {
  Activation gate;
  Activation candidate;
  Activation cell;
  std::optional<ir::Value> peepholes;    // [3 * hidden], for the first three gates.
  bool forget_what_is_replaced = false;  // The forget gate is 1 - the input gate.
  std::optional<double> cell_limit;      // Bounds the magnitude of the cell state.
};

RecurrentOutputs lstm(const RecurrentLayer& layer, const LstmOptions& options);

}  // namespace foothill::nn

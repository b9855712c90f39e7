// Recurrent layers in one or both directions, with the operands and settings of ONNX's.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "ir/ops.h"

namespace foothill::nn {

struct RecurrentOperands {
  ir::Value x;
  ir::Value w;
  ir::Value r;
  std::optional<ir::Value> bias;
  std::optional<ir::Value> lengths;
  std::vector<std::optional<ir::Value>> initial;  // The hidden state, then any cell.
};

struct RecurrentSettings {
  std::vector<double> alphas;
  std::vector<double> betas;
  std::vector<std::string> activations;
  std::optional<double> clip;
  std::string direction;
  std::optional<int64_t> hidden_size;
  bool batch_first = false;
};

// Each gives the outputs of all steps, and then the final states.
ir::Values directional_rnn(const RecurrentOperands& operands, const RecurrentSettings& settings);
ir::Values directional_gru(const RecurrentOperands& operands, const RecurrentSettings& settings,
                           bool linear_before_reset);
ir::Values directional_lstm(const RecurrentOperands& operands, const RecurrentSettings& settings,
                            std::optional<ir::Value> peepholes, bool input_forget);

}  // namespace foothill::nn

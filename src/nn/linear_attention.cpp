#include "nn/linear_attention.h"

#include "nn/control_flow.h"
#include "nn/shape.h"

namespace foothill::nn {

using ir::Value;
using ir::Values;

LinearAttentionOutputs linear_attention(const LinearAttention& inputs, bool keep_history) {
  Values sequences = {inputs.query, inputs.key, inputs.value};
  if (inputs.decay) sequences.push_back(exp(*inputs.decay));
  if (inputs.rate) sequences.push_back(*inputs.rate);
  for (Value& sequence : sequences) sequence = move_axis(sequence, 1, 0);

  const LoopValues results =
      scan(sequences, {inputs.memory}, {},
           [&](ir::Builder&, const Values& token, const Values& carried, const Values&) {
             const Value key = unsqueeze(token[1], {3});
             Value stored = unsqueeze(token[2], {2});
             Value memory = inputs.decay ? carried[0] * unsqueeze(token[3], {3}) : carried[0];
             if (inputs.rate) {
               const Value recalled = reduce_sum(memory * key, {2}, ir::kKeepDims);
               stored = unsqueeze(token.back(), {2, 3}) * (stored - recalled);
             }
             memory = memory + key * stored;
             LoopValues step{{memory}, {matmul(token[0], memory)}};
             if (keep_history) step.scanned.push_back(memory);
             return step;
           });
  LinearAttentionOutputs outputs{move_axis(results.scanned[0], 0, 1), results.carried[0]};
  if (keep_history) outputs.history = move_axis(results.scanned[1], 0, 1);
  return outputs;
}

}  // namespace foothill::nn

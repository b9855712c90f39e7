#include "nn/recurrent.h"

#include "nn/activation.h"
#include "nn/control_flow.h"
#include "nn/indexing.h"
#include "nn/shape.h"
#include "nn/slice.h"

namespace foothill::nn {
namespace {

using ir::Value;
using ir::Values;

// From the input's share of the gates, the state and the weights to the next state, followed by
// the values inside the cell.
using Cell = std::function<Values(Value projected, const Values& state, const Values& weights)>;

Value as_columns(Value weights) { return swap_last_axes(widen(weights)); }

Value both_biases(const RecurrentLayer& layer) {
  return widen(layer.input_bias) + widen(layer.hidden_bias);
}

// Whether each step of each sequence is within its length, as [time, batch, 1].
Value active_steps(Value lengths, const Expr& time) {
  ir::Builder& builder = lengths.builder();
  const Value wide = cast(lengths, DType::kI64);
  require_all((wide >= 0) & (wide <= builder.dim(time)), [&] {
    return Problem{format("a sequence's length is negative or above the input's {} steps", time),
                   "keep every length from 0 to the number of steps"};
  });
  const ir::Shape shape = {time, 1, 1};
  return builder.iota(shape, coordinates_of(shape)[0]) < unsqueeze(wide, {1});
}

RecurrentOutputs run(const RecurrentLayer& layer, Value bias, const Values& weights,
                     const Cell& cell) {
  const auto oriented = [&](Value v) { return layer.reverse ? flip(v, {0}) : v; };
  // The input's share needs no state, so all the steps make one large product.
  Values sequences = {oriented(matmul(widen(layer.x), as_columns(layer.input_weights)) + bias)};
  if (layer.lengths) sequences.push_back(oriented(active_steps(*layer.lengths, layer.x.dim(0))));
  if (layer.active) sequences.push_back(oriented(*layer.active));
  Values initial;
  for (const Value state : layer.initial) initial.push_back(widen(state));

  const LoopValues results = scan(
      sequences, initial, weights,
      [&](ir::Builder&, const Values& step, const Values& state, const Values& inner) {
        Values values = cell(step[0], state, inner);
        Value output = values[0];
        if (step.size() > 1) {
          output = select(step[1], output, 0);
          for (size_t i = 0; i < values.size(); ++i) {
            values[i] = select(step[1], values[i], i < state.size() ? ir::Operand(state[i]) : 0);
          }
        }
        LoopValues next{{values.begin(), values.begin() + std::ssize(state)}, {output}};
        if (layer.keep_steps) next.scanned.insert(next.scanned.end(), values.begin(), values.end());
        return next;
      });

  RecurrentOutputs outputs{cast(oriented(results.scanned[0]), layer.x.dtype())};
  for (Value state : results.carried) {
    if (layer.lengths) state = select(unsqueeze(*layer.lengths, {1}) > 0, state, 0);
    outputs.final.push_back(cast(state, layer.x.dtype()));
  }
  for (size_t i = 1; i < results.scanned.size(); ++i) {
    outputs.steps.push_back(cast(oriented(results.scanned[i]), layer.x.dtype()));
  }
  return outputs;
}

// `count` gates, from number `first`, along the last axis.
Value gates(Value stacked, const Expr& hidden, int first, int count = 1) {
  return slice(stacked, -1, first * hidden, count * hidden);
}

}  // namespace

RecurrentOutputs rnn(const RecurrentLayer& layer, const Activation& activation) {
  return run(layer, both_biases(layer), {as_columns(layer.hidden_weights)},
             [&](Value projected, const Values& state, const Values& weights) {
               return Values{activation(projected + matmul(state[0], weights[0]))};
             });
}

RecurrentOutputs gru(const RecurrentLayer& layer, const GruOptions& options) {
  const Value columns = as_columns(layer.hidden_weights);
  // From the sums for the update gate and the candidate.
  const auto blend = [&](Value update, Value reset, Value candidate, Value share, Value previous) {
    update = options.gate(update);
    candidate = options.candidate(candidate);
    return Values{(1 - update) * candidate + update * previous, update, reset, candidate, share};
  };
  if (options.reset_after_product) {
    return run(layer, widen(layer.input_bias), {columns, widen(layer.hidden_bias)},
               [&](Value projected, const Values& state, const Values& weights) {
                 const Expr hidden = state[0].dim(1);
                 const Value product = matmul(state[0], weights[0]) + weights[1];
                 const Value sums = projected + product;
                 const Value reset = options.gate(gates(sums, hidden, 1));
                 const Value share = gates(product, hidden, 2);
                 return blend(gates(sums, hidden, 0), reset,
                              gates(projected, hidden, 2) + reset * share, share, state[0]);
               });
  }
  const Expr size = columns.dim(0);
  return run(layer, both_biases(layer),
             {gates(columns, size, 0, 2), gates(columns, size, 2),
              gates(widen(layer.hidden_bias), size, 2)},
             [&](Value projected, const Values& state, const Values& weights) {
               const Expr hidden = state[0].dim(1);
               const Value sums = gates(projected, hidden, 0, 2) + matmul(state[0], weights[0]);
               const Value reset = options.gate(gates(sums, hidden, 1));
               const Value product = matmul(reset * state[0], weights[1]);
               return blend(gates(sums, hidden, 0), reset, gates(projected, hidden, 2) + product,
                            product + weights[2], state[0]);
             });
}

RecurrentOutputs lstm(const RecurrentLayer& layer, const LstmOptions& options) {
  Values captured = {as_columns(layer.hidden_weights)};
  if (options.peepholes) captured.push_back(widen(*options.peepholes));
  return run(layer, both_biases(layer), captured,
             [&](Value projected, const Values& state, const Values& weights) {
               const Expr hidden = state[0].dim(1);
               const Value sums = projected + matmul(state[0], weights[0]);
               const auto gate = [&](int number, Value cell) {
                 const Value sum = gates(sums, hidden, number);
                 if (!options.peepholes) return options.gate(sum);
                 return options.gate(sum + gates(weights[1], hidden, number) * cell);
               };
               const Value input = gate(0, state[1]);
               const Value forget = options.forget_what_is_replaced ? 1 - input : gate(2, state[1]);
               const Value candidate = options.candidate(gates(sums, hidden, 3));
               Value cell = forget * state[1] + input * candidate;
               if (const auto limit = options.cell_limit) cell = clip(cell, -*limit, *limit);
               const Value output = gate(1, cell);
               const Value activated = options.cell(cell);
               return Values{output * activated, cell, input, output, forget, candidate, activated};
             });
}

}  // namespace foothill::nn

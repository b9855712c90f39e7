// LSTM and GRU layers.
#include "nn/recurrent.h"

#include "nn/activation.h"
#include "nn/checks.h"
#include "nn/directional.h"
#include "nn/shape.h"
#include "nn/slice.h"
#include "ops/ge/common.h"

namespace foothill::ops::ge {
namespace {

using graph::Floats;
using graph::Strings;
using OptionalValue = std::optional<Value>;

constexpr std::string_view kRnnOps = "rnn.h";

std::optional<double> limit(double clip) { return clip > 0 ? std::optional(clip) : std::nullopt; }

Values common_gru(Value x, Value w, Value r, OptionalValue bias, OptionalValue lengths,
                  OptionalValue h, const Floats& alphas, const Floats& betas, const Strings& names,
                  double clip, const std::string& direction, int64_t hidden_size,
                  int64_t linear_before_reset) {
  return nn::directional_gru({x, w, r, bias, lengths, {h}},
                             {alphas, betas, names, limit(clip), direction, hidden_size},
                             linear_before_reset != 0);
}

Values common_lstm(Value x, Value w, Value r, OptionalValue bias, OptionalValue lengths,
                   OptionalValue h, OptionalValue c, OptionalValue peepholes, const Floats& alphas,
                   const Floats& betas, const Strings& names, double clip,
                   const std::string& direction, int64_t hidden_size, int64_t input_forget) {
  return nn::directional_lstm({x, w, r, bias, lengths, {h, c}},
                              {alphas, betas, names, limit(clip), direction, hidden_size},
                              peepholes, input_forget != 0);
}

OpBuilder define_common(OpList& ops, std::string_view type, std::string_view doc) {
  return define(ops, type, kRnnOps, doc)
      .input("x", kFloats)
      .input("w", kFloats)
      .input("r", kFloats)
      .optional_input("b", kFloats)
      .optional_input("sequence_lens", kIndices)
      .optional_input("initial_h", kFloats)
      .output("y")
      .output("y_h")
      .attr("activation_alpha", Floats())
      .attr("activation_beta", Floats())
      .attr("activations", Strings())
      .attr("clip", -1.0)
      .attr("direction", "forward")
      .required_attr<int64_t>("hidden_size");
}

// What DynamicRNN and DynamicGRUV2 share.
struct Dynamic {
  std::string_view direction;
  int64_t cell_depth;
  double keep_prob;
  int64_t num_proj;
  bool time_major;
  std::string_view activation;
  bool is_training;

  void check() const {
    if (direction != "UNIDIRECTIONAL" && direction != "REDIRECTIONAL") {
      fail_choice("direction", direction, "UNIDIRECTIONAL or REDIRECTIONAL");
    }
    if (activation != "tanh") fail_choice("activation", activation, "tanh");
    if (cell_depth != 1)
      fail_unsupported(format("cell_depth is {}", cell_depth), "use one node for each layer");
    if (num_proj != 0) fail_unsupported(format("num_proj is {}", num_proj), "leave it at 0");
    if (keep_prob != 1 && is_training) {
      fail_unsupported(format("keep_prob is {}", keep_prob),
                       "leave it at 1, and apply dropout in a node of its own");
    }
  }

  // To [time, batch, ...], and back.
  Value swapped(Value x) const { return time_major ? x : nn::move_axis(x, 1, 0); }

  // All of a layer but its weights.
  nn::RecurrentLayer layer(Value x, const Expr& hidden, OptionalValue lengths,
                           std::initializer_list<OptionalValue> initial) const {
    check();
    nn::RecurrentLayer layer{
        .x = swapped(x), .reverse = direction == "REDIRECTIONAL", .keep_steps = true};
    const Expr batch = layer.x.dim(1);
    for (OptionalValue state : initial) {
      if (state && state->rank() == 3) state = squeeze(*state, {0});
      layer.initial.push_back(state ? nn::with_shape(*state, {batch, hidden}, "the initial state")
                                    : x.builder().full(x.dtype(), {batch, hidden}, 0));
    }
    if (lengths && is_float(lengths->dtype())) {
      layer.active = broadcast_to(not_equal(swapped(*lengths), 0), {layer.x.dim(0), batch, hidden});
    } else if (lengths) {
      layer.lengths = nn::with_shape(*lengths, {batch}, "seq_length");
    }
    return layer;
  }

  // y, and then the steps that `order` lists.
  Values outputs(const nn::RecurrentOutputs& built, const Ints& order, DType dtype) const {
    Values results = {swapped(cast(built.y, dtype))};
    for (const int64_t step : order) results.push_back(swapped(cast(built.steps[step], dtype)));
    return results;
  }
};

// Takes gates that are stacked along the last axis in the order of the letters `from`, and stacks
// them along the first in the order of `to`.
Value restacked(Value x, std::string_view from, std::string_view to) {
  const Values gates = nn::split_evenly(nn::move_axis(x, -1, 0), 0, std::ssize(from));
  Values ordered;
  for (const char gate : to) ordered.push_back(gates[from.find(gate)]);
  return concat(ordered, 0);
}

Values dynamic_lstm(Value x, Value w, Value b, OptionalValue lengths, OptionalValue h,
                    OptionalValue c, OptionalValue wci, OptionalValue wcf, OptionalValue wco,
                    OptionalValue mask, const std::string& cell_type, const std::string& direction,
                    int64_t cell_depth, bool use_peephole, double keep_prob, double cell_clip,
                    int64_t num_proj, bool time_major, const std::string& activation,
                    double forget_bias, const std::string& order, bool is_training) {
  if (cell_type != "LSTM") fail_choice("cell_type", cell_type, "LSTM");
  if (order != "ijfo" && order != "ifjo") fail_choice("gate_order", order, "ijfo or ifjo");
  if (mask) fail_unsupported("the dropout mask is connected", "apply dropout in a node of its own");
  nn::require_rank(x, 3, "x");
  const Dynamic dynamic{direction,  cell_depth, keep_prob,  num_proj,
                        time_major, activation, is_training};
  const Expr hidden = floor_div(w.dim(-1), 4);
  const Expr features = x.dim(2);
  w = restacked(nn::with_shape(w, {features + hidden, 4 * hidden}, "w"), order, "iofj");
  nn::RecurrentLayer layer = dynamic.layer(widen(x), hidden, lengths, {h, c});
  layer.input_weights = slice(w, 1, 0, features);
  layer.hidden_weights = slice(w, 1, features, hidden);
  layer.input_bias = restacked(nn::with_shape(b, {4 * hidden}, "b"), order, "iofj");
  const auto all = [&](const Expr& count, double value) {
    return x.builder().full(layer.x.dtype(), {count}, value);
  };
  layer.hidden_bias = ir::concat({all(2 * hidden, 0), all(hidden, forget_bias), all(hidden, 0)}, 0);

  nn::LstmOptions options{nn::sigmoid, ir::tanh, ir::tanh};
  options.cell_limit = limit(cell_clip);
  if (use_peephole) {
    if (!(wci && wcf && wco))
      fail("use_peephole is set, but a weight is missing", "connect wci, wcf and wco");
    const auto vector = [&](Value v) {
      return nn::with_shape(reshape(v, {v.count()}), {hidden}, "a peephole weight");
    };
    options.peepholes = ir::concat({vector(*wci), vector(*wco), vector(*wcf)}, 0);
  }
  return dynamic.outputs(nn::lstm(layer, options), {0, 1, 2, 5, 4, 3, 6}, b.dtype());
}

Values dynamic_gru(Value x, Value input_weights, Value hidden_weights, OptionalValue input_bias,
                   OptionalValue hidden_bias, OptionalValue lengths, OptionalValue h,
                   const std::string& direction, int64_t cell_depth, double keep_prob,
                   double cell_clip, int64_t num_proj, bool time_major,
                   const std::string& activation, const std::string& order, bool reset_after,
                   bool is_training) {
  if (order != "zrh" && order != "rzh") fail_choice("gate_order", order, "zrh or rzh");
  if (limit(cell_clip)) fail_unsupported(format("cell_clip is {}", cell_clip), "leave it at -1");
  nn::require_rank(x, 3, "x");
  const Dynamic dynamic{direction,  cell_depth, keep_prob,  num_proj,
                        time_major, activation, is_training};
  const Expr hidden = hidden_weights.dim(0);
  const auto gates = [&](OptionalValue v, const ir::Shape& shape, std::string_view name) {
    return v ? restacked(nn::with_shape(*v, shape, name), order, "zrh")
             : x.builder().full(x.dtype(), shape, 0);
  };
  nn::RecurrentLayer layer = dynamic.layer(widen(x), hidden, lengths, {h});
  layer.input_weights = gates(input_weights, {x.dim(2), 3 * hidden}, "weight_input");
  layer.hidden_weights = gates(hidden_weights, {hidden, 3 * hidden}, "weight_hidden");
  layer.input_bias = gates(input_bias, {3 * hidden}, "bias_input");
  layer.hidden_bias = gates(hidden_bias, {3 * hidden}, "bias_hidden");
  const DType dtype = input_bias.value_or(hidden_bias.value_or(h.value_or(x))).dtype();
  return dynamic.outputs(nn::gru(layer, {nn::sigmoid, ir::tanh, reset_after}), {0, 1, 2, 3, 4},
                         dtype);
}

const OpFamily kRecurrent([](OpList& ops) {
  define_common(ops, "CommonGRU", "ONNX's GRU. A `clip` that is not positive means none.")
      .attr("linear_before_reset", 0)
      .lower(common_gru);
  define_common(ops, "CommonLSTM", "ONNX's LSTM. A `clip` that is not positive means none.")
      .optional_input("initial_c", kFloats)
      .optional_input("p", kFloats)
      .output("y_c")
      .attr("input_forget", 0)
      .lower(common_lstm);

  define(ops, "DynamicRNN", kRnnOps,
         "TensorFlow's LSTM cell over a sequence; w is [features + hidden, 4 * hidden]. Every "
         "output covers "
         "every step, in the type of b. seq_length holds lengths, or is a float mask like y. A "
         "step that "
         "it leaves out keeps output_h and output_c and zeroes the rest (unconfirmed). Refuses "
         "dropout "
         "(`keep_prob`, mask), `num_proj` and a `cell_depth` other than 1.")
      .input("x", kFloats)
      .input("w", kFloats)
      .input("b", kFloats)
      .optional_input("seq_length", kIndices | kFloats)
      .optional_input("init_h", kFloats)
      .optional_input("init_c", kFloats)
      .optional_input("wci", kFloats)
      .optional_input("wcf", kFloats)
      .optional_input("wco", kFloats)
      .optional_input("mask", {DType::kU8})
      .output("y")
      .output("output_h")
      .output("output_c")
      .output("i")
      .output("j")
      .output("f")
      .output("o")
      .output("tanhc")
      .attr("cell_type", "LSTM")
      .attr("direction", "UNIDIRECTIONAL")
      .attr("cell_depth", 1)
      .attr("use_peephole", false)
      .attr("keep_prob", 1.0)
      .attr("cell_clip", -1.0)
      .attr("num_proj", 0)
      .attr("time_major", true)
      .attr("activation", "tanh")
      .attr("forget_bias", 0.0)
      .attr("gate_order", "ijfo")
      .attr("is_training", true)
      .lower(dynamic_lstm);
  define(ops, "DynamicGRUV2", kRnnOps,
         "A GRU over a sequence, with outputs and seq_length as in DynamicRNN. hidden_new is the "
         "hidden "
         "state's share of the candidate. Refuses `keep_prob`, `cell_clip`, `num_proj` and "
         "`cell_depth` "
         "other than their defaults.")
      .input("x", kFloats)
      .input("weight_input", kFloats)
      .input("weight_hidden", kFloats)
      .optional_input("bias_input", kFloats)
      .optional_input("bias_hidden", kFloats)
      .optional_input("seq_length", kIndices | kFloats)
      .optional_input("init_h", kFloats)
      .output("y")
      .output("output_h")
      .output("update")
      .output("reset")
      .output("new")
      .output("hidden_new")
      .attr("direction", "UNIDIRECTIONAL")
      .attr("cell_depth", 1)
      .attr("keep_prob", 1.0)
      .attr("cell_clip", -1.0)
      .attr("num_proj", 0)
      .attr("time_major", true)
      .attr("activation", "tanh")
      .attr("gate_order", "zrh")
      .attr("reset_after", true)
      .attr("is_training", true)
      .lower(dynamic_gru);
});

}  // namespace
}  // namespace foothill::ops::ge

// RNN, GRU and LSTM.
#include "nn/recurrent.h"

#include <cctype>
#include <span>
#include <utility>

#include "nn/activation.h"
#include "nn/shape.h"
#include "nn/slice.h"
#include "ops/onnx/common.h"

namespace foothill::onnx {
namespace {

using graph::Floats;
using graph::Strings;
using nn::Activation;
using std::optional;

// The attributes that the three operators share.
struct Settings {
  const Floats& alphas;
  const Floats& betas;
  const Strings& activations;
  const std::string& direction;
  optional<int64_t> hidden_size;
  bool batch_first;
};

struct Operands {
  Value x;
  Value w;
  Value r;
  OptionalValue bias;
  OptionalValue lengths;
  std::vector<OptionalValue> initial;
};

// Each activation takes the next alpha and beta only if it has a use for them.
class ActivationReader {
 public:
  explicit ActivationReader(const Settings& settings)
      : alphas_(settings.alphas), betas_(settings.betas) {}

  Activation read(const std::string& written) {
    std::string name = written;
    for (char& c : name) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
    if (name == "relu") return nn::relu;
    if (name == "tanh") return ir::tanh;
    if (name == "sigmoid") return nn::sigmoid;
    if (name == "softsign") return nn::softsign;
    if (name == "softplus") return nn::softplus;
    if (name == "elu") return [a = next(alphas_, 1)](Value x) { return nn::elu(x, a); };
    if (name == "leakyrelu") {
      return [a = next(alphas_, 0.01)](Value x) { return nn::leaky_relu(x, a); };
    }
    if (name == "thresholdedrelu") {
      return [a = next(alphas_, 1)](Value x) { return select(x > a, x, 0); };
    }
    if (name == "affine") {
      return [a = next(alphas_, 1), b = next(betas_, 0)](Value x) { return x * a + b; };
    }
    if (name == "scaledtanh") {
      return [a = next(alphas_, 1), b = next(betas_, 1)](Value x) { return tanh(x * b) * a; };
    }
    if (name == "hardsigmoid") {
      return [a = next(alphas_, 0.2), b = next(betas_, 0.5)](Value x) {
        return nn::hard_sigmoid(x, a, b);
      };
    }
    fail(format("there is no activation {}", quote(written)),
         "use Relu, Tanh, Sigmoid, Affine, LeakyRelu, ThresholdedRelu, ScaledTanh, HardSigmoid, "
         "Elu, Softsign or Softplus");
  }

 private:
  static double next(std::span<const double>& values, double otherwise) {
    if (values.empty()) return otherwise;
    return std::exchange(values, values.subspan(1)).front();
  }

  std::span<const double> alphas_;
  std::span<const double> betas_;
};

Activation clipped(const Activation& activation, optional<double> limit) {
  if (!limit) return activation;
  return [activation, bound = *limit](Value x) { return activation(nn::clip(x, -bound, bound)); };
}

// Time first, with every input present and of the shape that x and the settings call for.
Operands completed(Operands given, const Settings& settings, int64_t directions, int64_t gates) {
  require_rank(given.x, 3, "X");
  require_rank(given.r, 3, "R");
  const Value x = settings.batch_first ? nn::move_axis(given.x, 1, 0) : given.x;
  const Expr hidden = settings.hidden_size ? Expr(*settings.hidden_size) : given.r.dim(2);
  const Expr batch = x.dim(1);
  const auto or_zeros = [&](OptionalValue v, const Shape& shape, std::string_view name) {
    return v ? nn::with_shape(*v, shape, name) : x.builder().full(x.dtype(), shape, 0);
  };
  require_rank(given.w, 3, "W");
  Operands operands{nn::with_shape(x, {x.dim(0), batch, given.w.dim(2)}, "X"),
                    nn::with_shape(given.w, {directions, gates * hidden, given.w.dim(2)}, "W"),
                    nn::with_shape(given.r, {directions, gates * hidden, hidden}, "R"),
                    or_zeros(given.bias, {directions, 2 * gates * hidden}, "B")};
  if (given.lengths) operands.lengths = nn::with_shape(*given.lengths, {batch}, "sequence_lens");
  for (const OptionalValue& state : given.initial) {
    const std::string_view name = operands.initial.empty() ? "initial_h" : "initial_c";
    operands.initial.emplace_back(
        settings.batch_first
            ? nn::move_axis(or_zeros(state, {batch, directions, hidden}, name), 1, 0)
            : or_zeros(state, {directions, batch, hidden}, name));
  }
  return operands;
}

// Builds one direction, given its number and its activations.
using Layer = std::function<nn::RecurrentOutputs(const nn::RecurrentLayer&, int64_t,
                                                 const std::vector<Activation>&)>;

std::vector<bool> reversals(const Settings& settings) {
  return choice<std::vector<bool>>(
      "direction", settings.direction,
      {{"forward", {false}}, {"reverse", {true}}, {"bidirectional", {false, true}}});
}

Values recurrent(const Operands& given, const Settings& settings, int64_t gates,
                 const Strings& default_activations, const Layer& build) {
  const std::vector<bool> reversed = reversals(settings);
  const Operands operands = completed(given, settings, std::ssize(reversed), gates);
  const size_t each = default_activations.size();
  // RNN's documented default lists both directions, and exporters write it out for one.
  if (!settings.activations.empty() && (each > 1 || settings.activations.size() != 2)) {
    require_entries("activations", settings.activations.size(), each * reversed.size());
  }
  ActivationReader reader(settings);
  std::vector<Values> outputs(1 + operands.initial.size());
  for (int64_t direction = 0; direction < std::ssize(reversed); ++direction) {
    std::vector<Activation> activations;
    for (size_t i = 0; i < each; ++i) {
      activations.push_back(reader.read(settings.activations.empty()
                                            ? default_activations[i]
                                            : settings.activations[direction * each + i]));
    }
    const auto own = [&](const OptionalValue& v) { return nn::slice_at(v.value(), 0, direction); };
    const Values biases = nn::split_evenly(own(operands.bias), 0, 2);
    nn::RecurrentLayer layer{operands.x, own(operands.w), own(operands.r), biases[0], biases[1]};
    for (const OptionalValue& state : operands.initial) layer.initial.push_back(own(state));
    layer.lengths = operands.lengths;
    layer.reverse = reversed[direction];
    const nn::RecurrentOutputs built = build(layer, direction, activations);
    outputs[0].push_back(built.y);
    for (size_t i = 0; i < built.final.size(); ++i) outputs[1 + i].push_back(built.final[i]);
  }
  Values results;
  for (const Values& parts : outputs) {
    const Value result = nn::stack(parts, -3);
    results.push_back(settings.batch_first ? nn::move_axis(result, -2, 0) : result);
  }
  return results;
}

Values rnn(Value x, Value w, Value r, OptionalValue bias, OptionalValue lengths, OptionalValue h,
           const Floats& alphas, const Floats& betas, const Strings& names, optional<double> clip,
           const std::string& direction, optional<int64_t> hidden_size, bool layout) {
  return recurrent({x, w, r, bias, lengths, {h}},
                   {alphas, betas, names, direction, hidden_size, layout}, 1, {"Tanh"},
                   [&](const nn::RecurrentLayer& layer, int64_t, const std::vector<Activation>& f) {
                     return nn::rnn(layer, clipped(f[0], clip));
                   });
}

Values gru(Value x, Value w, Value r, OptionalValue bias, OptionalValue lengths, OptionalValue h,
           const Floats& alphas, const Floats& betas, const Strings& names, optional<double> clip,
           const std::string& direction, optional<int64_t> hidden_size, bool layout,
           int64_t linear_before_reset) {
  return recurrent(
      {x, w, r, bias, lengths, {h}}, {alphas, betas, names, direction, hidden_size, layout}, 3,
      {"Sigmoid", "Tanh"},
      [&](const nn::RecurrentLayer& layer, int64_t, const std::vector<Activation>& f) {
        return nn::gru(layer, {clipped(f[0], clip), clipped(f[1], clip), linear_before_reset != 0});
      });
}

Values lstm(Value x, Value w, Value r, OptionalValue bias, OptionalValue lengths, OptionalValue h,
            OptionalValue c, OptionalValue peepholes, const Floats& alphas, const Floats& betas,
            const Strings& names, optional<double> clip, const std::string& direction,
            optional<int64_t> hidden_size, bool layout, bool input_forget) {
  return recurrent(
      {x, w, r, bias, lengths, {h, c}}, {alphas, betas, names, direction, hidden_size, layout}, 4,
      {"Sigmoid", "Tanh", "Tanh"},
      [&](const nn::RecurrentLayer& layer, int64_t number, const std::vector<Activation>& f) {
        nn::LstmOptions options{clipped(f[0], clip), clipped(f[1], clip), f[2], {}, input_forget};
        if (peepholes) {
          const Shape shape = {r.dim(0), 3 * layer.hidden_weights.dim(1)};
          options.peepholes = nn::slice_at(nn::with_shape(*peepholes, shape, "P"), 0, number);
        }
        return nn::lstm(layer, options);
      });
}

OpBuilder recurrent_op(OpBuilder op) {
  return op.input("X", kFloats)
      .input("W", kFloats)
      .input("R", kFloats)
      .optional_input("B", kFloats)
      .optional_input("sequence_lens", kIndices)
      .optional_input("initial_h", kFloats)
      .optional_output("Y")
      .optional_output("Y_h")
      .attr("activation_alpha", Floats())
      .attr("activation_beta", Floats())
      .attr("activations", Strings())
      .optional_attr<double>("clip")
      .attr("direction", "forward")
      .optional_attr<int64_t>("hidden_size")
      .attr("layout", false);
}

const OpFamily kRecurrent([](OpList& ops) {
  recurrent_op(ops.onnx("RNN", 7)).lower(rnn);
  recurrent_op(ops.onnx("GRU", 7)).attr("linear_before_reset", 0).lower(gru);
  recurrent_op(ops.onnx("LSTM", 7))
      .optional_input("initial_c", kFloats)
      .optional_input("P", kFloats)
      .optional_output("Y_c")
      .attr("input_forget", false)
      .lower(lstm);
});

}  // namespace
}  // namespace foothill::onnx

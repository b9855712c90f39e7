#include "nn/directional.h"

#include <cctype>
#include <span>
#include <utility>

#include "nn/activation.h"
#include "nn/checks.h"
#include "nn/recurrent.h"
#include "nn/shape.h"
#include "nn/slice.h"

namespace foothill::nn {
namespace {

using ir::Shape;
using ir::Value;
using ir::Values;
using std::optional;

// Each activation takes the next alpha and beta only if it has a use for them.
class ActivationReader {
 public:
  explicit ActivationReader(const RecurrentSettings& settings)
      : alphas_(settings.alphas), betas_(settings.betas) {}

  Activation read(const std::string& written) {
    std::string name = written;
    for (char& c : name) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
    if (name == "relu") return relu;
    if (name == "tanh") return ir::tanh;
    if (name == "sigmoid") return sigmoid;
    if (name == "softsign") return softsign;
    if (name == "softplus") return softplus;
    if (name == "elu") return [a = next(alphas_, 1)](Value x) { return elu(x, a); };
    if (name == "leakyrelu") {
      return [a = next(alphas_, 0.01)](Value x) { return leaky_relu(x, a); };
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
        return hard_sigmoid(x, a, b);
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
  return [activation, bound = *limit](Value x) { return activation(clip(x, -bound, bound)); };
}

// Time first, with every input present and of the shape that x and the settings call for.
RecurrentOperands completed(RecurrentOperands given, const RecurrentSettings& settings,
                            int64_t directions, int64_t gates) {
  for (const auto& [name, operand] : {std::pair("X", given.x), {"W", given.w}, {"R", given.r}}) {
    require_rank(operand, 3, name);
  }
  const Value x = settings.batch_first ? move_axis(given.x, 1, 0) : given.x;
  const Expr hidden = settings.hidden_size ? Expr(*settings.hidden_size) : given.r.dim(2);
  const Expr batch = x.dim(1);
  const auto or_zeros = [&](optional<Value> v, const Shape& shape, std::string_view name) {
    return v ? with_shape(*v, shape, name) : x.builder().full(x.dtype(), shape, 0);
  };
  RecurrentOperands operands{with_shape(x, {x.dim(0), batch, given.w.dim(2)}, "X"),
                             with_shape(given.w, {directions, gates * hidden, given.w.dim(2)}, "W"),
                             with_shape(given.r, {directions, gates * hidden, hidden}, "R"),
                             or_zeros(given.bias, {directions, 2 * gates * hidden}, "B")};
  if (given.lengths) operands.lengths = with_shape(*given.lengths, {batch}, "sequence_lens");
  for (const optional<Value>& state : given.initial) {
    const std::string_view name = operands.initial.empty() ? "initial_h" : "initial_c";
    operands.initial.emplace_back(
        settings.batch_first ? move_axis(or_zeros(state, {batch, directions, hidden}, name), 1, 0)
                             : or_zeros(state, {directions, batch, hidden}, name));
  }
  return operands;
}

// Builds one direction, given its number and its activations.
using Layer =
    std::function<RecurrentOutputs(const RecurrentLayer&, int64_t, const std::vector<Activation>&)>;

std::vector<bool> reversals(const RecurrentSettings& settings) {
  if (settings.direction == "forward") return {false};
  if (settings.direction == "reverse") return {true};
  if (settings.direction == "bidirectional") return {false, true};
  fail(format("direction is {}", quote(settings.direction)),
       R"(use one of "forward", "reverse", "bidirectional")");
}

Values recurrent(const RecurrentOperands& given, const RecurrentSettings& settings, int64_t gates,
                 const std::vector<std::string>& default_activations, const Layer& build) {
  const std::vector<bool> reversed = reversals(settings);
  const RecurrentOperands operands = completed(given, settings, std::ssize(reversed), gates);
  const size_t each = default_activations.size();
  // RNN's documented default lists both directions, and exporters write it out for one.
  const size_t listed = settings.activations.size();
  if (listed != 0 && (each > 1 || listed != 2) && listed != each * reversed.size()) {
    fail(format("activations has {} entries", listed),
         format("give it {}", each * reversed.size()));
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
    const auto own = [&](const optional<Value>& v) { return slice_at(v.value(), 0, direction); };
    const Values biases = split_evenly(own(operands.bias), 0, 2);
    RecurrentLayer layer{operands.x, own(operands.w), own(operands.r), biases[0], biases[1]};
    for (const optional<Value>& state : operands.initial) layer.initial.push_back(own(state));
    layer.lengths = operands.lengths;
    layer.reverse = reversed[direction];
    const RecurrentOutputs built = build(layer, direction, activations);
    outputs[0].push_back(built.y);
    for (size_t i = 0; i < built.final.size(); ++i) outputs[1 + i].push_back(built.final[i]);
  }
  Values results;
  for (const Values& parts : outputs) {
    const Value result = stack(parts, -3);
    results.push_back(settings.batch_first ? move_axis(result, -2, 0) : result);
  }
  return results;
}

}  // namespace

Values directional_rnn(const RecurrentOperands& operands, const RecurrentSettings& settings) {
  return recurrent(operands, settings, 1, {"Tanh"},
                   [&](const RecurrentLayer& layer, int64_t, const std::vector<Activation>& f) {
                     return rnn(layer, clipped(f[0], settings.clip));
                   });
}

Values directional_gru(const RecurrentOperands& operands, const RecurrentSettings& settings,
                       bool linear_before_reset) {
  return recurrent(operands, settings, 3, {"Sigmoid", "Tanh"},
                   [&](const RecurrentLayer& layer, int64_t, const std::vector<Activation>& f) {
                     return gru(layer, {clipped(f[0], settings.clip), clipped(f[1], settings.clip),
                                        linear_before_reset});
                   });
}

Values directional_lstm(const RecurrentOperands& operands, const RecurrentSettings& settings,
                        optional<Value> peepholes, bool input_forget) {
  return recurrent(
      operands, settings, 4, {"Sigmoid", "Tanh", "Tanh"},
      [&](const RecurrentLayer& layer, int64_t number, const std::vector<Activation>& f) {
        LstmOptions options{
            clipped(f[0], settings.clip), clipped(f[1], settings.clip), f[2], {}, input_forget};
        if (peepholes) {
          const Shape shape = {operands.r.dim(0), 3 * layer.hidden_weights.dim(1)};
          options.peepholes = slice_at(with_shape(*peepholes, shape, "P"), 0, number);
        }
        return lstm(layer, options);
      });
}

}  // namespace foothill::nn

// RNN, GRU and LSTM.
#include "nn/directional.h"
#include "ops/onnx/common.h"

namespace foothill::onnx {
namespace {

using graph::Floats;
using graph::Strings;
using std::optional;

Values rnn(Value x, Value w, Value r, OptionalValue bias, OptionalValue lengths, OptionalValue h,
           const Floats& alphas, const Floats& betas, const Strings& names, optional<double> clip,
           const std::string& direction, optional<int64_t> hidden_size, bool layout) {
  return nn::directional_rnn({x, w, r, bias, lengths, {h}},
                             {alphas, betas, names, clip, direction, hidden_size, layout});
}

Values gru(Value x, Value w, Value r, OptionalValue bias, OptionalValue lengths, OptionalValue h,
           const Floats& alphas, const Floats& betas, const Strings& names, optional<double> clip,
           const std::string& direction, optional<int64_t> hidden_size, bool layout,
           int64_t linear_before_reset) {
  return nn::directional_gru({x, w, r, bias, lengths, {h}},
                             {alphas, betas, names, clip, direction, hidden_size, layout},
                             linear_before_reset != 0);
}

Values lstm(Value x, Value w, Value r, OptionalValue bias, OptionalValue lengths, OptionalValue h,
            OptionalValue c, OptionalValue peepholes, const Floats& alphas, const Floats& betas,
            const Strings& names, optional<double> clip, const std::string& direction,
            optional<int64_t> hidden_size, bool layout, bool input_forget) {
  return nn::directional_lstm({x, w, r, bias, lengths, {h, c}},
                              {alphas, betas, names, clip, direction, hidden_size, layout},
                              peepholes, input_forget);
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

// Activations.
#include "nn/activation.h"

#include "ops/ge/common.h"

namespace foothill::ops::ge {
namespace {

OpBuilder define_activation(OpList& ops, std::string_view type, std::string_view doc,
                            DTypeSet types = kFloats) {
  return define_unary(ops, type, kNonlinearOps, doc, types);
}

Value gelu(Value x, const std::string& approximate) {
  if (approximate == "none") return nn::gelu(x);
  if (approximate == "tanh") return nn::gelu_tanh(x);
  fail_choice("approximate", approximate, "none or tanh");
}

const OpFamily kActivations([](OpList& ops) {
  define_activation(ops, "Relu", "max(x, 0).", kNumbers).lower(nn::relu);
  define_activation(ops, "Relu6", "x, clipped to the range from 0 to 6.", kNumbers)
      .lower([](Value x) { return nn::clip(x, 0, 6); });
  define_activation(ops, "LeakyRelu", "x, times `negative_slope` where it is negative.")
      .attr("negative_slope", 0.0)
      .lower([](Value x, double slope) { return nn::leaky_relu(x, slope); });
  define_activation(ops, "Elu", "scale * (x > 0 ? x : alpha * (exp(input_scale * x) - 1)).")
      .attr("alpha", 1.0)
      .attr("scale", 1.0)
      .attr("input_scale", 1.0)
      .lower(nn::elu);
  define_activation(ops, "Selu", "The self-normalising Elu. That of an integer is truncated.",
                    kNumbers)
      .lower([](Value x) {
        return cast(nn::selu(is_float(x.dtype()) ? x : cast(x, DType::kF64)), x.dtype());
      });

  define_activation(ops, "Sigmoid", "1 / (1 + exp(-x)).", kFloats | kComplex).lower(nn::sigmoid);
  define_activation(ops, "LogSigmoid", "log(sigmoid(x)).").lower([](Value x) {
    return -nn::softplus(-x);
  });
  define_activation(ops, "Softplus", "log(1 + exp(x)).").lower(nn::softplus);
  define_activation(ops, "Softsign", "x / (1 + abs(x)).").lower(nn::softsign);
  define_activation(ops, "Swish", "x * sigmoid(scale * x).").attr("scale", 1.0).lower(nn::swish);
  define_activation(ops, "Mish", "x * tanh(softplus(x)).").lower(nn::mish);
  define(ops, "HardSigmoid", kNonlinearOps,
         "alpha * x + beta, clipped to the range from 0 to 1. Integers give "
         "float32, as the listed output types imply (unconfirmed).")
      .input("input_x", kNumbers)
      .output("output_y")
      .attr("alpha", 0.16666666)
      .attr("beta", 0.5)
      .lower([](Value x, double alpha, double beta) {
        return nn::hard_sigmoid(is_float(x.dtype()) ? x : cast(x, DType::kF32), alpha, beta);
      });
  define_activation(ops, "HardSwish", "x * relu6(x + 3) / 6.").lower(nn::hard_swish);

  define_activation(
      ops, "Gelu",
      "x times the normal distribution function of x: the exact form, as in PyTorch (unconfirmed).")
      .lower(nn::gelu);
  define_unary(ops, "GeluV2", kExperimentOps, "Gelu, or its tanh approximation.", kFloats)
      .attr("approximate", "none")
      .lower(gelu);
});

}  // namespace
}  // namespace foothill::ops::ge

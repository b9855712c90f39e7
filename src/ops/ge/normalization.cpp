// Softmax and normalisation layers.
#include "nn/normalization.h"

#include "nn/reduction.h"
#include "ops/ge/common.h"

namespace foothill::ops::ge {
namespace {

nn::Normalized layer_norm(Value x, Value gamma, Value beta, int64_t first_axis,
                          int64_t first_parameter_axis, double epsilon) {
  const int64_t parameter_axes = x.rank() - ir::normalize_axis(first_parameter_axis, x.rank());
  for (const Value parameter : {gamma, beta}) {
    for (int64_t axis = 0; axis < parameter.rank() - parameter_axes; ++axis) {
      x.builder().require(is_equal(parameter.dim(axis), 1), [&] {
        return Problem{format("the parameter {} spans axes of {} before begin_params_axis, {}",
                              parameter, x, first_parameter_axis),
                       "lower begin_params_axis, or give gamma and beta fewer axes"};
      });
    }
  }
  const Ints axes = ir::axis_range(ir::normalize_axis(first_axis, x.rank()), x.rank());
  return nn::layer_norm(x, axes, epsilon, gamma, beta);
}

void define_layer_norm(OpList& ops, std::string_view type, std::string_view spread_port,
                       Value nn::Normalized::* spread, double default_epsilon) {
  define(ops, type, kNormOps,
         format("Standardises the axes from `begin_norm_axis` on, then applies gamma and beta. "
                "Also gives the mean and the {}.",
                spread_port))
      .input("x", kFloats)
      .input("gamma", kFloats)
      .input("beta", kFloats)
      .output("y")
      .output("mean")
      .output(spread_port)
      .attr("begin_norm_axis", 0)
      .attr("begin_params_axis", 0)
      .attr("epsilon", default_epsilon)
      .lower([spread](Value x, Value gamma, Value beta, int64_t first_axis,
                      int64_t first_parameter_axis, double epsilon) {
        const nn::Normalized result =
            layer_norm(x, gamma, beta, first_axis, first_parameter_axis, epsilon);
        return Values{result.y, cast(result.mean, gamma.dtype()),
                      cast(result.*spread, gamma.dtype())};
      });
}

Values rms_norm(Value x, Value gamma, double epsilon) {
  if (gamma.rank() == 0 || gamma.rank() > x.rank()) {
    fail(format("gamma {} does not have the shape of the last axes of {}", gamma, x),
         "give it the shape of the axes to normalise");
  }
  // A gamma of [1, 1, n] is a vector that was padded to the rank of x.
  int64_t first = -gamma.rank();
  while (first < -1 && require_static(x.builder(), is_equal(gamma.dim(first), 1)) != 0) ++first;
  const nn::Normalized result = nn::rms_norm(x, ir::axis_range(first, 0), epsilon, gamma);
  return {result.y, result.rstd};
}

const OpFamily kNormalization([](OpList& ops) {
  define_unary(ops, "SoftmaxV2", kNormOps,
               "exp(x) / sum(exp(x)). Several axes are normalised together (unconfirmed).", kFloats)
      .attr("axes", Ints{-1})
      .attr("half_to_float", false)
      .lower([](Value x, const Ints& axes, bool half_to_float) {
        return nn::softmax(half_to_float ? widen(x) : x, axes);
      });
  define(ops, "LogSoftmaxV2", kNormOps, "The logarithm of SoftmaxV2.")
      .input("logits", kFloats)
      .output("logsoftmax")
      .attr("axes", Ints{-1})
      .lower(nn::log_softmax);

  define_layer_norm(ops, "LayerNorm", "variance", &nn::Normalized::variance, 1e-7);
  define_layer_norm(ops, "LayerNormV3", "rstd", &nn::Normalized::rstd, 1e-5);
  define(ops, "RmsNorm", kNormOps,
         "x * rstd * gamma, where rstd is 1 / sqrt(mean(x * x) + epsilon) over the axes of gamma.")
      .input("x", kFloats)
      .input("gamma", kFloats)
      .output("y")
      .output("rstd")
      .attr("epsilon", 1e-6)
      .lower(rms_norm);
});

}  // namespace
}  // namespace foothill::ops::ge

// The gradients of batch normalisation.
#include "nn/channel_norm.h"
#include "ops/ge/channels.h"

namespace foothill::ops::ge {
namespace {

using OptionalValue = std::optional<Value>;

// The backward pass, given the statistics that the forward pass used.
class Backward {
 public:
  Backward(Channels channels, Value dy, Value x, Value mean, Value rstd)
      : channels_(channels),
        x_(channels.first(x)),
        dy_(channels.first(gradient_like(x, dy, "the gradient"))),
        rstd_(nn::per_channel(x_, rstd, "variance")),
        standardized_((widen(x_) - nn::per_channel(x_, mean, "mean")) * rstd_) {}

  Value dscale() const { return reduce_sum(dy_ * standardized_, nn::axes_but_channels(x_)); }
  Value doffset() const { return reduce_sum(dy_, nn::axes_but_channels(x_)); }

  // In training, the statistics depend on x too.
  Value training_dx(Value scale, Value dscale, Value doffset) const {
    const Value through_statistics =
        standardized_ * nn::per_channel(x_, dscale, "scale's gradient") +
        nn::per_channel(x_, doffset, "offset's gradient");
    return scaled(dy_ - through_statistics / nn::elements_per_channel(x_), scale);
  }
  Value dx(Value scale, bool is_training) const {
    return is_training ? training_dx(scale, dscale(), doffset()) : scaled(dy_, scale);
  }

 private:
  Value scaled(Value gradient, Value scale) const {
    return channels_.restored(
        cast(gradient * (nn::per_channel(x_, scale, "scale") * rstd_), x_.dtype()));
  }

  Channels channels_;
  Value x_;
  Value dy_;
  Value rstd_;
  Value standardized_;
};

Value rstd_of(Value variance, double epsilon) { return 1 / sqrt(widen(variance) + epsilon); }

Values fused_gradient(const OpContext& context, Value dy, Value x, Value scale, Value mean,
                      Value variance, OptionalValue /*reserve_space_3*/, double epsilon,
                      const std::string& data_format, bool is_training) {
  const Backward backward({context, "x", data_format}, dy, x, mean, rstd_of(variance, epsilon));
  const Value nothing = context.builder.full(widen(x).dtype(), {0}, 0);
  return {backward.dx(scale, is_training), backward.dscale(), backward.doffset(), nothing, nothing};
}

Values pytorch_gradient(const OpContext& context, Value dy, Value x, Value weight,
                        Value running_mean, Value running_variance, Value mean, Value rstd,
                        bool is_training, double epsilon) {
  const Backward backward({context, "x"}, dy, x, is_training ? mean : running_mean,
                          is_training ? rstd : rstd_of(running_variance, epsilon));
  return {backward.dx(weight, is_training), cast(backward.dscale(), weight.dtype()),
          cast(backward.doffset(), weight.dtype())};
}

Value synchronized_gradient(const OpContext& context, Value dy, Value x, Value mean, Value rstd,
                            Value weight, Value mean_dy, Value mean_dy_xmu) {
  const Channels channels(context, "save_input");
  const auto fitted = [&](Value v, std::string_view name) {
    if (v.rank() == 1 && x.rank() > 1 && channels.axis() == 1) return nn::per_channel(x, v, name);
    return broadcast_to(cast(v, widen(x).dtype()), x.shape());
  };
  rstd = fitted(rstd, "invstd");
  const Value through_variance =
      (widen(x) - fitted(mean, "mean")) * rstd * rstd * fitted(mean_dy_xmu, "mean_dy_xmu");
  const Value centred = gradient_like(x, dy, "grad_output") - fitted(mean_dy, "mean_dy");
  return cast((centred - through_variance) * rstd * fitted(weight, "weight"), dy.dtype());
}

const OpFamily kBatchNormGradients([](OpList& ops) {
  define(ops, "BatchNormGrad", kBatchNormOps,
         "The gradients of BatchNorm, from its reserve spaces. The last two outputs are empty.")
      .input("y_backprop", kFloats)
      .input("x", kFloats)
      .input("scale", kFloats)
      .input("reserve_space_1", kFloats)
      .input("reserve_space_2", kFloats)
      .optional_input("reserve_space_3", kFloats)
      .output("x_backprop")
      .output("scale_backprop")
      .output("offset_backprop")
      .output("reserve_space_4")
      .output("reserve_space_5")
      .attr("epsilon", 1e-4)
      .attr("data_format", "NHWC")
      .attr("is_training", true)
      .lower(fused_gradient);
  define(ops, "BatchNormGradV3", kExperimentOps, "The gradients of BatchNormV3.")
      .input("dy", kFloats)
      .input("x", kFloats)
      .input("weight", kFloats)
      .input("running_mean", kFloats)
      .input("running_var", kFloats)
      .input("save_mean", kFloats)
      .input("save_rstd", kFloats)
      .output("dx")
      .output("dweight")
      .output("dbias")
      .attr("is_training", true)
      .attr("epsilon", 1e-5)
      .lower(pytorch_gradient);
  define(ops, "BNInferGrad", kReduceOps, "The gradient of BNInfer at x.")
      .input("grads", kFloats)
      .input("scale", kFloats)
      .input("batch_variance", kFloats)
      .output("x_backprop")
      .attr("epsilon", 1e-4)
      .lower([](const OpContext& context, Value dy, Value scale, Value variance, double epsilon) {
        // Neither x nor the mean affects it.
        return Backward({context, "grads"}, dy, dy, variance, rstd_of(variance, epsilon))
            .dx(scale, false);
      });
  for (const std::string_view type : {"BNTrainingUpdateGrad", "BN3DTrainingUpdateGrad"}) {
    define(ops, type, kReduceOps, "The gradients of batch normalisation at its scale and offset.")
        .input("grads", kFloats)
        .input("x", kFloats)
        .input("batch_mean", kFloats)
        .input("batch_variance", kFloats)
        .output("diff_scale")
        .output("diff_offset")
        .attr("epsilon", 1e-4)
        .lower([](const OpContext& context, Value dy, Value x, Value mean, Value variance,
                  double epsilon) {
          const Backward backward({context, "x"}, dy, x, mean, rstd_of(variance, epsilon));
          return Values{backward.dscale(), backward.doffset()};
        });
  }
  define(ops, "BNTrainingReduceGrad", kReduceOps,
         "The gradient of batch normalisation at x, from the results of BNTrainingUpdateGrad.")
      .input("grads", kFloats)
      .input("x", kFloats)
      .input("diff_scale", kFloats)
      .input("diff_offset", kFloats)
      .input("scale", kFloats)
      .input("batch_mean", kFloats)
      .input("batch_variance", kFloats)
      .output("y")
      .attr("epsilon", 1e-4)
      .lower([](const OpContext& context, Value dy, Value x, Value dscale, Value doffset,
                Value scale, Value mean, Value variance, double epsilon) {
        return Backward({context, "x"}, dy, x, mean, rstd_of(variance, epsilon))
            .training_dx(scale, dscale, doffset);
      });
  define(
      ops, "SyncBatchNormBackwardReduce", kBatchNormOps,
      "From the sums of dy and of dy * x: the sum of dy * (x - mean), and the weight's gradient.")
      .input("sum_dy", kFloats)
      .input("sum_dy_dx_pad", kFloats)
      .input("mean", kFloats)
      .input("invert_std", kFloats)
      .output("sum_dy_xmu")
      .output("y")
      .lower([](Value sum_dy, Value sum_dy_x, Value mean, Value rstd) {
        const Value centred = widen(sum_dy_x) - widen(mean) * widen(sum_dy);
        return Values{cast(centred, sum_dy.dtype()), cast(centred * widen(rstd), sum_dy.dtype())};
      });
  define(ops, "SyncBatchNormBackwardElemt", kBatchNormOps,
         "The gradient of batch normalisation at its input, from the means of dy and of dy * (x - "
         "mean). "
         "Statistics broadcast to the input; a vector has one element for each channel.")
      .input("grad_output", kFloats)
      .input("save_input", kFloats)
      .input("mean", kFloats)
      .input("invstd", kFloats)
      .input("weight", kFloats)
      .input("mean_dy", kFloats)
      .input("mean_dy_xmu", kFloats)
      .output("grad_input")
      .lower(synchronized_gradient);
});

}  // namespace
}  // namespace foothill::ops::ge

// Normalisation of images, channel by channel.
#include "nn/channel_norm.h"

#include <algorithm>

#include "nn/shape.h"
#include "ops/onnx/common.h"

namespace foothill::onnx {
namespace {

constexpr float kDefaultEpsilon = 1e-5F;

// Training gives the running statistics, and then those of the batch.
Values batch_norm(Value x, Value scale, Value bias, Value mean, Value variance, double epsilon,
                  double momentum, bool training) {
  if (x.rank() == 1) {
    Values results =
        batch_norm(unsqueeze(x, {1}), scale, bias, mean, variance, epsilon, momentum, training);
    results[0] = squeeze(results[0], {1});
    return results;
  }
  if (!training) return {nn::batch_norm(x, scale, bias, mean, variance, epsilon)};
  const nn::Normalized batch = nn::batch_norm_training(x, scale, bias, epsilon);
  const auto like = [](Value old, Value current) {
    return reshape(cast(current, old.dtype()), old.shape());
  };
  const auto updated = [&](Value old, Value current) {
    const Value wide = widen(old);
    return like(old, wide * momentum + like(wide, current) * (1 - momentum));
  };
  return {batch.y, updated(mean, batch.mean), updated(variance, batch.variance),
          like(mean, batch.mean), like(variance, batch.variance)};
}

// Before opset 14, asking for the statistics means training. Without `spatial`, every element of an
// image is a channel of its own.
Values batch_norm_6(const OpContext& context, Value x, Value scale, Value bias, Value mean,
                    Value variance, double epsilon, double momentum, bool spatial,
                    std::optional<bool> is_test) {
  const graph::Strings& outputs = context.node.outputs;
  const bool wants_statistics =
      std::ranges::count_if(outputs, [](const std::string& name) { return !name.empty(); }) > 1;
  const bool training = wants_statistics || !is_test.value_or(context.node.version >= 7);
  Values results = batch_norm(spatial ? x : nn::flatten_to_matrix(x, 1), scale, bias, mean,
                              variance, epsilon, momentum, training);
  results[0] = reshape(results[0], spatial ? results[0].shape() : x.shape());
  return results;
}

OpBuilder batch_norm_op(OpBuilder op, std::string_view mean, std::string_view variance) {
  return op.input("X", kFloats)
      .input("scale", kFloats)
      .input("B", kFloats)
      .input(mean, kFloats)
      .input(variance, kFloats)
      .output("Y")
      .optional_output("running_mean")
      .optional_output("running_var")
      .attr("epsilon", kDefaultEpsilon)
      .attr("momentum", 0.9F);
}

const OpFamily kChannelNorms([](OpList& ops) {
  batch_norm_op(ops.onnx("BatchNormalization", 6), "mean", "var")
      .optional_output("saved_mean")
      .optional_output("saved_var")
      .attr("spatial", true)
      .optional_attr<bool>("is_test")
      .lower(batch_norm_6);
  batch_norm_op(ops.onnx("BatchNormalization", 14), "input_mean", "input_var")
      .attr("training_mode", false)
      .lower([](Value x, Value scale, Value bias, Value mean, Value variance, double epsilon,
                double momentum, bool training) {
        Values results = batch_norm(x, scale, bias, mean, variance, epsilon, momentum, training);
        results.resize(training ? 3 : 1);
        return results;
      });
  ops.onnx("InstanceNormalization", 6)
      .input("input", kFloats)
      .input("scale", kFloats)
      .input("B", kFloats)
      .output("output")
      .attr("epsilon", kDefaultEpsilon)
      .lower([](Value x, Value scale, Value bias, double epsilon) {
        return nn::instance_norm(x, scale, bias, epsilon).y;
      });
  ops.onnx("LRN")
      .input("X", kFloats)
      .output("Y")
      .required_attr<int64_t>("size")
      .attr("alpha", 1e-4F)
      .attr("beta", 0.75)
      .attr("bias", 1.0)
      .lower([](Value x, int64_t size, double alpha, double beta, double bias) {
        return nn::local_response_norm(x, {1}, size, alpha / static_cast<double>(size), beta, bias);
      });
});

}  // namespace
}  // namespace foothill::onnx

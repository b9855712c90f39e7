// Batch normalisation, whole and in steps.
#include "nn/channel_norm.h"
#include "nn/sequence.h"
#include "ops/ge/channels.h"

namespace foothill::ops::ge {
namespace {

using OptionalValue = std::optional<Value>;

// The estimate of a population's variance from that of `count` samples.
Value unbiased(Value variance, Value count) { return variance * (count / maximum(count - 1, 1)); }

// A running statistic, in its own type and shape, after it has moved towards the batch's.
Value updated(Value running, Value batch, double weight) {
  running.builder().require_equal(running.count(), batch.count(), [&] {
    return Problem{
        format("the running statistic {} does not fit {} channels", running, batch.count()),
        "give it one element for each channel"};
  });
  const Value next =
      cast(running, batch.dtype()) * (1 - weight) + reshape(batch, running.shape()) * weight;
  return cast(next, running.dtype());
}

struct Moments {
  Value mean;
  Value variance;
};

Moments moments(Value sum, Value square_sum, Value count) {
  const Value mean = sum / count;
  // Rounding may leave the difference just below zero.
  return {mean, maximum(square_sum / count - mean * mean, 0)};
}

Value infer(const OpContext& context, Value x, Value scale, Value offset, Value mean,
            Value variance, double epsilon) {
  const Channels channels(context, "x");
  return channels.restored(
      nn::batch_norm(channels.first(x), scale, offset, mean, variance, epsilon));
}

Value caffe_infer(const OpContext& context, Value x, Value mean, Value variance, Value momentum,
                  OptionalValue scale, OptionalValue offset, double epsilon, bool use_global_stats,
                  int64_t /*mode*/) {
  if (!use_global_stats) fail("use_global_stats is false", "use BatchNorm to train");
  const Value total = widen(nn::as_scalar(momentum, "momentum"));
  const auto average = [&](Value sum) {
    return cast(sum, total.dtype()) * select(equal(total, 0), 0, 1 / total);
  };
  const auto all = [&](int value) { return context.builder.full(x.dtype(), mean.shape(), value); };
  return infer(context, x, scale.value_or(all(1)), offset.value_or(all(0)), average(mean),
               average(variance), epsilon);
}

Values fused(const OpContext& context, Value x, Value scale, Value offset, OptionalValue mean,
             OptionalValue variance, double epsilon, const std::string& data_format,
             bool is_training, double weight) {
  if ((!is_training || weight != 1) && !(mean && variance)) {
    fail("mean or variance is not connected",
         "connect both, or set is_training and leave exponential_avg_factor at 1");
  }
  const Channels channels(context, "x", data_format);
  x = channels.first(x);
  if (!is_training) {
    const Value y = nn::batch_norm(x, scale, offset, *mean, *variance, epsilon);
    return {channels.restored(y), *mean, *variance, *mean, *variance};
  }
  const nn::Normalized batch = nn::batch_norm_training(x, scale, offset, epsilon);
  const auto running = [&](OptionalValue old, Value current) {
    return weight == 1 ? current : updated(old.value(), current, weight);
  };
  return {channels.restored(batch.y), running(mean, batch.mean),
          running(variance, unbiased(batch.variance, nn::elements_per_channel(x))), batch.mean,
          batch.variance};
}

Values pytorch_norm(const OpContext& context, Value x, Value weight, Value bias, Value mean,
                    Value variance, double epsilon, double momentum, bool is_training) {
  if (!is_training) {
    return {infer(context, x, weight, bias, mean, variance, epsilon), mean, variance, widen(mean),
            1 / sqrt(widen(variance) + epsilon)};
  }
  const Channels channels(context, "x");
  x = channels.first(x);
  const nn::Normalized batch = nn::batch_norm_training(x, weight, bias, epsilon);
  return {channels.restored(batch.y), updated(mean, batch.mean, momentum),
          updated(variance, unbiased(batch.variance, nn::elements_per_channel(x)), momentum),
          batch.mean, batch.rstd};
}

Values training_reduce(const OpContext& context, Value x) {
  x = widen(Channels(context, "x").first(x));
  const Ints axes = nn::axes_but_channels(x);
  return {reduce_sum(x, axes), reduce_sum(x * x, axes)};
}

Values training_update(const OpContext& context, Value x, Value sum, Value square_sum, Value scale,
                       Value offset, Value mean, Value variance, double factor, double epsilon) {
  const Value count = nn::elements_per_channel(Channels(context, "x").first(x));
  const Moments batch = moments(cast(sum, count.dtype()), cast(square_sum, count.dtype()), count);
  return {infer(context, x, scale, offset, batch.mean, batch.variance, epsilon),
          updated(mean, batch.mean, factor),
          updated(variance, unbiased(batch.variance, count), factor), batch.mean, batch.variance};
}

Values gather_statistics(Value sums, Value square_sums, Value counts, Value mean, Value variance,
                         double momentum, double epsilon) {
  const auto total = [&](Value parts) { return reduce_sum(cast(parts, widen(sums).dtype()), {0}); };
  const Moments batch = moments(total(sums), total(square_sums), total(counts));
  return {cast(batch.mean, sums.dtype()), cast(1 / sqrt(batch.variance + epsilon), sums.dtype()),
          updated(mean, batch.mean, momentum),
          updated(variance, unbiased(batch.variance, total(counts)), momentum)};
}

OpBuilder define_fused(OpList& ops, std::string_view type, std::string_view data_format) {
  return define(
             ops, type, kBatchNormOps,
             "TensorFlow's fused batch normalisation. In training, batch_variance is unbiased, and "
             "the first two reserve spaces hold the batch's mean and biased variance. The format "
             "of "
             "x's TensorDesc places the channels; where that is ND, `data_format` does.")
      .input("x", kFloats)
      .input("scale", kFloats)
      .input("offset", kFloats)
      .optional_input("mean", kFloats)
      .optional_input("variance", kFloats)
      .output("y")
      .output("batch_mean")
      .output("batch_variance")
      .output("reserve_space_1")
      .output("reserve_space_2")
      .attr("epsilon", 1e-4)
      .attr("data_format", std::string(data_format))
      .attr("is_training", true);
}

const OpFamily kBatchNorm([](OpList& ops) {
  define_fused(ops, "BatchNorm", "NHWC")
      .output("reserve_space_3")
      .attr("exponential_avg_factor", 1.0)
      .lower([](const OpContext& context, Value x, Value scale, Value offset, OptionalValue mean,
                OptionalValue variance, double epsilon, const std::string& data_format,
                bool is_training, double weight) {
        Values results = fused(context, x, scale, offset, mean, variance, epsilon, data_format,
                               is_training, weight);
        results.push_back(context.builder.full(widen(x).dtype(), {1}, 0));
        return results;
      });
  define_fused(ops, "BatchNorm3D", "NCDHW")
      .lower([](const OpContext& context, Value x, Value scale, Value offset, OptionalValue mean,
                OptionalValue variance, double epsilon, const std::string& data_format,
                bool is_training) {
        return fused(context, x, scale, offset, mean, variance, epsilon, data_format, is_training,
                     1);
      });
  define(
      ops, "BatchNormV3", kExperimentOps,
      "PyTorch's batch normalisation. Training moves the running statistics towards the batch's by "
      "`momentum`. save_rstd is 1 / sqrt(variance + epsilon) (unconfirmed).")
      .input("x", kFloats)
      .input("weight", kFloats)
      .input("bias", kFloats)
      .input("running_mean", kFloats)
      .input("running_var", kFloats)
      .output("y")
      .output("running_mean")
      .output("running_var")
      .output("save_mean")
      .output("save_rstd")
      .attr("epsilon", 1e-5)
      .attr("momentum", 0.1)
      .attr("is_training", true)
      .lower(pytorch_norm);
  define(ops, "BNInfer", kReduceOps,
         "(x - mean) / sqrt(variance + epsilon) * scale + offset. As for every BN operator, the "
         "channels "
         "are axis 1 unless the format of x's TensorDesc puts them last.")
      .input("x", kFloats)
      .input("scale", kFloats)
      .input("offset", kFloats)
      .input("mean", kFloats)
      .input("variance", kFloats)
      .output("y")
      .required_attr<double>("epsilon")
      .lower(infer);
  define(ops, "BNInference", kBatchNormOps,
         "Caffe's BatchNorm: BNInfer with mean and variance divided by momentum. `mode` has no "
         "effect.")
      .input("x", kFloats)
      .input("mean", kFloats)
      .input("variance", kFloats)
      .input("momentum", kFloats)
      .optional_input("scale", kFloats)
      .optional_input("offset", kFloats)
      .output("y")
      .attr("epsilon", 1e-5)
      .attr("use_global_stats", true)
      .attr("mode", 1)
      .lower(caffe_infer);
  define(ops, "BNTrainingReduce", kReduceOps, "The sum of each channel, and of its squares.")
      .input("x", kFloats)
      .output("sum")
      .output("square_sum")
      .lower(training_reduce);
  define(ops, "BNTrainingUpdate", kReduceOps,
         "Normalises x by the sums from BNTrainingReduce, and moves mean and variance towards the "
         "batch's mean and unbiased variance by `factor`. batch_variance is biased.")
      .input("x", kFloats)
      .input("sum", kFloats)
      .input("square_sum", kFloats)
      .input("scale", kFloats)
      .input("offset", kFloats)
      .input("mean", kFloats)
      .input("variance", kFloats)
      .output("y")
      .output("mean")
      .output("variance")
      .output("batch_mean")
      .output("batch_variance")
      .required_attr<double>("factor")
      .required_attr<double>("epsilon")
      .lower(training_update);
  define(ops, "SyncBatchNormGatherStats", kBatchNormOps,
         "A batch's statistics from each device's sums, [devices, channels], and counts. Moves "
         "mean and "
         "variance towards its mean and unbiased variance by `momentum`.")
      .input("total_sum", kFloats)
      .input("total_square_sum", kFloats)
      .input("sample_count", kIndices)
      .input("mean", kFloats)
      .input("variance", kFloats)
      .output("batch_mean")
      .output("batch_invstd")
      .output("mean")
      .output("variance")
      .attr("momentum", 0.1)
      .attr("eps", 1e-5)
      .lower(gather_statistics);
});

}  // namespace
}  // namespace foothill::ops::ge

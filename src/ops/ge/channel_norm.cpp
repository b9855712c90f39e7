// Group, instance and local response normalisation.
#include "nn/channel_norm.h"

#include "nn/activation.h"
#include "ops/ge/channels.h"

namespace foothill::ops::ge {
namespace {

using ir::Shape;
using OptionalValue = std::optional<Value>;

constexpr double kInstanceNormEpsilon = 1e-6;

// `y` is in the type of `widen(x)`, and the statistics are [batch, groups].
nn::Normalized group_norm(const OpContext& context, Value x, OptionalValue gamma,
                          OptionalValue beta, int64_t groups, double epsilon) {
  const Channels channels(context, "x");
  x = channels.first(x);
  const Ints axes = ir::axis_range(2, x.rank() + 1);
  const nn::Normalized result =
      nn::layer_norm(reshape(widen(x), nn::grouped_channels(x, groups)), axes, epsilon);
  Value y = reshape(result.y, x.shape());
  if (gamma) y = y * nn::per_channel(x, *gamma, "gamma");
  if (beta) y = y + nn::per_channel(x, *beta, "beta");
  return {channels.restored(y), squeeze(result.mean, axes), squeeze(result.variance, axes),
          squeeze(result.rstd, axes)};
}

void define_group_norm(OpList& ops, std::string_view type, std::string_view spread_port,
                       Value nn::Normalized::* spread) {
  define(
      ops, type, kNewNormOps,
      format(
          "PyTorch's group normalisation. Also gives the mean and the {}, as [batch, groups]. The "
          "channels are axis 1 unless the format of x's TensorDesc puts them last: clients leave "
          "`data_format` at NHWC for NCHW data, so it has no effect, and nor has `is_training`.",
          spread_port))
      .input("x", kFloats)
      .input("gamma", kFloats)
      .input("beta", kFloats)
      .output("y")
      .output("mean")
      .output(spread_port)
      .required_attr<int64_t>("num_groups")
      .attr("data_format", "NHWC")
      .attr("eps", 1e-4)
      .attr("is_training", true)
      .lower([spread](const OpContext& context, Value x, Value gamma, Value beta, int64_t groups,
                      const std::string& /*data_format*/, double epsilon, bool /*is_training*/) {
        const nn::Normalized result = group_norm(context, x, gamma, beta, groups, epsilon);
        return Values{cast(result.y, x.dtype()), cast(result.mean, x.dtype()),
                      cast(result.*spread, x.dtype())};
      });
}

// `grouped` is the shape of x, which has its channels first, as [batch, groups, ...].
Values grouped_gradients(Value dy, Value x, const Shape& grouped, Value mean, Value rstd,
                         Value gamma) {
  const Ints within = ir::axis_range(2, std::ssize(grouped));
  const auto per_group = [&](Value statistic) {
    x.builder().require_equal(statistic.count(), grouped[0] * grouped[1], [&] {
      return Problem{format("the statistic {} does not fit x, {}", statistic, x),
                     format("give it {} by {} elements", grouped[0], grouped[1])};
    });
    return unsqueeze(reshape(cast(statistic, dy.dtype()), {grouped[0], grouped[1]}), within);
  };
  rstd = per_group(rstd);
  const Value standardized = (reshape(widen(x), grouped) - per_group(mean)) * rstd;
  const Value scaled = reshape(dy * nn::per_channel(x, gamma, "gamma"), grouped);
  const auto like_gamma = [&](Value uses) {
    return reshape(cast(reduce_sum(uses, nn::axes_but_channels(x)), gamma.dtype()), gamma.shape());
  };
  const Value dx = nn::layer_norm_gradient(scaled, standardized, rstd, within);
  return {cast(reshape(dx, x.shape()), x.dtype()),
          like_gamma(dy * reshape(standardized, x.shape())), like_gamma(dy)};
}

// With no `groups`, each channel is one.
Values gradients(Channels channels, Value dy, Value x, std::optional<int64_t> groups, Value mean,
                 Value rstd, Value gamma) {
  dy = channels.first(gradient_like(x, dy, "dy"));
  x = channels.first(x);
  Values results = grouped_gradients(dy, x, groups ? nn::grouped_channels(x, *groups) : x.shape(),
                                     mean, rstd, gamma);
  results[0] = channels.restored(results[0]);
  return results;
}

Values instance_norm(const OpContext& context, Value x, Value gamma, Value beta,
                     const std::string& data_format, double epsilon) {
  const Channels channels(context, "x", data_format);
  const nn::Normalized result = nn::instance_norm(channels.first(x), gamma, beta, epsilon);
  const auto like_x = [&](Value v) { return channels.restored(cast(v, x.dtype())); };
  return {like_x(result.y), like_x(result.mean), like_x(result.variance)};
}

// The elements within `radius` of one. A wider window than twice the longest axis adds nothing.
int64_t window_size(Value x, const Ints& axes, int64_t radius) {
  if (radius < 0) fail(format("depth_radius is {}", radius), "make it at least 0");
  int64_t longest = 0;
  for (const int64_t axis : axes) longest = std::max(longest, x.dim(axis).range().high);
  return 2 * std::min(radius, longest) + 1;
}

Value response_norm(const OpContext& context, Value x, int64_t radius, double bias, double alpha,
                    double beta, const std::string& region) {
  const bool across = region == "ACROSS_CHANNELS";
  if (!across && region != "WITHIN_CHANNEL") {
    fail_choice("norm_region", region, "ACROSS_CHANNELS or WITHIN_CHANNEL");
  }
  const Channels channels(context, "x", "NHWC");
  x = channels.first(x);
  const Ints axes = across ? Ints{1} : ir::axis_range(2, x.rank());
  return channels.restored(
      nn::local_response_norm(x, axes, window_size(x, axes, radius), alpha, beta, bias));
}

Value response_gradient(const OpContext& context, Value grads, Value x, Value y, int64_t radius,
                        double bias, double alpha, double beta) {
  const Channels channels(context, "x", "NHWC");
  const Value dy = channels.first(gradient_like(x, grads, "grads"));
  y = channels.first(gradient_like(x, y, "y"));
  x = channels.first(widen(x));
  const int64_t size = window_size(x, {1}, radius);
  const Value base = bias + alpha * nn::sum_of_neighbours(x * x, 1, size);
  const Value through_neighbours =
      2 * alpha * beta * x * nn::sum_of_neighbours(dy * y / base, 1, size);
  return channels.restored(cast(dy / pow(base, beta) - through_neighbours, grads.dtype()));
}

OpBuilder with_response_attributes(OpBuilder op) {
  return op.attr("depth_radius", 5).attr("bias", 1.0).attr("alpha", 1.0).attr("beta", 0.5);
}

const OpFamily kChannelNorms([](OpList& ops) {
  define_group_norm(ops, "GroupNorm", "variance", &nn::Normalized::variance);
  define_group_norm(ops, "GroupNormV2", "rstd", &nn::Normalized::rstd);
  define(ops, "GroupNormSilu", kNewNormOps,
         "GroupNormV2, and then y * sigmoid(y) if `activate_silu`.")
      .input("x", kFloats)
      .optional_input("gamma", kFloats)
      .optional_input("beta", kFloats)
      .output("y")
      .output("mean")
      .output("rstd")
      .required_attr<int64_t>("num_groups")
      .attr("eps", 1e-5)
      .attr("activate_silu", true)
      .lower([](const OpContext& context, Value x, OptionalValue gamma, OptionalValue beta,
                int64_t groups, double epsilon, bool activate) {
        const nn::Normalized result = group_norm(context, x, gamma, beta, groups, epsilon);
        return Values{cast(activate ? nn::swish(result.y) : result.y, x.dtype()),
                      cast(result.mean, x.dtype()), cast(result.rstd, x.dtype())};
      });
  define(ops, "GroupNormGrad", kNewNormOps,
         "The gradients of GroupNormV2. Each is computed if it is used, whatever the last three "
         "attributes say.")
      .input("dy", kFloats)
      .input("mean", kFloats)
      .input("rstd", kFloats)
      .input("x", kFloats)
      .input("gamma", kFloats)
      .output("dx")
      .output("dgamma")
      .output("dbeta")
      .required_attr<int64_t>("num_groups")
      .attr("data_format", "NCHW")
      .attr("dx_is_require", true)
      .attr("dgamma_is_require", true)
      .attr("dbeta_is_require", true)
      .lower([](const OpContext& context, Value dy, Value mean, Value rstd, Value x, Value gamma,
                int64_t groups, const std::string& data_format, bool, bool, bool) {
        return gradients({context, "x", data_format}, dy, x, groups, mean, rstd, gamma);
      });

  define(ops, "InstanceNorm", kNormOps,
         "Standardises each channel of each image, then applies gamma and beta. The statistics "
         "keep the "
         "rank of x. The format of x's TensorDesc places the channels; where that is ND, "
         "`data_format` does.")
      .input("x", kFloats)
      .input("gamma", kFloats)
      .input("beta", kFloats)
      .output("y")
      .output("mean")
      .output("variance")
      .attr("data_format", "NDHWC")
      .attr("epsilon", kInstanceNormEpsilon)
      .lower(instance_norm);
  define(
      ops, "InstanceNormGrad", kNormOps,
      "The gradients of InstanceNorm, with its defaults: an epsilon of 1e-6 (unconfirmed), and the "
      "channels last unless the format of x's TensorDesc says otherwise.")
      .input("dy", kFloats)
      .input("x", kFloats)
      .input("variance", kFloats)
      .input("mean", kFloats)
      .input("gamma", kFloats)
      .output("pd_x")
      .output("pd_gamma")
      .output("pd_beta")
      .lower(
          [](const OpContext& context, Value dy, Value x, Value variance, Value mean, Value gamma) {
            const Value rstd = 1 / sqrt(widen(variance) + kInstanceNormEpsilon);
            return gradients({context, "x", "NDHWC"}, dy, x, std::nullopt, mean, rstd, gamma);
          });

  with_response_attributes(
      define_unary(
          ops, "LRN", kNormOps,
          "x / (bias + alpha * s) ^ beta, where s sums the squares of the channels within "
          "`depth_radius`. As in TensorFlow they are last, unless the format of x's "
          "TensorDesc says otherwise. If `norm_region` is WITHIN_CHANNEL, s sums over a "
          "square of that radius in the image. alpha is never divided by the window's size.",
          kFloats))
      .attr("norm_region", "ACROSS_CHANNELS")
      .lower(response_norm);
  with_response_attributes(
      define(ops, "LRNGrad", kNormOps, "The gradient of LRN, whose result was y."))
      .input("grads", kFloats)
      .input("x", kFloats)
      .input("y", kFloats)
      .output("z")
      .lower(response_gradient);
});

}  // namespace
}  // namespace foothill::ops::ge

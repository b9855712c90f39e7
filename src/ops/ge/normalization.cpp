// Softmax and normalisation layers.
#include "nn/normalization.h"

#include "nn/reduction.h"
#include "ops/ge/channels.h"

namespace foothill::ops::ge {
namespace {

using OptionalValue = std::optional<Value>;

constexpr double kLayerNormEpsilon = 1e-7;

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

// The last axes of x, which gamma spans.
Ints axes_of(Value gamma, Value x) {
  if (gamma.rank() == 0 || gamma.rank() > x.rank()) {
    fail(format("gamma {} does not have the shape of the last axes of {}", gamma, x),
         "give it the shape of the axes to normalise");
  }
  // A gamma of [1, 1, n] is a vector that was padded to the rank of x.
  int64_t first = -gamma.rank();
  while (first < -1 && require_static(x.builder(), is_equal(gamma.dim(first), 1)) != 0) ++first;
  return ir::axis_range(first, 0);
}

Values rms_norm(Value x, Value gamma, double epsilon) {
  const nn::Normalized result = nn::rms_norm(x, axes_of(gamma, x), epsilon, gamma);
  return {result.y, result.rstd};
}

Value wide_sum(Value x1, Value x2) {
  check_same_type(x1, x2);
  return widen(x1) + widen(x2);
}

Values add_rms_norm(Value x1, Value x2, Value gamma, double epsilon) {
  const Value sum = wide_sum(x1, x2);
  const Values norm = rms_norm(sum, gamma, epsilon);
  return {norm[0], cast(norm[0], x1.dtype()), norm[1], cast(sum, x1.dtype())};
}

Values add_layer_norm(Value x1, Value x2, Value gamma, Value beta, OptionalValue bias,
                      double epsilon, bool /*additional_output*/) {
  Value sum = wide_sum(x1, x2);
  if (bias) sum = sum + broadcast_to(cast(*bias, sum.dtype()), sum.shape());
  const nn::Normalized result = nn::layer_norm(sum, axes_of(gamma, sum), epsilon, gamma, beta);
  return {cast(result.y, x1.dtype()), result.mean, result.rstd, cast(sum, x1.dtype())};
}

Values layer_norm_v4(Value x, Value normalized_shape, OptionalValue gamma, OptionalValue beta,
                     double epsilon) {
  const int64_t count = require_static(x.builder(), normalized_shape.count());
  const Exprs sizes = as_sizes(reshape(normalized_shape, {count}));
  const auto misfit = [&] {
    return Problem{format("normalized_shape is {}, but x is {}", sizes, x),
                   "give the sizes of its last axes"};
  };
  if (count < 1 || count > x.rank()) throw Error(ErrorKind::kInvalid, misfit());
  for (int64_t i = 0; i < count; ++i) x.builder().require_equal(sizes[i], x.dim(i - count), misfit);
  const nn::Normalized result = nn::layer_norm(x, ir::axis_range(-count, 0), epsilon, gamma, beta);
  const DType statistics = gamma.value_or(beta.value_or(x)).dtype();
  return {result.y, cast(result.mean, statistics), cast(result.rstd, statistics)};
}

// A statistic of the last `axes` of x, shaped and typed to combine with `widen(x)`.
Value statistic_of(Value x, const Ints& axes, Value statistic, std::string_view name) {
  ir::Shape shape = x.shape();
  for (const int64_t axis : axes) shape[ir::normalize_axis(axis, x.rank())] = 1;
  x.builder().require_equal(statistic.count(), product(shape), [&] {
    return Problem{format("{} is {}, but x is {}", name, statistic, x),
                   format("give it the shape {}", shape)};
  });
  return reshape(cast(statistic, widen(x).dtype()), shape);
}

// Sums the gradient at each use of a parameter that spans the last axes of x.
Value parameter_gradient(Value uses, Value parameter) {
  const Value sums = reduce_sum(uses, ir::axis_range(0, axes_of(parameter, uses)[0] + uses.rank()));
  return reshape(sums, parameter.shape());
}

Values layer_norm_gradient(Value dy, Value x, Value rstd, Value mean, Value gamma) {
  // The statistics show which axes were normalised, unless their sizes are left open.
  Ints axes;
  for (int64_t axis = -1; mean.rank() == x.rank() && axis >= -x.rank() && mean.dim(axis) == 1;
       --axis) {
    axes.push_back(axis);
  }
  if (axes.empty()) axes = axes_of(gamma, x);
  dy = gradient_like(x, dy, "dy");
  rstd = statistic_of(x, axes, rstd, "the spread");
  const Value standardized = (widen(x) - statistic_of(x, axes, mean, "mean")) * rstd;
  const Value scaled = dy * broadcast_to(cast(gamma, dy.dtype()), dy.shape());
  return {cast(nn::layer_norm_gradient(scaled, standardized, rstd, axes), x.dtype()),
          cast(parameter_gradient(dy * standardized, gamma), gamma.dtype()),
          cast(parameter_gradient(dy, gamma), gamma.dtype())};
}

Values rms_norm_gradient(Value dy, Value x, Value rstd, Value gamma) {
  const Ints axes = axes_of(gamma, x);
  dy = gradient_like(x, dy, "dy");
  rstd = statistic_of(x, axes, rstd, "rstd");
  const Value standardized = widen(x) * rstd;
  const Value scaled = dy * broadcast_to(cast(gamma, dy.dtype()), dy.shape());
  return {cast(nn::rms_norm_gradient(scaled, standardized, rstd, axes), x.dtype()),
          parameter_gradient(dy * standardized, gamma)};
}

OpBuilder define_layer_norm_gradient(OpList& ops, std::string_view type,
                                     std::string_view spread_port, std::string_view doc) {
  return define(ops, type, kNormOps, doc)
      .input("dy", kFloats)
      .input("x", kFloats)
      .input(spread_port, kFloats)
      .input("mean", kFloats)
      .input("gamma", kFloats)
      .output("pd_x")
      .output("pd_gamma")
      .output("pd_beta");
}

OpBuilder define_sum_norm(OpList& ops, std::string_view type, std::string_view header,
                          std::string_view doc) {
  return define(ops, type, header, doc)
      .input("x1", kFloats)
      .input("x2", kFloats)
      .input("gamma", kFloats);
}

Value l2_length(Value x, const Ints& axes) {
  if (axes.empty()) fail("no axes are given", "list the axes to normalise");
  return sqrt(reduce_sum(widen(x) * widen(x), axes, ir::kKeepDims));
}

Value l2_gradient(Value x, Value y, Value dy, const Ints& axes, double least) {
  const Value length = l2_length(x, axes);
  dy = gradient_like(x, dy, "dy");
  y = gradient_like(x, y, "y");
  // Below the bound, the divisor is a constant.
  const Value along = select(length < least, 0, reduce_sum(dy * y, axes, ir::kKeepDims));
  return cast((dy - y * along) / maximum(length, least), x.dtype());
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

  define_layer_norm(ops, "LayerNorm", "variance", &nn::Normalized::variance, kLayerNormEpsilon);
  define_layer_norm(ops, "LayerNormV3", "rstd", &nn::Normalized::rstd, 1e-5);
  define(ops, "RmsNorm", kNormOps,
         "x * rstd * gamma, where rstd is 1 / sqrt(mean(x * x) + epsilon) over the axes of gamma.")
      .input("x", kFloats)
      .input("gamma", kFloats)
      .output("y")
      .output("rstd")
      .attr("epsilon", 1e-6)
      .lower(rms_norm);
  define(ops, "LayerNormV4", kNormOps,
         "PyTorch's layer normalisation, over the last axes, whose sizes normalized_shape gives.")
      .input("x", kFloats)
      .input("normalized_shape", kIndices)
      .optional_input("gamma", kFloats)
      .optional_input("beta", kFloats)
      .output("y")
      .output("mean")
      .output("rstd")
      .attr("epsilon", 1e-5)
      .lower(layer_norm_v4);
  define_sum_norm(
      ops, "AddLayerNorm", kNormOps,
      "Layer normalisation of x = x1 + x2 + bias, over the axes of gamma. x is given whatever "
      "`additional_output` says.")
      .input("beta", kFloats)
      .optional_input("bias", kFloats)
      .output("y")
      .output("mean")
      .output("rstd")
      .output("x")
      .attr("epsilon", 1e-5)
      .attr("additional_output", false)
      .lower(add_layer_norm);
  define_sum_norm(ops, "AddRmsNorm", kNewNormOps, "RmsNorm of x = x1 + x2.")
      .output("y")
      .output("rstd")
      .output("x")
      .attr("epsilon", 1e-6)
      .lower([](Value x1, Value x2, Value gamma, double epsilon) {
        const Values results = add_rms_norm(x1, x2, gamma, epsilon);
        return Values(results.begin() + 1, results.end());
      });
  define_sum_norm(
      ops, "AddRmsNormCast", kExperimentOps,
      "AddRmsNorm, with its result both in float32 (y1) and in the type of the inputs (y2).")
      .output("y1")
      .output("y2")
      .output("rstd")
      .output("x")
      .attr("epsilon", 1e-6)
      .lower(add_rms_norm);

  define_layer_norm_gradient(
      ops, "LayerNormGrad", "variance",
      "The gradients of LayerNorm, with its default epsilon of 1e-7 (unconfirmed).")
      .lower([](Value dy, Value x, Value variance, Value mean, Value gamma) {
        return layer_norm_gradient(dy, x, 1 / sqrt(widen(variance) + kLayerNormEpsilon), mean,
                                   gamma);
      });
  define_layer_norm_gradient(ops, "LayerNormGradV3", "rstd",
                             "The gradients of LayerNormV3 and LayerNormV4.")
      .lower(layer_norm_gradient);
  define(ops, "RmsNormGrad", kNormOps, "The gradients of RmsNorm.")
      .input("dy", kFloats)
      .input("x", kFloats)
      .input("rstd", kFloats)
      .input("gamma", kFloats)
      .output("dx")
      .output("dgamma")
      .lower(rms_norm_gradient);

  define_unary(ops, "MVNV2", kNormOps, "(x - mean) / (standard deviation + eps), over `axes`.",
               kFloats)
      .attr("eps", 1e-9)
      .attr("axes", Ints{0, 2, 3})
      .lower([](Value x, double epsilon, const Ints& axes) {
        return nn::mean_variance_norm(x, axes, epsilon);
      });
  define_unary(
      ops, "L2Normalize", kBatchNormOps,
      "x / max(length, eps), with the Euclidean length over `axis`. That `eps` bounds the length, "
      "and not its square, follows PyTorch (unconfirmed).",
      kFloats)
      .attr("axis", Ints{})
      .attr("eps", 1e-4)
      .lower([](Value x, const Ints& axes, double least) {
        return cast(widen(x) / maximum(l2_length(x, axes), least), x.dtype());
      });
  define(ops, "L2NormalizeGrad", kBatchNormOps, "The gradient of L2Normalize, whose result was y.")
      .input("x", kFloats)
      .input("y", kFloats)
      .input("dy", kFloats)
      .output("dx")
      .attr("dim", Ints{})
      .attr("eps", 1e-4)
      .lower(l2_gradient);
});

}  // namespace
}  // namespace foothill::ops::ge

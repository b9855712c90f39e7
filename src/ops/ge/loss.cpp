// Losses and their gradients. Half types are computed in float32.
#include "nn/loss.h"

#include "nn/activation.h"
#include "nn/arithmetic.h"
#include "nn/elementwise.h"
#include "nn/reduction.h"
#include "nn/sequence.h"
#include "nn/shape.h"
#include "ops/ge/common.h"

namespace foothill::ops::ge {
namespace {

using nn::LossReduction;
using OptionalValue = std::optional<Value>;

LossReduction parse_reduction(const std::string& reduction) {
  if (reduction == "none") return LossReduction::kNone;
  if (reduction == "sum") return LossReduction::kSum;
  if (reduction == "mean") return LossReduction::kMean;
  fail_choice("reduction", reduction, "none, sum or mean");
}

Value sum_of_all(Value x) { return reduce_sum(x, ir::axis_range(0, x.rank())); }
Value divided(Value x, const Expr& count) { return x / cast(x.builder().dim(count), x.dtype()); }

// A prediction and its target, widened. The target may broadcast.
class Comparison {
 public:
  Comparison(Value prediction, Value target)
      : x(widen(prediction)),
        target(broadcast_to(widen(target), prediction.shape())),
        dtype_(prediction.dtype()) {
    check_same_type(prediction, target);
  }

  Value error() const { return x - target; }
  Value weighted(Value values, OptionalValue weight) const {
    return weight ? values * broadcast_to(cast(*weight, x.dtype()), x.shape()) : values;
  }

  // The result of an operator, from the loss of each element.
  Value loss(Value losses, const std::string& reduction = "none") const {
    const LossReduction how = parse_reduction(reduction);
    if (how != LossReduction::kNone) losses = sum_of_all(losses);
    return cast(how == LossReduction::kMean ? divided(losses, x.count()) : losses, dtype_);
  }
  // The same for a gradient, from the derivative of each element's loss.
  Value gradient(Value slopes, Value dy, const std::string& reduction = "none") const {
    dy = cast(dy, x.dtype());
    if (parse_reduction(reduction) == LossReduction::kMean) dy = divided(dy, x.count());
    return cast(weighted(slopes, x.rank() == 0 ? nn::as_scalar(dy, "the gradient") : dy), dtype_);
  }

  const Value x;
  const Value target;

 private:
  DType dtype_;
};

void check_sigma(double sigma) {
  if (sigma < 0) fail(format("sigma is {}", sigma), "make it 0 or more");
}

Value smooth_l1(Value prediction, Value label, double sigma, const std::string& reduction) {
  check_sigma(sigma);
  const Comparison pair(prediction, label);
  const Value size = abs(pair.error());
  return pair.loss(select(size < sigma, 0.5 * size * size / sigma, size - 0.5 * sigma), reduction);
}

Value smooth_l1_gradient(Value prediction, Value label, Value dy, double sigma,
                         const std::string& reduction) {
  check_sigma(sigma);
  const Comparison pair(prediction, label);
  const Value error = pair.error();
  return pair.gradient(select(abs(error) < sigma, error / sigma, nn::sign(error)), dy, reduction);
}

// Starts a definition whose first inputs are floats.
OpBuilder define_loss(OpList& ops, std::string_view type, std::string_view doc,
                      std::initializer_list<std::string_view> inputs, std::string_view output,
                      std::string_view header = kNormOps) {
  OpBuilder op = define(ops, type, header, doc);
  for (const std::string_view input : inputs) op.input(input, kFloats);
  return op.output(output);
}

void define_regression_losses(OpList& ops) {
  define_loss(ops, "MseLoss", "The squared error: for each element, or its sum or mean.",
              {"predict", "label"}, "y")
      .attr("reduction", "mean")
      .lower([](Value prediction, Value label, const std::string& reduction) {
        const Comparison pair(prediction, label);
        return pair.loss(pair.error() * pair.error(), reduction);
      });
  define_loss(ops, "MseLossGrad", "The gradient of MseLoss.", {"predict", "label", "dout"}, "y")
      .attr("reduction", "mean")
      .lower([](Value prediction, Value label, Value dy, const std::string& reduction) {
        const Comparison pair(prediction, label);
        return pair.gradient(2 * pair.error(), dy, reduction);
      });
  define_loss(ops, "LpLoss", "The absolute error. As in GE, `p` must be 1.", {"predict", "label"},
              "y")
      .required_attr<int64_t>("p")
      .attr("reduction", "mean")
      .lower([](Value prediction, Value label, int64_t p, const std::string& reduction) {
        if (p != 1) fail(format("p is {}", p), "make it 1, or use MseLoss for squares");
        const Comparison pair(prediction, label);
        return pair.loss(abs(pair.error()), reduction);
      });
  define_loss(ops, "L1LossGrad", "The gradient of LpLoss.", {"grads", "predict", "label"}, "y")
      .attr("reduction", "mean")
      .lower([](Value dy, Value prediction, Value label, const std::string& reduction) {
        const Comparison pair(prediction, label);
        return pair.gradient(nn::sign(pair.error()), dy, reduction);
      });
  define_loss(ops, "L2Loss", "Half the sum of the squares.", {"x"}, "y", kMatrixOps)
      .lower([](Value x) { return cast(0.5 * sum_of_all(widen(x) * widen(x)), x.dtype()); });

  define_loss(ops, "SmoothL1Loss",
              "For each error e: 0.5 * e * e / sigma below `sigma`, else abs(e) - 0.5 * sigma. "
              "`sigma` is PyTorch's beta (unconfirmed).",
              {"predict", "label"}, "loss")
      .attr("sigma", 1.0)
      .lower([](Value prediction, Value label, double sigma) {
        return smooth_l1(prediction, label, sigma, "none");
      });
  define_loss(ops, "SmoothL1LossGrad", "The gradient of SmoothL1Loss.",
              {"predict", "label", "dout"}, "gradient")
      .attr("sigma", 1.0)
      .lower([](Value prediction, Value label, Value dy, double sigma) {
        return smooth_l1_gradient(prediction, label, dy, sigma, "none");
      });
  define_loss(ops, "SmoothL1LossV2", "SmoothL1Loss, with a reduction.", {"predict", "label"},
              "loss")
      .attr("sigma", 1.0)
      .attr("reduction", "mean")
      .lower(smooth_l1);
  define_loss(ops, "SmoothL1LossGradV2", "The gradient of SmoothL1LossV2.",
              {"predict", "label", "dout"}, "gradient")
      .attr("sigma", 1.0)
      .attr("reduction", "mean")
      .lower(smooth_l1_gradient);
}

// PyTorch's bounds, which keep a certain but wrong prediction from giving infinities.
constexpr double kLowestLogarithm = -100;
constexpr double kSmallestVariance = 1e-12;

Value binary_cross_entropy(Value prediction, Value label, OptionalValue weight,
                           const std::string& reduction) {
  const Comparison pair(prediction, label);
  const Value losses = (pair.target - 1) * maximum(log1p(-pair.x), kLowestLogarithm) -
                       pair.target * maximum(log(pair.x), kLowestLogarithm);
  return pair.loss(pair.weighted(losses, weight), reduction);
}

Value binary_cross_entropy_gradient(Value prediction, Value label, Value dy, OptionalValue weight,
                                    const std::string& reduction) {
  const Comparison pair(prediction, label);
  const Value slopes = pair.error() / maximum(pair.x * (1 - pair.x), kSmallestVariance);
  return pair.gradient(pair.weighted(slopes, weight), dy, reduction);
}

Value logistic_loss(Value logits, Value label, OptionalValue weight, OptionalValue positive_weight,
                    const std::string& reduction) {
  const Comparison pair(logits, label);
  // The part that softplus(x) and softplus(-x) share.
  const Value tail = log1p(exp(-abs(pair.x)));
  const Value losses = (1 - pair.target) * (nn::relu(pair.x) + tail) +
                       pair.weighted(pair.target, positive_weight) * (nn::relu(-pair.x) + tail);
  return pair.loss(pair.weighted(losses, weight), reduction);
}

Value logistic_gradient(Value logits, Value label, Value dy, OptionalValue weight,
                        OptionalValue positive_weight, const std::string& reduction) {
  const Comparison pair(logits, label);
  const Value probability = nn::sigmoid(pair.x);
  const Value slopes = (1 - pair.target) * probability -
                       pair.weighted(pair.target, positive_weight) * (1 - probability);
  return pair.gradient(pair.weighted(slopes, weight), dy, reduction);
}

void define_binary_losses(OpList& ops) {
  define_loss(ops, "BinaryCrossEntropy",
              "-weight * (y * log(x) + (1 - y) * log(1 - x)), with each logarithm at least -100.",
              {"x", "y"}, "output")
      .optional_input("weight", kFloats)
      .attr("reduction", "mean")
      .lower(binary_cross_entropy);
  define_loss(ops, "BinaryCrossEntropyGrad", "The gradient of BinaryCrossEntropy.",
              {"x", "y", "grad_output"}, "output")
      .optional_input("weight", kFloats)
      .attr("reduction", "mean")
      .lower(binary_cross_entropy_gradient);

  define_loss(ops, "SigmoidCrossEntropyWithLogits",
              "The binary cross-entropy of sigmoid(predict), for each element.",
              {"predict", "target"}, "loss")
      .lower(
          [](Value logits, Value label) { return logistic_loss(logits, label, {}, {}, "none"); });
  define_loss(ops, "SigmoidCrossEntropyWithLogitsGrad", "(sigmoid(predict) - target) * dout.",
              {"predict", "target", "dout"}, "gradient")
      .lower([](Value logits, Value label, Value dy) {
        return logistic_gradient(logits, label, dy, {}, {}, "none");
      });
  define_loss(ops, "SigmoidCrossEntropyWithLogitsV2",
              "The binary cross-entropy of sigmoid(predict), times `weight`, with its positive "
              "term times `pos_weight`.",
              {"predict", "target"}, "loss")
      .optional_input("weight", kFloats)
      .optional_input("pos_weight", kFloats)
      .attr("reduction", "mean")
      .lower(logistic_loss);
  define_loss(ops, "SigmoidCrossEntropyWithLogitsGradV2",
              "The gradient of SigmoidCrossEntropyWithLogitsV2.", {"predict", "target", "dout"},
              "gradient")
      .optional_input("weight", kFloats)
      .optional_input("pos_weight", kFloats)
      .attr("reduction", "mean")
      .lower(logistic_gradient);

  define_loss(ops, "SoftMarginLoss",
              "log(1 + exp(-input_x * input_y)). Unlike those of the other losses, its sum and "
              "mean have the shape [1].",
              {"input_x", "input_y"}, "output_z")
      .attr("reduction", "mean")
      .lower([](Value prediction, Value label, const std::string& reduction) {
        const Comparison pair(prediction, label);
        const Value loss = pair.loss(nn::softplus(-pair.x * pair.target), reduction);
        return reduction == "none" ? loss : reshape(loss, {1});
      });
  define_loss(ops, "SoftMarginLossGrad", "The gradient of SoftMarginLoss.",
              {"predict", "label", "dout"}, "gradient", kMathOps)
      .attr("reduction", "mean")
      .lower([](Value prediction, Value label, Value dy, const std::string& reduction) {
        const Comparison pair(prediction, label);
        return pair.gradient(-pair.target * nn::sigmoid(-pair.x * pair.target), dy, reduction);
      });
}

// "batchmean" is a sum of values that were divided by the size of the first axis.
std::pair<Value, std::string> without_batch_mean(Value values, const std::string& reduction) {
  if (reduction == "batchmean") {
    return {values.rank() == 0 ? values : divided(values, values.dim(0)), "sum"};
  }
  if (reduction != "none" && reduction != "sum" && reduction != "mean") {
    fail_choice("reduction", reduction, "none, sum, mean or batchmean");
  }
  return {values, reduction};
}

void define_divergences(OpList& ops) {
  define_loss(ops, "KLDiv",
              "target * (log(target) - x), or 0 where the target is 0. The reduction may also be "
              "\"batchmean\": the sum over the size of the first axis.",
              {"x", "target"}, "y", kElewiseOps)
      .required_attr<std::string>("reduction")
      .lower([](Value x, Value target, const std::string& reduction) {
        const Comparison pair(x, target);
        const auto [losses, rest] = without_batch_mean(
            nn::times_unless_zero(pair.target, log(pair.target) - pair.x), reduction);
        return pair.loss(losses, rest);
      });
  define_loss(ops, "KlDivLossGrad",
              "The gradient of KLDiv. With `log_target`, the target is given as its logarithm.",
              {"grad", "input", "target"}, "y")
      .attr("reduction", "mean")
      .attr("log_target", false)
      .lower([](Value dy, Value x, Value target, const std::string& reduction, bool log_target) {
        const Comparison pair(x, target);
        const auto [slopes, rest] =
            without_batch_mean(-(log_target ? exp(pair.target) : pair.target), reduction);
        return pair.gradient(slopes, dy, rest);
      });
}

// A vector of scores is one example. This gives it a batch axis.
Value batched(Value scores) { return scores.rank() == 1 ? unsqueeze(scores, {0}) : scores; }

Values likelihood_loss(Value x, Value target, OptionalValue weight, const std::string& reduction,
                       int64_t ignored) {
  const nn::Labels labels = nn::weigh_labels(batched(x), target, weight, ignored);
  const Value loss = nn::likelihood_loss(batched(x), labels, parse_reduction(reduction));
  return {cast(x.rank() == 1 ? reshape(loss, {}) : loss, x.dtype()),
          cast(nn::total_weight(labels), x.dtype())};
}

Value likelihood_gradient(Value x, Value y_grad, Value target, Value weight, Value total_weight,
                          const std::string& reduction, int64_t ignored) {
  const nn::Labels labels = nn::weigh_labels(batched(x), target, weight, ignored);
  const DType wide = labels.weights.dtype();
  Value dy = broadcast_to(cast(y_grad, wide), labels.weights.shape());
  if (parse_reduction(reduction) == LossReduction::kMean) {
    dy = dy / cast(nn::as_scalar(total_weight, "total_weight"), wide);
  }
  const Value dx = nn::at_labels(-labels.weights * dy, labels, batched(x).dim(1));
  return cast(reshape(dx, x.shape()), x.dtype());
}

void require_logits(Value features) {
  if (features.rank() != 2) {
    fail(format("the features are {}", features), "give them as [batch, classes]");
  }
}

Values softmax_cross_entropy(Value features, Value labels) {
  require_logits(features);
  const Comparison pair(features, labels);
  const Value surprise = nn::times_unless_zero(pair.target, -nn::log_softmax(pair.x, {1}));
  return {cast(reduce_sum(surprise, {1}), features.dtype()),
          cast(nn::softmax(pair.x, {1}) - pair.target, features.dtype())};
}

Values sparse_softmax_cross_entropy(Value features, Value classes) {
  require_logits(features);
  const Value x = widen(features);
  const nn::Labels labels =
      nn::weigh_labels(x, nn::with_shape(classes, {x.dim(0)}, "labels"), {}, {});
  const Value loss = nn::likelihood_loss(nn::log_softmax(x, {1}), labels, LossReduction::kNone);
  const Value gradient = nn::softmax(x, {1}) - nn::at_labels(labels.weights, labels, x.dim(1));
  return {cast(loss, features.dtype()), cast(gradient, features.dtype())};
}

void define_class_losses(OpList& ops) {
  define_loss(ops, "NLLLoss",
              "-weight[target] * x[target], with the classes along axis 1, and then the total "
              "weight of the targets that are not `ignore_index`. The mean divides by that.",
              {"x"}, "y", kMathOps)
      .input("target", kIndices)
      .optional_input("weight", kFloats)
      .output("total_weight")
      .attr("reduction", "mean")
      .attr("ignore_index", -100)
      .lower(likelihood_loss);
  define_loss(ops, "NLLLossGrad", "The gradient of NLLLoss.", {"x", "y_grad"}, "x_grad", kMathOps)
      .input("target", kIndices)
      .input("weight", kFloats)
      .input("total_weight", kFloats)
      .attr("reduction", "mean")
      .attr("ignore_index", -100)
      .lower(likelihood_gradient);
  define_loss(ops, "SoftmaxCrossEntropyWithLogits",
              "For each row, the cross-entropy of softmax(features) against the probabilities "
              "`labels`, and then its gradient, softmax(features) - labels.",
              {"features", "labels"}, "loss")
      .output("backprop")
      .lower(softmax_cross_entropy);
  define_loss(ops, "SparseSoftmaxCrossEntropyWithLogits",
              "SoftmaxCrossEntropyWithLogits with the number of a class as each row's label.",
              {"features"}, "loss")
      .input("labels", kIndices)
      .output("backprop")
      .lower(sparse_softmax_cross_entropy);
}

const OpFamily kLosses([](OpList& ops) {
  define_regression_losses(ops);
  define_binary_losses(ops);
  define_divergences(ops);
  define_class_losses(ops);
});

}  // namespace
}  // namespace foothill::ops::ge

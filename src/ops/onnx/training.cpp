// Losses and optimisers.
#include "nn/loss.h"
#include "nn/reduction.h"
#include "nn/sequence.h"
#include "ops/onnx/common.h"

namespace foothill::onnx {
namespace {

constexpr std::string_view kTrainingDomain = "ai.onnx.preview.training";

// Classes lie along axis 1 of `log_probabilities`. The result is wide.
Value likelihood_loss(Value log_probabilities, Value labels, OptionalValue class_weights,
                      std::optional<int64_t> ignored_label, const std::string& reduction) {
  using enum nn::LossReduction;
  const auto how = choice<nn::LossReduction>("reduction", reduction,
                                             {{"none", kNone}, {"sum", kSum}, {"mean", kMean}});
  return nn::likelihood_loss(
      log_probabilities, nn::weigh_labels(log_probabilities, labels, class_weights, ignored_label),
      how);
}

OpBuilder loss_op(OpBuilder op) {
  return op.input("scores", kFloats)
      .input("labels", kIndices)
      .optional_input("weights", kFloats)
      .output("loss")
      .optional_attr<int64_t>("ignore_index")
      .attr("reduction", "mean");
}

void define_losses(OpList& ops) {
  loss_op(ops.onnx("NegativeLogLikelihoodLoss", 12))
      .lower([](Value x, Value labels, OptionalValue weights, std::optional<int64_t> ignored,
                const std::string& reduction) {
        return cast(likelihood_loss(x, labels, weights, ignored, reduction), x.dtype());
      });
  loss_op(ops.onnx("SoftmaxCrossEntropyLoss", 12))
      .optional_output("log_prob")
      .lower([](Value x, Value labels, OptionalValue weights, std::optional<int64_t> ignored,
                const std::string& reduction) {
        const Value log_probabilities = nn::log_softmax(widen(x), {1});
        const Value loss = likelihood_loss(log_probabilities, labels, weights, ignored, reduction);
        return Values{cast(loss, x.dtype()), cast(log_probabilities, x.dtype())};
      });
}

// What an optimiser has for one parameter, all in its type.
struct Step {
  Value rate;
  Value count;  // Of the updates before this one.
  Value x;
  Value gradient;  // With the penalty on x added.
  Values states;
};

// `inputs` holds all the parameters, then all the gradients, then each kind of state likewise.
// `update` gives a parameter and its states, and the results are ordered by kind again.
Values optimise(Value rate, Value count, const Values& inputs, size_t state_kinds, double penalty,
                const std::function<Values(const Step&)>& update) {
  const size_t kinds = 2 + state_kinds;
  if (inputs.size() % kinds != 0) {
    fail(format("it has {} inputs after R and T", inputs.size()),
         format("give {} for each parameter", kinds));
  }
  const size_t parameters = inputs.size() / kinds;
  Values results(parameters * (1 + state_kinds));
  for (size_t i = 0; i < parameters; ++i) {
    const Value x = inputs[i];
    Step step{.rate = cast(nn::as_scalar(rate, "R"), x.dtype()),
              .count = cast(nn::as_scalar(count, "T"), x.dtype()),
              .x = x,
              .gradient = penalty * x + inputs[parameters + i]};
    for (size_t kind = 2; kind < kinds; ++kind)
      step.states.push_back(inputs[kind * parameters + i]);
    const Values updated = update(step);
    for (size_t kind = 0; kind < updated.size(); ++kind) {
      results[kind * parameters + i] = updated[kind];
    }
  }
  return results;
}

Values adagrad(Value rate, Value count, const Values& inputs, double penalty, double decay,
               double epsilon) {
  return optimise(rate, count, inputs, 1, penalty, [&](const Step& step) {
    const Value squares = step.states[0] + step.gradient * step.gradient;
    const Value decayed_rate = step.rate / (1 + step.count * decay);
    return Values{step.x - decayed_rate * step.gradient / (sqrt(squares) + epsilon), squares};
  });
}

Values momentum(Value rate, Value count, const Values& inputs, double penalty, double alpha,
                double beta, const std::string& mode) {
  const bool nesterov = choice<bool>("mode", mode, {{"standard", false}, {"nesterov", true}});
  return optimise(rate, count, inputs, 1, penalty, [&](const Step& step) {
    const Value velocity =
        alpha * step.states[0] + select(step.count > 0, beta * step.gradient, step.gradient);
    const Value direction = nesterov ? step.gradient + alpha * velocity : velocity;
    return Values{step.x - step.rate * direction, velocity};
  });
}

Values adam(Value rate, Value count, const Values& inputs, double penalty, double alpha,
            double beta, double epsilon, double shrinkage) {
  return optimise(rate, count, inputs, 2, penalty, [&](const Step& step) {
    const Value mean = alpha * step.states[0] + (1 - alpha) * step.gradient;
    const Value squares = beta * step.states[1] + (1 - beta) * (step.gradient * step.gradient);
    // In float32, 1 - 0.999^t would keep few digits.
    const Value t = cast(step.count, DType::kF64);
    const Value correction = select(t > 0, sqrt(1 - pow(beta, t)) / (1 - pow(alpha, t)), 1);
    const Value corrected_rate = step.rate * cast(correction, step.rate.dtype());
    const Value x = step.x - corrected_rate * (mean / (sqrt(squares) + epsilon));
    return Values{(1 - shrinkage) * x, mean, squares};
  });
}

OpBuilder optimiser_op(OpList& ops, std::string_view type) {
  constexpr DTypeSet kTypes{DType::kF32, DType::kF64};
  return ops.add(kTrainingDomain, type)
      .input("R", kTypes)
      .input("T", kIndices)
      .dynamic_input("inputs", kTypes)
      .dynamic_output("outputs")
      .attr("norm_coefficient", 0.0);
}

const OpFamily kTraining([](OpList& ops) {
  define_losses(ops);
  optimiser_op(ops, "Adagrad").attr("decay_factor", 0.0).attr("epsilon", 1e-6F).lower(adagrad);
  optimiser_op(ops, "Momentum")
      .required_attr<double>("alpha")
      .required_attr<double>("beta")
      .required_attr<std::string>("mode")
      .lower(momentum);
  optimiser_op(ops, "Adam")
      .attr("alpha", 0.9F)
      .attr("beta", 0.999F)
      .attr("epsilon", 1e-6F)
      .attr("norm_coefficient_post", 0.0)
      .lower(adam);
});

}  // namespace
}  // namespace foothill::onnx

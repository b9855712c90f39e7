// One step of each optimiser. A lowering gives the new weights and then the new slots, in the order
// of the inputs. Updates never overlap, so `use_locking` has nothing to change.
#include <span>

#include "nn/sequence.h"
#include "nn/shape.h"
#include "ops/ge/common.h"

namespace foothill::ops::ge {
namespace {

using Names = std::initializer_list<std::string_view>;
using OptionalValue = std::optional<Value>;

constexpr std::string_view kTrainingOps = "nn_training_ops.h";

// Checks the inputs against the weights, and converts them to the type that the step computes in.
class Step {
 public:
  enum class Formula : uint8_t { kPolynomial, kReal };

  explicit Step(Value& weights, Formula formula = Formula::kReal)
      : original_(weights),
        working_(formula == Formula::kReal && kIntegers.contains(weights.dtype())
                     ? DType::kF64
                     : widen(weights).dtype()) {
    weights = cast(weights, working_);
  }

  template <typename... Inputs>
  const Step& tensors(Inputs&... inputs) const {
    ((inputs = nn::with_shape(converted(inputs), original_.shape(), "a slot or a gradient")), ...);
    return *this;
  }
  template <typename... Inputs>
  const Step& scalars(Inputs&... inputs) const {
    ((inputs = nn::as_scalar(converted(inputs), "a rate or a coefficient")), ...);
    return *this;
  }
  Values finish(Values results) const {
    for (Value& result : results) result = cast(result, original_.dtype());
    return results;
  }

 private:
  Value converted(Value input) const {
    check_same_type(original_, input);
    return cast(input, working_);
  }

  Value original_;
  DType working_;
};

Value moving_average(Value average, Value sample, Value decay) {
  return average + (sample - average) * (1 - decay);
}

// x, moved towards 0 by `band` but not past it.
Value shrink(Value x, Value band) {
  if (!is_complex(x.dtype())) return x - minimum(maximum(x, -band), band);
  const Value size = abs(x);
  return select(size <= real_part(band), 0, x - x * (real_part(band) / size));
}

Values gradient_descent(Value var, Value alpha, Value delta, bool) {
  const Step step(var, Step::Formula::kPolynomial);
  step.tensors(delta).scalars(alpha);
  return step.finish({var - alpha * delta});
}

Values momentum_step(Value var, Value accum, Value lr, Value grad, Value momentum, bool nesterov,
                     bool) {
  const Step step(var, Step::Formula::kPolynomial);
  step.tensors(accum, grad).scalars(lr, momentum);
  accum = accum * momentum + grad;
  return step.finish({var - lr * (nesterov ? grad + accum * momentum : accum), accum});
}

Values keras_momentum(Value var, Value accum, Value lr, Value grad, Value momentum, bool,
                      bool nesterov) {
  const Step step(var, Step::Formula::kPolynomial);
  step.tensors(accum, grad).scalars(lr, momentum);
  accum = accum * momentum - lr * grad;
  return step.finish({var + (nesterov ? accum * momentum - lr * grad : accum), accum});
}

Values sgd(Value var, Value grad, Value lr, Value accum, Value momentum, Value stat,
           double dampening, double weight_decay, bool nesterov) {
  const Step step(var);
  step.tensors(grad, accum).scalars(lr, momentum);
  const Value is_first = broadcast_to(stat > 0, var.shape());
  if (weight_decay != 0) grad = grad + var * weight_decay;
  const Value velocity = select(is_first, grad, accum * momentum + grad * (1 - dampening));
  const Value is_plain = equal(momentum, 0);
  const Value direction = select(is_plain, grad, nesterov ? grad + velocity * momentum : velocity);
  Values results = step.finish({var - lr * direction, select(is_plain, accum, velocity)});
  results.push_back(select(is_plain, stat, 0));
  return results;
}

Values adagrad(Value var, Value accum, Value lr, OptionalValue epsilon, Value grad,
               bool update_slots) {
  const Step step(var);
  step.tensors(accum, grad).scalars(lr);
  if (epsilon) step.scalars(*epsilon);
  if (update_slots) accum = accum + grad * grad;
  return step.finish({var - lr * grad / (epsilon ? sqrt(accum) + *epsilon : sqrt(accum)), accum});
}

Values sparse_adagrad(Value var, Value accum, Value lr, Value grad, Value indices, bool,
                      bool update_slots) {
  const Step step(var);
  step.tensors(accum).scalars(lr);
  if (var.rank() == 0 || indices.rank() != 1) {
    fail(format("var is {} and indices is {}", var, indices),
         "give var at least one axis, and indices exactly one");
  }
  ir::Shape rows = var.shape();
  rows[0] = indices.dim(0);
  return var.builder().call(
      {"sparse_adagrad", {var.type(), var.type()}},
      {var, accum, lr, nn::with_shape(grad, rows, "grad"), cast(indices, DType::kI64)},
      {update_slots});
}

Values proximal_adagrad(Value var, Value accum, Value lr, Value l1, Value l2, Value grad, bool) {
  const Step step(var);
  step.tensors(accum, grad).scalars(lr, l1, l2);
  accum = accum + grad * grad;
  const Value rate = lr / sqrt(accum);
  const Value band = rate * maximum(l1, 0);
  return step.finish({shrink(var - rate * grad, band) / (1 + rate * l2), accum});
}

Values adadelta(Value var, Value accum, Value accum_update, Value lr, Value rho, Value epsilon,
                Value grad, bool) {
  const Step step(var);
  step.tensors(accum, accum_update, grad).scalars(lr, rho, epsilon);
  accum = moving_average(accum, grad * grad, rho);
  const Value update = sqrt(accum_update + epsilon) / sqrt(accum + epsilon) * grad;
  return step.finish(
      {var - lr * update, accum, moving_average(accum_update, update * update, rho)});
}

Values rms_prop(Value var, OptionalValue mg, Value ms, Value mom, Value lr, Value rho,
                Value momentum, Value epsilon, Value grad) {
  const Step step(var);
  step.tensors(ms, mom, grad).scalars(lr, rho, momentum, epsilon);
  ms = moving_average(ms, grad * grad, rho);
  if (mg) {
    step.tensors(*mg);
    mg = moving_average(*mg, grad, rho);
  }
  mom = mom * momentum + lr * grad / sqrt((mg ? ms - *mg * *mg : ms) + epsilon);
  return step.finish(mg ? Values{var - mom, *mg, ms, mom} : Values{var - mom, ms, mom});
}

Values ftrl(Value var, Value accum, Value linear, Value grad, Value lr, Value l1, Value l2,
            Value lr_power, bool) {
  const Step step(var);
  step.tensors(accum, linear, grad).scalars(lr, l1, l2, lr_power);
  const Value total = accum + grad * grad;
  const Value scale = pow(total, -lr_power);
  linear = linear + grad - (scale - pow(accum, -lr_power)) / lr * var;
  const Value pull = shrink(-linear, l1);
  return step.finish({select(equal(pull, 0), 0, pull / (scale / lr + 2 * l2)), total, linear});
}

Values adam(Value var, Value m, Value v, OptionalValue vhat, Value beta1_power, Value beta2_power,
            Value lr, Value beta1, Value beta2, Value epsilon, Value grad, bool nesterov) {
  const Step step(var);
  step.tensors(m, v, grad).scalars(beta1_power, beta2_power, lr, beta1, beta2, epsilon);
  m = moving_average(m, grad, beta1);
  v = moving_average(v, grad * grad, beta2);
  if (vhat) {
    step.tensors(*vhat);
    vhat = maximum(*vhat, v);
  }
  const Value rate = lr * sqrt(1 - beta2_power) / (1 - beta1_power);
  const Value direction = nesterov ? moving_average(m, grad, beta1) : m;
  Values results = {var - rate * direction / (sqrt(vhat.value_or(v)) + epsilon), m, v};
  if (vhat) results.push_back(*vhat);
  return step.finish(results);
}

Values plain_adam(Value var, Value m, Value v, Value beta1_power, Value beta2_power, Value lr,
                  Value beta1, Value beta2, Value epsilon, Value grad, bool, bool nesterov) {
  return adam(var, m, v, {}, beta1_power, beta2_power, lr, beta1, beta2, epsilon, grad, nesterov);
}

Values adam_w(Value var, Value m, Value v, Value beta1_power, Value beta2_power, Value lr,
              Value weight_decay, Value beta1, Value beta2, Value epsilon, Value grad,
              OptionalValue largest, bool amsgrad, bool maximize) {
  const Step step(var);
  step.tensors(m, v, grad)
      .scalars(beta1_power, beta2_power, lr, weight_decay, beta1, beta2, epsilon);
  if (amsgrad && !largest) fail("amsgrad is set without max_grad_norm", "link a Variable to it");
  const OptionalValue unchanged = largest;
  m = moving_average(m, maximize ? -grad : grad, beta1);
  v = moving_average(v, grad * grad, beta2);
  Value second_moment = v;
  if (amsgrad && largest) {
    step.tensors(*largest);
    second_moment = maximum(*largest, v);
  }
  const Value spread = sqrt(second_moment / (1 - beta2_power * beta2)) + epsilon;
  const Value moved = var * (1 - lr * weight_decay) - lr / (1 - beta1_power * beta1) * m / spread;
  Values results = step.finish({moved, m, v});
  if (unchanged) results.push_back(amsgrad ? step.finish({second_moment})[0] : *unchanged);
  return results;
}

Values ada_max(Value var, Value m, Value v, Value beta1_power, Value lr, Value beta1, Value beta2,
               Value epsilon, Value grad, bool) {
  const Step step(var);
  step.tensors(m, v, grad).scalars(beta1_power, lr, beta1, beta2, epsilon);
  m = moving_average(m, grad, beta1);
  v = maximum(beta2 * v, cast(abs(grad), v.dtype()));
  return step.finish({var - lr / (1 - beta1_power) * m / (v + epsilon), m, v});
}

Values lars(Value w, Value g, Value w_square_sum, Value g_square_sum, Value weight_decay, Value lr,
            double hyperpara, double epsilon, bool use_clip) {
  const Step step(w);
  step.tensors(g).scalars(w_square_sum, g_square_sum, weight_decay, lr);
  const Value norm = sqrt(w_square_sum);
  Value trust = norm * hyperpara / (sqrt(g_square_sum) + weight_decay * norm + epsilon);
  if (use_clip) trust = maximum(minimum(trust / lr, 1), 0);
  return step.finish({trust * (g + weight_decay * w)});
}

// The first `outputs` of the inputs that it updates are outputs too.
OpBuilder define_step(OpList& ops, std::string_view type, std::string_view doc, Names updated,
                      Names others, size_t outputs = 1, DTypeSet types = kNumbers | kComplex) {
  OpBuilder op = define(ops, type, kTrainingOps, doc);
  for (const std::string_view name : updated) op.input(name, types).updates(name);
  for (const std::string_view name : others) op.input(name, types);
  for (const std::string_view name : std::span(updated).first(outputs)) op.output(name);
  return op;
}

const OpFamily kMomentum([](OpList& ops) {
  define_step(ops, "ApplyGradientDescent", "var -= alpha * delta.", {"var"}, {"alpha", "delta"})
      .attr("use_locking", false)
      .lower(gradient_descent);
  for (const bool gives_slots : {false, true}) {
    define_step(ops, gives_slots ? "ApplyMomentumD" : "ApplyMomentum",
                "accum = accum * momentum + grad; var -= lr * accum, or with `use_nesterov` lr * "
                "(grad + accum * momentum).",
                {"var", "accum"}, {"lr", "grad", "momentum"}, gives_slots ? 2 : 1)
        .attr("use_nesterov", false)
        .attr("use_locking", false)
        .lower(momentum_step);
  }
  define_step(ops, "ApplyKerasMomentum",
              "accum = accum * momentum - lr * grad; var += accum, or with `use_nesterov` accum * "
              "momentum - lr * grad.",
              {"var", "accum"}, {"lr", "grad", "momentum"})
      .attr("use_locking", false)
      .attr("use_nesterov", false)
      .lower(keras_momentum);
  define_step(ops, "SGD",
              "A step of PyTorch's SGD, which also updates `accum` and `stat`. `stat` is above 0 "
              "before the first step with momentum, and 0 after it.",
              {"parameters"}, {"gradient", "learning_rate", "accum", "momentum", "stat"}, 1,
              kFloats)
      .updates("accum")
      .updates("stat")
      .attr("dampening", 0.0)
      .attr("weight_decay", 0.0)
      .attr("nesterov", false)
      .lower(sgd);
  define_step(ops, "LarsV2Update",
              "(g + weight_decay * w) * trust, where trust = hyperpara * |w| / (|g| + weight_decay "
              "* |w| + epsilon). `use_clip` makes it min(trust / learning_rate, 1).",
              {}, {"w", "g", "w_square_sum", "g_square_sum", "weight_decay", "learning_rate"}, 0,
              kFloats)
      .output("g_new")
      .attr("hyperpara", 0.001)
      .attr("epsilon", 1e-5)
      .attr("use_clip", false)
      .lower(lars);
});

const OpFamily kAdaptive([](OpList& ops) {
  define_step(ops, "ApplyAdagrad", "accum += grad^2; var -= lr * grad / sqrt(accum).",
              {"var", "accum"}, {"lr", "grad"})
      .attr("update_slots", true)
      .attr("use_locking", false)
      .lower([](Value var, Value accum, Value lr, Value grad, bool update_slots, bool) {
        return adagrad(var, accum, lr, {}, grad, update_slots);
      });
  define_step(ops, "ApplyAdagradV2", "accum += grad^2; var -= lr * grad / (sqrt(accum) + epsilon).",
              {"var", "accum"}, {"lr", "epsilon", "grad"})
      .attr("update_slots", true)
      .attr("use_locking", false)
      .lower([](Value var, Value accum, Value lr, Value epsilon, Value grad, bool update_slots,
                bool) { return adagrad(var, accum, lr, epsilon, grad, update_slots); });
  define_step(ops, "SparseApplyAdagrad",
              "ApplyAdagrad on the rows at `indices`, one after another.", {"var", "accum"},
              {"lr", "grad"}, 2, {DType::kF32})
      .input("indices", kIndices)
      .attr("use_locking", false)
      .attr("update_slots", true)
      .lower(sparse_adagrad);
  define_step(ops, "ApplyProximalAdagrad",
              "A step of Adagrad, then shrinkage by l1 and l2, as in TensorFlow. A complex number "
              "shrinks in modulus.",
              {"var", "accum"}, {"lr", "l1", "l2", "grad"})
      .attr("use_locking", false)
      .lower(proximal_adagrad);
  define_step(ops, "ApplyAdadelta", "A step of Adadelta, as in TensorFlow.",
              {"var", "accum", "accum_update"}, {"lr", "rho", "epsilon", "grad"})
      .attr("use_locking", false)
      .lower(adadelta);
  define_step(ops, "ApplyRMSProp",
              "ms += (grad^2 - ms) * (1 - rho); mom = mom * momentum + lr * grad / sqrt(ms + "
              "epsilon); var -= mom.",
              {"var", "ms", "mom"}, {"lr", "rho", "momentum", "epsilon", "grad"})
      .attr("use_locking", false)
      .lower([](Value var, Value ms, Value mom, Value lr, Value rho, Value momentum, Value epsilon,
                Value grad,
                bool) { return rms_prop(var, {}, ms, mom, lr, rho, momentum, epsilon, grad); });
  define_step(ops, "ApplyCenteredRMSProp",
              "ApplyRMSProp with ms - mg^2 under the root, where mg is the average of grad.",
              {"var", "mg", "ms", "mom"}, {"lr", "rho", "momentum", "epsilon", "grad"})
      .attr("use_locking", false)
      .lower([](Value var, Value mg, Value ms, Value mom, Value lr, Value rho, Value momentum,
                Value epsilon, Value grad,
                bool) { return rms_prop(var, mg, ms, mom, lr, rho, momentum, epsilon, grad); });
  define_step(ops, "ApplyFtrl",
              "A step of FTRL-Proximal, as in TensorFlow. A complex number shrinks in modulus.",
              {"var", "accum", "linear"}, {"grad", "lr", "l1", "l2", "lr_power"})
      .attr("use_locking", false)
      .lower(ftrl);
});

const OpFamily kAdam([](OpList& ops) {
  const Names coefficients = {"beta1_power", "beta2_power", "lr",  "beta1",
                              "beta2",       "epsilon",     "grad"};
  for (const bool gives_slots : {false, true}) {
    define_step(ops, gives_slots ? "ApplyAdamD" : "ApplyAdam",
                "A step of Adam, as in TensorFlow: the powers are beta^step, and epsilon is added "
                "to sqrt(v) before the correction of its bias.",
                {"var", "m", "v"}, coefficients, gives_slots ? 3 : 1)
        .attr("use_locking", false)
        .attr("use_nesterov", false)
        .lower(plain_adam);
  }
  define_step(ops, "ApplyAdamWithAmsgrad",
              "ApplyAdam with vhat, the largest v so far, under the root.",
              {"var", "m", "v", "vhat"}, coefficients)
      .attr("use_locking", false)
      .lower([](Value var, Value m, Value v, Value vhat, Value beta1_power, Value beta2_power,
                Value lr, Value beta1, Value beta2, Value epsilon, Value grad, bool) {
        return adam(var, m, v, vhat, beta1_power, beta2_power, lr, beta1, beta2, epsilon, grad,
                    false);
      });
  define_step(
      ops, "ApplyAdamW",
      "A step of PyTorch's AdamW. The powers are beta^(step - 1). With `amsgrad`, `max_grad_norm` "
      "is updated to the largest v so far.",
      {"var", "m", "v"},
      {"beta1_power", "beta2_power", "lr", "weight_decay", "beta1", "beta2", "epsilon", "grad"}, 3)
      .header(kExperimentOps)
      .optional_input("max_grad_norm", kNumbers | kComplex)
      .updates("max_grad_norm")
      .attr("amsgrad", false)
      .attr("maximize", false)
      .lower(adam_w);
  define_step(ops, "ApplyAdaMax", "A step of AdaMax, as in TensorFlow. The power is beta1^step.",
              {"var", "m", "v"}, {"beta1_power", "lr", "beta1", "beta2", "epsilon", "grad"})
      .attr("use_locking", false)
      .lower(ada_max);
});

}  // namespace
}  // namespace foothill::ops::ge

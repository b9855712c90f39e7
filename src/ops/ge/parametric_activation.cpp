// Activations with slopes, thresholds and gates, and the gradients that share their layouts.
#include "nn/activation.h"
#include "nn/activation_slope.h"
#include "nn/elementwise.h"
#include "nn/shape.h"
#include "nn/slice.h"
#include "nn/statistics.h"
#include "ops/ge/arithmetic.h"
#include "ops/ge/common.h"

namespace foothill::ops::ge {
namespace {

constexpr std::string_view kActivationHeader = "nn_activation.h";

// A vector of slopes runs along the channels, axis 1. Other shapes broadcast as in NumPy.
Value aligned_slopes(Value weight, Value x) {
  check_same_type(x, weight);
  if (weight.rank() == 1 && x.rank() == 0) return reshape(weight, {});
  if (weight.rank() != 1 || x.rank() < 3) return weight;
  return unsqueeze(weight, ir::axis_range(1, x.rank() - 1));
}

Value prelu(Value x, Value weight) {
  return nn::leaky_relu(x, broadcast_to(aligned_slopes(weight, x), x.shape()));
}

Values prelu_gradient(Value gradient, Value x, Value weight) {
  check_same_type(gradient, x);
  const Value slopes = widen(aligned_slopes(weight, x));
  const Value dy = widen(nn::with_shape(gradient, x.shape(), "grads"));
  const Value dx = select(x > 0, dy, dy * broadcast_to(slopes, x.shape()));
  const Value da = nn::sum_to_shape(select(x > 0, 0, dy * widen(x)), slopes.shape());
  return {cast(dx, x.dtype()), cast(reshape(da, weight.shape()), x.dtype())};
}

Value softplus(Value x, double beta, double threshold) {
  const Value scaled = widen(x) * beta;
  return select(scaled > threshold, x, cast(nn::softplus(scaled) / beta, x.dtype()));
}

Value celu(Value x, double alpha) {
  if (alpha == 0) fail("alpha is 0, and x is divided by it", "give another alpha");
  return nn::elu(x, alpha, 1, 1 / alpha);
}

Value soft_shrink(Value x, double lambd) {
  if (lambd < 0) fail(format("lambd is {}", lambd), "make it 0 or more");
  return cast(widen(x) - nn::clip(widen(x), -lambd, lambd), x.dtype());
}

Value threshold_at(Value x, Value threshold, std::optional<Value> value) {
  const DType common = promoted(x.dtype(), threshold.dtype());
  const auto spread = [&](Value v) {
    return broadcast_to(x.rank() == 0 ? reshape(v, {}) : v, x.shape());
  };
  const Value below = cast(x, common) <= spread(cast(threshold, common));
  return value ? select(below, spread(cast(*value, x.dtype())), x) : select(below, 0, x);
}

void define_curves(OpList& ops) {
  define_unary(ops, "PRelu", kNonlinearOps,
               "x, times `weight` where it is negative. A vector of weights runs along axis 1.",
               kFloats)
      .input("weight", kFloats)
      .lower(prelu);
  define(ops, "PReluGrad", kNonlinearOps, "The gradients of PRelu, for its input and its weights.")
      .input("grads", kFloats)
      .input("features", kFloats)
      .input("weights", kFloats)
      .output("dx")
      .output("da")
      .lower(prelu_gradient);
  define_unary(ops, "BNLL", kNonlinearOps, "log(1 + exp(x)).", kFloats).lower(nn::softplus);
  define_unary(ops, "SoftplusV2", kNonlinearOps,
               "log(1 + exp(beta * x)) / beta, or x where beta * x is above `threshold`.", kFloats)
      .attr("beta", 1.0)
      .attr("threshold", 20.0)
      .lower(softplus);
  define_unary(ops, "CeluV2", kNonlinearOps, "x > 0 ? x : alpha * (exp(x / alpha) - 1).", kFloats)
      .attr("alpha", 1.0)
      .lower(celu);
  define_unary(ops, "FastGelu", kNonlinearOps, "x * sigmoid(1.702 * x).", kFloats)
      .lower([](Value x) { return nn::swish(x, nn::kFastGeluBeta); });
  define_unary(ops, "HardMax", kElewiseOps,
               "1 at the first largest element along `axis`, and 0 elsewhere.", kFloats)
      .attr("axis", -1)
      .lower([](Value x, int64_t axis) {
        return nn::hardmax(x, {ir::normalize_axis(axis, x.rank())});
      });
}

void define_thresholds(OpList& ops) {
  const auto define_shrink = [&](std::string_view type, std::string_view doc) {
    return define(ops, type, kNonlinearOps, doc)
        .input("input_x", kFloats)
        .output("output_y")
        .attr("lambd", 0.5);
  };
  define_shrink("HardShrink", "The input, or 0 where its magnitude is at most `lambd`.")
      .lower([](Value x, double lambd) { return select(abs(widen(x)) <= lambd, 0, x); });
  define_shrink("SoftShrink", "The input, moved towards 0 by at most `lambd`.").lower(soft_shrink);
  define_unary(ops, "ThresholdedRelu", kNonlinearOps, "x where it is above `alpha`, else 0.",
               kFloats)
      .attr("alpha", 1.0)
      .lower([](Value x, double alpha) { return select(widen(x) > alpha, x, 0); });
  define_unary(ops, "ThresholdV2", kNonlinearOps,
               "`value`, by default 0, where x is at most `threshold`, else x.", kNumbers)
      .input("threshold", kNumbers)
      .optional_input("value", kNumbers)
      .lower(threshold_at);
}

// The two halves of a gated unit's input, widened.
struct Halves {
  Value first;
  Value second;
};

Halves halves(Value x, int64_t axis) {
  const Values parts = nn::split_evenly(widen(x), axis, 2);
  return {parts[0], parts[1]};
}

// `slopes` holds the derivatives of the result by each half.
Value gate_gradient(Value y_grad, Value x, int64_t axis, const Halves& slopes) {
  check_same_type(y_grad, x);
  const Value dy = widen(nn::with_shape(y_grad, slopes.first.shape(), "y_grad"));
  return ir::concat({cast(dy * slopes.first, x.dtype()), cast(dy * slopes.second, x.dtype())},
                    axis);
}

Values geglu(Value x, int64_t axis, int64_t approximate, bool activate_left) {
  if (approximate != 0 && approximate != 1) {
    fail(format("approximate is {}", approximate), "use 0 for the exact Gelu or 1 for tanh");
  }
  const auto [left, right] = halves(x, axis);
  const Value gate = (approximate == 1 ? nn::gelu_tanh : nn::gelu)(activate_left ? left : right);
  return {cast(gate * (activate_left ? right : left), x.dtype()), cast(gate, x.dtype())};
}

Value clipped_swiglu(Value x, std::optional<Value> group_index, int64_t axis, double alpha,
                     double limit, double bias, bool interleaved) {
  if (group_index) {
    fail_unsupported("group_index is connected, and what it selects is not documented",
                     "leave it unconnected, so that every row is computed");
  }
  auto [gate, linear] = halves(x, axis);
  if (interleaved) {
    const Expr count = gate.dim(axis);
    gate = slice(widen(x), axis, 0, count, 2);
    linear = slice(widen(x), axis, 1, count, 2);
  }
  return cast(nn::swish(minimum(gate, limit), alpha) * (nn::clip(linear, -limit, limit) + bias),
              x.dtype());
}

void define_gates(OpList& ops) {
  const auto define_gradient = [&](std::string_view of, std::string_view header) {
    return define(ops, format("{}Grad", of), header, format("The gradient of {}.", of))
        .input("y_grad", kFloats)
        .input("x", kFloats)
        .output("x_grad")
        .attr("dim", -1);
  };
  define_unary(ops, "GLU", kNonlinearOps,
               "a * sigmoid(b), for the halves a and b of x along `dim`.", kFloats)
      .attr("dim", -1)
      .lower([](Value x, int64_t axis) {
        const auto [a, b] = halves(x, axis);
        return cast(a * nn::sigmoid(b), x.dtype());
      });
  define_gradient("GLU", kNonlinearOps).lower([](Value y_grad, Value x, int64_t axis) {
    const auto [a, b] = halves(x, axis);
    const Value gate = nn::sigmoid(b);
    return gate_gradient(y_grad, x, axis, {gate, a * gate * (1 - gate)});
  });
  define_unary(ops, "SwiGlu", kActivationHeader,
               "swish(a) * b, for the halves a and b of x along `dim`.", kFloats)
      .attr("dim", -1)
      .lower([](Value x, int64_t axis) {
        const auto [a, b] = halves(x, axis);
        return cast(nn::swish(a) * b, x.dtype());
      });
  define_gradient("SwiGlu", kActivationHeader).lower([](Value y_grad, Value x, int64_t axis) {
    const auto [a, b] = halves(x, axis);
    return gate_gradient(y_grad, x, axis, {nn::swish_slope(a) * b, nn::swish(a)});
  });
  define_unary(ops, "GeGluV2", kExperimentOps,
               "One half of x along `dim` times the Gelu of the other, by default the second, and "
               "then that Gelu. `approximate` is 0 for the exact form and 1 for tanh.",
               kFloats)
      .output("gelu")
      .attr("dim", -1)
      .attr("approximate", 1)
      .attr("activate_left", false)
      .lower(geglu);
  define_unary(ops, "ClippedSwiglu", kActivationHeader,
               "a * sigmoid(alpha * a) * (b + bias), where a and b are the even and odd elements "
               "along `dim`, or its halves if not `interleaved`. a is at most `limit`, and b is "
               "within it either way, as in gpt-oss (unconfirmed). Refuses a `group_index`.",
               kFloats)
      .optional_input("group_index", kIndices)
      .attr("dim", -1)
      .attr("alpha", nn::kFastGeluBeta)
      .attr("limit", 7.0)
      .attr("bias", 1.0)
      .attr("interleaved", true)
      .lower(clipped_swiglu);
}

const OpFamily kParametricActivations([](OpList& ops) {
  define_curves(ops);
  define_thresholds(ops);
  define_gates(ops);
});

}  // namespace
}  // namespace foothill::ops::ge

// The gradients of elementwise functions, activations and softmax. At a kink each takes the side
// that the framework it comes from takes.
#include "nn/activation.h"
#include "nn/activation_slope.h"
#include "nn/arithmetic.h"
#include "nn/elementwise.h"
#include "ops/ge/common.h"

namespace foothill::ops::ge {
namespace {

using nn::as_real;

// The chain rule. `slope` is wide, and was worked out from `point`.
Value chain(Value dy, Value point, Value slope) {
  check_same_type(dy, point);
  return cast(as_real(dy) * slope, dy.dtype());
}

// The same for a slope of 1 or 0, which stops even an infinite dy.
Value pass_where(Value dy, Value point, Value passes) {
  check_same_type(dy, point);
  return select(passes, dy, 0);
}

struct Ports {
  std::string_view first;
  std::string_view second;
  std::string_view output;
};

constexpr Ports kOfResult{"y", "dy", "z"};
constexpr Ports kOfFeatures{"gradients", "features", "backprops"};

OpBuilder define_gradient(OpList& ops, std::string_view type, const Ports& ports,
                          std::string_view doc, DTypeSet types = kFloats,
                          std::string_view header = kNonlinearOps) {
  return define(ops, type, header, doc)
      .input(ports.first, types)
      .input(ports.second, types)
      .output(ports.output);
}

void define_function_gradients(OpList& ops) {
  constexpr DTypeSet kTypes = kFloats | kComplex;
  const auto define_from_result = [&](std::string_view of, std::string_view formula,
                                      DTypeSet types) {
    return define_gradient(ops, format("{}Grad", of), kOfResult,
                           format("The gradient of {} from its result y: {}. A complex y is "
                                  "conjugated, as in TensorFlow.",
                                  of, formula),
                           types, kElewiseOps);
  };
  define_gradient(ops, "AbsGrad", kOfResult, "The gradient of Abs at its input y: dy * sign(y).",
                  kFloats, kElewiseOps)
      .lower([](Value x, Value dy) { return dy * nn::sign(x); });
  define_from_result("Reciprocal", "-dy * y * y", kTypes).lower([](Value y, Value dy) {
    const Value wide = conjugate(widen(y));
    return chain(dy, y, -(wide * wide));
  });
  define_from_result("Sqrt", "0.5 * dy / y", kTypes).lower([](Value y, Value dy) {
    check_same_type(y, dy);
    return cast(0.5 * widen(dy) / conjugate(widen(y)), y.dtype());
  });
  define_from_result("Rsqrt", "-0.5 * dy * y^3", kTypes | kIntegers).lower([](Value y, Value dy) {
    const Value wide = conjugate(as_real(y));
    return chain(dy, y, -0.5 * wide * (wide * wide));
  });

  const auto define_squashing = [&](std::string_view of, std::string_view formula,
                                    Value (*slope)(Value y)) {
    define_gradient(ops, format("{}Grad", of), kOfResult,
                    format("The gradient of {} from its result y: {}. `complex_conj` conjugates y.",
                           of, formula),
                    kTypes)
        .attr("complex_conj", false)
        .lower([slope](Value y, Value dy, bool conjugates) {
          return chain(dy, y, slope(widen(conjugates ? conjugate(y) : y)));
        });
  };
  define_squashing("Sigmoid", "dy * y * (1 - y)", [](Value y) { return y * (1 - y); });
  define_squashing("Tanh", "dy * (1 - y * y)", [](Value y) { return (1 - y) * (1 + y); });
}

void define_extreme_gradient(OpList& ops, std::string_view of, bool is_maximum) {
  define(ops, format("{}Grad", of), kElewiseOps,
         format("The gradients of {}, summed to the shapes of x1 and x2. A tie goes to x1. An "
                "output that `grad_x` or `grad_y` turns off holds zeros.",
                of))
      .input("grads", kNumbers)
      .input("x1", kNumbers)
      .input("x2", kNumbers)
      .output("y1")
      .output("y2")
      .attr("grad_x", true)
      .attr("grad_y", true)
      .lower([is_maximum](Value dy, Value x1, Value x2, bool wants_first, bool wants_second) {
        const auto gradient = [&](bool is_wanted, Value x, Value wins) {
          return is_wanted ? nn::sum_to_shape(pass_where(dy, x, wins), x.shape())
                           : x.builder().full(dy.dtype(), x.shape(), 0);
        };
        const Value first_wins = is_maximum ? x1 >= x2 : x1 <= x2;
        return Values{gradient(wants_first, x1, first_wins),
                      gradient(wants_second, x2, ~first_wins)};
      });
}

Value shrink_gradient(Value dy, Value x, double lambd) {
  return pass_where(dy, x, ~(abs(widen(x)) <= lambd));
}

void define_piecewise_gradients(OpList& ops) {
  define_gradient(ops, "ReluGrad", kOfFeatures, "The gradients where features > 0, else 0.",
                  kNumbers)
      .lower([](Value dy, Value x) { return pass_where(dy, x, x > 0); });
  define_gradient(ops, "Relu6Grad", kOfFeatures, "The gradients where 0 < features < 6, else 0.",
                  kNumbers)
      .lower([](Value dy, Value x) { return pass_where(dy, x, (x > 0) & (x < 6)); });
  define_gradient(ops, "LeakyReluGrad", kOfFeatures,
                  "The gradients, times `negative_slope` where features are not positive.")
      .attr("negative_slope", 0.0)
      .lower([](Value dy, Value x, double slope) {
        check_same_type(dy, x);
        return select(x > 0, dy, cast(widen(dy) * slope, dy.dtype()));
      });
  define_gradient(ops, "ThresholdGradV2D", kOfFeatures,
                  "0 where features are at most `threshold`, else the gradients.", kNumbers)
      .required_attr<double>("threshold")
      .lower([](Value dy, Value x, double threshold) {
        return pass_where(dy, x, ~(as_real(x) <= threshold));
      });
  define_gradient(ops, "HardtanhGrad", {"result", "grad", "y"},
                  "0 where `result` reaches min_val or max_val, else `grad`.")
      .attr("min_val", -1.0)
      .attr("max_val", 1.0)
      .lower([](Value x, Value dy, double low, double high) {
        return pass_where(dy, x, ~((widen(x) <= low) | (widen(x) >= high)));
      });
  define_gradient(ops, "HardShrinkGrad", kOfFeatures, "The gradient of HardShrink.")
      .attr("lambd", 0.5)
      .lower(shrink_gradient);
  define_gradient(ops, "SoftShrinkGrad", {"input_grad", "input_x", "output_y"},
                  "The gradient of SoftShrink.")
      .attr("lambd", 0.5)
      .lower(shrink_gradient);
  define_gradient(ops, "HardSigmoidGrad", {"grads", "input_x", "y"}, "The gradient of HardSigmoid.")
      .attr("alpha", 0.16666666)
      .attr("beta", 0.5)
      .lower([](Value dy, Value x, double alpha, double beta) {
        const Value line = widen(x) * alpha + beta;
        return pass_where(cast(widen(dy) * alpha, dy.dtype()), x, (line > 0) & (line < 1));
      });
  define_gradient(ops, "HardSwishGrad", {"grad", "x", "y"}, "The gradient of HardSwish.")
      .lower([](Value dy, Value x) {
        return chain(dy, x, select(x <= -3, 0, select(x >= 3, 1, (widen(x) + 1.5) * (1.0 / 3))));
      });
}

Value elu_gradient(Value dy, Value point, double alpha, double scale, double input_scale,
                   bool is_result) {
  if (is_result && alpha < 0) {
    fail(format("alpha is {}, so the result does not show the sign of the input", alpha),
         "give the input of Elu, and unset is_result");
  }
  const Value wide = widen(point);
  const Value below_zero = is_result
                               ? wide + alpha * scale
                               : nn::scaled(exp(nn::scaled(wide, input_scale)), alpha * scale);
  return chain(dy, point, select(wide > 0, scale, nn::scaled(below_zero, input_scale)));
}

Value gelu_gradient(Value dy, Value x, const std::string& approximate) {
  if (approximate == "none") return chain(dy, x, nn::gelu_slope(widen(x)));
  if (approximate == "tanh") return chain(dy, x, nn::gelu_tanh_slope(widen(x)));
  fail_choice("approximate", approximate, "none or tanh");
}

void define_exponential_gradients(OpList& ops) {
  constexpr Ports kOfActivations{"grads", "activations", "y"};
  define_gradient(ops, "EluGrad", kOfActivations, "The gradient of Elu, from its result.")
      .lower([](Value dy, Value y) { return elu_gradient(dy, y, 1, 1, 1, true); });
  define_gradient(ops, "EluGradV2", kOfActivations,
                  "The gradient of Elu, from its input or, with `is_result`, its result.")
      .attr("alpha", 1.0)
      .attr("scale", 1.0)
      .attr("input_scale", 1.0)
      .attr("is_result", false)
      .lower(elu_gradient);
  define_gradient(ops, "SeluGrad", {"gradients", "outputs", "y"},
                  "The gradient of Selu, from its result. Integers truncate.", kNumbers)
      .lower([](Value dy, Value y) {
        const Value below_zero = as_real(y) + nn::kSeluAlpha * nn::kSeluScale;
        return chain(dy, y, select(y < 0, below_zero, nn::kSeluScale));
      });
  define_gradient(ops, "LogSigmoidGrad", {"grads", "features", "backprops"},
                  "The gradient of LogSigmoid.")
      .lower([](Value dy, Value x) { return chain(dy, x, nn::sigmoid(-widen(x))); });
  define_gradient(ops, "SoftplusGrad", kOfFeatures, "The gradient of Softplus.")
      .lower([](Value dy, Value x) { return chain(dy, x, nn::sigmoid(widen(x))); });
  define_gradient(ops, "SoftplusV2Grad", {"input_gradients", "input_features", "output_backprops"},
                  "The gradient of SoftplusV2.")
      .attr("beta", 1.0)
      .attr("threshold", 20.0)
      .lower([](Value dy, Value x, double beta, double threshold) {
        const Value scaled = widen(x) * beta;
        return chain(dy, x, select(scaled > threshold, 1, nn::sigmoid(scaled)));
      });
}

void define_self_gated_gradients(OpList& ops) {
  define_gradient(ops, "SiluGrad", {"dy", "x", "dx"}, "The gradient of x * sigmoid(x).")
      .lower([](Value dy, Value x) { return chain(dy, x, nn::swish_slope(widen(x))); });
  define_gradient(ops, "SwishGrad", {"grad", "x", "grad_x"},
                  "The gradient of Swish. x settles it, so the result y is not read.")
      .input("y", kFloats)
      .attr("scale", 1.0)
      .lower([](Value dy, Value x, Value, double scale) {
        return chain(dy, x, nn::swish_slope(widen(x), scale));
      });
  define_gradient(ops, "FastGeluGrad", {"dy", "x", "z"}, "The gradient of FastGelu.")
      .lower([](Value dy, Value x) {
        return chain(dy, x, nn::swish_slope(widen(x), nn::kFastGeluBeta));
      });
  define_gradient(ops, "GeluGrad", {"dy", "x", "z"},
                  "The gradient of Gelu, in the exact form as in PyTorch (unconfirmed). x settles "
                  "it, so the result y is not read.")
      .input("y", kFloats)
      .lower([](Value dy, Value x, Value) { return gelu_gradient(dy, x, "none"); });
  define_gradient(ops, "GeluGradV2", {"dy", "x", "z"}, "The gradient of GeluV2.", kFloats,
                  kExperimentOps)
      .attr("approximate", "none")
      .lower(gelu_gradient);
  define_gradient(ops, "MishGrad", {"grad", "x", "x_grad"},
                  "The gradient of Mish. `tanhx` is taken to be tanh(softplus(x)) (unconfirmed).")
      .optional_input("tanhx", kFloats)
      .lower([](Value dy, Value x, std::optional<Value> gate) {
        if (gate) gate = widen(*gate);
        return chain(dy, x, nn::mish_slope(widen(x), gate));
      });
}

// A softmax of halves may give float32, so its gradients take either. The first decides the type.
void define_softmax_gradients(OpList& ops) {
  define_gradient(ops, "SoftmaxGrad", {"softmax", "grad_softmax", "grad_x"},
                  "The gradient of SoftmaxV2, from its result.", kNumbers, kNormOps)
      .attr("axes", Ints{-1})
      .lower([](Value y, Value dy, const Ints& axes) {
        const Value along = reduce_sum(widen(dy) * widen(y), axes, ir::kKeepDims);
        return cast((widen(dy) - along) * widen(y), y.dtype());
      });
  define_gradient(ops, "LogSoftmaxGrad", {"grad", "x", "y"},
                  "The gradient of LogSoftmaxV2, from its result x.", kFloats, kNormOps)
      .attr("axis", Ints{-1})
      .lower([](Value dy, Value y, const Ints& axes) {
        const Value total = reduce_sum(widen(dy), axes, ir::kKeepDims);
        return cast(widen(dy) - exp(widen(y)) * total, dy.dtype());
      });
}

const OpFamily kElementwiseGradients([](OpList& ops) {
  define_function_gradients(ops);
  define_extreme_gradient(ops, "Maximum", true);
  define_extreme_gradient(ops, "Minimum", false);
  define_piecewise_gradients(ops);
  define_exponential_gradients(ops);
  define_self_gated_gradients(ops);
  define_softmax_gradients(ops);
});

}  // namespace
}  // namespace foothill::ops::ge

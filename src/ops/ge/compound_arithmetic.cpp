// Arithmetic that takes several steps, done in float32 for half types and rounded once.
#include <algorithm>

#include "nn/activation.h"
#include "nn/arithmetic.h"
#include "nn/elementwise.h"
#include "nn/sequence.h"
#include "ops/ge/arithmetic.h"
#include "ops/ge/common.h"

namespace foothill::ops::ge {
namespace {

// x1 + alpha * x2, or x1 - alpha * x2.
Value combine_scaled(Op op, Value x1, Value x2, std::optional<Value> alpha) {
  DType dtype = promoted(x1.dtype(), x2.dtype());
  if (alpha) dtype = promoted(dtype, alpha->dtype());
  const auto wide = [&](Value x) { return widen(cast(x, dtype)); };
  return cast(binary(op, wide(x1), alpha ? wide(*alpha) * wide(x2) : wide(x2)), dtype);
}

// input + value * x1 * x2, or input + value * x1 / x2.
template <Op kOp>
Value add_combined(Value input, Value x1, Value x2, Value value) {
  check_same_type(input, x1);
  check_same_type(input, x2);
  const Value wide = widen(input);
  return cast(wide + binary(kOp, cast(value, wide.dtype()) * widen(x1), widen(x2)), input.dtype());
}

// x with the number `value`. Integers stay exact, and wrap, if it is whole.
Value with_number(Op op, Value x, double value) {
  const bool is_whole =
      is_integer(x.dtype()) && Scalar(value).converted(x.dtype()).as_double() == value;
  return binary(op, is_whole ? x : nn::as_real(x), value);
}

template <Op kOp>
Value with_attribute(Value x, double value) {
  return cast(with_number(kOp, x, value), x.dtype());
}

Value axpy(Value x1, Value x2, double alpha) {
  check_same_type(x1, x2);
  const Value product = with_number(Op::kMul, x2, alpha);
  return cast(cast(x1, product.dtype()) + product, x1.dtype());
}

Value interpolate(Value start, Value end, Value weight) {
  check_same_type(start, end);
  const Value wide = widen(start);
  return cast(nn::lerp(wide, widen(end), cast(weight, wide.dtype())), start.dtype());
}

Value truncated_quotient(Value x1, Value x2) {
  check_same_type(x1, x2);
  return is_float(x1.dtype()) ? cast(trunc(widen(x1) / widen(x2)), x1.dtype()) : x1 / x2;
}

void define_scaled_sums(OpList& ops) {
  constexpr std::string_view kFractions =
      "With a fraction, integers are computed in float64 and truncated (unconfirmed).";
  define_unary(ops, "Adds", kElewiseOps, format("x + value. {}", kFractions), kNumbers)
      .required_attr<double>("value")
      .lower(with_attribute<Op::kAdd>);
  define_unary(ops, "Muls", kElewiseOps, format("x * value. {}", kFractions), kNumbers | kComplex)
      .required_attr<double>("value")
      .lower(with_attribute<Op::kMul>);
  define_binary(ops, "Axpy", format("x1 + alpha * x2. {}", kFractions))
      .required_attr<double>("alpha")
      .lower(axpy);
  define_binary(ops, "AxpyV2", "x1 + alpha * x2. Different types are promoted as in PyTorch.")
      .input("alpha", kNumbers)
      .lower(
          [](Value x1, Value x2, Value alpha) { return combine_scaled(Op::kAdd, x1, x2, alpha); });
  define_binary(ops, "Sxpy", "x1 - alpha * x2. Different types are promoted as in PyTorch.",
                kNumbers | kComplex)
      .optional_input("alpha", kNumbers | kComplex)
      .lower([](Value x1, Value x2, std::optional<Value> alpha) {
        return combine_scaled(Op::kSub, x1, x2, alpha);
      });

  const auto define_sum = [&](std::string_view type, std::string_view doc) {
    return define(ops, type, kElewiseOps, doc)
        .input("input_data", kNumbers)
        .input("x1", kNumbers)
        .input("x2", kNumbers)
        .input("value", kNumbers)
        .output("y");
  };
  define_sum("Addcmul", "input_data + value * x1 * x2.").lower(add_combined<Op::kMul>);
  define_sum("Addcdiv", "input_data + value * x1 / x2. Integers truncate (unconfirmed).")
      .lower(add_combined<Op::kDiv>);
  define(ops, "Lerp", kElewiseOps, "start + weight * (end - start).")
      .input("start", kFloats)
      .input("end", kFloats)
      .input("weight", kFloats)
      .output("y")
      .lower(interpolate);
}

void define_variants(OpList& ops) {
  define_unary(ops, "Inv", kElewiseOps, "1 / x. Integers truncate.", kNumbers | kComplex)
      .lower([](Value x) { return 1 / x; });
  define_binary(
      ops, "TruncateDiv",
      "x1 / x2, rounded towards zero. A complex quotient is not rounded, as in TensorFlow.",
      kNumbers | kComplex)
      .lower(truncated_quotient);
  define_binary(ops, "TruncateMod", "The remainder of TruncateDiv, with the sign of x1.")
      .lower(binary_primitive<Op::kRem>);
  define_binary(ops, "MulNoNan", "x1 * x2, or 0 where x2 is 0, whatever x1 is.",
                kNumbers | kComplex)
      .lower([](Value x1, Value x2) { return nn::times_unless_zero(x2, x1); });
  define_binary(ops, "Gcd", "The greatest common divisor of the magnitudes.", kIntegers)
      .lower([](Value x1, Value x2) {
        check_same_type(x1, x2);
        return nn::gcd(x1, x2);
      });
  define(ops, "ClipByValueV2", kElewiseOps,
         "min(max(x, clip_value_min), clip_value_max). Complex numbers have NumPy's order.")
      .input("x", kNumbers | kComplex)
      .input("clip_value_min", kNumbers | kComplex)
      .input("clip_value_max", kNumbers | kComplex)
      .output("y")
      .lower([](Value x, Value low, Value high) { return nn::clip(x, low, high); });
  define_unary(ops, "CastLike", kElewiseOps, "x as the type of `target`.")
      .input("target")
      .lower([](Value x, Value target) { return cast(x, target.dtype()); });
}

// Caffe's broadcasting. A parameter that is stored in the model has `num_axes` axes.
Value placed(Value parameter, Value x, int64_t axis, int64_t num_axes, bool is_stored) {
  check_same_type(x, parameter);
  if (is_stored ? num_axes == 0 : parameter.rank() == 0) {
    return widen(nn::as_scalar(parameter, "a parameter of no axes"));
  }
  axis = ir::normalize_axis(axis, x.rank());
  if (is_stored && parameter.rank() != (num_axes == -1 ? x.rank() - axis : num_axes)) {
    fail(format("num_axes is {}, but the parameter is {}", num_axes, parameter),
         "set num_axes to its rank");
  }
  return nn::broadcast_from_axis(widen(parameter), x, axis);
}

Value scale_layer(Value x, Value scale, std::optional<Value> bias, int64_t axis, int64_t num_axes,
                  bool is_stored) {
  Value y = widen(x) * placed(scale, x, axis, num_axes, is_stored);
  if (bias) y = y + placed(*bias, x, axis, num_axes, is_stored);
  return cast(y, x.dtype());
}

Value eltwise(const Values& x, int64_t count, int64_t mode, const graph::Floats& coefficients) {
  constexpr Op kModes[] = {Op::kMul, Op::kAdd, Op::kMax};
  if (mode < 0 || mode >= std::ssize(kModes)) {
    fail(format("mode is {}", mode), "use 0 for the product, 1 for the sum or 2 for the maximum");
  }
  check_count("N", count, x.size(), "inputs");
  if (x.empty()) fail("there is nothing to combine", "connect at least one input");
  if (!coefficients.empty()) check_count("N", count, coefficients.size(), "coefficients");
  if (kModes[mode] != Op::kAdd &&
      std::ranges::any_of(coefficients, [](double each) { return each != 1; })) {
    fail(format("coeff is set, but mode is {}", mode), "give coefficients only to a sum, mode 1");
  }
  const auto term = [&](size_t i) {
    check_same_type(x[0], x[i]);
    return nn::scaled(widen(x[i]), coefficients.empty() ? 1 : coefficients[i]);
  };
  Value result = term(0);
  for (size_t i = 1; i < x.size(); ++i) result = binary(kModes[mode], result, term(i));
  return cast(result, x[0].dtype());
}

void define_caffe_layers(OpList& ops) {
  define_unary(ops, "Bias", kElewiseOps,
               "x + bias, whose axes line up with those of x from `axis` on, as in Caffe.", kFloats)
      .input("bias", kFloats)
      .attr("axis", 1)
      .attr("num_axes", 1)
      .attr("bias_from_blob", true)
      .lower([](Value x, Value bias, int64_t axis, int64_t num_axes, bool is_stored) {
        return cast(widen(x) + placed(bias, x, axis, num_axes, is_stored), x.dtype());
      });
  define_unary(ops, "Scale", kNormOps,
               "x * scale + bias, whose axes line up with those of x from `axis` on, as in Caffe.",
               kFloats)
      .input("scale", kFloats)
      .optional_input("bias", kFloats)
      .attr("axis", 1)
      .attr("num_axes", 1)
      .attr("scale_from_blob", true)
      .lower(scale_layer);
  define_unary(ops, "Power", kMathOps, "shift + scale * x, to the power `power`.", kFloats)
      .attr("power", 1.0)
      .attr("scale", 1.0)
      .attr("shift", 0.0)
      .lower([](Value x, double power, double scale, double shift) {
        const Value base = nn::scaled(widen(x), scale) + shift;
        return cast(power == 1 ? base : pow(base, power), x.dtype());
      });
  define(ops, "Eltwise", kElewiseOps,
         "The product (`mode` 0), the sum weighted by `coeff` (1) or the maximum (2) of N tensors.")
      .dynamic_input("x", kFloats)
      .output("y")
      .required_attr<int64_t>("N")
      .attr("mode", 1)
      .attr("coeff", graph::Floats())
      .lower(eltwise);
}

const OpFamily kCompoundArithmetic([](OpList& ops) {
  define_scaled_sums(ops);
  define_variants(ops);
  define_caffe_layers(ops);
});

}  // namespace
}  // namespace foothill::ops::ge

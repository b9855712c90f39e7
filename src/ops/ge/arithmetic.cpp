// Elementwise arithmetic on two or more tensors, which broadcast as in NumPy.
#include "ops/ge/arithmetic.h"

#include "nn/arithmetic.h"
#include "ops/ge/common.h"

namespace foothill::ops::ge {

DType promoted(DType a, DType b) {
  if (a == b) return a;
  if (is_complex(a) || is_complex(b)) return complex_type(promoted(real_type(a), real_type(b)));
  if (plain_type(a) == plain_type(b)) return a == plain_type(a) ? b : a;
  if (is_float(a) != is_float(b)) return is_float(a) ? a : b;
  if (is_half(a) && is_half(b)) return DType::kF32;
  if (is_signed_integer(a) == is_signed_integer(b)) return size_of(a) > size_of(b) ? a : b;
  const auto signed_size = [](DType dtype) {
    return size_of(dtype) * (is_signed_integer(dtype) ? 1 : 2);
  };
  for (const DType wide : kSignedIntegers.members()) {
    if (size_of(wide) >= signed_size(a) && size_of(wide) >= signed_size(b)) return wide;
  }
  fail(format("no integer type holds both {} and {}", a, b), "cast the inputs to one type");
}

int64_t bias_axis(Value x, const std::string& layout) {
  const bool channels_last = layout == "NHWC" || layout == "NDHWC";
  if (!channels_last && layout != "NCHW" && layout != "NCDHW") {
    fail_choice("data_format", layout, "NHWC, NDHWC, NCHW or NCDHW");
  }
  return ir::normalize_axis(channels_last ? -1 : 1, x.rank());
}

namespace {

constexpr DTypeSet kAllNumbers = kNumbers | kComplex;

Value multiply(Value x1, Value x2) {
  const DType dtype = promoted(x1.dtype(), x2.dtype());
  return cast(x1, dtype) * cast(x2, dtype);
}

Value power(Value x1, Value x2) {
  // The exponent keeps its type: as a half, 2049 would be even.
  return nn::power(cast(x1, promoted(x1.dtype(), x2.dtype())), x2);
}

Value real_divide(Value x1, Value x2) {
  check_same_type(x1, x2);
  return x1.dtype() == DType::kBool ? cast(x1, DType::kF32) / cast(x2, DType::kF32) : x1 / x2;
}

Value floor_divide(Value x1, Value x2) {
  check_same_type(x1, x2);
  return nn::floor_divide(x1, x2);
}

Value floor_modulo(Value x1, Value x2) {
  const Value result = nn::floor_modulo(x1, x2);
  return is_float(x1.dtype()) ? result : select(equal(x2, 0), x1, result);
}

Value squared_difference(Value x1, Value x2) {
  check_same_type(x1, x2);
  const Value difference = widen(x1) - widen(x2);
  return cast(difference * conjugate(difference), x1.dtype());
}

Value add_all(const Values& x, int64_t count) {
  check_count("N", count, x.size(), "inputs");
  if (x.empty()) fail("there is nothing to add", "connect at least one input");
  Value sum = widen(x[0]);
  for (size_t i = 1; i < x.size(); ++i) {
    check_same_type(x[0], x[i]);
    sum = sum + widen(x[i]);
  }
  return cast(sum, x[0].dtype());
}

Value add_bias(Value x, Value bias, const std::string& layout) {
  const int64_t axis = bias_axis(x, layout);
  const auto mismatch = [&] {
    return Problem{format("the bias {} does not match axis {} of {}", bias, axis, x),
                   "give a vector with an element for each channel, or change data_format"};
  };
  x.builder().require(bias.rank() == 1 ? is_equal(bias.dim(0), x.dim(axis)) : 0, mismatch);
  return x + view(bias, x.shape(), {coordinates_of(x.shape())[axis]});
}

const OpFamily kArithmetic([](OpList& ops) {
  for (const char* type : {"Add", "AddV2"}) {
    define_binary(ops, type, "x1 + x2.", kAllNumbers).lower(binary_primitive<Op::kAdd>);
  }
  define_binary(ops, "Sub", "x1 - x2.", kAllNumbers).lower(binary_primitive<Op::kSub>);
  define_binary(ops, "Mul", "x1 * x2. Different types are promoted as in PyTorch.", kAllNumbers)
      .lower(multiply);
  define_binary(ops, "Pow", "x1 to the power x2. Different types are promoted as in PyTorch.",
                kAllNumbers)
      .lower(power);

  define_binary(ops, "Div", "x1 / x2. Integers truncate, as in TensorFlow (unconfirmed).",
                kAllNumbers)
      .lower(binary_primitive<Op::kDiv>);
  define_binary(ops, "RealDiv",
                "x1 / x2. Bools give float32. Integers truncate, as in TensorFlow (unconfirmed).",
                kAnyType)
      .lower(real_divide);
  define_binary(ops, "DivNoNan", "x1 / x2, or 0 where x2 is 0.").lower([](Value x1, Value x2) {
    return select(equal(x2, 0), 0, x1 / x2);
  });
  define_binary(ops, "Xdivy", "x1 / x2, or 0 where x1 is 0.", kFloats | kComplex)
      .lower([](Value x1, Value x2) { return select(equal(x1, 0), 0, x1 / x2); });
  define_binary(ops, "FloorDiv",
                "x1 / x2, rounded down. Refuses complex numbers, for which nothing defines that.")
      .lower(floor_divide);
  define_binary(ops, "FloorMod",
                "The remainder of FloorDiv, with the sign of x2. An integer modulo 0 is x1.")
      .lower(floor_modulo);
  define_binary(ops, "Mod",
                "The remainder of x1 / x2, with the sign of x1 as in TensorFlow (unconfirmed).")
      .lower(binary_primitive<Op::kRem>);

  define_binary(ops, "Maximum", "The larger of x1 and x2, or NaN if either is.")
      .lower(binary_primitive<Op::kMax>);
  define_binary(ops, "Minimum", "The smaller of x1 and x2, or NaN if either is.")
      .lower(binary_primitive<Op::kMin>);
  define_binary(ops, "SquaredDifference", "The square of the magnitude of x1 - x2.", kAllNumbers)
      .lower(squared_difference);
  define_binary(ops, "Atan2", "The angle of the point (x2, x1).", kFloats)
      .lower(binary_primitive<Op::kAtan2>);

  for (const char* type : {"AddN", "AccumulateNV2"}) {
    define(ops, type, kElewiseOps, "The sum of N tensors.")
        .dynamic_input("x", kAllNumbers)
        .output("y")
        .required_attr<int64_t>("N")
        .lower(add_all);
  }
  define(ops, "BiasAdd", kElewiseOps, "Adds a vector along the channel axis of `data_format`.")
      .input("x", kAllNumbers)
      .input("bias", kAllNumbers)
      .output("y")
      .attr("data_format", "NHWC")
      .lower(add_bias);
});

}  // namespace
}  // namespace foothill::ops::ge

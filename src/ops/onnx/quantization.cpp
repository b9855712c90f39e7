// Quantising, dequantising, packing, and products of quantised matrices.
#include "nn/quantization.h"

#include "nn/packing.h"
#include "nn/sequence.h"
#include "nn/shape.h"
#include "ops/onnx/microsoft/common.h"
#include "ops/onnx/quantized_types.h"

namespace foothill::onnx {
namespace {

using std::optional;

constexpr DTypeSet kCodes = kBytes | kNarrow | DTypeSet{DType::kI16, DType::kU16};
constexpr DTypeSet kInt32s{DType::kI32};
constexpr DTypeSet kScales = kSingleOrLess | DTypeSet{DType::kF8E8M0};
constexpr DTypeSet kWords{DType::kU8, DType::kU32};

// Which elements of a tensor share a scale and a zero point.
struct Granularity {
  int64_t axis;
  int64_t block_size;

  Value fit(Value parameter, Value x, std::string_view what) const {
    if (block_size == 0 || parameter.count() == 1) return nn::per_axis(parameter, x, axis, what);
    return nn::per_block(parameter, x, axis, block_size, what);
  }
  OptionalValue fit(OptionalValue parameter, Value x, std::string_view what) const {
    return parameter ? OptionalValue(fit(*parameter, x, what)) : std::nullopt;
  }
};

DType code_type(OptionalValue zero_point, int64_t output_dtype) {
  if (output_dtype == 0) return zero_point ? zero_point->dtype() : DType::kU8;
  const DType dtype = dtype_among(kCodes, "output_dtype", output_dtype);
  if (zero_point && zero_point->dtype() != dtype) {
    fail(format("output_dtype is {} but y_zero_point is {}", dtype, zero_point->dtype()),
         "give both the same type");
  }
  return dtype;
}

Value quantize(Value x, Value scale, OptionalValue zero_point, const Granularity& granularity,
               DType precision, DType dtype, bool saturate) {
  const Value steps = cast(x, precision) / granularity.fit(cast(scale, precision), x, "y_scale");
  return nn::to_codes(steps, granularity.fit(zero_point, x, "y_zero_point"), dtype, saturate);
}

// From opset 23 on, the standard says in which type the division is done.
DType division_type(int64_t opset, Value scale, int64_t precision) {
  if (precision != 0) return dtype_among(kFloats, "precision", precision);
  if (scale.dtype() == DType::kI32) return DType::kF64;
  return opset >= 23 && is_float(scale.dtype()) ? scale.dtype() : DType::kF32;
}

Value dequantize(Value x, Value scale, OptionalValue zero_point, const Granularity& granularity,
                 int64_t output_dtype) {
  if (output_dtype == 0 && is_narrow(scale.dtype())) {
    fail(format("the result cannot have the type of x_scale, {}", scale.dtype()),
         "set output_dtype");
  }
  const Value y = nn::dequantize(x, granularity.fit(scale, x, "x_scale"),
                                 granularity.fit(zero_point, x, "x_zero_point"));
  return cast(y, output_dtype == 0 ? scale.dtype()
                                   : dtype_among(kSingleOrLess, "output_dtype", output_dtype));
}

Value quantized_matmul(Value a, Value a_scale, Value a_zero_point, Value b, Value b_scale,
                       Value b_zero_point, Value y_scale, Value y_zero_point) {
  const Value sums = cast(nn::centred_matmul(a, a_zero_point, b, b_zero_point), DType::kF32);
  Value factor = nn::per_row(widen(a_scale), a, "a_scale") *
                 nn::per_column(widen(b_scale), b, "b_scale") /
                 nn::as_scalar(widen(y_scale), "y_scale");
  // A product with a vector has lost an axis, which the other side's scales may still have.
  if (b.rank() == 1 && factor.rank() >= 2) factor = squeeze(factor, {-1});
  if (a.rank() == 1 && factor.rank() >= 2) factor = squeeze(factor, {-2});
  return nn::to_codes(sums * factor, nn::as_scalar(y_zero_point, "y_zero_point"),
                      y_zero_point.dtype());
}

nn::Packing packing_of(optional<int64_t> bits, optional<int64_t> radix, optional<int64_t> group) {
  if (bits && !radix && !group) return nn::Packing::of_bits(*bits);
  if (!bits && radix && group) return {*radix, *group};
  fail("its attributes do not say how codes are packed",
       "set either bits, or both radix and group_size");
}

OpBuilder quantize_op(OpBuilder op) {
  return op.input("x", kSingleOrLess | kInt32s)
      .input("y_scale", kScales | kInt32s)
      .optional_input("y_zero_point", kCodes)
      .output("y")
      .attr("axis", 1);
}

OpBuilder dequantize_op(OpBuilder op) {
  return op.input("x", kCodes | kInt32s)
      .input("x_scale", kScales)
      .optional_input("x_zero_point", kCodes | kInt32s)
      .output("y")
      .attr("axis", 1);
}

OpBuilder packing_op(OpBuilder op) {
  return op.output("Y")
      .attr("axis", -1)
      .optional_attr<int64_t>("bits")
      .optional_attr<int64_t>("radix")
      .optional_attr<int64_t>("group_size");
}

void define_conversions(OpList& ops) {
  quantize_op(ops.onnx("QuantizeLinear", 10))
      .attr("block_size", 0)
      .attr("output_dtype", 0)
      .attr("precision", 0)
      .attr("saturate", true)
      .lower([](const OpContext& context, Value x, Value scale, OptionalValue zero_point,
                int64_t axis, int64_t block_size, int64_t dtype, int64_t precision, bool saturate) {
        return quantize(x, scale, zero_point, {axis, block_size},
                        division_type(context.node.version, scale, precision),
                        code_type(zero_point, dtype), saturate);
      });
  quantize_op(ops.add(kMicrosoftDomain, "QuantizeLinear"))
      .lower([](Value x, Value scale, OptionalValue zero_point, int64_t axis) {
        return quantize(x, scale, zero_point, {axis, 0}, DType::kF32, code_type(zero_point, 0),
                        true);
      });
  dequantize_op(ops.onnx("DequantizeLinear", 10))
      .attr("block_size", 0)
      .attr("output_dtype", 0)
      .lower([](Value x, Value scale, OptionalValue zero_point, int64_t axis, int64_t block_size,
                int64_t dtype) {
        return dequantize(x, scale, zero_point, {axis, block_size}, dtype);
      });
  dequantize_op(ops.add(kMicrosoftDomain, "DequantizeLinear"))
      .lower([](Value x, Value scale, OptionalValue zero_point, int64_t axis) {
        return dequantize(x, scale, zero_point, {axis, 0}, 0);
      });
  ops.onnx("DynamicQuantizeLinear", 11)
      .input("x", {DType::kF32})
      .output("y")
      .output("y_scale")
      .output("y_zero_point")
      .lower([](Value x) {
        const nn::Quantized y = nn::quantize_dynamically(x);
        return Values{y.codes, y.scale, y.zero_point};
      });
}

void define_products(OpList& ops) {
  ops.onnx("MatMulInteger", 10)
      .input("A", kBytes)
      .input("B", kBytes)
      .optional_input("a_zero_point", kBytes)
      .optional_input("b_zero_point", kBytes)
      .output("Y")
      .lower([](Value a, Value b, OptionalValue a_zero_point, OptionalValue b_zero_point) {
        return nn::centred_matmul(a, a_zero_point, b, b_zero_point);
      });
  ops.onnx("QLinearMatMul", 10)
      .input("a", kBytes | kFloat8s)
      .input("a_scale", kSingleOrLess)
      .input("a_zero_point", kBytes | kFloat8s)
      .input("b", kBytes | kFloat8s)
      .input("b_scale", kSingleOrLess)
      .input("b_zero_point", kBytes | kFloat8s)
      .input("y_scale", kSingleOrLess)
      .input("y_zero_point", kBytes | kFloat8s)
      .output("y")
      .lower(quantized_matmul);
}

void define_packing(OpList& ops) {
  packing_op(ops.onnx("Pack", 29).input("X", {DType::kU8}))
      .attr("output_type", 2)
      .lower([](Value x, int64_t axis, optional<int64_t> bits, optional<int64_t> radix,
                optional<int64_t> group, int64_t word) {
        return nn::pack(x, axis, packing_of(bits, radix, group),
                        dtype_among(kWords, "output_type", word));
      });
  packing_op(ops.onnx("Unpack", 29).input("X", kWords).input("count", kIndices))
      .lower([](Value x, Value count, int64_t axis, optional<int64_t> bits, optional<int64_t> radix,
                optional<int64_t> group) {
        return nn::unpack(x, axis, packing_of(bits, radix, group),
                          nn::checked_size(x.builder(), as_size(count, "count"), "count"));
      });
}

const OpFamily kQuantization([](OpList& ops) {
  define_conversions(ops);
  define_products(ops);
  define_packing(ops);
});

}  // namespace
}  // namespace foothill::onnx

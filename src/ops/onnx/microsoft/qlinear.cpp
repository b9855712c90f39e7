// The operators that static quantisation puts between one QLinearConv and the next. Each is its
// float operator between a dequantisation and a quantisation.
#include "nn/activation.h"
#include "nn/arithmetic.h"
#include "nn/quantization.h"
#include "nn/reduction.h"
#include "nn/sequence.h"
#include "nn/shape.h"
#include "ops/onnx/microsoft/common.h"
#include "ops/onnx/quantized_types.h"

namespace foothill::onnx {
namespace {

constexpr DTypeSet kScale{DType::kF32};

OptionalValue single(OptionalValue zero_point) {
  return zero_point ? OptionalValue(nn::as_scalar(*zero_point, "a zero point")) : std::nullopt;
}

Value real(Value codes, Value scale, OptionalValue zero_point) {
  return nn::dequantize(codes, nn::as_scalar(scale, "a scale"), single(zero_point));
}

// The codes have the type of the zero point, or else that of `like`.
Value coded(Value x, Value scale, OptionalValue zero_point, Value like) {
  return nn::to_codes(x / nn::as_scalar(scale, "the output's scale"), single(zero_point),
                      zero_point.value_or(like).dtype());
}

Value global_average_pool(Value x, Value x_scale, OptionalValue x_zero_point, Value y_scale,
                          OptionalValue y_zero_point, bool channels_last) {
  const int64_t first = channels_last ? 1 : 2;
  const Ints axes = ir::axis_range(first, first + x.rank() - 2);
  return coded(nn::mean(real(x, x_scale, x_zero_point), axes, kKeepDims), y_scale, y_zero_point, x);
}

Value quantized_concat(Value y_scale, Value y_zero_point, const Values& inputs, int64_t axis) {
  if (inputs.size() % 3 != 0) {
    fail(format("it has {} inputs after Y_zero_point", inputs.size()),
         "give a tensor, a scale and a zero point for each part");
  }
  Values parts;
  for (size_t i = 0; i < inputs.size(); i += 3) {
    parts.push_back(
        coded(real(inputs[i], inputs[i + 1], inputs[i + 2]), y_scale, y_zero_point, inputs[i]));
  }
  return concat(parts, axis);
}

Value gemm(Value a, Value a_scale, Value a_zero_point, Value b, Value b_scale, Value b_zero_point,
           OptionalValue c, OptionalValue y_scale, OptionalValue y_zero_point, double alpha,
           bool transpose_a, bool transpose_b) {
  require_rank(a, 2, "A");
  require_rank(b, 2, "B");
  require_together(y_scale, y_zero_point, "y_scale and y_zero_point");
  if (transpose_a) a = nn::swap_last_axes(a);
  if (transpose_b) b = nn::swap_last_axes(b);
  Value sums = nn::centred_matmul(a, single(a_zero_point), b, b_zero_point);
  if (c) sums = sums + broadcast_to(*c, sums.shape());
  const Value factor =
      nn::scaled(nn::as_scalar(a_scale, "a_scale"), alpha) * nn::per_column(b_scale, b, "b_scale");
  const Value y = nn::dequantize(sums, factor, std::nullopt);
  return y_scale ? coded(y, *y_scale, y_zero_point, a) : y;
}

OpBuilder with_codes(OpBuilder op, std::string_view name) {
  return op.input(name, kBytes)
      .input(format("{}_scale", name), kScale)
      .optional_input(format("{}_zero_point", name), kBytes);
}

OpBuilder with_result(OpBuilder op, std::string_view name) {
  return op.input(format("{}_scale", name), kScale)
      .optional_input(format("{}_zero_point", name), kBytes)
      .output(name);
}

OpBuilder unary_op(OpList& ops, std::string_view type) {
  return with_result(with_codes(ops.add(kMicrosoftDomain, type), "X"), "Y");
}

void define_binary(OpList& ops, std::string_view type, Op op) {
  with_result(with_codes(with_codes(ops.add(kMicrosoftDomain, type), "A"), "B"), "C")
      .lower([op](Value a, Value a_scale, OptionalValue a_zero, Value b, Value b_scale,
                  OptionalValue b_zero, Value scale, OptionalValue zero) {
        return coded(binary(op, real(a, a_scale, a_zero), real(b, b_scale, b_zero)), scale, zero,
                     a);
      });
}

const OpFamily kQLinear([](OpList& ops) {
  define_binary(ops, "QLinearAdd", Op::kAdd);
  define_binary(ops, "QLinearMul", Op::kMul);
  unary_op(ops, "QLinearSigmoid")
      .lower([](Value x, Value x_scale, OptionalValue x_zero, Value scale, OptionalValue zero) {
        return coded(nn::sigmoid(real(x, x_scale, x_zero)), scale, zero, x);
      });
  unary_op(ops, "QLinearLeakyRelu")
      .attr("alpha", 0.01F)
      .lower([](Value x, Value x_scale, OptionalValue x_zero, Value scale, OptionalValue zero,
                double alpha) {
        return coded(nn::leaky_relu(real(x, x_scale, x_zero), alpha), scale, zero, x);
      });
  unary_op(ops, "QLinearGlobalAveragePool").attr("channels_last", false).lower(global_average_pool);
  ops.add(kMicrosoftDomain, "QLinearConcat")
      .input("Y_scale", kScale)
      .input("Y_zero_point", kBytes)
      .dynamic_input("inputs", kBytes | kScale)
      .output("Y")
      .required_attr<int64_t>("axis")
      .lower(quantized_concat);
  ops.add(kMicrosoftDomain, "QGemm")
      .input("A", kBytes)
      .input("a_scale", kScale)
      .input("a_zero_point", kBytes)
      .input("B", kBytes)
      .input("b_scale", kScale)
      .input("b_zero_point", kBytes)
      .optional_input("C", {DType::kI32})
      .optional_input("y_scale", kScale)
      .optional_input("y_zero_point", kBytes)
      .output("Y")
      .attr("alpha", 1.0)
      .attr("transA", false)
      .attr("transB", false)
      .lower(gemm);
});

}  // namespace
}  // namespace foothill::onnx

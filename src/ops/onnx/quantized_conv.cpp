// Convolutions of quantised images.
#include "nn/conv.h"
#include "nn/quantization.h"
#include "nn/sequence.h"
#include "ops/onnx/quantized_types.h"
#include "ops/onnx/window.h"

namespace foothill::onnx {
namespace {

// The image is centred first, so that its padding stands for zero.
Value centred_conv(Value x, OptionalValue x_zero_point, Value w, OptionalValue w_zero_point,
                   OptionalValue bias, const nn::Window& window, int64_t group,
                   const Ints& kernel_shape) {
  check_kernel_shape(w, kernel_shape);
  if (x_zero_point) x_zero_point = nn::as_scalar(*x_zero_point, "x_zero_point");
  if (w_zero_point) w_zero_point = nn::per_axis(*w_zero_point, w, 0, "w_zero_point");
  return nn::conv(nn::centred(x, x_zero_point), nn::centred(w, w_zero_point), bias, window, group);
}

Value integer_conv(Value x, Value w, OptionalValue x_zero_point, OptionalValue w_zero_point,
                   const std::string& auto_pad, const Ints& dilations, const Ints& pads,
                   const Ints& strides, int64_t group, const Ints& kernel_shape) {
  return centred_conv(x, x_zero_point, w, w_zero_point, std::nullopt,
                      window_from(auto_pad, dilations, pads, strides), group, kernel_shape);
}

Value quantized_conv(Value x, Value x_scale, Value x_zero_point, Value w, Value w_scale,
                     Value w_zero_point, Value y_scale, Value y_zero_point, OptionalValue bias,
                     const std::string& auto_pad, const Ints& dilations, const Ints& pads,
                     const Ints& strides, int64_t group, const Ints& kernel_shape) {
  const Value sums =
      centred_conv(x, x_zero_point, w, w_zero_point, bias,
                   window_from(auto_pad, dilations, pads, strides), group, kernel_shape);
  const Value factor = nn::as_scalar(x_scale, "x_scale") *
                       nn::per_axis(w_scale, sums, 1, "w_scale") /
                       nn::as_scalar(y_scale, "y_scale");
  return nn::to_codes(cast(sums, DType::kF32) * factor, nn::as_scalar(y_zero_point, "y_zero_point"),
                      y_zero_point.dtype());
}

OpBuilder conv_op(OpBuilder op) {
  return with_window_attrs(op.output("y")).attr("group", 1).attr("kernel_shape", Ints{});
}

const OpFamily kQuantizedConvolutions([](OpList& ops) {
  conv_op(ops.onnx("ConvInteger", 10))
      .input("x", kBytes)
      .input("w", kBytes)
      .optional_input("x_zero_point", kBytes)
      .optional_input("w_zero_point", kBytes)
      .lower(integer_conv);
  conv_op(ops.onnx("QLinearConv", 10))
      .input("x", kBytes)
      .input("x_scale", {DType::kF32})
      .input("x_zero_point", kBytes)
      .input("w", kBytes)
      .input("w_scale", {DType::kF32})
      .input("w_zero_point", kBytes)
      .input("y_scale", {DType::kF32})
      .input("y_zero_point", kBytes)
      .optional_input("B", {DType::kI32})
      .lower(quantized_conv);
});

}  // namespace
}  // namespace foothill::onnx

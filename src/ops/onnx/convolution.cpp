// Convolutions.
#include "nn/activation.h"
#include "nn/conv.h"
#include "ops/onnx/window.h"

namespace foothill::onnx {
namespace {

Value conv(Value x, Value weights, OptionalValue bias, const std::string& auto_pad,
           const Ints& dilations, const Ints& pads, const Ints& strides, int64_t group,
           const Ints& kernel_shape) {
  check_kernel_shape(weights, kernel_shape);
  return nn::conv(x, weights, bias, window_from(auto_pad, dilations, pads, strides), group);
}

Value conv_transpose(Value x, Value weights, OptionalValue bias, const std::string& auto_pad,
                     const Ints& dilations, const Ints& pads, const Ints& strides, int64_t group,
                     const Ints& kernel_shape, const Ints& output_padding, Ints output_shape) {
  check_kernel_shape(weights, kernel_shape);
  // Some exporters list the batch and the channels too.
  if (x.rank() > 2 && std::ssize(output_shape) == x.rank()) {
    output_shape.erase(output_shape.begin(), output_shape.begin() + 2);
  }
  return nn::conv_transpose(x, weights, bias, window_from(auto_pad, dilations, pads, strides),
                            group, output_padding, ir::to_shape(output_shape));
}

Value deform_conv(Value x, Value weights, Value offsets, OptionalValue bias, OptionalValue mask,
                  const Ints& dilations, const Ints& pads, const Ints& strides, int64_t group,
                  const Ints& kernel_shape, int64_t offset_group) {
  check_kernel_shape(weights, kernel_shape);
  return nn::deformable_conv(x, weights, bias, {strides, dilations, pads}, group,
                             {offsets, mask, offset_group});
}

Value col2im(Value columns, Value image_shape, Value block_shape, const Ints& dilations,
             const Ints& pads, const Ints& strides) {
  return nn::columns_to_image(columns, as_sizes(image_shape), as_sizes(block_shape),
                              {strides, dilations, pads});
}

Values causal_conv(Value x, Value weights, OptionalValue bias, OptionalValue past,
                   const std::string& activation, int64_t dilation) {
  const bool gated =
      choice<bool>("activation", activation, {{"none", false}, {"silu", true}, {"swish", true}});
  require_rank(x, 3, "input");
  require_rank(weights, 3, "weight");
  if (dilation < 1) fail(format("dilation is {}", dilation), "make it at least 1");
  ir::Builder& builder = x.builder();
  const Expr history = max(weights.dim(2) - 1, 0) * dilation;
  if (!past) past = builder.full(x.dtype(), {x.dim(0), x.dim(1), history}, 0);
  builder.require_equal(past->dim(-1), history, [&] {
    return Problem{format("past_state is {}", *past),
                   format("give it the last {} samples of each channel", history)};
  });
  const Value samples = ir::concat({*past, x}, 2);
  const Value state = slice(samples, 2, x.dim(2), history);

  // One element of padding gives an empty input a window too. The extra result is dropped.
  const nn::Window window{.dilations = {dilation}, .pads = {0, 1}};
  const Value sums = nn::conv(widen(samples), widen(weights), bias, window,
                              ir::require_static(builder, weights.dim(0)));
  const Value y = slice(sums, 2, 0, x.dim(2));
  return {cast(gated ? nn::swish(y) : y, x.dtype()), state};
}

OpBuilder conv_op(OpBuilder op) {
  op.input("X", kFloats).input("W", kFloats).optional_input("B", kFloats).output("Y");
  return with_window_attrs(op).attr("group", 1).attr("kernel_shape", Ints{});
}

const OpFamily kConvolutions([](OpList& ops) {
  conv_op(ops.onnx("Conv")).lower(conv);
  conv_op(ops.onnx("ConvTranspose"))
      .attr("output_padding", Ints{})
      .attr("output_shape", Ints{})
      .lower(conv_transpose);
  ops.onnx("DeformConv", 19)
      .input("X", kFloats)
      .input("W", kFloats)
      .input("offset", kFloats)
      .optional_input("B", kFloats)
      .optional_input("mask", kFloats)
      .output("Y")
      .attr("dilations", Ints{})
      .attr("pads", Ints{})
      .attr("strides", Ints{})
      .attr("group", 1)
      .attr("kernel_shape", Ints{})
      .attr("offset_group", 1)
      .lower(deform_conv);
  ops.onnx("Col2Im", 18)
      .input("input", kNumbers)
      .input("image_shape", kIndices)
      .input("block_shape", kIndices)
      .output("output")
      .attr("dilations", Ints{})
      .attr("pads", Ints{})
      .attr("strides", Ints{})
      .lower(col2im);
  ops.onnx("CausalConvWithState", 27)
      .input("input", kFloats)
      .input("weight", kFloats)
      .optional_input("bias", kFloats)
      .optional_input("past_state", kFloats)
      .output("output")
      .output("present_state")
      .attr("activation", "none")
      .attr("dilation", 1)
      .lower(causal_conv);
});

}  // namespace
}  // namespace foothill::onnx

#include "ops/ge/pool_window.h"

namespace foothill::ops::ge {

PoolWindow::PoolWindow(const OpContext& context, std::string_view port,
                       const PoolAttributes& attributes)
    : layout_(context.input_format(port), attributes.data_format, attributes.rank),
      is_global_(attributes.is_global) {
  if (is_global_) return;
  const ImageLayout lists(attributes.data_format, attributes.rank);
  kernel_ = ir::to_shape(lists.spatial(attributes.ksize, "ksize"));
  window_.strides = lists.spatial(attributes.strides, "strides");
  window_.dilations = lists.spatial(attributes.dilations, "dilation");
  if (attributes.padding == "CALCULATED") {
    window_.pads = window_pads(attributes.pads, attributes.rank);
    window_.ceil_mode = attributes.ceil_mode;
  } else if (attributes.padding == "SAME") {
    window_.padding = nn::Padding::kSameUpper;
  } else if (attributes.padding != "VALID") {
    fail_choice("the padding", attributes.padding, "SAME, VALID or CALCULATED");
  }
}

ir::Shape PoolWindow::kernel(const ir::Shape& image) const {
  return is_global_ ? ir::Shape(image.begin() + 2, image.end()) : kernel_;
}

Value PoolWindow::maximum(Value x) const {
  x = layout_.read(x, "x");
  return layout_.write(is_global_ ? nn::global_max_pool(x) : nn::max_pool(x, kernel_, window_));
}

Value PoolWindow::choices(Value x) const {
  x = layout_.read(x, "x");
  return layout_.write(nn::max_pool_choices(x, kernel(x.shape()), window_));
}

Value PoolWindow::maximum_gradient(Value x, Value gradient, Value choices) const {
  const ir::Shape shape = layout_.read(x, "x").shape();
  return layout_.write(nn::max_pool_gradient(layout_.read(gradient, "the gradient"),
                                             layout_.read(choices, "argmax"), shape, kernel(shape),
                                             window_));
}

Value PoolWindow::scattered_gradient(Value x, Value gradient, Value choices) const {
  const ir::Shape shape = layout_.read(x, "x").shape();
  return layout_.write(nn::scatter_to_choices(layout_.read(gradient, "the gradient"),
                                              layout_.read(choices, "argmax"), shape, kernel(shape),
                                              window_));
}

Value PoolWindow::average(Value x, const nn::Divisor& divisor) const {
  x = layout_.read(x, "x");
  return layout_.write(is_global_ && divisor.fixed == 0
                           ? nn::global_average_pool(x)
                           : nn::average_pool(x, kernel(x.shape()), window_, divisor));
}

Value PoolWindow::average_gradient(Value shape, Value gradient, const nn::Divisor& divisor) const {
  const ir::Shape image = layout_.read_shape(shape, "orig_input_shape");
  return layout_.write(nn::average_pool_gradient(layout_.read(gradient, "the gradient"), image,
                                                 kernel(image), window_, divisor));
}

OpBuilder with_kernel(OpBuilder op) {
  return op.required_attr<Ints>("ksize").required_attr<Ints>("strides");
}

OpBuilder with_padding_name(OpBuilder op) {
  return with_kernel(op).required_attr<std::string>("padding").attr("data_format", "NHWC");
}

OpBuilder with_padding_mode(OpBuilder op) {
  return with_kernel(op)
      .attr("padding_mode", "CALCULATED")
      .attr("pads", Ints(4, 0))
      .attr("data_format", "NCHW")
      .attr("global_pooling", false)
      .attr("ceil_mode", false);
}

}  // namespace foothill::ops::ge

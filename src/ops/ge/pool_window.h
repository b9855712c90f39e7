// The many ways in which pooling operators describe their windows, as one.
#pragma once

#include <string>
#include <string_view>

#include "nn/pool.h"
#include "ops/ge/image_layout.h"

namespace foothill::ops::ge {

struct PoolAttributes {
  int64_t rank = 2;  // Of the spatial axes.
  // The order of the lists, and of an image that has no format of its own.
  std::string data_format;
  Ints ksize;
  Ints strides;
  std::string padding = "CALCULATED";  // Or SAME or VALID, which override the next two.
  Ints pads = {0};
  bool ceil_mode = false;
  Ints dilations = {1};
  bool is_global = false;
};

// Takes and gives images in the format of the input `port`.
class PoolWindow {
 public:
  PoolWindow(const OpContext& context, std::string_view port, const PoolAttributes& attributes);

  const ImageLayout& layout() const { return layout_; }

  Value maximum(Value x) const;
  // Where in its flattened channel each maximum is.
  Value choices(Value x) const;
  Value maximum_gradient(Value x, Value gradient, Value choices) const;
  // The same, for choices that the user gives.
  Value scattered_gradient(Value x, Value gradient, Value choices) const;

  Value average(Value x, const nn::Divisor& divisor) const;
  Value average_gradient(Value shape, Value gradient, const nn::Divisor& divisor) const;

 private:
  ir::Shape kernel(const ir::Shape& image) const;

  ImageLayout layout_;
  bool is_global_;
  ir::Shape kernel_;
  nn::Window window_;
};

// Declares `ksize` and `strides`.
OpBuilder with_kernel(OpBuilder op);
// Those, and `padding` and `data_format` as TensorFlow has them.
OpBuilder with_padding_name(OpBuilder op);
// Those of MaxPoolV3 and AvgPoolV2.
OpBuilder with_padding_mode(OpBuilder op);

}  // namespace foothill::ops::ge

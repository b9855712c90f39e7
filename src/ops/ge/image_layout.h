// The order of the axes of images and filters, and the attributes that follow it. `nn` takes the
// standard order: [batch, channels, spatial...], and [outputs, inputs, kernel...] for a filter.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "nn/window.h"
#include "ops/ge/common.h"

namespace foothill::ops::ge {

inline constexpr std::string_view kConvolutionOps = "nn_calculation_ops.h";
inline constexpr std::string_view kDetectionOps = "nn_detect_ops.h";
inline constexpr std::string_view kImageOps = "image_ops.h";
inline constexpr std::string_view kPoolingOps = "nn_pooling_ops.h";

class ImageLayout {
 public:
  // `name` is a format such as NCHW, NHWC or HWCN. It says where N and C are but not the rank, as
  // clients call tensors of every rank NCHW.
  ImageLayout(std::string_view name, int64_t spatial_rank);
  // The same, but ND stands for `otherwise`.
  ImageLayout(std::string_view name, std::string_view otherwise, int64_t spatial_rank)
      : ImageLayout(name == "ND" ? otherwise : name, spatial_rank) {}

  int64_t spatial_rank() const { return std::ssize(order_) - 2; }
  bool is_standard() const { return order_[1] == 1; }
  // Where axis `standard_axis` of the standard order is.
  int64_t axis(int64_t standard_axis) const { return order_[standard_axis]; }

  // To the standard order. `name` is for errors.
  Value read(Value x, std::string_view name) const;
  ir::Shape read_shape(Value shape, std::string_view name) const;
  // From it.
  Value write(Value x) const;

  // The spatial entries of a list that has one for each axis, `neutral` for N and C. It may also
  // have only those, or one for all of them.
  Ints spatial(const Ints& list, std::string_view name, int64_t neutral = 1) const;

 private:
  std::string name_;
  Ints order_;
};

// As `nn::Window` has them, from (top, bottom, left, right) and the like. There may also be one
// entry for both ends of each axis, or one for everything.
Ints window_pads(const Ints& pads, int64_t spatial_rank);

// Fails if an input that GE reserves is connected.
void check_reserved(const std::optional<Value>& input, std::string_view name);

}  // namespace foothill::ops::ge

// Changes to the colours of images.
#include "nn/activation.h"
#include "nn/reduction.h"
#include "nn/sampling.h"
#include "nn/sequence.h"
#include "nn/slice.h"
#include "ops/ge/image_layout.h"

namespace foothill::ops::ge {
namespace {

// Each keeps the axis, with size 1.
Values three_channels(Value images, int64_t axis) {
  images.builder().require_equal(images.dim(axis), 3, [&] {
    return Problem{format("the images are {}", images),
                   format("give axis {} three channels", axis)};
  });
  return nn::split(widen(images), axis, {1, 1, 1});
}

Value rgb_to_hsv(Value images) {
  const Values rgb = three_channels(images, -1);
  const Value red = rgb[0];
  const Value green = rgb[1];
  const Value blue = rgb[2];
  const Value value = maximum(maximum(red, green), blue);
  const Value range = value - minimum(minimum(red, green), blue);
  const Value sixths =
      select(equal(red, value), (green - blue) / range,
             select(equal(green, value), (blue - red) / range + 2, (red - green) / range + 4));
  const Value hue = select(range <= 0, 0, select(sixths < 0, sixths + 6, sixths) / 6);
  const Value saturation = select(value <= 0, 0, range / value);
  return cast(ir::concat({hue, saturation, value}, -1), images.dtype());
}

Value hsv_to_rgb(Value images) {
  const Values hsv = three_channels(images, -1);
  const Value sixths = hsv[0] * 6;
  Values rgb;
  for (const Value pure : {abs(sixths - 3) - 1, 2 - abs(sixths - 2), 2 - abs(sixths - 4)}) {
    rgb.push_back((1 - hsv[1] + hsv[1] * nn::clip(pure, 0, 1)) * hsv[2]);
  }
  return cast(ir::concat(rgb, -1), images.dtype());
}

Value adjust_contrast(Value images, Value factor, const std::string& data_format,
                      const std::string& mean_mode) {
  if (data_format != "HWC" && data_format != "CHW") {
    fail_choice("data_format", data_format, "HWC or CHW");
  }
  if (images.rank() < 3) fail(format("the images are {}", images), "give them rank 3 or more");
  const bool is_planar = data_format == "CHW";
  const Value x = nn::as_interpolable(images);
  Value level = x;
  if (mean_mode == "chn_y") {
    const Values rgb = three_channels(x, is_planar ? -3 : -1);
    level = 0.299 * rgb[0] + 0.587 * rgb[1] + 0.114 * rgb[2];
  } else if (mean_mode != "chn_wise") {
    fail_choice("mean_mode", mean_mode, "chn_wise or chn_y");
  }
  const Value mean = nn::mean(level, {is_planar ? -1 : -3, -2}, ir::kKeepDims);
  factor = cast(nn::as_scalar(factor, "contrast_factor"), x.dtype());
  return nn::from_interpolated((x - mean) * factor + mean, images.dtype());
}

const OpFamily kColors([](OpList& ops) {
  define(ops, "RGBToHSV", kImageOps,
         "Red, green and blue along the last axis to hue, saturation and value, all from 0 to 1.")
      .input("images", kFloats)
      .output("y")
      .lower(rgb_to_hsv);
  define(ops, "HSVToRGB", kImageOps, "The inverse of RGBToHSV.")
      .input("images", kFloats)
      .output("y")
      .lower(hsv_to_rgb);
  define(
      ops, "AdjustContrast", kImageOps,
      "Scales the distance of each element from the mean of its channel. For chn_y it is that of "
      "the image's BT.601 luma, following torchvision. uint8 rounds and saturates.")
      .input("images", kFloats | DTypeSet{DType::kU8})
      .input("contrast_factor", kFloats)
      .output("y")
      .attr("data_format", "HWC")
      .attr("mean_mode", "chn_wise")
      .lower(adjust_contrast);
});

}  // namespace
}  // namespace foothill::ops::ge

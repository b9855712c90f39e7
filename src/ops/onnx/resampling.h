// The options of resampling, by the names that ONNX gives them and GE has taken over.
#pragma once

#include <optional>
#include <string_view>

#include "nn/resize.h"
#include "nn/sampling.h"

namespace foothill::onnx {

nn::Interpolation interpolation_from(std::string_view mode);
nn::CoordinateMap coordinate_map_from(std::string_view mode);
nn::Rounding rounding_from(std::string_view mode);
nn::Outside outside_from(std::string_view padding_mode, bool align_corners);

// Resizes `axes` by exactly one of `scales` and `sizes`. An empty list counts as absent.
ir::Value resize_by_lists(ir::Value x, const Ints& axes, std::optional<ir::Value> roi,
                          std::optional<ir::Value> scales, std::optional<ir::Value> sizes,
                          const nn::ResizeOptions& options,
                          nn::AspectRatio aspect = nn::AspectRatio::kStretch);

// `size` is the shape of a batch of images.
ir::Value affine_grid(ir::Value theta, ir::Value size, bool align_corners);

}  // namespace foothill::onnx

// The settings of static AIPP: what is done to the bytes of an image before a model sees it.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "import/text_message.h"

namespace foothill::aipp {

enum class Packing : uint8_t {
  kPixels,      // Each pixel's bytes together.
  kSemiPlanar,  // Rows of Y, then rows of U and V in turn, each pair for two pixels of a row.
  kPairs,       // Y U Y V for each two pixels.
};

struct PixelFormat {
  std::string_view name;
  Packing packing;
  int64_t bytes = 0;  // Of a pixel, where they are together.
  bool is_yuv = false;
  int64_t rows_per_colour = 1;  // How many rows share their U and V.
};

// The height, and then the width. A size of 0 follows from the model.
using Pair = std::array<int64_t, 2>;
using PerChannel = std::array<double, 3>;

// out = clamp(floor(matrix * (in - input_bias) / 256) + output_bias, 0, 255)
struct ColourConversion {
  std::array<PerChannel, 3> matrix{};
  PerChannel input_bias{};
  PerChannel output_bias{};
};

// In the order in which they apply.
struct Config {
  int64_t line = 0;
  int64_t input_position = 0;
  std::string input_name;  // If there is one, it counts in place of the position.

  PixelFormat pixels;
  Pair source{};
  bool crops = false;
  Pair crop_start{};
  Pair crop_size{};
  bool alpha_is_first = false;
  bool swaps_colours = false;  // R with B, or U with V.
  std::optional<ColourConversion> conversion;
  PerChannel offset{};
  PerChannel factor{};
  Pair pad_before{};
  Pair pad_after{};
  double pad_value = 0;
};

// One for each aipp_op of the file.
std::vector<Config> read_configs(const TextField& file);

}  // namespace foothill::aipp

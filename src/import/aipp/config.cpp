#include "import/aipp/config.h"

#include <algorithm>

namespace foothill::aipp {
namespace {

constexpr int64_t kMaxSize = 32768;

constexpr PixelFormat kFormats[] = {
    {"YUV420SP_U8", Packing::kSemiPlanar, 0, true, 2},
    {"YUV422SP_U8", Packing::kSemiPlanar, 0, true},
    {"YUYV_U8", Packing::kPairs, 2, true},
    {"YUV400_U8", Packing::kPixels, 1, true},
    {"AYUV444_U8", Packing::kPixels, 4, true},
    {"RGB888_U8", Packing::kPixels, 3},
    {"XRGB8888_U8", Packing::kPixels, 4},
    {"ARGB8888_U8", Packing::kPixels, 4},
};

PixelFormat read_format(const TextField& op) {
  const auto name = op.required<std::string>("input_format");
  std::vector<std::string_view> names;
  for (const PixelFormat& pixels : kFormats) {
    if (pixels.name == name) return pixels;
    names.push_back(pixels.name);
  }
  op.find("input_format")
      ->fail_here(format("the input_format {} is not supported", quote(name)),
                  format("use one of {}", join(names)), ErrorKind::kUnsupported);
}

Pair read_pair(const TextField& op, std::string_view first, std::string_view second) {
  const auto size = [&](std::string_view name) {
    const int64_t value = op.integer(name, 0);
    if (value < 0 || value > kMaxSize) {
      op.find(name)->fail_here(format("{} is {}", name, value),
                               format("give from 0 to {}", kMaxSize));
    }
    return value;
  };
  return {size(first), size(second)};
}

PerChannel read_channels(const TextField& op, std::string_view stem, double otherwise) {
  PerChannel values{};
  for (size_t i = 0; i < values.size(); ++i)
    values[i] = op.real(format("{}{}", stem, i), otherwise);
  return values;
}

void refuse_unsupported(const TextField& op) {
  op.required<std::string>("aipp_mode");
  if (op.choice("aipp_mode", {"static", "dynamic"}, 0, 1) == 1) {
    op.find("aipp_mode")
        ->fail_here("dynamic AIPP is not supported",
                    "use `aipp_mode: static`, with the settings in this file",
                    ErrorKind::kUnsupported);
  }
  for (const char* const name : {"resize", "support_rotation", "single_line_mode"}) {
    if (!op.flag(name, false)) continue;
    op.find(name)->fail_here(format("AIPP's {} is not supported", name),
                             "set it to false, and do that step before the run",
                             ErrorKind::kUnsupported);
  }
  // These belong to what is refused above, to a fourth channel, or to the chip's own layouts.
  op.ignore({"resize_output_w", "resize_output_h", "max_src_image_size", "mean_chn_3", "min_chn_3",
             "var_reci_chn_3", "cpadding_value"});
}

// The bias of the YUV side is the one that counts, and it has a default.
ColourConversion read_conversion(const TextField& op, bool from_yuv) {
  constexpr PerChannel kYuvBias = {16, 128, 128};
  ColourConversion conversion;
  for (size_t i = 0; i < conversion.matrix.size(); ++i) {
    conversion.matrix[i] = read_channels(op, format("matrix_r{}c", i), 0);
    const double input = op.real(format("input_bias_{}", i), kYuvBias[i]);
    const double output = op.real(format("output_bias_{}", i), kYuvBias[i]);
    conversion.input_bias[i] = from_yuv ? input : 0;
    conversion.output_bias[i] = from_yuv ? 0 : output;
  }
  return conversion;
}

// A setting whose switch is off is read, so that a mistake in it shows, and has no effect.
Config read_config(const TextField& op) {
  refuse_unsupported(op);
  Config config{
      .line = op.line(),
      .input_position = op.integer("related_input_rank", 0),
      .input_name = op.optional<std::string>("related_input_name").value_or(""),
      .pixels = read_format(op),
      .source = read_pair(op, "src_image_size_h", "src_image_size_w"),
      .crops = op.flag("crop", false),
      .crop_start = read_pair(op, "load_start_pos_h", "load_start_pos_w"),
      .crop_size = read_pair(op, "crop_size_h", "crop_size_w"),
      .alpha_is_first = op.flag("ax_swap_switch", false),
      .swaps_colours = op.flag("rbuv_swap_switch", false),
      .offset = read_channels(op, "mean_chn_", 0),
      .factor = read_channels(op, "var_reci_chn_", 1),
      .pad_before = read_pair(op, "top_padding_size", "left_padding_size"),
      .pad_after = read_pair(op, "bottom_padding_size", "right_padding_size"),
      .pad_value = op.real("padding_value", 0),
  };
  const PerChannel minimum = read_channels(op, "min_chn_", 0);
  std::ranges::transform(config.offset, minimum, config.offset.begin(), std::plus());
  config.conversion = read_conversion(op, config.pixels.is_yuv);
  if (!op.flag("csc_switch", false)) config.conversion.reset();
  if (!op.flag("padding", false)) config.pad_before = config.pad_after = {};
  if (!config.crops) config.crop_start = config.crop_size = {};
  return config;
}

}  // namespace

std::vector<Config> read_configs(const TextField& file) {
  std::vector<Config> configs;
  for (const TextField* const op : file.all("aipp_op")) configs.push_back(read_config(*op));
  file.refuse_unread();
  if (configs.empty()) fail("it has no aipp_op", "write aipp_op { aipp_mode: static ... }");
  return configs;
}

}  // namespace foothill::aipp

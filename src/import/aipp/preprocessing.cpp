#include "import/aipp/preprocessing.h"

#include <algorithm>
#include <utility>

#include "graph/ge_types.h"

namespace foothill::aipp {
namespace {

using graph::DimSpec;
using graph::kUnknownSize;
using graph::Strings;

// What the model takes.
struct Target {
  DimSpec batch;
  std::array<DimSpec, 2> size;
  int64_t channels = 0;
  bool channels_last = false;
};

Target target_of(const graph::Input& input, bool prefers_channels_last) {
  const std::vector<DimSpec> dims = input.spec.dims.value_or(std::vector<DimSpec>());
  const auto has_channels = [&](size_t axis) {
    return dims.size() == 4 && (dims[axis].size == 1 || dims[axis].size == 3);
  };
  if (has_channels(3) && (prefers_channels_last || !has_channels(1))) {
    return {dims[0], {dims[1], dims[2]}, dims[3].size, true};
  }
  if (has_channels(1)) return {dims[0], {dims[2], dims[3]}, dims[1].size, false};
  fail(format("the input {} is {}, and not NCHW or NHWC images of 1 or 3 channels",
              quote(input.name), input.spec),
       "give its shape with input_shape, or choose another with related_input_rank");
}

// Fills in the sizes that were left to the model, and checks the others against it.
Config with_sizes(Config config, const Target& target) {
  for (size_t axis = 0; axis < 2; ++axis) {
    const char* const side = axis == 0 ? "height" : "width";
    const DimSpec& wanted = target.size[axis];
    const int64_t padding = config.pad_before[axis] + config.pad_after[axis];
    int64_t& source = config.source[axis];
    int64_t& kept = config.crop_size[axis];
    const bool varies = wanted.size == kUnknownSize && (source == 0 || wanted.max != kUnknownSize);
    if (varies) {
      if (config.pixels.packing != Packing::kPixels || config.crops || padding != 0 ||
          source != 0) {
        fail_unsupported(format("the model's {} varies", side),
                         "fix it with input_shape, or use a format such as RGB888_U8 with no "
                         "src_image_size, crop or padding");
      }
      source = kept = kUnknownSize;
      continue;
    }
    if (!config.crops) kept = source;
    if (kept == 0) kept = wanted.size - padding;
    if (source == 0) source = config.crop_start[axis] + kept;
    if (kept < 1 || (wanted.size != kUnknownSize && kept + padding != wanted.size)) {
      fail(format("the image's {} is {} after cropping and padding, but the model's is {}", side,
                  kept + padding, wanted.size),
           "make src_image_size, crop_size and the padding agree with the model's input");
    }
    if (config.crop_start[axis] + kept > source) {
      fail(format("the crop ends at {}, past the image's {} of {}", config.crop_start[axis] + kept,
                  side, source),
           "reduce load_start_pos or crop_size");
    }
    const bool is_shared =
        axis == 0 ? config.pixels.rows_per_colour == 2 : config.pixels.packing != Packing::kPixels;
    if (is_shared && source % 2 != 0) {
      fail(format("the image's {} is {}", side, source),
           format("make it even, as {} needs", config.pixels.name));
    }
  }
  return config;
}

std::vector<DimSpec> source_dims(const Config& config, const Target& target) {
  const auto [height, width] = config.source;
  if (config.pixels.packing == Packing::kSemiPlanar) {
    return {target.batch, {height + height / config.pixels.rows_per_colour}, {width}};
  }
  return {target.batch,
          height == kUnknownSize ? target.size[0] : DimSpec{height},
          width == kUnknownSize ? target.size[1] : DimSpec{width},
          {config.pixels.bytes}};
}

// Each channel is a value of its own, [batch, height, width], until the end.
class Pipeline {
 public:
  Pipeline(const Config& config, NodeWriter& writer) : config_(config), writer_(writer) {}

  std::string run(const std::string& bytes, const Target& target) {
    Strings planes = unpack(bytes);
    for (std::string& plane : planes) plane = to_type(crop(plane), DType::kF32);
    if (planes.size() == 3) {
      if (config_.swaps_colours) std::swap(planes[config_.pixels.is_yuv ? 1 : 0], planes[2]);
      if (config_.conversion) planes = convert(planes, *config_.conversion, target.channels);
    } else if (target.channels != 1 || config_.conversion) {
      fail(format("{} has no colours", config_.pixels.name),
           "use it for a model of one channel, with csc_switch off");
    }
    planes.resize(target.channels);
    for (size_t i = 0; i < planes.size(); ++i) {
      planes[i] = pad(times(plus(planes[i], -config_.offset[i]), config_.factor[i]));
    }
    return writer_.step("Pack", planes,
                        {{"axis", int64_t{target.channels_last ? 3 : 1}}, {"N", target.channels}});
  }

  std::string to_type(const std::string& x, DType dtype) {
    return writer_.step("Cast", {x}, {{"dst_type", graph::to_ge(dtype)}});
  }

 private:
  Strings unpack(const std::string& bytes) {
    const auto [height, width] = config_.source;
    switch (config_.pixels.packing) {
      case Packing::kSemiPlanar: {
        const int64_t rows = height / config_.pixels.rows_per_colour;
        const Strings colours =
            split(reshape(part(bytes, {height, 0}, {rows, width}), {0, rows, width / 2, 2}), 2);
        return {part(bytes, {0, 0}, config_.source), spread(colours[0]), spread(colours[1])};
      }
      case Packing::kPairs: {
        const Strings halves = split(bytes, 2);
        const Strings colours = split(reshape(halves[1], {0, height, width / 2, 2}), 2);
        return {halves[0], spread(colours[0]), spread(colours[1])};
      }
      case Packing::kPixels:
        break;
    }
    Strings planes = split(bytes, config_.pixels.bytes);
    if (planes.size() == 4)
      planes.erase(config_.alpha_is_first ? planes.begin() : planes.end() - 1);
    return planes;
  }

  // Repeats U or V for each of the pixels that share it.
  std::string spread(const std::string& colour) {
    const auto [height, width] = config_.source;
    const int64_t rows = config_.pixels.rows_per_colour;
    const std::string blocks = reshape(colour, {0, height / rows, 1, width / 2, 1});
    return reshape(writer_.step("Tile", {blocks, writer_.ints({1, 1, rows, 1, 2})}),
                   {0, height, width});
  }

  Strings convert(Strings planes, const ColourConversion& conversion, int64_t count) {
    for (size_t i = 0; i < planes.size(); ++i)
      planes[i] = plus(planes[i], -conversion.input_bias[i]);
    Strings converted;
    for (int64_t row = 0; row < count; ++row) {
      Strings terms;
      for (size_t i = 0; i < planes.size(); ++i) {
        terms.push_back(times(planes[i], conversion.matrix[row][i] / 256));
      }
      const std::string sum = writer_.step("AddN", terms, {{"N", std::ssize(terms)}});
      const std::string whole = plus(writer_.step("Floor", {sum}), conversion.output_bias[row]);
      converted.push_back(
          writer_.step("ClipByValue", {whole, writer_.scalar(0), writer_.scalar(UINT8_MAX)}));
    }
    return converted;
  }

  std::string crop(const std::string& plane) {
    return config_.crops ? part(plane, config_.crop_start, config_.crop_size) : plane;
  }

  std::string pad(const std::string& plane) {
    const Pair& before = config_.pad_before;
    const Pair& after = config_.pad_after;
    if (before == Pair() && after == Pair()) return plane;
    const Tensor sizes = Tensor::from_ints({0, 0, before[0], after[0], before[1], after[1]});
    return writer_.step("PadV2", {plane, writer_.constant(sizes.reshaped({3, 2})),
                                  writer_.scalar(config_.pad_value)});
  }

  std::string part(const std::string& plane, const Pair& start, const Pair& size) {
    return writer_.step("Slice", {plane, writer_.ints({0, start[0], start[1]}),
                                  writer_.ints({-1, size[0], size[1]})});
  }
  // Along the last of four axes.
  Strings split(const std::string& x, int64_t count) {
    return writer_.step("Unpack", {x}, {{"num", count}, {"axis", int64_t{3}}}, count).outputs;
  }
  // A size of 0 stays as it is.
  std::string reshape(const std::string& x, const Ints& shape) {
    return writer_.step("Reshape", {x, writer_.ints(shape)});
  }
  std::string plus(const std::string& x, double value) {
    return value == 0 ? x : writer_.step("Adds", {x}, {{"value", value}});
  }
  std::string times(const std::string& x, double value) {
    return value == 1 ? x : writer_.step("Muls", {x}, {{"value", value}});
  }

  const Config& config_;
  NodeWriter& writer_;
};

}  // namespace

std::string write_preprocessing(const Config& config, graph::Input& input,
                                bool prefers_channels_last, NodeWriter& writer) {
  const Target target = target_of(input, prefers_channels_last);
  const Config sized = with_sizes(config, target);
  Pipeline pipeline(sized, writer);
  std::string image = pipeline.to_type(pipeline.run(input.name, target), input.spec.dtype);
  input = {input.name, {DType::kU8, source_dims(sized, target)}};
  return image;
}

}  // namespace foothill::aipp

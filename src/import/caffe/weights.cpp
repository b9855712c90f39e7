#include "import/caffe/weights.h"

#include <cstring>

#include "import/wire.h"
#include "support/error.h"

namespace foothill::caffe {
namespace {

struct LayerFields {
  uint32_t name;
  uint32_t blobs;
};

constexpr LayerFields kLayer = {1, 7};
constexpr LayerFields kV1Layer = {4, 6};
constexpr LayerFields kV0Layer = {1, 50};

Tensor read_blob(std::string_view message) {
  enum : uint8_t { kNum = 1, kWidth = 4, kFloats = 5, kShape = 7, kDoubles = 8 };
  enum : uint8_t { kDimension = 1 };
  Ints shape;
  Ints old_shape;
  size_t count = 0;
  for (Fields field(message); field.next();) {
    if (field.number() >= kNum && field.number() <= kWidth) {
      old_shape.resize(kWidth, 1);
      old_shape[field.number() - kNum] = field.integer();
    }
    if (field.number() == kShape) shape = read_ints(field.bytes(), kDimension);
    if (field.number() == kFloats || field.number() == kDoubles) {
      const size_t width = field.number() == kFloats ? sizeof(float) : sizeof(double);
      count += field.fixed_width_values(width).size() / width;
    }
  }
  if (shape.empty()) shape = old_shape;
  if (static_cast<size_t>(element_count(shape)) != count) {
    fail_damaged(format("a blob of shape {} has {} values", shape, count));
  }

  const Tensor blob(DType::kF32, shape);
  float* next = blob.elements<float>().data();
  for (Fields field(message); field.next();) {
    if (field.number() == kFloats) {
      const std::string_view bytes = field.fixed_width_values(sizeof(float));
      std::memcpy(next, bytes.data(), bytes.size());
      next += bytes.size() / sizeof(float);
    } else if (field.number() == kDoubles) {
      const std::string_view bytes = field.fixed_width_values(sizeof(double));
      for (size_t at = 0; at < bytes.size(); at += sizeof(double)) {
        double value = 0;
        std::memcpy(&value, &bytes[at], sizeof(double));
        *next++ = static_cast<float>(value);
      }
    }
  }
  return blob;
}

void add_layer(std::string_view message, const LayerFields& fields, Weights& weights) {
  const std::string name(find_field(message, fields.name).value_or(""));
  Tensors blobs;
  try {
    for (const std::string_view blob : read_views(message, fields.blobs)) {
      blobs.push_back(read_blob(blob));
    }
  } catch (Error& error) {
    error.add_place(format("layer {}", quote(name)));
    throw;
  }
  if (!blobs.empty()) weights[name] = std::move(blobs);
}

}  // namespace

Weights read_weights(std::string_view bytes) {
  enum : uint8_t { kV1Layers = 2, kLayers = 100 };
  enum : uint8_t { kV0InV1 = 1 };
  Weights weights;
  for (Fields field(bytes); field.next();) {
    if (field.number() == kLayers) add_layer(field.bytes(), kLayer, weights);
    if (field.number() != kV1Layers) continue;
    const std::optional<std::string_view> oldest = find_field(field.bytes(), kV0InV1);
    add_layer(oldest.value_or(field.bytes()), oldest ? kV0Layer : kV1Layer, weights);
  }
  return weights;
}

}  // namespace foothill::caffe

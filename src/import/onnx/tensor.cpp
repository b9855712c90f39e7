#include "import/onnx/tensor.h"

#include <bit>
#include <cstring>

#include "graph/onnx_types.h"
#include "import/wire.h"
#include "support/error.h"
#include "support/pages.h"

namespace foothill::onnx {
namespace {

static_assert(std::endian::native == std::endian::little, "ONNX stores little-endian numbers");

// A few bytes can describe a sparse tensor of any size.
constexpr uint64_t kMaxSparseBytes = uint64_t{1} << 32;

enum TensorField : uint8_t {
  kDims = 1,
  kDataType = 2,
  kSegment = 3,
  kFloatData = 4,
  kInt32Data = 5,
  kInt64Data = 7,
  kName = 8,
  kRawData = 9,
  kDoubleData = 10,
  kUint64Data = 11,
  kExternalData = 13,
  kDataLocation = 14,
};

TensorField typed_field_of(DType dtype) {
  switch (real_type(dtype)) {
    case DType::kF32:
      return kFloatData;
    case DType::kF64:
      return kDoubleData;
    case DType::kI64:
      return kInt64Data;
    case DType::kU32:
    case DType::kU64:
      return kUint64Data;
    default:
      return kInt32Data;  // Half types are stored by their bits.
  }
}

[[noreturn]] void fail_wrong_amount(DType dtype, const Ints& shape) {
  fail_damaged(format("the amount of data does not match the type {}{}", dtype, shape));
}

Tensor from_typed_fields(std::string_view message, DType dtype, const Ints& shape) {
  // Each element takes at least a byte, so nothing large is allocated for a false shape.
  if (element_count(shape) > std::ssize(message)) fail_wrong_amount(dtype, shape);
  Tensor tensor(dtype, shape);
  size_t filled = 0;
  const auto append = [&](const void* data, size_t size) {
    if (size > tensor.byte_size() - filled) fail_wrong_amount(dtype, shape);
    std::memcpy(tensor.data() + filled, data, size);
    filled += size;
  };
  const TensorField number = typed_field_of(dtype);
  const size_t width = size_of(real_type(dtype));
  for (Fields field(message); field.next();) {
    if (field.number() != number) continue;
    if (number == kFloatData || number == kDoubleData) {
      const std::string_view values = field.fixed_width_values(width);
      append(values.data(), values.size());
    } else {
      field.for_each_integer([&](int64_t value) { append(&value, width); });
    }
  }
  if (filled != tensor.byte_size()) fail_wrong_amount(dtype, shape);
  return tensor;
}

Tensor from_raw_data(std::string_view raw, Source& source, DType dtype, const Ints& shape) {
  if (raw.size() != element_count(shape) * size_of(dtype)) fail_wrong_amount(dtype, shape);
  return source.read_raw_data(raw, dtype, shape);
}

// Elements of fewer than 8 bits form one stream of bits, lowest first. This uses `stream` up,
// freeing it piece by piece, so that a large tensor is not in memory in both forms.
Tensor unpack(const Tensor& stream, DType dtype, const Ints& shape) {
  constexpr size_t kPieceBytes = size_t{2} << 20;
  std::span<std::byte> held = whole_pages(stream);
  const std::span<const uint8_t> bytes = stream.elements<uint8_t>();
  const int width = bit_width(dtype);
  Tensor tensor(dtype, shape);
  size_t position = 0;
  for (uint8_t& code : tensor.elements<uint8_t>()) {
    const size_t at = position / 8;
    const unsigned next = at + 1 < bytes.size() ? bytes[at + 1] : 0;
    code = ((bytes[at] | (next << 8)) >> (position % 8)) & ((1U << width) - 1);
    position += width;
    if (held.size() > kPieceBytes && stream.data() + at >= held.data() + kPieceBytes) {
      discard(held.first(kPieceBytes));
      held = held.subspan(kPieceBytes);
    }
  }
  discard(held);
  return tensor;
}

Tensor read_elements(std::string_view message, Source& source, ExternalData& external_data) {
  Ints shape;
  int64_t type_code = 0;
  std::string_view raw;
  bool is_external = false;
  ExternalPlace place;
  for (Fields field(message); field.next();) {
    switch (field.number()) {
      case kDims:
        field.append_integers(shape);
        break;
      case kDataType:
        type_code = field.integer();
        break;
      case kSegment:
        fail_unsupported("the tensor is stored in segments", "save it as external data");
      case kRawData:
        raw = field.bytes();
        break;
      case kExternalData:
        place.set(find_field(field.bytes(), 1).value_or(""),
                  find_field(field.bytes(), 2).value_or(""));
        break;
      case kDataLocation:
        is_external = field.integer() != 0;
        break;
      default:
        break;
    }
  }
  const DType dtype = graph::dtype_from_onnx(type_code);
  const auto read = [&](DType stored, const Ints& sizes) {
    if (is_external) return external_data.read(place, stored, sizes);
    return raw.empty() ? from_typed_fields(message, stored, sizes)
                       : from_raw_data(raw, source, stored, sizes);
  };
  // The typed field packs only the widths that divide a byte.
  const int width = bit_width(dtype);
  const bool is_packed = width < 8 && (8 % width == 0 || is_external || !raw.empty());
  if (!is_packed) return read(dtype, shape);
  return unpack(read(DType::kU8, {((element_count(shape) * width) + 7) / 8}), dtype, shape);
}

// `indices` holds either a flat position or a row of coordinates for each value.
Tensor scatter_into_zeros(const Tensor& values, const Tensor& indices, const Ints& shape) {
  const Ints extents = indices.shape().size() == 1 ? Ints{element_count(shape)} : shape;
  if (!is_integer(indices.dtype()) || indices.size() != values.size() * std::ssize(extents)) {
    fail_damaged(format("a sparse tensor has values {} but indices {}", values, indices));
  }
  if (element_count(shape) * size_of(values.dtype()) > kMaxSparseBytes) {
    fail_unsupported(format("a sparse tensor of shape {} would take over 4 GiB", shape),
                     "store it as dense external data");
  }
  Tensor dense(values.dtype(), shape);
  std::memset(dense.data(), 0, dense.byte_size());
  int64_t next_index = 0;
  for (int64_t i = 0; i < values.size(); ++i) {
    int64_t position = 0;
    for (const int64_t extent : extents) {
      const int64_t index = indices.at(next_index++).as_int();
      if (index < 0 || index >= extent) {
        fail_damaged(format("a sparse tensor of shape {} has the index {}", shape, index));
      }
      position = position * extent + index;
    }
    const size_t size = size_of(values.dtype());
    std::memcpy(dense.data() + position * size, values.data() + i * size, size);
  }
  return dense;
}

}  // namespace

graph::Constant read_tensor(std::string_view message, Source& source, ExternalData& external_data) {
  const std::string name(find_field(message, kName).value_or(""));
  try {
    const Tensor tensor = read_elements(message, source, external_data);
    if (tensor.dtype() == DType::kBool) {
      // Generated code relies on true being 1.
      for (uint8_t& byte : tensor.elements<uint8_t>()) byte = byte != 0 ? 1 : 0;
    }
    return {name, tensor};
  } catch (Error& error) {
    if (!name.empty()) error.add_place(format("tensor {}", quote(name)));
    throw;
  }
}

graph::Constant read_sparse_tensor(std::string_view message, Source& source,
                                   ExternalData& external_data) {
  enum : uint8_t { kValues = 1, kIndices = 2, kShape = 3 };
  graph::Constant values;
  Tensor indices(DType::kI64, {0});
  Ints shape;
  for (Fields field(message); field.next();) {
    if (field.number() == kValues) values = read_tensor(field.bytes(), source, external_data);
    if (field.number() == kIndices)
      indices = read_tensor(field.bytes(), source, external_data).value;
    if (field.number() == kShape) field.append_integers(shape);
  }
  if (!values.value.present()) fail_damaged("a sparse tensor has no values");
  return {values.name, scatter_into_zeros(values.value, indices, shape)};
}

}  // namespace foothill::onnx

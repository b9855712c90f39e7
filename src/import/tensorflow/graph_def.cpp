#include "import/tensorflow/graph_def.h"

#include <algorithm>
#include <charconv>
#include <cstring>
#include <utility>

#include "import/wire.h"
#include "support/error.h"

namespace foothill::tensorflow {
namespace {

constexpr size_t kMaxOutputPosition = 65535;

struct ElementType {
  int64_t number;
  DType dtype;
  uint32_t field;  // Of TensorProto, which lists the values.
};

enum ValueField : uint8_t {
  kFloatValues = 5,
  kDoubleValues = 6,
  kIntValues = 7,
  kComplexFloatValues = 9,
  kInt64Values = 10,
  kBoolValues = 11,
  kComplexDoubleValues = 12,
  kHalfBits = 13,
  kUint32Values = 16,
  kUint64Values = 17,
};

constexpr ElementType kElementTypes[] = {
    {1, DType::kF32, kFloatValues},
    {2, DType::kF64, kDoubleValues},
    {3, DType::kI32, kIntValues},
    {4, DType::kU8, kIntValues},
    {5, DType::kI16, kIntValues},
    {6, DType::kI8, kIntValues},
    {8, DType::kC64, kComplexFloatValues},
    {9, DType::kI64, kInt64Values},
    {10, DType::kBool, kBoolValues},
    {11, DType::kQI8, kIntValues},
    {12, DType::kQU8, kIntValues},
    {13, DType::kQI32, kIntValues},
    {14, DType::kBF16, kHalfBits},
    {15, DType::kQI16, kIntValues},
    {16, DType::kQU16, kIntValues},
    {17, DType::kU16, kIntValues},
    {18, DType::kC128, kComplexDoubleValues},
    {19, DType::kF16, kHalfBits},
    {22, DType::kU32, kUint32Values},
    {23, DType::kU64, kUint64Values},
};

const ElementType& element_type(int64_t number) {
  constexpr int64_t kString = 7;
  constexpr int64_t kReferenceOffset = 100;
  const auto* const found =
      std::ranges::find(kElementTypes, number % kReferenceOffset, &ElementType::number);
  if (found != std::end(kElementTypes)) return *found;
  fail_unsupported(number == kString ? "of strings" : format("of type number {}", number), "");
}

int64_t last_integer(std::string_view message, uint32_t number) {
  const Ints values = read_ints(message, number);
  return values.empty() ? 0 : values.back();
}

Ints read_shape(std::string_view message) {
  enum : uint8_t { kSize = 1, kDimension = 2, kUnknownRank = 3 };
  if (last_integer(message, kUnknownRank) != 0) return {-2};
  Ints sizes;
  for (const std::string_view dim : read_views(message, kDimension)) {
    sizes.push_back(std::max(last_integer(dim, kSize), graph::kUnknownSize));
  }
  if (sizes.size() > kMaxRank) fail_damaged(format("a shape has {} axes", sizes.size()));
  return sizes;
}

// The values as they lie in memory.
std::string listed_values(std::string_view tensor, const ElementType& type) {
  const bool is_fixed_width =
      is_complex(type.dtype) || (is_float(type.dtype) && !is_half(type.dtype));
  const size_t width = size_of(real_type(type.dtype));
  std::string bytes;
  for (Fields field(tensor); field.next();) {
    if (field.number() != type.field) continue;
    if (is_fixed_width) {
      bytes += field.fixed_width_values(width);
    } else {
      field.for_each_integer(
          [&](int64_t value) { bytes.append(reinterpret_cast<const char*>(&value), width); });
    }
  }
  return bytes;
}

graph::Attribute read_list(std::string_view list) {
  enum : uint8_t { kInts = 3, kFloats = 4 };
  for (Fields field(list); field.next();) {
    if (field.number() == kFloats) return read_floats(list, kFloats);
    if (field.number() != kInts) fail_unsupported("with a list that is not of numbers", "");
  }
  return read_ints(list, kInts);
}

void add_input(NodeDef& node, std::string_view input) {
  if (input.starts_with('^')) {
    node.control_inputs.emplace_back(input.substr(1));
    return;
  }
  const auto [name, position] = split_input(input);
  node.inputs.push_back(position == 0 ? std::string(name) : format("{}:{}", name, position));
}

NodeDef read_node(std::string_view message) {
  enum : uint8_t { kName = 1, kOp = 2, kInput = 3, kAttribute = 5 };
  enum : uint8_t { kKey = 1, kValue = 2 };
  NodeDef node;
  for (Fields field(message); field.next();) {
    if (field.number() == kName) node.name = field.text();
    if (field.number() == kOp) node.op = field.text();
    if (field.number() == kInput) add_input(node, field.bytes());
    if (field.number() == kAttribute) {
      node.attributes[find_field(field.bytes(), kKey).value_or("")] =
          find_field(field.bytes(), kValue).value_or("");
    }
  }
  if (node.name.empty() || node.op.empty()) fail_damaged("a node has no name or no operator");
  return node;
}

}  // namespace

std::pair<std::string_view, size_t> split_input(std::string_view input) {
  const size_t colon = input.rfind(':');
  if (colon == std::string_view::npos) return {input, 0};
  size_t position = 0;
  const char* const end = input.data() + input.size();
  const auto [stop, error] = std::from_chars(input.data() + colon + 1, end, position);
  if (error != std::errc() || stop != end || position > kMaxOutputPosition) {
    fail_damaged(format("{} does not name a node's output", quote(input)));
  }
  return {input.substr(0, colon), position};
}

GraphDef read_graph_def(std::string_view bytes) {
  enum : uint8_t { kNode = 1, kVersions = 4 };
  enum : uint8_t { kProducer = 1 };
  // Both start with their version, where a GraphDef has a node.
  if (bytes.starts_with('\x08')) {
    fail("this is a SavedModel or an ONNX model, and not a frozen TensorFlow graph",
         "freeze a SavedModel with convert_variables_to_constants_v2; for ONNX use --framework=5");
  }
  if (bytes.starts_with("node {") || bytes.starts_with("\x89HDF")) {
    fail("this is a graph in text form or a Keras file, and not a binary frozen graph",
         "freeze the model, and save it with tf.io.write_graph(..., as_text=False)");
  }
  GraphDef graph;
  for (Fields field(bytes); field.next();) {
    if (field.number() == kNode) graph.nodes.push_back(read_node(field.bytes()));
    if (field.number() == kVersions) graph.producer = last_integer(field.bytes(), kProducer);
  }
  if (graph.nodes.empty()) fail_damaged("it has no nodes");
  return graph;
}

graph::Attribute read_attribute(std::string_view value) {
  enum : uint8_t { kList = 1, kString = 2, kInt = 3, kFloat = 4, kBool = 5, kType = 6 };
  Fields field(value);
  if (!field.next()) fail_damaged("an attribute has no value");
  switch (field.number()) {
    case kList:
      return read_list(field.bytes());
    case kString:
      return field.text();
    case kInt:
      return field.integer();
    case kBool:
      return field.integer() != 0;
    case kType:
      return element_type(field.integer()).dtype;
    case kFloat: {
      const graph::Floats numbers = read_floats(value, kFloat);
      if (numbers.empty()) fail_damaged("an attribute has no value");
      return numbers.back();
    }
    default:
      fail_unsupported("with a shape, a tensor or a function as an attribute", "");
  }
}

Ints read_shape_attribute(std::string_view value) {
  enum : uint8_t { kShape = 7 };
  return read_shape(find_field(value, kShape).value_or(""));
}

Tensor read_tensor_attribute(std::string_view value, size_t& budget) {
  enum : uint8_t { kType = 1, kShape = 2, kContent = 4, kTensor = 8 };
  const std::optional<std::string_view> message = find_field(value, kTensor);
  if (!message) fail_damaged("a constant has no value");
  const ElementType& type = element_type(last_integer(*message, kType));
  const Ints shape = read_shape(find_field(*message, kShape).value_or(""));
  const size_t width = size_of(type.dtype);
  const size_t size = static_cast<size_t>(element_count(shape)) * width;

  const std::string_view content = find_field(*message, kContent).value_or("");
  const std::string listed = content.empty() ? listed_values(*message, type) : "";
  const std::string_view given = content.empty() ? listed : content;
  if (given.size() > size || given.size() % width != 0 ||
      (!content.empty() && given.size() < size)) {
    fail_damaged(format("the amount of data does not match the type {}{}", type.dtype, shape));
  }
  if (size - given.size() > budget) {
    fail(format("the constants that repeat one value take more than {} bytes", kMaxRepeatedBytes),
         "make such large tensors with Fill");
  }
  budget -= size - given.size();

  const Tensor tensor(type.dtype, shape);
  auto* const bytes = reinterpret_cast<char*>(tensor.data());
  std::ranges::copy(given, bytes);
  if (given.empty()) {
    std::memset(bytes, 0, size);
  } else {
    for (size_t at = given.size(); at < size; ++at) bytes[at] = bytes[at - width];
  }
  if (type.dtype == DType::kBool) {
    for (uint8_t& flag : tensor.elements<uint8_t>()) flag = flag != 0 ? 1 : 0;
  }
  return tensor;
}

}  // namespace foothill::tensorflow

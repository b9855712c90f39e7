#include "import/onnx/value_info.h"

#include "graph/onnx_types.h"
#include "import/wire.h"
#include "support/error.h"

namespace foothill::onnx {
namespace {

graph::DimSpec read_dimension(std::string_view message) {
  enum : uint8_t { kValue = 1, kName = 2 };
  graph::DimSpec dim;
  for (Fields field(message); field.next();) {
    // Some exporters write an unknown size as -1, or name every one "?".
    if (field.number() == kValue && field.integer() >= 0) dim = {.size = field.integer()};
    if (field.number() == kName && field.bytes() != "?") dim = {.name = field.text()};
  }
  return dim;
}

std::vector<graph::DimSpec> read_shape(std::string_view message) {
  enum : uint8_t { kDimension = 1 };
  std::vector<graph::DimSpec> dims;
  for (Fields field(message); field.next();) {
    if (field.number() == kDimension) dims.push_back(read_dimension(field.bytes()));
  }
  return dims;
}

std::optional<graph::TensorSpec> read_tensor_type(std::string_view message) {
  enum : uint8_t { kElementType = 1, kShape = 2 };
  graph::TensorSpec spec;
  int64_t type_code = 0;
  for (Fields field(message); field.next();) {
    if (field.number() == kElementType) type_code = field.integer();
    if (field.number() == kShape) spec.dims = read_shape(field.bytes());
  }
  if (type_code == 0) return std::nullopt;
  spec.dtype = graph::dtype_from_onnx(type_code);
  return spec;
}

[[noreturn]] void fail_not_a_tensor(std::string_view kind) {
  fail_unsupported(format("it is {}, and only dense tensors are supported", kind),
                   "export the model with tensors as its inputs");
}

std::optional<graph::TensorSpec> read_type(std::string_view message, bool must_be_tensor) {
  enum : uint8_t { kTensor = 1, kSequence = 4, kMap = 5, kOpaque = 7, kSparse = 8, kOptional = 9 };
  for (Fields field(message); field.next();) {
    if (field.number() == kTensor) return read_tensor_type(field.bytes());
    if (!must_be_tensor) continue;
    if (field.number() == kSequence) fail_not_a_tensor("a sequence");
    if (field.number() == kMap) fail_not_a_tensor("a map");
    if (field.number() == kOpaque) fail_not_a_tensor("an opaque value");
    if (field.number() == kSparse) fail_not_a_tensor("a sparse tensor");
    if (field.number() == kOptional) fail_not_a_tensor("an optional");
  }
  return std::nullopt;
}

enum ValueInfoField : uint8_t { kValueName = 1, kValueType = 2 };

}  // namespace

std::string_view read_value_name(std::string_view message) {
  return find_field(message, kValueName).value_or("");
}

graph::TensorSpec read_input_spec(std::string_view message, bool type_is_required) {
  try {
    const auto spec = read_type(find_field(message, kValueType).value_or(""), type_is_required);
    if (!spec && type_is_required) fail("it has no element type", "declare its type in the model");
    return spec.value_or(graph::TensorSpec());
  } catch (Error& error) {
    error.add_place(format("input {}", quote(read_value_name(message))));
    throw;
  }
}

}  // namespace foothill::onnx

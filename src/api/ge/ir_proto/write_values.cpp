#include <algorithm>

#include "api/ge/ir_proto/values.h"
#include "graph/ge_formats.h"

namespace foothill::api::ir_proto {
namespace {

using protozero::pbf_writer;

void put(pbf_writer& out, uint32_t field, int64_t value) { out.add_int64(field, value); }
void put(pbf_writer& out, uint32_t field, bool value) { out.add_bool(field, value); }
void put(pbf_writer& out, uint32_t field, ge::DataType type) { out.add_int64(field, type); }

void put(pbf_writer& out, uint32_t field, double value) {
  out.add_float(field, static_cast<float>(value));
}

void put(pbf_writer& out, uint32_t field, const ge::AscendString& text) {
  out.add_bytes(field, text.GetString(), text.GetLength());
}

void put(pbf_writer& out, uint32_t field, const std::vector<uint8_t>& bytes) {
  out.add_bytes(field, std::string(bytes.begin(), bytes.end()));
}

void put(pbf_writer& out, uint32_t field, const ge::Tensor& tensor) {
  pbf_writer message(out, field);
  {
    pbf_writer descriptor(message, TensorDef::kDesc);
    write_desc(descriptor, tensor.GetTensorDesc());
  }
  if (tensor.GetSize() == 0) return;
  message.add_bytes(TensorDef::kData, reinterpret_cast<const char*>(tensor.GetData()),
                    tensor.GetSize());
}

void put(pbf_writer& out, uint32_t field, const ge::NamedAttrs& group) {
  pbf_writer message(out, field);
  message.add_string(NamedAttrs::kName, group.GetName());
  for (const auto& [name, value] : group.GetItems()) {
    if (!value.IsEmpty()) write_attribute(message, NamedAttrs::kAttr, view(name), value);
  }
}

// A nested pbf_writer would leave out a message that is empty.
std::string row_message(const Ints& row) {
  std::string message;
  pbf_writer(message).add_packed_int64(kItems, row.begin(), row.end());
  return message;
}

template <typename T>
constexpr ValueKind kind_of() {
  if (std::is_same_v<T, int64_t>) return kInt;
  if (std::is_same_v<T, double>) return kFloat;
  if (std::is_same_v<T, bool>) return kBool;
  if (std::is_same_v<T, ge::DataType>) return kType;
  if (std::is_same_v<T, ge::AscendString>) return kString;
  if (std::is_same_v<T, ge::Tensor>) return kTensor;
  return std::is_same_v<T, ge::NamedAttrs> ? kNamedAttrs : kBytes;
}

struct AttrWriter {
  pbf_writer& out;

  template <typename T>
  void operator()(const T& value) const {
    put(out, kind_of<T>().field, value);
    if constexpr (std::is_same_v<T, double>)
      out.add_packed_double(kExactFloats, &value, &value + 1);
  }
  void operator()(const std::vector<uint8_t>& bytes) const { put(out, kBytes.field, bytes); }
  void operator()(const std::vector<Ints>& rows) const {
    std::string message;
    for (const Ints& row : rows) pbf_writer(message).add_message(kItems, row_message(row));
    out.add_message(kListListInt, message);
  }
  template <typename T>
  void operator()(const std::vector<T>& values) const {
    pbf_writer list(out, kList);
    for (const T& value : values) put(list, kind_of<T>().list_field, value);
    list.add_int64(kListType, kind_of<T>().list_type);
    if constexpr (std::is_same_v<T, double>) {
      list.add_packed_double(kExactFloats, values.begin(), values.end());
    }
  }
};

}  // namespace

void write_attribute(pbf_writer& parent, uint32_t number, std::string_view name,
                     const ge::AttrValue& value, bool is_declared) {
  pbf_writer entry(parent, number);
  entry.add_string(MapEntry::kKey, name.data(), name.size());
  if (is_declared) entry.add_bool(kIsDeclared, true);
  pbf_writer attr_def(entry, MapEntry::kValue);
  std::visit(AttrWriter{attr_def}, Access::state(value)->value);
}

void write_desc(pbf_writer& descriptor, const ge::TensorDesc& client_desc) {
  const DescState& desc = state_of(client_desc);
  const auto* const type = std::ranges::find(kDescTypes, desc.type);
  if (type == kDescTypes.end()) {
    fail_unsupported(format("ge::DataType {} cannot be saved", static_cast<int>(desc.type)),
                     "describe the tensor with a type that Foothill has");
  }
  descriptor.add_int64(TensorDescriptor::kDtype, type - kDescTypes.begin());
  descriptor.add_message(TensorDescriptor::kShape, row_message(desc.dims));
  descriptor.add_string(TensorDescriptor::kLayout, std::string(graph::format_name(desc.format)));
  const auto add = [&](std::string_view name, const ge::AttrValue& value) {
    write_attribute(descriptor, TensorDescriptor::kAttr, name, value);
  };
  if (desc.origin_format != ge::FORMAT_ND) {
    add(kOriginFormatAttr, std::string(graph::format_name(desc.origin_format)));
  }
  if (!desc.origin_dims.empty()) add(kOriginShapeAttr, desc.origin_dims);
  std::vector<Ints> range;
  range.reserve(desc.range.size());
  for (const auto& [least, most] : desc.range) range.push_back({least, most});
  if (!range.empty()) add(kShapeRangeAttr, range);
}

}  // namespace foothill::api::ir_proto

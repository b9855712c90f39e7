#include <cstring>

#include "api/ge/ir_proto/values.h"
#include "graph/ge_formats.h"
#include "import/wire.h"

namespace foothill::api::ir_proto {
namespace {

template <typename Items, typename Convert>
auto each(const Items& items, Convert convert) {
  std::vector<decltype(convert(items.front()))> converted;
  converted.reserve(items.size());
  for (const auto& item : items) converted.push_back(convert(item));
  return converted;
}

ge::AscendString to_text(std::string_view text) { return {text.data(), text.size()}; }
std::vector<uint8_t> to_bytes(std::string_view bytes) { return {bytes.begin(), bytes.end()}; }
bool to_bool(int64_t number) { return number != 0; }
Ints to_row(std::string_view row) { return read_ints(row, kItems); }

ge::DataType to_type(int64_t number) {
  if (number < 0 || number >= ge::DT_MAX) fail_damaged(format("{} is no type", number));
  return static_cast<ge::DataType>(number);
}

ge::Format to_format(std::string_view name) {
  if (name.empty() || name == "RESERVED" || name == "FORMAT_RESERVED") return ge::FORMAT_ND;
  return static_cast<ge::Format>(graph::format_number(name));
}

ge::Tensor to_tensor(std::string_view tensor_def) {
  ge::Tensor tensor(read_desc(field_of(tensor_def, TensorDef::kDesc)));
  const std::string_view data = field_of(tensor_def, TensorDef::kData);
  Access::state(tensor)->buffer = Buffer::copy_of(std::as_bytes(std::span(data)));
  return tensor;
}

ge::NamedAttrs to_group(std::string_view message, int depth) {
  check_nesting(depth);
  ge::NamedAttrs group;
  group.SetName(to_text(field_of(message, NamedAttrs::kName)));
  for (const std::string_view entry : read_views(message, NamedAttrs::kAttr)) {
    const ge::AttrValue value = read_attribute(field_of(entry, MapEntry::kValue), depth + 1);
    if (!value.IsEmpty()) group.SetAttr(to_text(field_of(entry, MapEntry::kKey)), value);
  }
  return group;
}

graph::Floats floats_of(std::string_view message) {
  graph::Floats values = read_floats(message, kFloat.field);
  const std::string_view exact = field_of(message, kExactFloats);
  if (!exact.empty() && exact.size() == values.size() * sizeof(double)) {
    std::memcpy(values.data(), exact.data(), exact.size());
  }
  return values;
}

ge::AttrValue read_list(std::string_view list, int depth) {
  // Not every writer says which type a list has.
  const Ints stated = read_ints(list, kListType);
  Fields first(list);
  const uint32_t first_field = first.next() ? first.number() : kInt.list_field;
  const auto is = [&](const ValueKind& kind) {
    return stated.empty() ? first_field == kind.list_field : stated.back() == kind.list_type;
  };
  if (is(kInt)) return read_ints(list, kInt.list_field);
  if (is(kFloat)) return floats_of(list);
  if (is(kBool)) return each(read_ints(list, kBool.list_field), to_bool);
  if (is(kType)) return each(read_ints(list, kType.list_field), to_type);
  if (is(kString)) return each(read_views(list, kString.list_field), to_text);
  if (is(kBytes)) return each(read_views(list, kBytes.list_field), to_bytes);
  if (is(kTensor)) return each(read_views(list, kTensor.list_field), to_tensor);
  if (!is(kNamedAttrs)) return {};
  return each(read_views(list, kNamedAttrs.list_field),
              [&](std::string_view item) { return to_group(item, depth); });
}

}  // namespace

std::string_view field_of(std::string_view message, uint32_t number) {
  return find_field(message, number).value_or("");
}

ge::AttrValue read_attribute(std::string_view attr_def, int depth) {
  for (Fields field(attr_def); field.next();) {
    switch (field.number()) {
      case kInt.field:
        return field.integer();
      case kFloat.field: {
        const graph::Floats values = floats_of(attr_def);
        if (values.empty()) fail_damaged("a float attribute has no number");
        return values.back();
      }
      case kBool.field:
        return to_bool(field.integer());
      case kType.field:
        return to_type(field.integer());
      case kString.field:
        return to_text(field.bytes());
      case kBytes.field:
        return to_bytes(field.bytes());
      case kTensor.field:  // The constructor would copy the weights again.
        return Access::wrap<ge::AttrValue>(
            std::make_shared<const AttrState>(AttrState{to_tensor(field.bytes())}));
      case kNamedAttrs.field:
        return to_group(field.bytes(), depth);
      case kListListInt:
        return each(read_views(field.bytes(), kItems), to_row);
      case kList:
        return read_list(field.bytes(), depth);
      default:
        break;
    }
  }
  return {};
}

ge::TensorDesc read_desc(std::string_view descriptor) {
  auto desc = std::make_shared<DescState>();
  const Ints types = read_ints(descriptor, TensorDescriptor::kDtype);
  const int64_t type = types.empty() ? 0 : types.back();
  if (type < 0 || type >= std::ssize(kDescTypes)) {
    fail_unsupported(format("a tensor has the unknown type number {}", type),
                     "export the graph with types that Foothill has");
  }
  desc->type = kDescTypes[type];
  desc->dims = to_row(field_of(descriptor, TensorDescriptor::kShape));
  desc->format = to_format(field_of(descriptor, TensorDescriptor::kLayout));
  for (const std::string_view entry : read_views(descriptor, TensorDescriptor::kAttr)) {
    const std::string_view key = field_of(entry, MapEntry::kKey);
    const std::string_view value = field_of(entry, MapEntry::kValue);
    if (key == kOriginFormatAttr) desc->origin_format = to_format(field_of(value, kString.field));
    if (key == kOriginShapeAttr) {
      desc->origin_dims = read_ints(field_of(value, kList), kInt.list_field);
    }
    if (key != kShapeRangeAttr) continue;
    for (const Ints& limits : each(read_views(field_of(value, kListListInt), kItems), to_row)) {
      if (limits.size() == 2) desc->range.emplace_back(limits[0], limits[1]);
    }
  }
  return Access::wrap<ge::TensorDesc>(std::move(desc));
}

}  // namespace foothill::api::ir_proto

// The functions of graph/registry.h that concern attribute values.
#include <array>

#include "graph/ge_types.h"
#include "graph/registry.h"

namespace foothill::graph {
namespace {

template <typename T>
constexpr bool kIsList = false;
template <typename T>
constexpr bool kIsList<std::vector<T>> = true;

template <typename To, typename From>
std::optional<To> convert(const From& value) {
  if constexpr (std::is_same_v<To, From>) {
    return value;
  } else if constexpr (kIsList<To> && kIsList<From>) {
    To list;
    for (const typename From::value_type& item : value) {
      auto converted = convert<typename To::value_type>(item);
      if (!converted) return std::nullopt;
      list.push_back(std::move(*converted));
    }
    return list;
  } else if constexpr (std::is_same_v<From, int64_t> && std::is_same_v<To, bool>) {
    return value == 0 || value == 1 ? std::optional(value == 1) : std::nullopt;
  } else if constexpr (std::is_same_v<From, int64_t> && std::is_same_v<To, DType>) {
    return dtype_from_ge(value);
  } else if constexpr (std::is_same_v<From, DType> && std::is_same_v<To, int64_t>) {
    return to_ge(value);
  } else if constexpr (std::is_integral_v<From> && std::is_arithmetic_v<To>) {
    return static_cast<To>(value);
  } else {
    return std::nullopt;
  }
}

}  // namespace

Attribute convert_attribute(const AttrDef& def, const Attribute& value) {
  if (def.value.index() == value.index()) return value;
  return std::visit(
      [&]<typename To>(const To&, const auto& given) {
        auto converted = convert<To>(given);
        if (!converted) {
          fail(format("the attribute {} is given as {}, and that value is no valid {}", def.name,
                      attribute_type_name(value), attribute_type_name(def.value)),
               format("set it to a value of type {}", attribute_type_name(def.value)));
        }
        return Attribute(std::in_place_type<To>, std::move(*converted));
      },
      def.value, value);
}

std::string_view attribute_type_name(const Attribute& value) {
  constexpr std::array<std::string_view, std::variant_size_v<Attribute>> kNames{
      "Int",     "Float",     "Bool",       "String",   "Type",     "Tensor",     "Graph",
      "ListInt", "ListFloat", "ListString", "ListBool", "ListType", "ListTensor", "ListListInt"};
  return kNames[value.index()];
}

}  // namespace foothill::graph

#include "attributes.h"

#include <nanobind/stl/string.h>

#include <type_traits>
#include <utility>
#include <variant>

#include "arrays.h"
#include "graph/ge_types.h"
#include "graph/registry.h"

namespace foothill::python {
namespace {

// Each `read` returns false if `value` is not of that kind.

bool read(nb::handle value, int64_t& result) {
  if (PyIndex_Check(value.ptr()) != 0) {
    result = PyLong_AsLongLong(value.ptr());
    if (PyErr_Occurred() == nullptr) return true;
    PyErr_Clear();
    return false;
  }
  // GE declares many element types as Int: the `dst_type` of Cast, for one.
  if (!nb::cast<bool>(array_helper("is_dtype")(value))) return false;
  result = graph::to_ge(dtype_from_python(value));
  return true;
}

bool read(nb::handle value, double& result) { return nb::try_cast(value, result); }

bool read(nb::handle value, bool& result) {
  double number = 0;
  if (!read(value, number) || (number != 0 && number != 1)) return false;
  result = number == 1;
  return true;
}

bool read(nb::handle value, std::string& result) { return nb::try_cast(value, result); }

bool read(nb::handle value, DType& result) {
  result = dtype_from_python(value);
  return true;
}

bool read(nb::handle value, Tensor& result) {
  result = copy_from_python(value);
  return true;
}

bool read(nb::handle value, graph::GraphPtr& result) {
  if (!nb::isinstance<GraphHandle>(value)) return false;
  result = nb::cast<const GraphHandle&>(value).graph;
  return true;
}

// A single item stands for a list of one: `axes=1`.
template <typename T>
bool read(nb::handle value, std::vector<T>& result) {
  const nb::object items = array_helper("as_list")(value);
  for (const nb::handle item : items) {
    T element{};
    if (!read(item, element)) return false;
    result.push_back(std::move(element));
  }
  return true;
}

template <typename T>
nb::object write(const T& value) {
  return nb::cast(value);
}
nb::object write(DType value) { return dtype_to_python(value); }
nb::object write(const Tensor& value) {
  return value.present() ? to_array(value.clone()) : nb::none();
}
nb::object write(const graph::GraphPtr& value) {
  return value ? nb::cast(GraphHandle{value}) : nb::none();
}
template <typename T>
nb::object write(const std::vector<T>& values) {
  nb::list items;
  for (const T& value : values) items.append(write(value));
  return items;
}

}  // namespace

graph::Attribute attribute_from_python(const graph::AttrDef& def, nb::handle value) {
  try {
    return std::visit(
        [&]<typename T>(const T&) {
          T result{};
          if (!read(value, result)) {
            fail(format("{} is not of type {}", nb::repr(value).c_str(),
                        graph::attribute_type_name(def.value)),
                 "give a value of that type");
          }
          return graph::Attribute(std::in_place_type<T>, std::move(result));
        },
        def.value);
  } catch (Error& error) {
    error.add_place(format("attribute {}", quote(def.name)));
    throw;
  }
}

nb::object attribute_to_python(const graph::Attribute& value) {
  return std::visit([](const auto& alternative) { return write(alternative); }, value);
}

graph::Attribute attribute_of_type(std::string_view type_name) {
  const auto candidates = []<size_t... kIndex>(std::index_sequence<kIndex...>) {
    return std::vector{graph::Attribute(std::in_place_index<kIndex>)...};
  }(std::make_index_sequence<std::variant_size_v<graph::Attribute>>());
  for (const graph::Attribute& candidate : candidates) {
    if (graph::attribute_type_name(candidate) == type_name) return candidate;
  }
  fail_internal(format("there is no attribute type {}", type_name));
}

}  // namespace foothill::python

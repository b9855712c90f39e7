// The registry: the definitions that `ge.es.ops` is made from, and users' operators.
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <memory>

#include "attributes.h"
#include "bindings.h"
#include "graph/registry.h"

namespace foothill::python {
namespace {

using graph::AttrDef;
using graph::PortDef;
using graph::PortKind;

struct OpHandle {
  graph::OpDefPtr def;
};

AttributesHandle convert_attributes(const OpHandle& op, const nb::dict& given) {
  AttributesHandle converted;
  for (const AttrDef& def : op.def->attributes) {
    if (given.contains(def.name.c_str())) {
      const nb::object value = given[def.name.c_str()];
      converted.values[def.name] = attribute_from_python(def, value);
    }
  }
  return converted;
}

graph::Graph call_compile(nb::handle callback, const std::vector<graph::TensorSpec>& inputs,
                          const graph::Attributes& attributes) {
  const nb::gil_scoped_acquire gil;
  if (!gil) fail("Python is exiting, so the compile callback cannot run", "compile earlier");
  try {
    nb::list specs;
    for (const graph::TensorSpec& input : inputs) specs.append(spec_to_python("", &input));
    const nb::dict values;
    for (const auto& [name, value] : attributes) values[name.c_str()] = attribute_to_python(value);
    return *nb::cast<GraphHandle>(callback(specs, values)).graph;
  } catch (nb::python_error& error) {
    Problem problem{format("the compile callback raised {}: {}",
                           nb::type_name(error.type()).c_str(), nb::str(error.value()).c_str()),
                    "correct the callback or its inputs; __cause__ holds the traceback"};
    throw CallbackError(std::move(problem), std::move(error));
  }
}

OpHandle register_op(const std::string& type, const std::string& doc, std::vector<PortDef> inputs,
                     std::vector<PortDef> outputs, std::vector<AttrDef> attributes,
                     nb::object callback) {
  graph::register_custom_op({
      .domain = std::string(graph::kGeDomain),
      .type = type,
      .doc = doc,
      .inputs = std::move(inputs),
      .outputs = std::move(outputs),
      .attributes = std::move(attributes),
      .compile = [shared = share_object(std::move(callback))](
                     const auto& specs,
                     const auto& values) { return call_compile(shared.get(), specs, values); },
  });
  return {graph::find_op(graph::kGeDomain, type)};
}

void bind_prototype_parts(nb::module_& module) {
  nb::class_<PortDef>(module, "Port")
      .def("__init__",
           [](PortDef* self, const std::string& name, bool optional, bool dynamic) {
             const PortKind single = optional ? PortKind::kOptional : PortKind::kRequired;
             new (self) PortDef{name, dynamic ? PortKind::kDynamic : single};
           })
      .def_ro("name", &PortDef::name)
      .def_prop_ro(
          "optional",
          [](const PortDef& self) { return self.kind == PortKind::kOptional || self.unlinked; })
      .def_prop_ro("dynamic", [](const PortDef& self) { return self.kind == PortKind::kDynamic; })
      .def_prop_ro("types", [](const PortDef& self) {
        std::vector<std::string_view> names;
        for (const DType dtype : self.types.members()) names.push_back(numpy_name(dtype));
        return names;
      });

  nb::class_<AttrDef>(module, "Attr")
      .def(
          "__init__",
          [](AttrDef* self, const std::string& name, std::string_view type, bool required,
             nb::handle default_value) {
            AttrDef def{name, attribute_of_type(type), !default_value.is_none(), required};
            if (def.has_default) def.value = attribute_from_python(def, default_value);
            new (self) AttrDef(std::move(def));
          },
          nb::arg(), nb::arg(), nb::arg(), nb::arg().none())
      .def_ro("name", &AttrDef::name)
      .def_ro("required", &AttrDef::required)
      .def_prop_ro("type",
                   [](const AttrDef& self) { return graph::attribute_type_name(self.value); })
      .def_prop_ro("default", [](const AttrDef& self) {
        return self.has_default ? attribute_to_python(self.value) : nb::none();
      });
}

}  // namespace

void bind_operators(nb::module_& module) {
  bind_prototype_parts(module);
  nb::class_<AttributesHandle>(module, "Attributes")
      .def("set_subgraph", [](AttributesHandle& self, const std::string& name,
                              const GraphHandle& subgraph) { self.values[name] = subgraph.graph; });

  nb::class_<OpHandle>(module, "Operator")
      .def_prop_ro("type", [](const OpHandle& self) { return self.def->type; })
      .def_prop_ro("doc", [](const OpHandle& self) { return self.def->doc; })
      .def_prop_ro("inputs", [](const OpHandle& self) { return self.def->inputs; })
      .def_prop_ro("outputs", [](const OpHandle& self) { return self.def->outputs; })
      .def_prop_ro("attributes", [](const OpHandle& self) { return self.def->attributes; })
      .def_prop_ro("subgraphs", [](const OpHandle& self) { return self.def->subgraphs; })
      .def("convert_attributes", convert_attributes);

  module.def("find_built_in", [](std::string_view type) {
    const graph::OpDefPtr def = graph::find_op(graph::kGeDomain, type);
    return def && def->lowering ? nb::cast(OpHandle{def}) : nb::none();
  });
  module.def("find_in_domain", [](std::string_view domain, std::string_view type, int64_t version) {
    const graph::OpDefPtr def = graph::find_op(domain, type, version);
    return def ? nb::cast(OpHandle{def}) : nb::none();
  });
  module.def("built_in_types", [] {
    graph::Strings types;
    for (const graph::OpDefPtr& def : graph::all_ops()) {
      if (def->domain == graph::kGeDomain && def->lowering) types.push_back(def->type);
    }
    return types;
  });
  module.def("register_op", register_op);
}

}  // namespace foothill::python

// The registry: the definitions that `ge.es.ops` is made from, and users' operators.
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <memory>

#include "attributes.h"
#include "bindings.h"
#include "extensions.h"
#include "graph/custom_ops.h"

namespace foothill::python {
namespace {

using graph::AttrDef;
using graph::PortDef;
using graph::PortKind;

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

OpHandle declare_op(const std::string& type, const std::string& doc, std::vector<PortDef> inputs,
                    std::vector<PortDef> outputs, std::vector<AttrDef> attributes) {
  graph::OpDef def{.domain = std::string(graph::kGeDomain),
                   .type = type,
                   .doc = doc,
                   .inputs = std::move(inputs),
                   .outputs = std::move(outputs),
                   .attributes = std::move(attributes)};
  return {std::make_shared<const graph::OpDef>(std::move(def))};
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
    return def && graph::is_built_in(def->domain, type) ? nb::cast(OpHandle{def}) : nb::none();
  });
  module.def("find_in_domain", [](std::string_view domain, std::string_view type, int64_t version) {
    const graph::OpDefPtr def = graph::find_op(domain, type, version);
    return def ? nb::cast(OpHandle{def}) : nb::none();
  });
  module.def("built_in_types", [] {
    graph::Strings types;
    for (const graph::OpDefPtr& def : graph::all_ops()) {
      if (def->domain == graph::kGeDomain && graph::is_built_in(def->domain, def->type)) {
        types.push_back(def->type);
      }
    }
    return types;
  });
  module.def("declare_op", declare_op);
  bind_extensions(module);
}

}  // namespace foothill::python

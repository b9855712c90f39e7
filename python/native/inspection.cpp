#include "inspection.h"

#include <nanobind/stl/map.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "arrays.h"
#include "attributes.h"

namespace foothill::python {
namespace {

nb::dict to_dict(const graph::Attributes& attributes) {
  nb::dict values;
  for (const auto& [name, value] : attributes) values[nb::cast(name)] = attribute_to_python(value);
  return values;
}

// The graph's own memory, which models share.
nb::object read_only_array(const Tensor& tensor) {
  nb::object array = to_array(tensor);
  array.attr("flags").attr("writeable") = false;
  return array;
}

template <typename Item>
graph::Strings each(const std::vector<Item>& items, std::string Item::* member) {
  graph::Strings texts;
  for (const Item& item : items) texts.push_back(item.*member);
  return texts;
}

// Calls a function of ge/graph/_text.py with the object itself.
auto described_by(const char* function) {
  return [function](nb::handle self) {
    return nb::module_::import_("ge.graph._text").attr(function)(self);
  };
}

void bind_node(nb::module_& module) {
  const auto member = [](auto graph::Node::* field) {
    return [field](const NodeHandle& self) { return (*self.node).*field; };
  };
  nb::class_<NodeHandle>(module, "Node", "A node of a finished graph. Values are linked by name.")
      .def_prop_ro("name", member(&graph::Node::name), "It may be empty in an ONNX model.")
      .def_prop_ro("type", member(&graph::Node::type), R"(The operator, such as "Relu".)")
      .def_prop_ro("domain", member(&graph::Node::domain), R"(Such as "ge" or "onnx".)")
      .def_prop_ro("version", member(&graph::Node::version), "The opset of an ONNX node.")
      .def_prop_ro(
          "inputs",
          [](const NodeHandle& self) { return each(self.node->inputs, &graph::Argument::value); },
          "The names of the values that it takes. An absent one is left out, or empty.")
      .def_prop_ro(
          "ports",
          [](const NodeHandle& self) { return each(self.node->inputs, &graph::Argument::port); },
          "The port of each input, or an empty name where its position decides.")
      .def_prop_ro("outputs", member(&graph::Node::outputs), "The names of its results.")
      .def_prop_ro("control_inputs", member(&graph::Node::control_inputs),
                   "The names of the nodes that it waits for.")
      .def_prop_ro(
          "attributes", [](const NodeHandle& self) { return to_dict(self.node->attributes); },
          "Those that are set, with subgraphs as Graphs.")
      .def_prop_ro("_attributes",
                   [](const NodeHandle& self) { return AttributesHandle{self.node->attributes}; })
      .def_prop_ro("_input_formats", member(&graph::Node::input_formats))
      .def_prop_ro("_declared",
                   [](const NodeHandle& self) -> nb::object {
                     const auto& declared = self.node->declared;
                     if (!declared) return nb::none();
                     return spec_to_python(self.node->name, &*declared, false);
                   })
      .def("__repr__", described_by("node_repr"));
}

}  // namespace

void bind_inspection(nb::module_& module, nb::class_<GraphHandle>& graph_class) {
  bind_node(module);
  graph_class
      .def_prop_ro(
          "inputs",
          [](const GraphHandle& self) {
            nb::list specs;
            for (const graph::Input& input : self.graph->inputs) {
              specs.append(spec_to_python(input.name, &input.spec, input.default_value.present()));
            }
            return specs;
          },
          "A TensorSpec for each input.")
      .def_prop_ro(
          "outputs",
          [](const GraphHandle& self) { return each(self.graph->outputs, &graph::Output::name); },
          "The name of each output.")
      .def_prop_ro(
          "output_values",
          [](const GraphHandle& self) { return each(self.graph->outputs, &graph::Output::value); },
          "The name of the value that each output is.")
      .def_prop_ro(
          "nodes",
          [](const GraphHandle& self) {
            nb::list nodes;
            for (const graph::Node& node : self.graph->nodes) {
              nodes.append(NodeHandle{{self.graph, &node}});
            }
            return nodes;
          },
          "The nodes, without those of subgraphs.")
      .def_prop_ro(
          "constants",
          [](const GraphHandle& self) {
            nb::dict arrays;
            for (const auto& [name, value] : self.graph->constants) {
              arrays[nb::cast(name)] = read_only_array(value);
            }
            return arrays;
          },
          "A read-only array for each constant, by name.")
      .def_prop_ro("_constants",
                   [](const GraphHandle& self) {
                     std::vector<std::pair<std::string, Tensor>> constants;
                     for (const auto& [name, value] : self.graph->constants) {
                       constants.emplace_back(name, value);
                     }
                     return constants;
                   })
      .def(
          "edit",
          [](nb::handle self) { return nb::module_::import_("ge.es").attr("GraphEditor")(self); },
          "A GraphEditor of a copy of the graph.")
      .def("__str__", described_by("graph_text"));

  module.def("constant_array", read_only_array);
  module.def("attribute_values",
             [](const AttributesHandle& attributes) { return to_dict(attributes.values); });
  module.def("merge_attributes", [](AttributesHandle base, const AttributesHandle& changes) {
    for (const auto& [name, value] : changes.values) base.values[name] = value;
    return base;
  });
  module.def("captured_values", [](const AttributesHandle& attributes) {
    return graph::used_values({.attributes = attributes.values});
  });
}

}  // namespace foothill::python

// Graphs, as `ge.es` assembles them and as users hold them.
#include <nanobind/stl/map.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <memory>

#include "arrays.h"
#include "bindings.h"
#include "compiler/model.h"
#include "graph/file_constant.h"
#include "graph/ge_formats.h"
#include "graph/ge_types.h"
#include "graph/renaming.h"
#include "graph/rewriting.h"
#include "inspection.h"

namespace foothill::python {
namespace {

struct NamedSpec {
  std::string name;
  std::optional<graph::TensorSpec> spec;
  bool optional = false;
};

void bind_spec(nb::module_& module) {
  nb::class_<NamedSpec>(module, "TensorSpec", "The declaration of an input or an output.")
      .def_ro("name", &NamedSpec::name, "The name that a dict of inputs uses.")
      .def_ro("optional", &NamedSpec::optional, "True for an input that has a default.")
      .def_prop_ro(
          "dtype",
          [](const NamedSpec& self) {
            return self.spec ? dtype_to_python(self.spec->dtype) : nb::none();
          },
          "The NumPy type, or None if only a run can tell.")
      .def_prop_ro(
          "shape",
          [](const NamedSpec& self) -> nb::object {
            if (!self.spec || !self.spec->dims) return nb::none();
            // Not -1, which would pass through a user's arithmetic unnoticed.
            nb::list sizes;
            for (const int64_t size : self.spec->sizes()) {
              sizes.append(size == graph::kUnknownSize ? nb::none() : nb::cast(size));
            }
            return nb::tuple(sizes);
          },
          "The sizes, with None for one that varies. None itself if the rank is unknown.")
      .def("__repr__", [](const NamedSpec& self) {
        return format("<{}: {}>", self.name, self.spec ? to_string(*self.spec) : "unknown");
      });
}

// A graph under construction.
struct Draft {
  graph::Graph graph;

  void add_input(const std::string& name, nb::handle dtype, const Ints& sizes) {
    try {
      graph.inputs.push_back(
          {name, graph::TensorSpec::from_sizes(dtype_from_python(dtype), sizes)});
    } catch (Error& error) {
      error.add_place(format("input {}", quote(name)));
      throw;
    }
  }
  // Of the last input. Sizes that vary and have the same name are compiled as one.
  void name_sizes(const graph::Strings& names) {
    auto& dims = graph.inputs.back().spec.dims;
    if (!dims || dims->size() != names.size()) fail_internal("each size needs a name");
    for (size_t axis = 0; axis < names.size(); ++axis) (*dims)[axis].name = names[axis];
  }
  void add_constant(const std::string& name, const Tensor& value) {
    graph.constants.push_back({name, value});
  }
  void add_node(const std::string& name, const std::string& type,
                const std::vector<std::pair<std::string, std::string>>& inputs,
                const graph::Strings& outputs, const AttributesHandle& attributes) {
    graph::Node node{.name = name, .type = type, .outputs = outputs};
    for (const auto& [port, value] : inputs) node.inputs.push_back({port, value});
    node.attributes = attributes.values;
    graph::at_node(node, [&] { graph::read_file_constant(node); });
    graph.nodes.push_back(std::move(node));
  }
  // These four add to the last node.
  void set_domain(const std::string& domain, int64_t version) {
    graph.nodes.back().domain = domain;
    graph.nodes.back().version = version;
  }
  void set_formats(const std::map<std::string, int64_t>& inputs,
                   const std::map<std::string, int64_t>& outputs) {
    const auto add = [](const std::map<std::string, int64_t>& numbers, graph::Formats& formats) {
      for (const auto& [port, number] : numbers) {
        const std::string_view name = graph::format_name(number);
        if (name != graph::kPlainFormat) formats[port] = name;
      }
    };
    add(inputs, graph.nodes.back().input_formats);
    add(outputs, graph.nodes.back().output_formats);
  }
  void set_control_inputs(const graph::Strings& names) {
    graph.nodes.back().control_inputs = names;
  }
  void declare(nb::handle dtype, const Ints& sizes) {
    graph.nodes.back().declared = graph::TensorSpec::from_sizes(dtype_from_python(dtype), sizes);
  }
  void rename_captures(const graph::Renaming& names) {
    graph::rename_captures(graph.nodes.back(), names);
  }
  // These two give the last node or input what an editor does not show of the one that it was.
  void inherit_node(const NodeHandle& handle, bool keep_body) {
    const graph::Node& original = *handle.node;
    graph::Node& node = graph.nodes.back();
    set_domain(original.domain, original.version);
    node.input_formats = original.input_formats;
    node.output_formats = original.output_formats;
    node.declared = original.declared;
    if (keep_body) node.body = original.body;
  }
  void inherit_input(const GraphHandle& handle, size_t position) {
    const graph::Input& original = handle.graph->inputs.at(position);
    graph::Input& input = graph.inputs.back();
    input.is_reference = original.is_reference;
    if (input.spec.dtype == original.spec.dtype) input.default_value = original.default_value;
    if (input.spec.sizes() == original.spec.sizes()) input.spec.dims = original.spec.dims;
  }
  void add_output(const std::string& name, const std::string& value) {
    graph.outputs.push_back({name, value});
  }
  GraphHandle finish(const std::string& name) {
    graph.name = name;
    return {std::make_shared<const graph::Graph>(std::exchange(graph, {}))};
  }
};

nb::object infer_first_output(const GraphHandle& handle) {
  // A model for the interpreter is only lowered: no code is generated.
  const auto specs =
      without_gil([&] { return Model(*handle.graph, {.interpret = true}).output_specs(); });
  return spec_to_python("", specs.empty() ? nullptr : specs.data());
}

}  // namespace

nb::object spec_to_python(const std::string& name, const graph::TensorSpec* spec, bool optional) {
  return nb::cast(NamedSpec{name, spec != nullptr ? std::optional(*spec) : std::nullopt, optional});
}

void bind_graphs(nb::module_& module) {
  bind_spec(module);

  nb::class_<Tensor>(module, "Constant").def("__init__", [](Tensor* self, nb::handle value) {
    new (self) Tensor(copy_from_python(value));
  });

  nb::class_<GraphHandle> graph_class(module, "Graph", "A finished graph. It never changes.");
  bind_inspection(module, graph_class);
  graph_class
      .def_prop_ro(
          "name", [](const GraphHandle& self) { return self.graph->name; },
          "The name that its builder or file gave it.")
      .def_prop_ro(
          "output_count", [](const GraphHandle& self) { return self.graph->outputs.size(); },
          "The number of outputs.")
      .def(
          "save",
          [](nb::handle self, nb::handle path) {
            nb::module_::import_("ge").attr("load")(self).attr("save")(path);
          },
          nb::arg("path"), "Compiles the graph, and writes it to `path` as an .om file.")
      .def("__repr__", [](const GraphHandle& self) {
        return format("<Graph {} of {} nodes>", quote(self.graph->name), self.graph->nodes.size());
      });

  nb::class_<Draft>(module, "Draft")
      .def(nb::init<>())
      .def("add_input", &Draft::add_input)
      .def("name_sizes", &Draft::name_sizes)
      .def("set_domain", &Draft::set_domain)
      .def("add_constant", &Draft::add_constant)
      .def("add_node", &Draft::add_node)
      .def("set_formats", &Draft::set_formats)
      .def("set_control_inputs", &Draft::set_control_inputs)
      .def("declare", &Draft::declare)
      .def("rename_captures", &Draft::rename_captures)
      .def("inherit_node", &Draft::inherit_node)
      .def("inherit_input", &Draft::inherit_input)
      .def("add_output", &Draft::add_output)
      .def("finish", &Draft::finish);

  module.def("infer_first_output", infer_first_output);
  module.def("dtype_from_ge",
             [](int64_t number) { return dtype_to_python(graph::require_dtype_from_ge(number)); });
  module.def("dtype_to_ge",
             [](nb::handle dtype) { return graph::to_ge(dtype_from_python(dtype)); });
}

}  // namespace foothill::python

// Loading, running and saving: models and sessions. The engine works without the GIL.
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <span>

#include "api/extensions.h"
#include "api/messages.h"
#include "api/offline.h"
#include "api/session.h"
#include "arrays.h"
#include "bindings.h"
#include "compiler/model.h"
#include "compiler/variables.h"
#include "extensions.h"
#include "feeds.h"
#include "graph/model_file.h"
#include "import/load.h"

namespace foothill::python {
namespace {

std::string file_name(nb::handle path) {
  PyObject* encoded = nullptr;
  if (PyUnicode_FSConverter(path.ptr(), static_cast<void*>(&encoded)) == 0) {
    throw nb::python_error();
  }
  return nb::steal<nb::bytes>(encoded).c_str();
}

GraphHandle share(graph::Graph graph) {
  return {std::make_shared<const graph::Graph>(std::move(graph))};
}

GraphHandle read_path(nb::handle path) {
  const std::filesystem::path name = file_name(path);
  return without_gil([&] { return share(load_graph(name)); });
}

GraphHandle read_bytes(const nb::bytes& contents) {
  const std::span bytes(static_cast<const std::byte*>(contents.data()), contents.size());
  return without_gil([&] { return share(load_graph(bytes)); });
}

std::unique_ptr<Model> compile(const GraphHandle& source, CompileOptions options) {
  return without_gil([&] {
    auto model = std::make_unique<Model>(api::extended(*source.graph), options);
    model->compile();
    return model;
  });
}

nb::list run_into(const Model& model, const Feeds& feeds, nb::handle out) {
  if (!PyList_Check(out.ptr()) && !PyTuple_Check(out.ptr())) {
    fail(format("out was given as {}", nb::inst_name(out).c_str()),
         "pass a list of arrays, even for one output");
  }
  // A private copy, as another thread may change the caller's list during the run.
  nb::list arrays = nb::steal<nb::list>(PySequence_List(out.ptr()));
  if (!arrays.is_valid()) throw nb::python_error();
  std::vector<nb::object> views;
  Tensors outputs;
  outputs.reserve(arrays.size());
  try {
    for (const nb::handle array : arrays) outputs.push_back(borrow_writable(array, views));
  } catch (Error& error) {
    error.add_place(format("out[{}]", outputs.size()));
    throw;
  }
  without_gil([&] { model.run_into(feeds.tensors(), outputs); });
  return arrays;
}

nb::list run(const Model& model, nb::handle inputs, nb::handle out) {
  const Feeds feeds(model.graph().inputs, inputs, /*keep_types=*/false);
  if (!out.is_none()) return run_into(model, feeds, out);
  return to_arrays(without_gil([&] { return model.run(feeds.tensors()); }));
}

nb::list input_specs(const Model& model) {
  nb::list specs;
  for (const graph::Input& input : model.graph().inputs) {
    specs.append(spec_to_python(input.name, &input.spec, input.default_value.present()));
  }
  return specs;
}

nb::list output_specs(const Model& model) {
  const auto known = without_gil([&] { return model.output_specs(); });
  const auto& outputs = model.graph().outputs;
  nb::list specs;
  for (size_t i = 0; i < outputs.size(); ++i) {
    specs.append(spec_to_python(outputs[i].name, known.empty() ? nullptr : &known[i]));
  }
  return specs;
}

void save(const Model& model, nb::handle path) {
  const std::string name = file_name(path);
  const ReleasedGil released;
  graph::write_model({.graph = model.standalone_graph()}, name);
}

graph::ModelFile build(const GraphHandle& source, const api::Options& options) {
  return api::build_model(*source.graph, options);
}

void build_file(const GraphHandle& source, const api::Options& options, nb::handle path) {
  const std::string name = file_name(path);
  const ReleasedGil released;
  graph::write_model(build(source, options), name);
}

nb::bytes build_bytes(const GraphHandle& source, const api::Options& options) {
  const Buffer file = without_gil([&] { return graph::write_model(build(source, options)); });
  return nb::bytes(file.data.get(), file.size);
}

void bind_model(nb::module_& module) {
  using Statistics = Model::Statistics;
  nb::class_<Statistics>(module, "Statistics", "What the compiler has done for a model.")
      .def_ro("compilations", &Statistics::compilations, "Specialisations compiled so far.")
      .def_ro("steps", &Statistics::steps, "Fused regions and routine calls in one run.")
      .def_ro("distinct_kernels", &Statistics::distinct_kernels, "Pieces of generated code.")
      .def("__repr__", [](const Statistics& self) {
        return format("Statistics(compilations={}, steps={}, distinct_kernels={})",
                      self.compilations, self.steps, self.distinct_kernels);
      });

  nb::class_<Model>(module, "Model", "A compiled model, from ge.load. Threads may share it.")
      .def("run", run, nb::arg("inputs").none(), nb::arg("out") = nb::none(),
           "Takes a list of arrays, or a dict by input name, and returns a list of new arrays. "
           "With `out`, an array for each output, it fills and returns those.")
      .def("save", save, nb::arg("path"), "Writes the model to `path` as an .om file.")
      .def_prop_ro("inputs", input_specs, "A TensorSpec for each input.")
      .def_prop_ro("outputs", output_specs, "A TensorSpec for each output.")
      .def_prop_ro("statistics", &Model::statistics, "What the compiler has done so far.")
      .def_prop_ro(
          "graph", [](const Model& self) { return share(self.graph()); }, "What it was made from.")
      .def("__repr__", [](nb::handle self) {
        return nb::module_::import_("ge.graph._text").attr("model_repr")(self);
      });

  module.def("build_file", build_file);
  module.def("build_bytes", build_bytes);
  module.def("read_path", read_path);
  module.def("read_bytes", read_bytes);
  module.def(
      "compile",
      [](const GraphHandle& source, int threads, int vector_bits, bool interpret,
         const std::optional<std::string>& precision) {
        const CompileOptions options{
            .threads = threads,
            .vector_bits = vector_bits,
            .interpret = interpret,
            .precision = precision ? parse_precision(*precision) : Precision::kModel};
        return nb::cast(compile(source, options).release(), nb::rv_policy::take_ownership);
      },
      nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg().none());
}

nb::dict to_dict(const NamedTensors& tensors) {
  nb::dict arrays;
  for (const auto& [name, tensor] : tensors) arrays[nb::cast(name)] = to_array(tensor);
  return arrays;
}

void call_save(nb::handle callback, uint32_t graph_id, const NamedTensors& saved) {
  call_python("callback for Save", [&] { call(callback, graph_id, to_dict(saved)); });
}

void bind_session(nb::module_& module) {
  using api::Session;
  const nb::call_guard<ReleasedGil> released;
  module.def("initialize", api::initialize);
  module.def("finalize", api::finalize, released);
  module.def("take_warnings", api::take_warnings);

  nb::class_<Session>(module, "Session")
      .def(nb::init<const api::Options&>())
      .def(
          "add_graph",
          [](Session& self, uint32_t id, const GraphHandle& source, const api::Options& options) {
            self.add_graph(id, *source.graph, options);
          },
          released)
      .def("get_variables",
           [](const Session& self, const graph::Strings& names) {
             return to_dict(without_gil([&] { return self.variables().values(names); }));
           })
      .def("set_save_callback",
           [](const Session& self, nb::object callback) {
             self.variables().set_save_callback(
                 [shared = share_object(std::move(callback))](uint32_t id, const auto& saved) {
                   call_save(shared.get(), id, saved);
                 });
           })
      .def("remove_graph", &Session::remove_graph, released)
      .def("compile_graph", &Session::compile_graph, released)
      .def(
          "run_graph",
          [](const Session& self, uint32_t id, nb::handle inputs) {
            const std::shared_ptr<const Model> model = self.model(id);
            const Feeds feeds(model->graph().inputs, inputs, /*keep_types=*/true);
            return to_arrays(without_gil([&] { return self.run_graph(id, feeds.tensors()); }));
          },
          nb::arg(), nb::arg().none());
}

}  // namespace

void bind_models(nb::module_& module) {
  bind_model(module);
  bind_session(module);
}

}  // namespace foothill::python

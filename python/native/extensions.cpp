// Users' operators, passes and libraries. The engine calls and drops callbacks without the GIL.
#include "extensions.h"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "api/extensions.h"
#include "arrays.h"
#include "attributes.h"
#include "graph/custom_ops.h"

namespace foothill::python {
namespace {

using Specs = std::vector<graph::TensorSpec>;

nb::list to_list(const Specs& specs) {
  nb::list items;
  for (const graph::TensorSpec& spec : specs) items.append(spec_to_python("", &spec));
  return items;
}

nb::dict to_dict(const graph::Attributes& attributes) {
  nb::dict values;
  for (const auto& [name, value] : attributes) values[nb::cast(name)] = attribute_to_python(value);
  return values;
}

void register_computation(const OpHandle& prototype, const std::string& onnx, nb::object callback) {
  graph::OpDef def = *prototype.def;
  def.compile = [shared = share_object(std::move(callback))](const Specs& inputs,
                                                             const graph::Attributes& attributes) {
    return call_python("compile callback", [&] {
      return *nb::cast<GraphHandle>(call(shared.get(), to_list(inputs), to_dict(attributes))).graph;
    });
  };
  graph::register_custom_op(def, onnx);
}

// The callback gives, for each output, the position of the input that it is like, or a type and
// sizes.
Specs infer_outputs(nb::handle callback, const graph::CustomCall& node) {
  Specs outputs;
  for (const nb::handle item : call(callback, to_list(node.inputs), to_dict(node.attributes))) {
    if (size_t like = 0; nb::try_cast(item, like)) {
      outputs.push_back(node.inputs.at(like));
    } else {
      const auto [dtype, sizes] = nb::cast<std::pair<nb::object, Ints>>(item);
      outputs.push_back(graph::TensorSpec::from_sizes(dtype_from_python(dtype), sizes));
    }
  }
  return outputs;
}

// Python may keep an array, if only in a traceback, so both ways are copies.
graph::Kernel numpy_kernel(nb::object function) {
  return [shared = share_object(std::move(function))](std::span<const Tensor> inputs,
                                                      Tensors& outputs) {
    Tensors copies;
    for (const Tensor& input : inputs) copies.push_back(input.clone());
    call_python("function", [&] {
      outputs.clear();
      for (const nb::handle result : call(shared.get(), to_arrays(copies))) {
        const Tensor dense = try_borrow(result);
        outputs.push_back(dense.present() ? dense.clone() : copy_from_python(result));
      }
    });
  };
}

graph::Kernel native_kernel(uintptr_t address, nb::object owner) {
  using Function = int (*)(void* const* inputs, void* const* outputs);
  // NOLINTNEXTLINE(performance-no-int-to-ptr): that is how Python holds a function's address.
  const auto function = reinterpret_cast<Function>(address);
  return [function, kept = share_object(std::move(owner))](std::span<const Tensor> inputs,
                                                           Tensors& outputs) {
    std::vector<void*> addresses;
    for (const Tensor& input : inputs) addresses.push_back(input.data());
    for (const Tensor& output : outputs) addresses.push_back(output.data());
    const int status = function(addresses.data(), addresses.data() + inputs.size());
    if (status == 0) return;
    fail(format("its kernel returned {}", status),
         "correct the kernel, or give it what it accepts");
  };
}

// `build` gives a function of arrays, or the address of native code with what keeps it alive.
void register_kernel(const OpHandle& prototype, const std::string& onnx, nb::object infer,
                     nb::object build) {
  graph::KernelSource source;
  source.infer = [shared = share_object(std::move(infer))](const graph::CustomCall& node) {
    return call_python("shape function", [&] { return infer_outputs(shared.get(), node); });
  };
  source.build = [shared = share_object(std::move(build))](const graph::CustomCall& node,
                                                           const Specs& outputs) {
    return call_python("compile callback", [&] {
      const nb::object built =
          call(shared.get(), to_list(node.inputs), to_dict(node.attributes), to_list(outputs));
      if (!nb::isinstance<nb::tuple>(built)) return numpy_kernel(built);
      return native_kernel(nb::cast<uintptr_t>(built[0]), built);
    });
  };
  graph::register_custom_op(graph::with_kernel(*prototype.def, std::move(source)), onnx);
}

void register_pass(const std::string& name, nb::object callback) {
  api::register_pass(name, [shared = share_object(std::move(callback))](graph::Graph graph) {
    const GraphHandle given{std::make_shared<const graph::Graph>(std::move(graph))};
    return call_python("function",
                       [&] { return *nb::cast<GraphHandle>(call(shared.get(), given)).graph; });
  });
}

std::optional<graph::Graph> call_replacement(nb::handle callback, const graph::Match& match) {
  nb::list constants;
  for (const Tensor& value : match.constants) {
    const nb::object array = value.present() ? to_array(value) : nb::none();
    if (value.present()) array.attr("flags").attr("writeable") = false;
    constants.append(array);
  }
  const nb::object result = call(callback, to_dict(match.attributes), constants);
  if (result.is_none()) return std::nullopt;
  return *nb::cast<GraphHandle>(result).graph;
}

void register_rewrite(const std::string& name, const GraphHandle& pattern,
                      const graph::Strings& free_attributes, nb::object callback) {
  const auto replacement = [shared = share_object(std::move(callback))](const graph::Match& match) {
    return call_python("replacement", [&] { return call_replacement(shared.get(), match); });
  };
  api::register_rewrite(name, {pattern.graph, free_attributes, replacement});
}

}  // namespace

void bind_extensions(nb::module_& module) {
  module.def("register_computation", register_computation);
  module.def("register_kernel", register_kernel);
  module.def("register_pass", register_pass);
  module.def("register_rewrite", register_rewrite);
  module.def("remove_pass", api::remove_pass);
  module.def("load_op_library", [](const nb::bytes& path) {
    const std::string name(path.c_str(), path.size());
    without_gil([&] { api::load_op_library(name); });
  });
}

}  // namespace foothill::python

// Clients' operators: from their prototypes and callbacks to the engine's definitions.
#include <algorithm>

#include "api/extensions.h"
#include "api/ge/callbacks.h"
#include "api/ge/graph_state.h"
#include "api/prototypes.h"
#include "graph/custom_ops.h"

#include "ge/custom_op.h"

namespace foothill::api {
namespace {

using graph::PortKind;
using Specs = std::vector<graph::TensorSpec>;

std::vector<graph::PortDef> port_defs(const Ports& ports) {
  std::vector<graph::PortDef> defs;
  for (const Ports::Declaration& port : ports.declarations()) {
    const PortKind single = port.optional ? PortKind::kOptional : PortKind::kRequired;
    defs.push_back({port.name, port.dynamic ? PortKind::kDynamic : single});
  }
  return defs;
}

graph::AttrDef attribute_def(const OperatorState& op, const std::string& name) {
  const ge::AttrValue& given = op.attributes.at(name).value;
  const bool required = given.IsEmpty();
  const ge::AttrValue sample = required ? required_attribute_sample(op.type, name) : given;
  if (sample.IsEmpty()) {
    fail(format("the type of the attribute {} of {} is unknown", quote(name), op.type),
         "compile its REG_OP with this release's headers");
  }
  // These two defaults say that there is no value.
  const auto& held = Access::state(sample)->value;
  if (const auto* tensor = std::get_if<ge::Tensor>(&held); tensor && tensor->GetData() == nullptr) {
    return {name, Tensor(), false, required};
  }
  if (const auto* type = std::get_if<ge::DataType>(&held); type && *type == ge::DT_UNDEFINED) {
    return {name, DType::kF32, false, required};
  }
  return {name, to_engine(sample), !required, required};
}

graph::OpDef definition_of(const OperatorState& op) {
  if (is_data_op(op.type) || !op.subgraphs.empty()) {
    fail_unsupported(format("{} is an input or has subgraphs", op.type),
                     "give your operator another name, and no GRAPH");
  }
  graph::OpDef def{.domain = std::string(graph::kGeDomain), .type = op.type};
  def.inputs = port_defs(op.inputs);
  def.outputs = port_defs(op.outputs);
  for (const auto& [name, slot] : op.attributes) def.attributes.push_back(attribute_def(op, name));
  return def;
}

void declare_outputs(OperatorState& op, size_t count) {
  const std::vector<Ports::Declaration> ports = op.outputs.declarations();
  const auto dynamic = std::ranges::count(ports, true, &Ports::Declaration::dynamic);
  const size_t spare = count - std::min(count, op.outputs.size());
  size_t position = 0;
  for (const Ports::Declaration& port : ports) {
    const size_t length = port.dynamic ? spare / dynamic : 1;
    if (port.dynamic) op.outputs.declare_dynamic(port.name, length, position);
    position += length;
  }
}

// The node as an operator with no links.
ge::Operator client_operator(const OperatorState& prototype, const graph::CustomCall& call) {
  auto result = Access::wrap<ge::Operator>(copy_unlinked(prototype, prototype.type));
  OperatorState& op = state_of(result);
  const auto& counts = std::get<Ints>(call.attributes.find(graph::kInputCounts)->second);
  auto next = call.inputs.begin();
  size_t position = 0;
  for (size_t i = 0; i < counts.size(); ++i) {
    const Ports::Declaration port = op.inputs.declarations()[i];
    if (port.dynamic) op.inputs.declare_dynamic(port.name, counts[i], position);
    for (int64_t element = 0; element < counts[i]; ++element) {
      describe_input(op.inputs.at(static_cast<int64_t>(position) + element), to_desc(*next++));
    }
    position += port.dynamic ? counts[i] : 1;
  }
  declare_outputs(op, call.output_count);
  for (const auto& [name, value] : call.attributes) {
    if (name != graph::kInputCounts) op.attributes[name] = {to_client(value), true, true};
  }
  return result;
}

graph::Graph compute(const OperatorState& prototype, const ge::Computation& computation,
                     const graph::CustomCall& call) {
  ge::Operator op = client_operator(prototype, call);
  verify_with_client(op);
  ge::es::GraphBuilder builder(prototype.type);
  ge::es::Values inputs;
  for (const graph::TensorSpec& spec : call.inputs) {
    inputs.push_back(builder.CreateInput(format("input_{}", inputs.size()),
                                         to_desc(spec).GetDataType(), spec.sizes()));
  }
  ge::es::Values outputs;
  call_client("computation", [&] {
    outputs = computation(op, inputs);
    return ge::GRAPH_SUCCESS;
  });
  return to_engine(state_of(builder.Build(outputs)));
}

Specs infer(const OperatorState& prototype, const graph::CustomCall& call) {
  ge::Operator op = client_operator(prototype, call);
  verify_with_client(op);
  infer_with_client(op);
  Specs outputs;
  for (const auto& port : state_of(op).outputs.all()) {
    if (!port->described) {
      fail(format("its shape function does not describe output {}", quote(port->name)),
           format("call update_output_desc_{}", port->name));
    }
    outputs.push_back(to_spec(port->desc));
  }
  return outputs;
}

void run(const ge::Kernel& kernel, std::span<const Tensor> inputs, Tensors& outputs) {
  std::vector<ge::Tensor> given;
  for (const Tensor& input : inputs) given.push_back(to_client(input));
  std::vector<ge::Tensor> results;
  for (const Tensor& output : outputs) {
    results.push_back(output.present() ? to_client(output) : ge::Tensor());
  }
  call_client("kernel", [&] { return kernel(given, results); });
  outputs.resize(results.size());
  for (size_t i = 0; i < results.size(); ++i) {
    if (is_view_of(outputs[i], results[i])) continue;
    const bool is_unset = Access::state(Access::state(results[i])->desc) == nullptr;
    // The client may keep the tensor, and change it later.
    outputs[i] = is_unset ? Tensor() : share(results[i]).clone();
  }
}

graph::Kernel build(const OperatorState& prototype, const ge::KernelCompiler& compiler,
                    const graph::CustomCall& call, const Specs& outputs) {
  const ge::Operator op = client_operator(prototype, call);
  for (const auto& port : state_of(op).outputs.all()) {
    describe_output(*port, to_desc(outputs[port->position]));
  }
  ge::Kernel kernel;
  call_client("kernel compiler", [&] {
    kernel = compiler(op);
    return ge::GRAPH_SUCCESS;
  });
  if (!kernel) {
    fail(format("its kernel compiler gave no kernel for {}", call.inputs),
         "give it inputs that it accepts");
  }
  return
      [kernel](std::span<const Tensor> inputs, Tensors& results) { run(kernel, inputs, results); };
}

}  // namespace
}  // namespace foothill::api

namespace ge {

using namespace foothill::api;
using foothill::graph::CustomCall;

es::Value es::Formula(StringRef text, const std::vector<std::pair<AscendString, Value>>& inputs) {
  Values values;
  std::vector<AscendString> names;
  for (const auto& [name, value] : inputs) {
    names.push_back(name);
    values.push_back(value);
  }
  return Call("Formula", {values}, {{"text", AttrValue(text)}, {"names", AttrValue(names)}})[0];
}

graphStatus RegisterComputation(StringRef type, const Computation& computation,
                                StringRef onnx) noexcept {
  return registration_status([&] {
    const SharedOperator prototype = declared_prototype(view(type));
    foothill::graph::OpDef def = definition_of(*prototype);
    def.compile = [prototype, computation](const Specs& inputs, const auto& attributes) {
      return compute(*prototype, computation, {inputs, attributes});
    };
    foothill::graph::register_custom_op(def, view(onnx));
  });
}

graphStatus RegisterKernelCompiler(StringRef type, const KernelCompiler& compiler,
                                   StringRef onnx) noexcept {
  return registration_status([&] {
    const SharedOperator prototype = declared_prototype(view(type));
    const foothill::graph::KernelSource source{
        .infer = [prototype](const CustomCall& call) { return infer(*prototype, call); },
        .build = [prototype, compiler](
                     const CustomCall& call,
                     const Specs& outputs) { return build(*prototype, compiler, call, outputs); }};
    foothill::graph::register_custom_op(
        foothill::graph::with_kernel(definition_of(*prototype), source), view(onnx));
  });
}

graphStatus LoadOpLibrary(StringRef path) noexcept {
  return status_of([&] { load_op_library(std::string(view(path))); });
}

}  // namespace ge

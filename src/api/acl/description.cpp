#include "api/acl/description.h"

#include <algorithm>
#include <unordered_map>

#include "api/option_keys.h"
#include "api/option_values.h"
#include "graph/ge_types.h"

namespace foothill::api::acl {
namespace {

// What the option input_format says of an input of this rank.
aclFormat input_format(const Options& options, size_t rank) {
  std::string name;
  with_option(options, kInputFormat,
              [&](std::string_view text) { name = lower_case(strip(text)); });
  if (name.size() != rank) return ACL_FORMAT_ND;
  if (name == "nchw") return ACL_FORMAT_NCHW;
  if (name == "nhwc") return ACL_FORMAT_NHWC;
  if (name == "ncdhw") return ACL_FORMAT_NCDHW;
  return name == "ndhwc" ? ACL_FORMAT_NDHWC : ACL_FORMAT_ND;
}

Port port_of(const std::string& name, size_t position, const graph::TensorSpec& spec) {
  return {name, name, position, spec.dtype, {acl_type(spec.dtype), spec.sizes()}};
}

std::vector<Port> input_ports(const graph::Graph& graph, const Options& options) {
  std::vector<Port> ports;
  for (size_t i = 0; i < graph.inputs.size(); ++i) {
    if (graph.inputs[i].default_value.present()) continue;
    Port& port = ports.emplace_back(port_of(graph.inputs[i].name, i, graph.inputs[i].spec));
    port.desc.format = input_format(options, port.desc.dims.size());
  }
  return ports;
}

// An ONNX output is called "<node>:<index>:<tensor>".
void name_after_producers(const graph::Graph& graph, std::vector<Port>& outputs) {
  std::unordered_multimap<std::string_view, Port*> by_name;
  for (Port& port : outputs) by_name.emplace(port.graph_name, &port);
  for (const graph::Node& node : graph.nodes) {
    if (node.domain == graph::kGeDomain) continue;
    for (size_t i = 0; i < node.outputs.size(); ++i) {
      for (auto [found, end] = by_name.equal_range(node.outputs[i]); found != end; ++found) {
        found->second->name = format("{}:{}:{}", node.name, i, node.outputs[i]);
      }
    }
  }
}

std::vector<Port> output_ports(const Model& model) {
  const std::vector<graph::TensorSpec> specs = model.output_specs();
  std::vector<Port> ports;
  for (const graph::Output& output : model.graph().outputs) {
    const size_t i = ports.size();
    ports.push_back(specs.empty() ? Port{output.name, output.name, i}
                                  : port_of(output.name, i, specs[i]));
  }
  name_after_producers(model.graph(), ports);
  return ports;
}

std::vector<Ints> dims_of(const std::vector<Port>& ports) {
  std::vector<Ints> dims;
  dims.reserve(ports.size());
  for (const Port& port : ports) dims.push_back(port.desc.dims);
  return dims;
}

// Works out the outputs for inputs of these shapes. It may be the first to learn their types.
Shapes shapes_for(const Model& model, std::vector<Ints> dims, Description& description) {
  Shapes shapes{std::move(dims), description.declared.outputs};
  if (!std::ranges::all_of(shapes.inputs, is_known)) return shapes;
  Tensors inputs(model.graph().inputs.size());
  for (size_t i = 0; i < shapes.inputs.size(); ++i) {
    const Port& port = description.inputs[i];
    inputs[port.position] = Tensor::borrow(port.dtype, shapes.inputs[i], nullptr);
  }
  const std::vector<graph::TensorSpec> specs = model.output_specs(inputs);
  for (size_t i = 0; i < specs.size(); ++i) {
    shapes.outputs[i] = specs[i].sizes();
    description.outputs[i].dtype = specs[i].dtype;
    description.outputs[i].desc.type = acl_type(specs[i].dtype);
  }
  return shapes;
}

// Each size at the top of its range, which is -1 if it has none.
std::vector<Ints> largest_inputs(const graph::Graph& graph, const std::vector<Port>& inputs) {
  std::vector<Ints> shapes = dims_of(inputs);
  for (size_t i = 0; i < inputs.size(); ++i) {
    const auto& dims = graph.inputs[inputs[i].position].spec.dims;
    for (size_t axis = 0; dims && axis < dims->size(); ++axis) {
      if (shapes[i][axis] < 0) shapes[i][axis] = (*dims)[axis].max;
    }
  }
  return shapes;
}

// The inputs that gears apply to, in the order of the option input_shape.
std::vector<size_t> geared_inputs(const std::vector<Port>& inputs, const Options& options) {
  std::vector<InputShape> listed(inputs.size());
  with_option(options, kInputShape, [&](std::string_view text) { listed = parse_shapes(text); });
  std::vector<size_t> order;
  for (size_t i = 0; i < listed.size(); ++i) {
    const auto found = listed[i].input.empty()
                           ? std::ranges::find(inputs, i, &Port::position)
                           : std::ranges::find(inputs, listed[i].input, &Port::name);
    if (found != inputs.end()) order.push_back(found - inputs.begin());
  }
  return order;
}

// Leaves the outputs' shapes out.
Gear gear_of(Gears::Kind kind, const Ints& sizes, std::vector<Ints> inputs,
             const std::vector<size_t>& order) {
  Ints every_size;
  size_t next = 0;
  for (const size_t i : order) {
    if (kind != Gears::Kind::kDims) next = 0;
    for (int64_t& size : inputs[i]) {
      if (size == graph::kUnknownSize && next < sizes.size()) size = sizes[next++];
      every_size.push_back(size);
    }
  }
  return {kind == Gears::Kind::kDims ? every_size : sizes, {std::move(inputs)}};
}

size_t byte_size(const Port& port, const Ints& dims) {
  return TensorDesc{port.desc.type, dims}.byte_size();
}

void make_room(Description& description, const Shapes& shapes) {
  for (size_t i = 0; i < shapes.inputs.size(); ++i) {
    Port& port = description.inputs[i];
    port.buffer_size = std::max(port.buffer_size, byte_size(port, shapes.inputs[i]));
  }
  for (size_t i = 0; i < shapes.outputs.size(); ++i) {
    Port& port = description.outputs[i];
    const size_t size = byte_size(port, shapes.outputs[i]);
    if (size <= port.buffer_size) continue;
    port.buffer_size = size;
    if (description.gear_kind != Gears::Kind::kNone) port.desc.dims = shapes.outputs[i];
  }
}

}  // namespace

Description::Description(const Model& model, const Options& options)
    : inputs(input_ports(model.graph(), options)),
      outputs(output_ports(model)),
      declared{dims_of(inputs), dims_of(outputs)} {
  const Gears built = gears_of(options);
  gear_kind = built.kind;
  if (gear_kind == Gears::Kind::kNone) {
    make_room(*this, shapes_for(model, largest_inputs(model.graph(), inputs), *this));
    return;
  }
  const std::vector<size_t> order = geared_inputs(inputs, options);
  for (const Ints& sizes : built.sizes) {
    Gear& gear = gears.emplace_back(gear_of(gear_kind, sizes, declared.inputs, order));
    gear.shapes = shapes_for(model, std::move(gear.shapes.inputs), *this);
    make_room(*this, gear.shapes);
  }
  const Ints length = {std::ssize(built.sizes.front())};
  Port& chooser = inputs.emplace_back(
      port_of(ACL_DYNAMIC_TENSOR_NAME, 0, graph::TensorSpec::from_sizes(DType::kI64, length)));
  chooser.buffer_size = chooser.desc.byte_size();
}

const Gear& Description::gear(const Ints& sizes) const {
  const auto found = std::ranges::find(gears, sizes, &Gear::sizes);
  if (found != gears.end()) return *found;
  std::vector<Ints> choices;
  choices.reserve(gears.size());
  for (const Gear& choice : gears) choices.push_back(choice.sizes);
  fail_with(gear_kind == Gears::Kind::kBatch ? ACL_ERROR_GE_DYNAMIC_BATCH_SIZE_INVALID
                                             : ACL_ERROR_GE_SHAPE_INVALID,
            format("the model has no gear {}", sizes),
            format("choose one of {}, or convert the model with that gear", join(choices)));
}

aclDataType acl_type(DType dtype) { return static_cast<aclDataType>(graph::to_ge(dtype)); }

}  // namespace foothill::api::acl

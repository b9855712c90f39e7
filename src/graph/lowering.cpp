#include "graph/lowering.h"

#include "graph/arguments.h"
#include "graph/custom_ops.h"
#include "graph/registry.h"
#include "support/interrupt.h"

namespace foothill::graph {
namespace {

constexpr int kDeepestNesting = 64;

OpArguments gather_arguments(const OpContext& context, const OpDef& def) {
  OpArguments arguments{context, {}, match_attributes(context.node, def)};
  for (const Strings& names : match_inputs(context.node, def)) {
    const PortDef& port = def.inputs[arguments.inputs.size()];
    ir::Values& values = arguments.inputs.emplace_back();
    for (const std::string& name : names) {
      values.push_back(context.scope.lookup(name));
      // An operator that takes no tuples fails as soon as it asks one for a type or a shape.
      if (values.back().tuple() != nullptr || port.types.contains(values.back().dtype())) continue;
      fail(format("its input {} is {}, a type that the operator does not take", port.name,
                  values.back()),
           format("cast it to one of {}", join(port.types.members())));
    }
  }
  return arguments;
}

// A stored body is right only for the types that its callback saw.
void check_body_input(const Input& declared, ir::Value value) {
  const auto problem = [&] {
    return Problem{format("the operator was compiled for {} but is given {}", declared.spec, value),
                   "build the model again for these inputs, with -1 for sizes that vary"};
  };
  const auto& dims = declared.spec.dims;
  if (declared.spec.dtype != value.dtype() || (dims && std::ssize(*dims) != value.rank())) {
    throw Error(ErrorKind::kInvalid, problem());
  }
  for (int64_t axis = 0; dims && axis < value.rank(); ++axis) {
    const int64_t size = (*dims)[axis].size;
    if (size != kUnknownSize) value.builder().require_equal(value.dim(axis), size, problem);
  }
}

}  // namespace

Scope::Scope(Scope& outer, ir::Builder& builder)
    : builder_(builder),
      bodies_(outer.bodies_),
      outer_(&builder == &outer.builder_ ? &outer : nullptr),
      depth_(outer.depth_ + 1) {
  if (depth_ > kDeepestNesting) {
    fail(format("subgraphs and custom operators nest more than {} deep", kDeepestNesting),
         "check that no operator is defined in terms of itself");
  }
}

void Scope::define(const std::string& name, ir::Value value) { values_[name] = value; }

ir::Value Scope::lookup(const std::string& name) const {
  for (const Scope* scope = this; scope != nullptr; scope = scope->outer_) {
    const auto found = scope->values_.find(name);
    if (found != scope->values_.end()) return found->second;
  }
  fail(format("the value {} is not produced by anything", quote(name)),
       "connect it to a graph input, a constant or another node's output");
}

ir::Values Scope::lower(const Graph& graph, const ir::Values& inputs) {
  if (inputs.size() != graph.inputs.size()) {
    fail(format("the graph {} takes {} inputs but is given {}", quote(graph.name),
                graph.inputs.size(), inputs.size()),
         "give it one value for each input");
  }
  for (size_t i = 0; i < inputs.size(); ++i) define(graph.inputs[i].name, inputs[i]);
  for (const Constant& constant : graph.constants) {
    define(constant.name, builder_.constant(constant.value));
  }
  const int32_t outer_origin = builder_.origin();
  const std::string outer_place = builder_.program().origins[outer_origin];
  for (const size_t position :
       sorted_nodes(graph, depth_ > 0 ? captured_values(graph) : Strings())) {
    allow_interrupt();
    const Node& node = graph.nodes[position];
    const std::string place = describe(node);
    builder_.set_origin(
        builder_.add_origin(outer_place.empty() ? place : format("{}: {}", outer_place, place)));
    try {
      lower_node(node);
    } catch (Error& error) {
      error.add_place(place);
      throw;
    }
  }
  builder_.set_origin(outer_origin);
  ir::Values outputs;
  for (const Output& output : graph.outputs) {
    outputs.push_back(lookup(output.value));
    if (depth_ > 0 || outputs.back().tuple() == nullptr) continue;
    fail_unsupported(format("the output {} is {}, and only tensors can leave a graph",
                            quote(output.name), outputs.back()),
                     "export the model with tensors as its outputs");
  }
  return outputs;
}

void Scope::lower_node(const Node& node) {
  const OpDefPtr def = node.body ? nullptr : find_op(node.domain, node.type, node.version);
  if (!node.body && !def) check_ops_are_known({.nodes = {node}});
  const ir::Values results = def && def->lowering
                                 ? def->lowering(gather_arguments({builder_, node, *this}, *def))
                                 : lower_custom(node, def.get());
  for (size_t i = 0; i < node.outputs.size(); ++i) {
    if (node.outputs[i].empty()) continue;
    if (i >= results.size()) {
      fail(format("it has {} outputs, but the operator gives {}", node.outputs.size(),
                  results.size()),
           "make the number of outputs agree with the operator and its attributes");
    }
    define(node.outputs[i], results[i]);
  }
}

ir::Values Scope::lower_custom(const Node& node, const OpDef* def) {
  ir::Values inputs;
  std::vector<TensorSpec> specs;
  for (const Argument& argument : node.inputs) {
    if (argument.value.empty()) continue;
    inputs.push_back(lookup(argument.value));
    specs.push_back(spec_of(inputs.back().type()));
  }
  GraphPtr body = node.body;
  if (!body) {
    const CustomCall call = describe_call(gather_arguments({builder_, node, *this}, *def), *def);
    Graph computed = def->compile(specs, call.attributes);
    for (size_t i = 0; i < std::min(specs.size(), computed.inputs.size()); ++i) {
      computed.inputs[i].spec = specs[i];
    }
    body = bodies_[node.original != nullptr ? node.original : &node] =
        std::make_shared<const Graph>(std::move(computed));
  }
  for (size_t i = 0; i < std::min(inputs.size(), body->inputs.size()); ++i) {
    check_body_input(body->inputs[i], inputs[i]);
  }
  Scope inner(*this, builder_);
  inner.outer_ = nullptr;
  return inner.lower(*body, inputs);
}

TensorSpec spec_of(const ir::Type& type) {
  std::vector<DimSpec> dims;
  for (const Expr& size : type.shape) {
    if (size.is_constant()) {
      dims.push_back({.size = size.offset()});
    } else {
      dims.push_back({.name = to_string(size)});
    }
  }
  return {type.dtype, dims};
}

Graph with_bodies(const Graph& graph, const CustomBodies& bodies) {
  const auto completed = [&](const GraphPtr& inner) {
    return std::make_shared<const Graph>(with_bodies(*inner, bodies));
  };
  Graph copy = graph;
  for (size_t i = 0; i < graph.nodes.size(); ++i) {
    Node& node = copy.nodes[i];
    for (auto& [name, attribute] : node.attributes) {
      auto* subgraph = std::get_if<GraphPtr>(&attribute);
      if (subgraph != nullptr && *subgraph != nullptr) *subgraph = completed(*subgraph);
    }
    if (const auto found = bodies.find(&graph.nodes[i]); found != bodies.end()) {
      node.body = completed(found->second);
    } else if (!node.body && find_op(node.domain, node.type, node.version)->compile) {
      throw Error(ErrorKind::kInvalid,
                  {"its compile callback cannot run until the graph's ranks and axes are known, so "
                   "it cannot be saved",
                   "declare the rank of every input, and make axes and permutations constants"},
                  describe(node));
    }
  }
  return copy;
}

}  // namespace foothill::graph

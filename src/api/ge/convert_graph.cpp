// From the client's graph to the engine's. Only Data nodes' descriptions are read: clients fill the
// others with placeholders, and the engine works out every type and shape itself.
#include <algorithm>
#include <unordered_set>
#include <utility>

#include "api/ge/graph_state.h"
#include "api/prototypes.h"

namespace foothill::api {
namespace {

using Nodes = std::vector<GraphNode*>;

bool is_data(const GraphNode& node) { return node.op->type == kDataOp; }

// By `index` if those are exactly 0 to n-1. Many clients leave them all at 0.
Nodes ordered_data_nodes(const Nodes& nodes) {
  Nodes data;
  std::ranges::copy_if(nodes, std::back_inserter(data), [](auto* node) { return is_data(*node); });
  Nodes by_index(data.size());
  for (GraphNode* const node : data) {
    const auto found = node->op->attributes.find("index");
    if (found == node->op->attributes.end() || found->second.value.IsEmpty()) return data;
    const auto* const index = std::get_if<int64_t>(&Access::state(found->second.value)->value);
    if (index == nullptr || *index < 0 || *index >= std::ssize(data) || by_index[*index]) {
      return data;
    }
    by_index[*index] = node;
  }
  return by_index;
}

graph::TensorSpec declared_spec(const GraphNode& node) {
  if (!node.sources.empty()) {
    fail("a Data node is fed by the caller, but its input is linked", "remove the link");
  }
  for (const Ports* const ports : {&node.op->inputs, &node.op->outputs}) {
    if (ports->size() > 0 && ports->at(0).described) return to_spec(ports->at(0).desc);
  }
  return {};  // An unknown rank: the first run decides.
}

// The engine sees no control edges, because no operator has a side effect for them to order.
void check_control_edges(const Nodes& nodes) {
  if (std::ranges::all_of(nodes, [](auto* node) { return node->control_inputs.empty(); })) return;
  graph::Graph order;
  for (GraphNode* const node : nodes) {
    graph::Node& step = order.nodes.emplace_back(
        graph::Node{.name = node->op->name, .type = node->op->type, .outputs = {node->op->name}});
    for (const auto& [port, from] : node->sources) step.inputs.push_back({"", from.node->op->name});
    for (const GraphNode* from : node->control_inputs) step.inputs.push_back({"", from->op->name});
  }
  graph::sorted_nodes(order);
}

const graph::AttrDef* find_attribute(const graph::OpDef* def, const std::string& name) {
  if (def == nullptr) return nullptr;
  const auto found = std::ranges::find(def->attributes, name, &graph::AttrDef::name);
  return found == def->attributes.end() ? nullptr : &*found;
}

// Whether the prototype's default says anything that the engine's own default does not.
bool default_matters(const ge::AttrValue& value, const graph::AttrDef* def) {
  // A newer prototype may have more attributes, whose defaults keep the older behaviour.
  if (def == nullptr) return false;
  const auto& held = Access::state(value)->value;
  if (const auto* const tensor = std::get_if<ge::Tensor>(&held))
    return tensor->GetData() != nullptr;
  const auto* const type = std::get_if<ge::DataType>(&held);
  if (type != nullptr && *type == ge::DT_UNDEFINED) return false;
  // Prototypes hold floats, and the engine may have the same number more exactly.
  const auto* const given = std::get_if<double>(&held);
  const auto* const own = def->has_default ? std::get_if<double>(&def->value) : nullptr;
  return given == nullptr || own == nullptr || *given != static_cast<float>(*own);
}

graph::Attributes convert_attributes(const OperatorState& op, int depth) {
  const graph::OpDefPtr def = graph::find_op(graph::kGeDomain, op.type);
  graph::Attributes attributes;
  std::string place;
  try {
    for (const auto& [name, slot] : op.attributes) {
      if (slot.value.IsEmpty()) continue;
      const graph::AttrDef* const known = find_attribute(def.get(), name);
      if (slot.set ? known != nullptr || slot.declared : default_matters(slot.value, known)) {
        place = format("attribute {}", quote(name));
        attributes.emplace(name, to_engine(slot.value));
      }
    }
    for (const SubgraphSlot& slot : op.subgraphs) {
      for (size_t i = 0; i < slot.instances.size(); ++i) {
        place = format("subgraph {}", quote(slot.instance_name(i)));
        if (slot.instances[i].graph == nullptr) {
          fail("it has not been built", "set its subgraph builder before calling SetInputs");
        }
        attributes[slot.instance_name(i)] =
            std::make_shared<const graph::Graph>(to_engine(*slot.instances[i].graph, depth + 1));
      }
    }
  } catch (Error& error) {
    error.add_place(place);
    throw;
  }
  return attributes;
}

class Converter {
 public:
  Converter(GraphState& source, int depth) : source_(source), depth_(depth) {
    for (GraphNode& node : source.nodes) {
      if (node.removed) continue;
      nodes_.push_back(&node);
      if (is_data(node)) data_names_.insert(node.op->name);
    }
  }

  graph::Graph run() const {
    for (GraphNode* const node : nodes_) {
      if (node->op->mistake) throw Error(*node->op->mistake);
    }
    graph::Graph result{.name = source_.name};
    for (GraphNode* const node : ordered_data_nodes(nodes_)) {
      at(*node, [&] { result.inputs.push_back({node->op->name, declared_spec(*node)}); });
    }
    for (GraphNode* const node : nodes_) {
      if (!is_data(*node)) at(*node, [&] { result.nodes.push_back(convert(*node)); });
    }
    // After the nodes, because a bad link is the usual reason that an output is missing.
    if (source_.outputs_mistake) throw Error(*source_.outputs_mistake);
    if (source_.targets_mistake) throw Error(*source_.targets_mistake);
    check_control_edges(nodes_);
    for (const Endpoint& output : outputs()) {
      if (output.node->removed) {
        fail_at(*output.node->op, "it is an output of the graph, but it was removed",
                "call SetOutputs again");
      }
      result.outputs.push_back({port_name(output), value_name(output)});
    }
    return result;
  }

 private:
  template <typename Body>
  static void at(const GraphNode& node, Body body) {
    try {
      body();
    } catch (Error& error) {
      error.add_place(describe(*node.op));
      throw;
    }
  }

  static std::string port_name(const Endpoint& output) {
    return format("{}:{}", output.node->op->name, output.port->position);
  }

  // An input's value has the Data node's own name, which is what options and callers use.
  std::string value_name(const Endpoint& output) const {
    if (is_data(*output.node)) return output.node->op->name;
    std::string name = port_name(output);
    while (data_names_.contains(name)) name += '\'';
    return name;
  }

  graph::Node convert(GraphNode& node) const {
    const OperatorState& op = *node.op;
    graph::Node result{.name = op.name, .type = op.type};
    for (const Ports::Declaration& input : op.inputs.declarations()) {
      for (const Port* const port : input.ports) {
        if (const auto found = node.sources.find(port); found != node.sources.end()) {
          result.inputs.push_back({input.name, value_name(found->second)});
        } else if (port->link_problem) {
          throw Error(ErrorKind::kInvalid, *port->link_problem);
        } else if (!input.optional) {
          fail(format("input {} is not connected", quote(port->name)),
               format("link it with set_{}input_{} before calling SetInputs",
                      input.dynamic ? "dynamic_" : "", input.name));
        }
      }
    }
    // The engine counts outputs in the order declared. GE puts dynamic ones where they were
    // created.
    for (const Ports::Declaration& output : op.outputs.declarations()) {
      for (const Port* const port : output.ports) {
        result.outputs.push_back(value_name({&node, port}));
      }
    }
    result.attributes = convert_attributes(op, depth_);
    return result;
  }

  std::vector<Endpoint> outputs() const {
    if (!source_.outputs.empty() || source_.has_targets) return source_.outputs;
    std::vector<Endpoint> ends;
    for (GraphNode* const node : nodes_) {
      if (!node->consumers.empty() || !node->control_outputs.empty() || node->sources.empty()) {
        continue;
      }
      for (const auto& port : node->op->outputs.all()) {
        ends.push_back({node, port.get()});
      }
    }
    return ends;
  }

  GraphState& source_;
  int depth_;
  Nodes nodes_;
  std::unordered_set<std::string> data_names_;
};

}  // namespace

graph::Graph to_engine(GraphState& graph, int depth) {
  check_nesting(depth);
  if (graph.inputs_mistake) throw Error(*graph.inputs_mistake);
  if (!graph.collected) {
    fail(format("graph {} has no nodes", quote(graph.name)),
         "link its operators, and then call SetInputs and SetOutputs");
  }
  return Converter(graph, depth).run();
}

}  // namespace foothill::api

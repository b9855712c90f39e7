#include <algorithm>

#include "api/ge/graph_state.h"

namespace foothill::api {
namespace {

// For the members that have no status to return: a failure waits in the graph.
template <typename Body>
void edit(const ge::Graph& handle, std::optional<Error> GraphState::* mistake, Body body) noexcept {
  status_of([&] {
    GraphState& graph = state_of(handle);
    (graph.*mistake).reset();
    try {
      body(graph);
    } catch (...) {
      graph.*mistake = current_error();
      throw;
    }
  });
}

// `add` is called with each item, to append the outputs that it stands for.
template <typename Items, typename Add>
void set_outputs(const ge::Graph& handle, const Items& items, Add add) noexcept {
  edit(handle, &GraphState::outputs_mistake, [&](GraphState& graph) {
    graph.outputs.clear();
    graph.output_names.clear();
    for (const auto& item : items) add(graph, item);
  });
}

GraphNode& output_node(const GraphState& graph, const ge::Operator& op) {
  return node_of(graph, op, "an output");
}

void add_all_outputs(GraphState& graph, const ge::Operator& op) {
  GraphNode& node = output_node(graph, op);
  for (const auto& port : node.op->outputs.all()) graph.outputs.push_back({&node, port.get()});
  if (node.op->outputs.size() == 0) graph.has_targets = true;
}

GraphNode& member(const ge::Graph& graph, const ge::GNode& handle) {
  GraphNode& node = state_of(handle);
  if (node.graph != &state_of(graph)) {
    fail_at(*node.op, "it belongs to another graph", "add it to this one with AddNodeByOp");
  }
  return node;
}

void list_nodes(GraphState& graph, bool nested, int depth, std::vector<ge::GNode>& nodes) {
  check_nesting(depth);
  for (GraphNode& node : graph.nodes) {
    if (node.removed) continue;
    nodes.push_back(handle_to(node));
    if (!nested) continue;
    for (const auto& subgraph : subgraphs_of(node)) list_nodes(*subgraph, true, depth + 1, nodes);
  }
}

std::vector<ge::GNode> list_nodes(const ge::Graph& graph, bool nested) noexcept {
  return value_of([&] {
    std::vector<ge::GNode> nodes;
    list_nodes(state_of(graph), nested, 0, nodes);
    return nodes;
  });
}

[[noreturn]] void fail_no_edge(const GraphNode& source, const GraphNode& target) {
  fail_at(*target.op, format("it has no such edge from {}", describe(*source.op)),
          "give the ports that the edge joins, or -1 twice for a control edge");
}

}  // namespace
}  // namespace foothill::api

namespace ge {

using namespace foothill::api;
using foothill::quote;

Graph::Graph(StringRef name) {
  status_of([&] {
    state_ = std::make_shared<GraphState>();
    state_->name = view(name);
  });
}

GraphPtr Graph::ConstructFromInputs(const std::vector<Operator>& inputs, const AscendString& name) {
  return value_of([&] {
    const auto graph = std::make_shared<Graph>(name);
    return graph->SetInputs(inputs).IsValid() ? graph : nullptr;
  });
}

Graph& Graph::SetInputs(const std::vector<Operator>& inputs) {
  edit(*this, &GraphState::inputs_mistake, [&](GraphState& graph) { collect(graph, inputs); });
  return *this;
}

Graph& Graph::SetOutputs(const std::vector<Operator>& outputs) {
  set_outputs(*this, outputs, add_all_outputs);
  return *this;
}

Graph& Graph::SetOutputs(const std::vector<std::pair<Operator, std::vector<size_t>>>& outputs) {
  set_outputs(*this, outputs, [](GraphState& graph, const auto& item) {
    if (item.second.empty()) add_all_outputs(graph, item.first);
    GraphNode& node = output_node(graph, item.first);
    for (const size_t index : item.second) {
      graph.outputs.push_back({&node, &node.op->outputs.at(static_cast<int64_t>(index))});
    }
  });
  return *this;
}

Graph& Graph::SetNamedOutputs(const std::vector<std::pair<Operator, AscendString>>& outputs) {
  set_outputs(*this, outputs, [](GraphState& graph, const auto& item) {
    if (item.second.GetLength() == 0) return add_all_outputs(graph, item.first);
    GraphNode& node = output_node(graph, item.first);
    graph.outputs.push_back({&node, &node.op->outputs.named(view(item.second))});
  });
  return *this;
}

// Every node is checked anyway, and no operator has a side effect.
Graph& Graph::SetTargets(const std::vector<Operator>& targets) {
  edit(*this, &GraphState::targets_mistake, [&](GraphState& graph) {
    for (const Operator& target : targets) node_of(graph, target, "a target");
    graph.has_targets = !targets.empty();
  });
  return *this;
}

bool Graph::IsValid() const { return state_ != nullptr && state_->collected; }

graphStatus Graph::GetName(AscendString& name) const {
  return status_of([&] { name = detail::ToAscend(state_of(*this).name); });
}

graphStatus Graph::AddOp(const Operator& op) {
  return status_of([&] {
    if (!state_of(*this).added_ops.try_emplace(state_of(op).name, op).second) {
      fail_at(state_of(op), "AddOp already has an operator of this name",
              "add each operator once, and give each a name of its own");
    }
  });
}

graphStatus Graph::FindOpByName(StringRef name, Operator& op) const {
  return status_of([&] {
    const auto& ops = state_of(*this).added_ops;
    const auto found = ops.find(view(name));
    if (found == ops.end()) {
      foothill::fail(foothill::format("no operator named {} was added", quote(view(name))),
                     "call AddOp with it first, or look through GetAllNodes");
    }
    op = found->second;
  });
}

graphStatus Graph::FindOpByType(StringRef type, std::vector<Operator>& ops) const {
  return status_of([&] {
    for (const auto& [name, op] : state_of(*this).added_ops) {
      if (state_of(op).type == view(type)) ops.push_back(op);
    }
  });
}

graphStatus Graph::GetAllOpName(std::vector<AscendString>& names) const {
  return status_of([&] {
    for (const auto& [name, op] : state_of(*this).added_ops) {
      names.push_back(detail::ToAscend(name));
    }
  });
}

std::vector<GNode> Graph::GetAllNodes() const { return list_nodes(*this, /*nested=*/true); }

std::vector<GNode> Graph::GetDirectNode() const { return list_nodes(*this, /*nested=*/false); }

GNode Graph::AddNodeByOp(const Operator& op) {
  return value_of([&] {
    GraphState& graph = state_of(*this);
    GraphNode& node = add_node(graph, share(state_of(op)));
    if (!graph.inputs_mistake) graph.collected = true;
    return handle_to(node);
  });
}

graphStatus Graph::RemoveNode(GNode& node) {
  return status_of([&] { remove_node(member(*this, node)); });
}

graphStatus Graph::AddDataEdge(GNode& source, int32_t output, GNode& target, int32_t input) {
  return status_of([&] {
    GraphNode& from = member(*this, source);
    GraphNode& to = member(*this, target);
    const Port& port = to.op->inputs.at(input);
    if (to.sources.contains(&port)) {
      fail_at(*to.op, foothill::format("input {} already has an edge", quote(port.name)),
              "call RemoveEdge first");
    }
    connect({&from, &from.op->outputs.at(output)}, {&to, &port});
  });
}

graphStatus Graph::AddControlEdge(GNode& source, GNode& target) {
  return status_of([&] { connect_control(member(*this, source), member(*this, target)); });
}

graphStatus Graph::RemoveEdge(GNode& source, int32_t output, GNode& target, int32_t input) {
  return status_of([&] {
    GraphNode& from = member(*this, source);
    GraphNode& to = member(*this, target);
    if (output == -1 && input == -1) {
      if (std::erase(to.control_inputs, &from) == 0) fail_no_edge(from, to);
      std::erase(from.control_outputs, &to);
      return;
    }
    const Endpoint expected{&from, &from.op->outputs.at(output)};
    const auto found = to.sources.find(&to.op->inputs.at(input));
    if (found == to.sources.end() || found->second != expected) fail_no_edge(from, to);
    disconnect({&to, found->first});
  });
}

graphStatus Graph::CopyFrom(const Graph& source) {
  return status_of([&] {
    std::shared_ptr<GraphState> copy = deep_copy(state_of(source));
    if (state_ != nullptr && !state_->name.empty()) copy->name = state_->name;
    state_ = std::move(copy);
  });
}

}  // namespace ge

#include "api/ge/graph_state.h"

#include <algorithm>
#include <set>
#include <unordered_set>
#include <utility>

#include "api/prototypes.h"

namespace foothill::api {
namespace {

bool is_root(const OperatorState& op) {
  return is_data_op(op.type) || op.type == "Variable" || op.inputs.size() == 0;
}

// Breadth first, along data and control links in both directions.
std::vector<OperatorState*> connected_operators(const std::vector<ge::Operator>& roots) {
  std::vector<OperatorState*> found;
  std::unordered_set<const OperatorState*> seen;
  const auto visit = [&](OperatorState* op) {
    if (op != nullptr && seen.insert(op).second) found.push_back(op);
  };
  for (const ge::Operator& root : roots) {
    if (is_root(state_of(root))) visit(&state_of(root));
  }
  for (size_t next = 0; next < found.size(); ++next) {
    const OperatorState& op = *found[next];
    for (const Port* const consumer : op.consumers) visit(consumer->owner);
    for (OperatorState* const after : op.control_outputs) visit(after);
    for (const auto& input : op.inputs.all()) visit(input->source_op);
    for (OperatorState* const before : op.control_inputs) visit(before);
  }
  const std::string fix = "pass SetInputs the graph's Data operators";
  for (const ge::Operator& root : roots) {
    if (!seen.contains(&state_of(root))) {
      fail_at(state_of(root), "it cannot be an input of the graph, as it has inputs itself", fix);
    }
  }
  if (found.empty()) fail("SetInputs was given no operators", fix + ", or else its constants");
  return found;
}

void build_subgraphs(OperatorState& op, std::set<std::string>& names) {
  // By index, because a builder is the client's code and may change the operator.
  for (size_t slot = 0; slot < op.subgraphs.size(); ++slot) {
    for (size_t i = 0; i < op.subgraphs[slot].instances.size(); ++i) {
      const auto instance = [&]() -> auto& { return op.subgraphs.at(slot).instances.at(i); };
      try {
        if (const ge::SubgraphBuilder builder = instance().builder;
            builder && !std::exchange(instance().called, true)) {
          const ge::Graph built = builder();
          instance().graph = state_of(built).shared_from_this();
        }
        if (instance().graph && !op.parsed && !names.insert(instance().graph->name).second) {
          fail(format("two subgraphs are named {}", quote(instance().graph->name)),
               "give each subgraph a name of its own");
        }
      } catch (...) {
        Error error = current_error();
        instance().called = instance().graph != nullptr;
        error.add_place(format("subgraph {}", quote(op.subgraphs[slot].instance_name(i))));
        error.add_place(describe(op));
        throw Error(error);
      }
    }
  }
}

void clear(GraphState& graph) {
  for (GraphNode& node : graph.nodes) node.removed = true;
  graph.nodes_by_name.clear();
  graph.outputs.clear();
  graph.output_names.clear();
  graph.has_targets = graph.collected = false;
  graph.outputs_mistake = graph.targets_mistake = std::nullopt;
}

}  // namespace

void check_nesting(int depth) {
  if (depth <= kMaxNesting) return;
  fail(format("subgraphs nest more than {} deep", kMaxNesting),
       "do not link a subgraph's operators to the graph around it; give it Data nodes of its own");
}

GraphState& state_of(const ge::Graph& graph) {
  if (Access::state(graph) == nullptr) {
    fail("the graph is an empty handle", "construct it with a name, as in Graph(\"name\")");
  }
  return *Access::state(graph);
}

GraphNode& state_of(const ge::GNode& node) {
  const auto& state = Access::state(node);
  if (state == nullptr) {
    fail("the node is an empty handle", "take it from Graph::GetAllNodes or Graph::AddNodeByOp");
  }
  if (state->removed) {
    fail_at(*state->op, "it has been removed from its graph", "use a node that is in the graph");
  }
  return *state;
}

ge::GNode handle_to(GraphNode& node) {
  return Access::wrap<ge::GNode>(std::shared_ptr<GraphNode>(node.graph->shared_from_this(), &node));
}

GraphNode& add_node(GraphState& graph, SharedOperator op) {
  if (graph.nodes_by_name.contains(op->name)) {
    fail_at(*op, "another node of the graph has the same name",
            "give each operator a name of its own, or no name at all");
  }
  GraphNode& node = graph.nodes.emplace_back(GraphNode{.graph = &graph, .op = std::move(op)});
  graph.nodes_by_name.emplace(node.op->name, &node);
  return node;
}

void remove_node(GraphNode& node) {
  while (!node.sources.empty()) disconnect({&node, node.sources.begin()->first});
  for (const Endpoint& consumer : node.consumers) consumer.node->sources.erase(consumer.port);
  for (GraphNode* const before : node.control_inputs) std::erase(before->control_outputs, &node);
  for (GraphNode* const after : node.control_outputs) std::erase(after->control_inputs, &node);
  node.graph->nodes_by_name.erase(node.op->name);
  node.removed = true;
}

GraphNode& node_of(const GraphState& graph, const ge::Operator& op, std::string_view role) {
  const OperatorState& state = state_of(op);
  const auto found = graph.nodes_by_name.find(state.name);
  if (found != graph.nodes_by_name.end()) return *found->second;
  if (state.mistake) throw Error(*state.mistake);  // Most likely it is why there is no link.
  fail_at(state, format("it is named as {}, but it is not in the graph", role),
          "link it to the graph's inputs, then call SetInputs, and only then name it");
}

void connect(Endpoint source, Endpoint target) {
  target.node->sources[target.port] = source;
  source.node->consumers.push_back(target);
}

void disconnect(Endpoint target) {
  std::erase(target.node->sources.at(target.port).node->consumers, target);
  target.node->sources.erase(target.port);
}

void connect_control(GraphNode& before, GraphNode& after) {
  before.control_outputs.push_back(&after);
  after.control_inputs.push_back(&before);
}

void collect(GraphState& graph, const std::vector<ge::Operator>& roots) {
  clear(graph);
  const std::vector<OperatorState*> ops = connected_operators(roots);
  std::unordered_map<const OperatorState*, GraphNode*> nodes;
  for (OperatorState* const op : ops) nodes[op] = &add_node(graph, share(*op));
  for (const OperatorState* const op : ops) {
    GraphNode* const node = nodes[op];
    for (const auto& input : op->inputs.all()) {
      if (input->source) connect({nodes[input->source_op], input->source}, {node, input.get()});
    }
    for (const OperatorState* before : op->control_inputs) connect_control(*nodes[before], *node);
  }
  std::set<std::string> subgraph_names;
  for (OperatorState* const op : ops) build_subgraphs(*op, subgraph_names);
  graph.collected = true;
}

std::vector<std::shared_ptr<GraphState>> subgraphs_of(const GraphNode& node) {
  std::vector<std::shared_ptr<GraphState>> graphs;
  for (const SubgraphSlot& slot : node.op->subgraphs) {
    for (const SubgraphSlot::Instance& instance : slot.instances) {
      if (instance.graph) graphs.push_back(instance.graph);
    }
  }
  return graphs;
}

std::shared_ptr<GraphState> deep_copy(const GraphState& graph, int depth) {
  check_nesting(depth);
  auto copy = std::make_shared<GraphState>();
  copy->name = graph.name;
  copy->collected = graph.collected;
  copy->output_names = graph.output_names;
  copy->has_targets = graph.has_targets;
  copy->inputs_mistake = graph.inputs_mistake;
  copy->outputs_mistake = graph.outputs_mistake;
  copy->targets_mistake = graph.targets_mistake;

  std::unordered_map<const GraphNode*, GraphNode*> twins;
  for (const GraphNode& node : graph.nodes) {
    SharedOperator op = copy_unlinked(*node.op, node.op->name);
    if (node.removed) {  // An output may still name it.
      twins[&node] = &copy->nodes.emplace_back(GraphNode{copy.get(), std::move(op), true});
      continue;
    }
    for (SubgraphSlot& slot : op->subgraphs) {
      for (SubgraphSlot::Instance& instance : slot.instances) {
        if (instance.graph) instance.graph = deep_copy(*instance.graph, depth + 1);
      }
    }
    if (graph.added_ops.contains(op->name)) {
      copy->added_ops[op->name] = Access::wrap<ge::Operator>(op);
    }
    twins[&node] = &add_node(*copy, std::move(op));
  }
  const auto twin_output = [&](const Endpoint& output) {
    GraphNode* const twin = twins[output.node];
    return Endpoint{twin, twin->op->outputs.all()[output.port->position].get()};
  };
  for (const GraphNode& node : graph.nodes) {
    if (node.removed) continue;
    GraphNode* const twin = twins[&node];
    for (const auto& [input, source] : node.sources) {
      connect(twin_output(source), {twin, twin->op->inputs.all()[input->position].get()});
    }
    for (const GraphNode* before : node.control_inputs) connect_control(*twins[before], *twin);
  }
  for (const Endpoint& output : graph.outputs) copy->outputs.push_back(twin_output(output));
  return copy;
}

}  // namespace foothill::api

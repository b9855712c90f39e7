// What is behind ge::Graph and ge::GNode. A graph has edges of its own, taken from the operators'
// links when it collects them. Descriptions and attributes stay in the operators.
#pragma once

#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "api/ge/operator_state.h"
#include "ge/ge_api.h"  // For ge::Graph: here "graph/graph.h" is the engine's header.

namespace foothill::api {

struct GraphNode;

struct Endpoint {
  GraphNode* node = nullptr;
  const Port* port = nullptr;

  bool operator==(const Endpoint&) const = default;
};

struct GraphNode {
  GraphState* graph = nullptr;
  SharedOperator op;
  bool removed = false;
  std::map<const Port*, Endpoint> sources;  // For each connected input.
  std::vector<Endpoint> consumers;
  std::vector<GraphNode*> control_inputs;
  std::vector<GraphNode*> control_outputs;
};

struct GraphState : std::enable_shared_from_this<GraphState> {
  std::string name;
  bool collected = false;
  std::deque<GraphNode> nodes;  // Removed ones stay, for the handles that point at them.
  std::unordered_map<std::string, GraphNode*> nodes_by_name;
  std::vector<Endpoint> outputs;
  graph::Strings output_names;  // A parser's, until the outputs are set again.
  bool has_targets = false;
  std::map<std::string, ge::Operator, std::less<>> added_ops;
  // Mistakes that could not be returned to the client. A later call of the same kind clears them.
  std::optional<Error> inputs_mistake;
  std::optional<Error> outputs_mistake;
  std::optional<Error> targets_mistake;
};

// Subgraphs nest no deeper, which also stops one that contains its own parent.
inline constexpr int kMaxNesting = 64;
void check_nesting(int depth);

GraphState& state_of(const ge::Graph& graph);  // These two fail on an empty handle.
GraphNode& state_of(const ge::GNode& node);
ge::GNode handle_to(GraphNode& node);

// Replaces the graph's nodes with all the operators that are connected to `roots`.
void collect(GraphState& graph, const std::vector<ge::Operator>& roots);
GraphNode& add_node(GraphState& graph, SharedOperator op);
void remove_node(GraphNode& node);
// The node that was made from `op`. Fails, calling it a `role`, if there is none.
GraphNode& node_of(const GraphState& graph, const ge::Operator& op, std::string_view role);

void connect(Endpoint source, Endpoint target);
void disconnect(Endpoint target);
void connect_control(GraphNode& before, GraphNode& after);

std::vector<std::shared_ptr<GraphState>> subgraphs_of(const GraphNode& node);
std::shared_ptr<GraphState> deep_copy(const GraphState& graph, int depth = 0);

// Fails on every mistake that was kept while the graph was made.
graph::Graph to_engine(GraphState& graph);
// For a graph whose structure has been checked. The weights are shared.
std::shared_ptr<GraphState> to_client(const graph::Graph& graph);

}  // namespace foothill::api

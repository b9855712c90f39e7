// Folds the nodes of each context into one, from the innermost outwards. A subgraph takes the outer
// values that it needs by name.
#include "graph/structured_flow.h"

#include <algorithm>
#include <array>
#include <numeric>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "graph/flow_contexts.h"
#include "graph/rewriting.h"

namespace foothill::graph {
namespace {

using PlacedNodes = std::vector<PlacedNode>;

class DisjointSets {
 public:
  explicit DisjointSets(size_t count) : parents_(count) {
    std::iota(parents_.begin(), parents_.end(), 0);
  }

  // The least member of the set.
  size_t find(size_t member) {
    while (parents_[member] != member) member = parents_[member] = parents_[parents_[member]];
    return member;
  }
  void unite(size_t a, size_t b) {
    const size_t first = find(a);
    const size_t second = find(b);
    parents_[std::max(first, second)] = std::min(first, second);
  }

 private:
  std::vector<size_t> parents_;
};

class Folder {
 public:
  Folder(PlacedGraph& placed, int64_t& names_made) : placed_(placed), names_made_(names_made) {}

  std::vector<Node> run() {
    std::map<int, PlacedNodes, std::greater<>> levels = {{0, {}}};
    for (PlacedNode& entry : placed_.nodes)
      levels[entry.context->depth].push_back(std::move(entry));
    for (auto level = levels.begin(); level->first > 0; ++level) {
      for (auto& [first, group] : grouped(std::move(level->second))) {
        const FlowContext& context = *group[0].context;
        levels[level->first - 1].push_back(
            {context.is_branch() ? fold_branches(group) : fold_loop(group), context.parent});
      }
    }
    std::vector<Node> nodes;
    for (PlacedNode& entry : levels[0]) {
      follow_control_edges(entry.node);
      nodes.push_back(std::move(entry.node));
    }
    return nodes;
  }

 private:
  void follow_control_edges(Node& node) const {
    for (std::string& name : node.control_inputs) {
      while (folded_into_.contains(name)) name = folded_into_.at(name);
    }
  }

  // A frame is one group. A branch is as many as edges allow, because what one conditional gives
  // may feed another on the same predicate.
  std::map<size_t, PlacedNodes> grouped(PlacedNodes level) const {
    std::unordered_map<std::string, size_t> by_value;
    std::unordered_map<std::string, size_t> by_name;
    std::map<const FlowContext*, size_t> frames;
    DisjointSets sets(level.size());
    for (size_t i = 0; i < level.size(); ++i) {
      auto& [node, context] = level[i];
      follow_control_edges(node);
      if (!context->is_branch()) sets.unite(i, frames.try_emplace(context, i).first->second);
      if (is_internal(node, kJoin)) continue;
      by_name[node.name] = i;
      for (const std::string& value : node.outputs) by_value[value] = i;
    }
    for (size_t i = 0; i < level.size(); ++i) {
      const auto link = [&](const auto& producers, const std::string& name) {
        const auto found = producers.find(name);
        if (found == producers.end()) return;
        const FlowContext& own = *level[i].context;
        const FlowContext& other = *level[found->second].context;
        if (own.parent == other.parent && own.key == other.key &&
            own.is_branch() == other.is_branch()) {
          sets.unite(i, found->second);
        }
      };
      for (const std::string& value : used_values(level[i].node)) link(by_value, value);
      for (const std::string& name : level[i].node.control_inputs) link(by_name, name);
    }
    std::map<size_t, PlacedNodes> groups;
    for (size_t i = 0; i < level.size(); ++i) groups[sets.find(i)].push_back(std::move(level[i]));
    return groups;
  }

  Node new_node(std::string_view stem, std::string type) {
    return {.name = format("{}#{}", stem, names_made_++),
            .domain = std::string(kInternalDomain),
            .type = std::move(type)};
  }

  // Control edges that cross the subgraph's border become the owner's.
  void attach(Node& owner, const std::string& port, Graph subgraph) {
    std::unordered_set<std::string> members;
    for (const Node& node : subgraph.nodes) members.insert(node.name);
    for (Node& node : subgraph.nodes) {
      for (std::string& name : std::exchange(node.control_inputs, {})) {
        (members.contains(name) ? node : owner).control_inputs.push_back(std::move(name));
      }
      folded_into_[node.name] = owner.name;
    }
    owner.attributes[port] = std::make_shared<const Graph>(std::move(subgraph));
  }

  Node fold_branches(PlacedNodes& group) {
    const std::string& predicate = placed_.predicates.at(group[0].context);
    Node owner = new_node(predicate.substr(0, predicate.rfind('#')), "If");
    owner.inputs = {{"cond", predicate}};
    std::array<Graph, 2> sides;
    for (auto& [node, context] : group) {
      if (!is_internal(node, kJoin)) {
        sides.at(context->kind == FlowContext::Kind::kTrue).nodes.push_back(std::move(node));
        continue;
      }
      owner.outputs.push_back(node.outputs[0]);
      sides[0].outputs.push_back({node.name, node.inputs[0].value});
      sides[1].outputs.push_back({node.name, node.inputs[1].value});
    }
    attach(owner, "else_branch", std::move(sides[0]));
    attach(owner, "then_branch", std::move(sides[1]));
    return owner;
  }

  Node fold_loop(PlacedNodes& group) {
    const FlowLoop& loop = placed_.loops.at(group[0].context);
    Node owner = new_node(group[0].context->key, "Repeat");
    Graph body{.outputs = {{"again", loop.predicate}}};
    for (PlacedNode& entry : group) body.nodes.push_back(std::move(entry.node));
    for (const FlowLoop::Carried& carried : loop.carried) {
      owner.inputs.push_back({"input", carried.initial});
      body.inputs.push_back({.name = carried.current});
      body.outputs.push_back({carried.next, carried.next});
      owner.outputs.push_back(carried.last);
    }
    attach(owner, "body", std::move(body));
    return owner;
  }

  PlacedGraph& placed_;
  int64_t& names_made_;
  std::unordered_map<std::string, std::string> folded_into_;
};

Graph structured(const Graph& source, int64_t& names_made) {
  Graph graph = source;
  for (size_t i = 0; i < graph.nodes.size(); ++i) {
    Node& node = graph.nodes[i];
    node.original = &source.nodes[i];
    for (auto& [name, attribute] : node.attributes) {
      auto* const subgraph = std::get_if<GraphPtr>(&attribute);
      if (subgraph == nullptr || *subgraph == nullptr) continue;
      at_node(node, [&] {
        *subgraph = std::make_shared<const Graph>(structured(**subgraph, names_made));
      });
    }
  }
  if (std::ranges::none_of(graph.nodes, is_dataflow_control)) return graph;
  PlacedGraph placed;
  place_nodes(graph, placed, names_made);
  graph.nodes = Folder(placed, names_made).run();
  return graph;
}

}  // namespace

bool is_dataflow_control(const Node& node) {
  return std::ranges::any_of(
      std::array{"Switch", "Merge", "Enter", "Exit", "NextIteration", "LoopCond"},
      [&](const char* type) { return is_ge(node, type); });
}

Graph with_structured_flow(const Graph& graph) {
  int64_t names_made = 0;
  return structured(graph, names_made);
}

}  // namespace foothill::graph

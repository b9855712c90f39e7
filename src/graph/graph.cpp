#include "graph/graph.h"

#include <algorithm>
#include <queue>
#include <unordered_map>
#include <unordered_set>

#include "graph/edges.h"
#include "support/error.h"

namespace foothill::graph {
namespace {

constexpr int64_t kUnknownRank = -2;

constexpr size_t kNoNode = SIZE_MAX;
using Producers = std::unordered_map<std::string_view, size_t>;

// For each value that the graph defines, its node, or kNoNode for an input or a constant.
Producers find_producers(const Graph& graph) {
  Producers producers;
  const auto define = [&](const std::string& name, size_t node) {
    if (producers.emplace(name, node).second) return;
    throw Error(ErrorKind::kInvalid,
                {format("the value {} is defined twice", quote(name)), "give each its own name"},
                node == kNoNode ? "" : describe(graph.nodes[node]));
  };
  for (const Input& input : graph.inputs) define(input.name, kNoNode);
  for (const Constant& constant : graph.constants) define(constant.name, kNoNode);
  for (size_t i = 0; i < graph.nodes.size(); ++i) {
    for (const std::string& name : graph.nodes[i].outputs) {
      if (!name.empty()) define(name, i);
    }
  }
  return producers;
}

void add_control_edges(const Graph& graph, Edges& edges) {
  std::unordered_multimap<std::string_view, size_t> positions;
  for (size_t i = 0; i < graph.nodes.size(); ++i) {
    for (const std::string& name : graph.nodes[i].control_inputs) {
      if (positions.empty()) {
        for (size_t j = 0; j < graph.nodes.size(); ++j) positions.emplace(graph.nodes[j].name, j);
      }
      if (positions.count(name) != 1) {
        throw Error(ErrorKind::kInvalid,
                    {format("it waits for {}, but {} nodes have that name", quote(name),
                            positions.count(name)),
                     "give each node a name of its own"},
                    describe(graph.nodes[i]));
      }
      edges[positions.find(name)->second].push_back(i);
    }
  }
}

// Walks back from a node that is still waiting until it meets itself.
[[noreturn]] void fail_on_cycle(const Graph& graph, const Edges& edges,
                                const std::vector<size_t>& waiting) {
  constexpr size_t kMostNamed = 8;
  std::vector<size_t> awaited(graph.nodes.size());
  for (size_t i = 0; i < edges.size(); ++i) {
    if (waiting[i] == 0) continue;
    for (const size_t consumer : edges[i]) awaited[consumer] = i;
  }
  std::vector<size_t> path;
  std::vector<bool> visited(graph.nodes.size());
  size_t node = std::ranges::max_element(waiting) - waiting.begin();
  while (!visited[node]) {
    visited[node] = true;
    path.push_back(node);
    node = awaited[node];
  }
  Strings names;
  for (auto step = std::ranges::find(path, node); step != path.end(); ++step) {
    if (names.size() < kMostNamed) names.push_back(quote(graph.nodes[*step].name));
  }
  names.push_back(names.size() < kMostNamed ? names.front() : "...");
  throw Error(ErrorKind::kInvalid,
              {format("it is on a cycle: {}", join(names, " needs ")),
               "remove one of these edges, so that no node depends on its own result"},
              describe(graph.nodes[node]));
}

}  // namespace

TensorSpec TensorSpec::from_sizes(DType dtype, const Ints& sizes) {
  if (sizes == Ints{kUnknownRank}) return {dtype, std::nullopt};
  std::vector<DimSpec> dims;
  for (const int64_t size : sizes) {
    if (size < kUnknownSize) {
      fail(format("the shape {} has a dimension of {}", sizes, size),
           "use -1 for an unknown size, or the shape [-2] for an unknown rank");
    }
    dims.push_back({.size = size});
  }
  return {dtype, dims};
}

Ints TensorSpec::sizes() const {
  if (!dims) return {kUnknownRank};
  Ints result;
  for (const DimSpec& dim : *dims) result.push_back(dim.size);
  return result;
}

std::string to_string(const TensorSpec& spec) {
  if (!spec.dims) return format("{}[...]", spec.dtype);
  Strings sizes;
  for (const DimSpec& dim : *spec.dims) {
    const std::string unknown = dim.name.empty() ? "?" : dim.name;
    sizes.push_back(dim.size == kUnknownSize ? unknown : std::to_string(dim.size));
  }
  return format("{}{}", spec.dtype, sizes);
}

std::string describe(const Node& node) {
  return format("node {} ({})", quote(node.name), node.type);
}

Strings used_values(const Node& node) {
  Strings names;
  for (const Argument& argument : node.inputs) {
    if (!argument.value.empty()) names.push_back(argument.value);
  }
  for (const auto& [name, attribute] : node.attributes) {
    const auto* subgraph = std::get_if<GraphPtr>(&attribute);
    if (subgraph == nullptr || *subgraph == nullptr) continue;
    for (std::string& captured : captured_values(**subgraph)) names.push_back(std::move(captured));
  }
  return names;
}

Strings captured_values(const Graph& graph) {
  const Producers producers = find_producers(graph);
  Strings captured;
  std::unordered_set<std::string> seen;
  const auto use = [&](const std::string& name) {
    if (!producers.contains(name) && seen.insert(name).second) captured.push_back(name);
  };
  for (const Node& node : graph.nodes) std::ranges::for_each(used_values(node), use);
  for (const Output& output : graph.outputs) use(output.value);
  return captured;
}

Edges find_edges(const Graph& graph, const Strings& outer_values) {
  const Producers producers = find_producers(graph);
  const std::unordered_set<std::string_view> outer(outer_values.begin(), outer_values.end());
  Edges edges(graph.nodes.size());
  for (size_t i = 0; i < graph.nodes.size(); ++i) {
    for (const std::string& name : used_values(graph.nodes[i])) {
      const auto found = producers.find(name);
      if (found == producers.end() && !outer.contains(name)) {
        throw Error(ErrorKind::kInvalid,
                    {format("its input {} is not produced by anything", quote(name)),
                     "connect it to a graph input, a constant or another node's output"},
                    describe(graph.nodes[i]));
      }
      if (found != producers.end() && found->second != kNoNode) edges[found->second].push_back(i);
    }
  }
  for (const Output& output : graph.outputs) {
    if (!producers.contains(output.value) && !outer.contains(output.value)) {
      fail(format("the output {} is not produced by anything", quote(output.name)),
           "name the output of a node in the graph");
    }
  }
  add_control_edges(graph, edges);
  return edges;
}

std::vector<size_t> sorted_nodes(const Graph& graph, const Strings& outer_values,
                                 const std::vector<bool>& late) {
  const Edges edges = find_edges(graph, outer_values);
  std::vector<size_t> waiting(graph.nodes.size());
  for (const auto& consumers : edges) {
    for (const size_t consumer : consumers) ++waiting[consumer];
  }
  // The earliest ready node goes first, which keeps the user's order wherever that is valid.
  using Turn = std::pair<bool, size_t>;
  std::priority_queue<Turn, std::vector<Turn>, std::greater<>> ready;
  const auto release = [&](size_t node) { ready.emplace(!late.empty() && late[node], node); };
  for (size_t i = 0; i < waiting.size(); ++i) {
    if (waiting[i] == 0) release(i);
  }
  std::vector<size_t> order;
  while (!ready.empty()) {
    order.push_back(ready.top().second);
    ready.pop();
    for (const size_t consumer : edges[order.back()]) {
      if (--waiting[consumer] == 0) release(consumer);
    }
  }
  if (order.size() < graph.nodes.size()) fail_on_cycle(graph, edges, waiting);
  return order;
}

}  // namespace foothill::graph

#include "graph/renaming.h"

#include <set>

namespace foothill::graph {
namespace {

Graph renamed(Graph graph, const Renaming& outer) {
  Renaming names;
  std::set<std::string> visible;
  for (const std::string& name : captured_values(graph)) {
    const auto found = outer.find(name);
    visible.insert(names[name] = found == outer.end() ? name : found->second);
  }
  std::vector<std::string*> defined;
  for (Input& input : graph.inputs) defined.push_back(&input.name);
  for (Constant& constant : graph.constants) defined.push_back(&constant.name);
  for (Node& node : graph.nodes) {
    for (std::string& output : node.outputs) defined.push_back(&output);
  }
  std::set<std::string> taken = visible;
  for (const std::string* const name : defined) taken.insert(*name);
  for (std::string* const name : defined) {
    if (!visible.contains(*name)) continue;
    std::string& fresh = names[*name] = *name;
    while (!taken.insert(fresh).second) fresh += '\'';
    *name = fresh;
  }

  const auto follow = [&](std::string& name) {
    if (const auto found = names.find(name); found != names.end()) name = found->second;
  };
  for (Node& node : graph.nodes) {
    for (Argument& argument : node.inputs) follow(argument.value);
    rename_captures(node, names);
  }
  for (Output& output : graph.outputs) follow(output.value);
  return graph;
}

}  // namespace

void rename_captures(Node& node, const Renaming& names) {
  for (auto& [name, attribute] : node.attributes) {
    auto* const subgraph = std::get_if<GraphPtr>(&attribute);
    if (subgraph == nullptr || *subgraph == nullptr) continue;
    *subgraph = std::make_shared<const Graph>(renamed(**subgraph, names));
  }
}

}  // namespace foothill::graph

#include "graph/rewriting.h"

#include <algorithm>
#include <utility>

#include "graph/arguments.h"
#include "graph/registry.h"

namespace foothill::graph {

bool has_node(const Graph& graph, const std::function<bool(const Node&)>& matches) {
  const auto holds_one = [&](const auto& attribute) {
    const auto* subgraph = std::get_if<GraphPtr>(&attribute.second);
    return subgraph != nullptr && *subgraph != nullptr && has_node(**subgraph, matches);
  };
  return std::ranges::any_of(graph.nodes, [&](const Node& node) {
    return matches(node) || std::ranges::any_of(node.attributes, holds_one);
  });
}

Attribute attribute_of(const Node& node, std::string_view name) {
  const OpDefPtr def = find_op(node.domain, node.type, node.version);
  const auto found = std::ranges::find(def->attributes, name, &AttrDef::name);
  return match_attributes(node, *def).at(found - def->attributes.begin()).value_or(found->value);
}

Node forward_node(std::string name, const Strings& inputs, Strings outputs) {
  Node node{.name = std::move(name),
            .domain = std::string(kInternalDomain),
            .type = "Forward",
            .outputs = std::move(outputs)};
  for (const std::string& value : inputs) node.inputs.push_back({"x", value});
  return node;
}

Node require_node(std::string name, std::string condition, Problem problem) {
  return {.name = std::move(name),
          .domain = std::string(kInternalDomain),
          .type = "Require",
          .inputs = {{"condition", std::move(condition)}},
          .attributes = {{"cause", std::move(problem.cause)}, {"fix", std::move(problem.fix)}}};
}

void fail_at(const Node& node, ErrorKind kind, Problem problem) {
  throw Error(kind, std::move(problem), describe(node));
}

}  // namespace foothill::graph

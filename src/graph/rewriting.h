// What the rewrites of control flow and of Variables share. The operators of the internal domain
// are defined in ops/ge/control_flow.cpp.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "graph/graph.h"
#include "support/error.h"

namespace foothill::graph {

inline bool is_ge(const Node& node, std::string_view type) {
  return node.type == type && node.domain == kGeDomain && !node.body;
}
inline bool is_internal(const Node& node, std::string_view type) {
  return node.type == type && node.domain == kInternalDomain;
}

// In the graph or its subgraphs.
bool has_node(const Graph& graph, const std::function<bool(const Node&)>& matches);

// The value or default of an attribute that the node's operator declares.
Attribute attribute_of(const Node& node, std::string_view name);
template <typename T>
T attribute_of(const Node& node, std::string_view name) {
  return std::get<T>(attribute_of(node, name));
}

// Gives each input as the output in its position. A Variable stays one.
Node forward_node(std::string name, const Strings& inputs, Strings outputs);
// Stops the run unless `condition` holds.
Node require_node(std::string name, std::string condition, Problem problem);

[[noreturn]] void fail_at(const Node& node, ErrorKind kind, Problem problem);

// Runs `body`, and names the node in any error.
template <typename Body>
void at_node(const Node& node, const Body& body) {
  const std::string place = describe(node);
  try {
    body();
  } catch (Error& error) {
    error.add_place(place);
    throw;
  }
}

}  // namespace foothill::graph

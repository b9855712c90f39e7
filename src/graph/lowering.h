// Turns an operator graph into primitives by running each operator's definition.
#pragma once

#include <map>
#include <string>
#include <unordered_map>

#include "graph/graph.h"
#include "ir/builder.h"

namespace foothill::graph {

// The bodies that compile callbacks gave, for the nodes that they were called on.
using CustomBodies = std::map<const Node*, GraphPtr>;

// The values that one graph can see: its own, then those of the graphs around it.
class Scope {
 public:
  Scope(ir::Builder& builder, CustomBodies& bodies) : builder_(builder), bodies_(bodies) {}
  // An inner scope. With a builder of its own, which a region has, it sees no outer values: the
  // caller `define`s the ones that it captures.
  Scope(Scope& outer, ir::Builder& builder);

  void define(const std::string& name, ir::Value value);
  ir::Value lookup(const std::string& name) const;

  // Builds `graph` in this scope, given a value for each of its inputs, and returns its outputs.
  // An error leaves here with the name of the user's node.
  ir::Values lower(const Graph& graph, const ir::Values& inputs);

 private:
  void lower_node(const Node& node);
  ir::Values lower_custom(const Node& node, const struct OpDef* def);

  ir::Builder& builder_;
  CustomBodies& bodies_;
  const Scope* outer_ = nullptr;
  int depth_ = 0;
  std::unordered_map<std::string, ir::Value> values_;
};

// Sizes that are not constant become unknown ones.
TensorSpec spec_of(const ir::Type& type);

// A copy of `graph` in which each user's operator has its body, so that it needs no callback.
Graph with_bodies(const Graph& graph, const CustomBodies& bodies);

}  // namespace foothill::graph

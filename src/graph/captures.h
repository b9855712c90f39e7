// Lowers the subgraphs of a node, inside a region or beside the node.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "graph/lowering.h"
#include "graph/op_def.h"

namespace foothill::graph {

// The outer values that a node's subgraphs use.
class Captures {
 public:
  Captures(const OpContext& context, const std::vector<GraphPtr>& graphs);

  const ir::Values& values() const { return values_; }

  // Builds `subgraph` with `builder`, in which `captured` begins with the twins of `values()`.
  ir::Values lower(const Graph& subgraph, ir::Builder& builder, const ir::Values& inputs,
                   const ir::Values& captured) const;

 private:
  Scope& scope_;
  std::set<std::string> names_;
  ir::Values values_;
};

}  // namespace foothill::graph

#include "graph/captures.h"

namespace foothill::graph {

Captures::Captures(const OpContext& context, const std::vector<GraphPtr>& graphs)
    : scope_(context.scope) {
  for (const GraphPtr& subgraph : graphs) {
    if (!subgraph) fail("one of its subgraphs is not set", "give it a graph");
    for (std::string& name : captured_values(*subgraph)) names_.insert(std::move(name));
  }
  for (const std::string& name : names_) values_.push_back(scope_.lookup(name));
}

ir::Values Captures::lower(const Graph& subgraph, ir::Builder& builder, const ir::Values& inputs,
                           const ir::Values& captured) const {
  Scope inner(scope_, builder);
  size_t position = 0;
  for (const std::string& name : names_) inner.define(name, captured[position++]);
  return inner.lower(subgraph, inputs);
}

}  // namespace foothill::graph

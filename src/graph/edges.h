// The edges between the nodes of a graph.
#pragma once

#include <cstddef>
#include <vector>

#include "graph/graph.h"

namespace foothill::graph {

// For each node, the positions of those that wait for it: once for each data or control edge.
using Edges = std::vector<std::vector<size_t>>;

// Fails as `sorted_nodes` does, except on a cycle.
Edges find_edges(const Graph& graph, const Strings& outer_values);

}  // namespace foothill::graph

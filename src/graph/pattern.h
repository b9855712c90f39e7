// Finds the places where a graph looks like a pattern, and puts another graph there.
#pragma once

#include <functional>
#include <optional>

#include "graph/graph.h"

namespace foothill::graph {

struct Match {
  Attributes attributes;  // The free ones.
  Tensors constants;      // For each input of the pattern. Absent unless it is a constant.
};

struct Rewrite {
  // Each input stands for any value. The outputs are results of one node, which needs all others.
  GraphPtr pattern;
  // These may have any value, as long as the nodes that have them agree. Others must be equal.
  Strings free_attributes;
  // A graph with as many inputs and outputs as the pattern, or nothing to leave the match alone.
  std::function<std::optional<Graph>(const Match&)> replacement;
};

// Fails if the pattern is not as described above.
void check_pattern(const Rewrite& rewrite);

// One sweep of the graph and its subgraphs, from the last node to the first, in time proportional
// to their size. Nodes whose results are needed elsewhere, or that have control edges, stay.
Graph apply_rewrite(Graph graph, const Rewrite& rewrite);

}  // namespace foothill::graph

// Turns a graph with Variables into a function. What the Variables hold arrives as more inputs, and
// what they are to hold leaves as more outputs.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "graph/graph.h"

namespace foothill::graph {

// A Variable, or an input that is updated in place.
struct StateUse {
  // Positions among the inputs and outputs of the pure graph, where it has them.
  struct Ports {
    std::optional<size_t> input;
    std::optional<size_t> output;
  };

  std::string name;
  TensorSpec spec;
  Tensor initial;         // For a Variable that nothing has been assigned to. It may be absent.
  bool is_input = false;  // Then `value.input` is one of the user's own.
  Ports value;
  Ports is_assigned;  // A bool, whose input is true by default.
};

struct PureGraph {
  // It starts with the user's inputs and outputs. The next outputs are those of `saved`.
  Graph graph;
  std::vector<StateUse> state;
  std::optional<Strings> saved;  // The names of what feeds Save nodes, if there are any.
};

// False if the graph can be lowered as it is.
bool needs_purifying(const Graph& graph);

// Also gives control flow its structure. `graph` must outlive the result.
PureGraph purify(const Graph& graph);

}  // namespace foothill::graph

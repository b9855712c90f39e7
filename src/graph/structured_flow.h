// Turns TensorFlow's control flow (Switch, Merge, Enter, Exit, NextIteration and LoopCond) into
// nodes with subgraphs.
#pragma once

#include "graph/graph.h"

namespace foothill::graph {

bool is_dataflow_control(const Node& node);

// The result has no cycles. Its nodes point to their originals in `graph`, which must outlive it.
Graph with_structured_flow(const Graph& graph);

}  // namespace foothill::graph

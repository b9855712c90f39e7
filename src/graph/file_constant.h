// FileConstant is read by whoever builds a graph, so that no model file can make the engine open
// another file.
#pragma once

#include "graph/graph.h"

namespace foothill::graph {

// Turns a FileConstant into a Const. Any other node stays as it is.
void read_file_constant(Node& node);

}  // namespace foothill::graph

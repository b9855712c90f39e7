// Reads a frozen TensorFlow graph, a binary GraphDef, into a graph of GE operators.
#pragma once

#include <string_view>

#include "graph/graph.h"

namespace foothill::tensorflow {

// Whether a file that starts with these bytes, 8 or more, starts with a node.
bool is_graph_def(std::string_view start);

// The inputs are the placeholders. The outputs, called "node:0", are those of the nodes that
// nothing uses. The graph keeps nothing of the bytes.
graph::Graph read_model(std::string_view bytes);

}  // namespace foothill::tensorflow

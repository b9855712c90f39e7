// The GE operators that TensorFlow's stand for.
#pragma once

#include "import/node_writer.h"
#include "import/tensorflow/graph_def.h"

namespace foothill::tensorflow {

// "node", "node:1", ...
graph::Strings output_values(const NodeDef& node, size_t count);

// Writes the node, and returns how many of its outputs are results if nothing uses it. The cause
// of an Error of the unsupported kind is a phrase to follow the operator's name, or empty.
size_t write_operator(const NodeDef& node, NodeWriter& writer);

}  // namespace foothill::tensorflow

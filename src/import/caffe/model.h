// Reads a Caffe network, as it is in the test phase, into a graph of GE operators.
#pragma once

#include "graph/graph.h"
#include "import/caffe/weights.h"
#include "import/text_message.h"

namespace foothill::caffe {

// Nodes have the names of layers, and values those of blobs: the last value, for a blob that is
// changed in place. The outputs are the blobs that nothing uses.
graph::Graph read_model(const TextField& net, const Weights& weights);

}  // namespace foothill::caffe

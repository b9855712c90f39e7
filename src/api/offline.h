// The offline build: from a graph to the bytes of a model file.
#pragma once

#include "api/options.h"
#include "graph/graph.h"
#include "support/file.h"

namespace foothill::api {

// Applies the options and compiles fully, so that every error shows now. The file holds the graph
// with the options already applied. Fails on an option that it does not know.
Buffer build_model(graph::Graph graph, const Options& options);

}  // namespace foothill::api

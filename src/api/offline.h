// The offline build: from a graph to what a model file holds.
#pragma once

#include "api/options.h"
#include "graph/model_file.h"

namespace foothill::api {

// Applies the options and compiles, so that errors show now. The file holds the graph
// with the options already applied. Fails on an option that it does not know.
graph::ModelFile build_model(graph::Graph graph, const Options& options);

}  // namespace foothill::api

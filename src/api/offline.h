// The offline build: from a graph to the bytes of a model file.
#pragma once

#include <cstddef>
#include <span>

#include "api/options.h"
#include "graph/graph.h"

namespace foothill::api {

struct ModelBytes {
  Bytes data;
  size_t size = 0;

  std::span<const std::byte> span() const { return {data.get(), size}; }
};

// Applies the options and compiles fully, so that every error shows now. The file holds the graph
// with the options already applied. Fails on an option that it does not know.
ModelBytes build_model(graph::Graph graph, const Options& options);

}  // namespace foothill::api

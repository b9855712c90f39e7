// Made-up inputs that a model is likely to accept. docs/command-line.md gives the rules.
#pragma once

#include <random>

#include "graph/graph.h"

namespace foothill::tool {

// For a dimension whose size nothing gives.
int64_t likely_size(const graph::DimSpec& dim, size_t axis);

Tensor random_input(const graph::Graph& graph, const graph::Input& input, const Ints& shape,
                    std::mt19937_64& generator);

}  // namespace foothill::tool

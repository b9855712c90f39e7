#pragma once

#include "compiler/signature.h"
#include "graph/lowering.h"

namespace foothill {

// The graph as primitives, for inputs with this signature. May throw ir::SpecialisationNeeded.
ir::Program lower_graph(const graph::Graph& graph, const Signature& signature,
                        graph::CustomBodies& bodies);

}  // namespace foothill

// What a finished graph shows of itself.
#pragma once

#include "bindings.h"

namespace foothill::python {

// `ge.graph.Node`.
struct NodeHandle {
  std::shared_ptr<const graph::Node> node;  // It shares the ownership of its graph.
};

void bind_inspection(nb::module_& module, nb::class_<GraphHandle>& graph_class);

}  // namespace foothill::python

// ValueInfoProto: the name and declared type of a graph's input or output.
#pragma once

#include <string_view>

#include "graph/graph.h"

namespace foothill::onnx {

std::string_view read_value_name(std::string_view message);

// The input of a subgraph may leave its type to the node that runs it.
graph::TensorSpec read_input_spec(std::string_view message, bool type_is_required);

}  // namespace foothill::onnx

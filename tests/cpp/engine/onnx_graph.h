// Builds small graphs of ONNX operators.
#pragma once

#include "graph/graph.h"
#include "support/format.h"

namespace foothill::testing {

// Adds an ONNX node, and gives its result.
inline std::string add(graph::Graph& graph, const std::string& type, const graph::Strings& inputs,
                       const graph::Attributes& attributes = {}) {
  const std::string name = format("v{}", graph.nodes.size());
  graph.nodes.push_back({.name = name,
                         .domain = std::string(graph::kOnnxDomain),
                         .type = type,
                         .version = 18,
                         .outputs = {name},
                         .attributes = attributes});
  for (const std::string& input : inputs) graph.nodes.back().inputs.push_back({.value = input});
  return name;
}

inline std::string constant(graph::Graph& graph, const Tensor& value) {
  graph.constants.push_back({format("c{}", graph.constants.size()), value});
  return graph.constants.back().name;
}

inline std::string ints(graph::Graph& graph, const Ints& values) {
  return constant(graph, Tensor::from_ints(values));
}

inline graph::Graph graph_of_x(const Ints& sizes) {
  return {.inputs = {{"x", graph::TensorSpec::from_sizes(DType::kF32, sizes)}}};
}

}  // namespace foothill::testing

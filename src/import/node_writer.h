// Adds GE operators to a graph, for the importers.
#pragma once

#include <string>
#include <string_view>
#include <unordered_map>

#include "graph/graph.h"
#include "support/error.h"

namespace foothill {

// Gives out names that no value or node of the graph has.
class FreshNames {
 public:
  FreshNames() = default;
  explicit FreshNames(const graph::Graph& graph);

  // False if it was taken already.
  bool reserve(const std::string& name) { return repeats_.try_emplace(name).second; }
  std::string take(const std::string& wanted);

 private:
  std::unordered_map<std::string, int64_t> repeats_;
};

// Writes the nodes that stand for one of the user's, called `name`. Inputs are values in the order
// of the operator's ports, where a dynamic port takes as many as the others leave.
class NodeWriter {
 public:
  NodeWriter(graph::Graph& graph, FreshNames& names, std::string name);

  // These return the new value.
  std::string constant(Tensor value);
  std::string ints(const Ints& values) { return constant(Tensor::from_ints(values)); }
  std::string scalar(double value) { return constant(Tensor::full(DType::kF32, {}, value)); }
  std::string step(std::string_view type, const graph::Strings& inputs,
                   graph::Attributes attributes = {});

  // A node with a name of its own, and the one with the user's name. The reference lasts until the
  // next node is written.
  graph::Node& step(std::string_view type, const graph::Strings& inputs,
                    graph::Attributes attributes, size_t output_count);
  graph::Node& finish(std::string_view type, const graph::Strings& inputs,
                      graph::Attributes attributes, graph::Strings outputs);

  // Replaces what was written with a node that no operator implements, so that it is reported with
  // all the others of its kind, and not at all if the chosen outputs do not need it.
  void give_up(std::string_view framework, std::string description, const graph::Strings& inputs,
               graph::Strings outputs);

 private:
  graph::Graph& graph_;
  FreshNames& names_;
  std::string name_;
  size_t first_node_;
};

}  // namespace foothill

#include "import/node_writer.h"

#include <algorithm>
#include <utility>

#include "graph/registry.h"

namespace foothill {
namespace {

std::vector<graph::Argument> arguments_for(std::string_view type, const graph::Strings& inputs) {
  std::vector<graph::Argument> arguments;
  for (const std::string& value : inputs) arguments.push_back({"", value});
  const graph::OpDefPtr def = graph::find_op(graph::kGeDomain, type);
  if (def == nullptr) return arguments;
  const size_t others = std::max<size_t>(def->inputs.size(), 1) - 1;
  size_t next = 0;
  for (const graph::PortDef& port : def->inputs) {
    const bool takes_rest = port.kind == graph::PortKind::kDynamic && inputs.size() >= others;
    const size_t end = std::min(next + (takes_rest ? inputs.size() - others : 1), inputs.size());
    for (; next < end; ++next) arguments[next].port = port.name;
  }
  return arguments;
}

}  // namespace

FreshNames::FreshNames(const graph::Graph& graph) {
  for (const graph::Input& input : graph.inputs) reserve(input.name);
  for (const graph::Constant& constant : graph.constants) reserve(constant.name);
  for (const graph::Node& node : graph.nodes) {
    reserve(node.name);
    for (const std::string& value : node.outputs) reserve(value);
  }
}

std::string FreshNames::take(const std::string& wanted) {
  std::string name = wanted;
  while (!reserve(name)) name = format("{}_{}", wanted, ++repeats_[wanted]);
  return name;
}

NodeWriter::NodeWriter(graph::Graph& graph, FreshNames& names, std::string name)
    : graph_(graph), names_(names), name_(std::move(name)), first_node_(graph.nodes.size()) {}

std::string NodeWriter::constant(Tensor value) {
  graph_.constants.push_back({names_.take(name_ + "/Const"), std::move(value)});
  return graph_.constants.back().name;
}

std::string NodeWriter::step(std::string_view type, const graph::Strings& inputs,
                             graph::Attributes attributes) {
  return step(type, inputs, std::move(attributes), 1).outputs[0];
}

graph::Node& NodeWriter::step(std::string_view type, const graph::Strings& inputs,
                              graph::Attributes attributes, size_t output_count) {
  const std::string name = names_.take(format("{}/{}", name_, type));
  graph::Strings outputs = {name};
  while (outputs.size() < output_count) outputs.push_back(names_.take(name));
  graph::Node& node = finish(type, inputs, std::move(attributes), std::move(outputs));
  node.name = name;
  return node;
}

graph::Node& NodeWriter::finish(std::string_view type, const graph::Strings& inputs,
                                graph::Attributes attributes, graph::Strings outputs) {
  graph_.nodes.push_back({.name = name_,
                          .type = std::string(type),
                          .inputs = arguments_for(type, inputs),
                          .outputs = std::move(outputs),
                          .attributes = std::move(attributes)});
  return graph_.nodes.back();
}

void NodeWriter::give_up(std::string_view framework, std::string description,
                         const graph::Strings& inputs, graph::Strings outputs) {
  graph_.nodes.resize(first_node_);
  graph::Node& node = finish("", inputs, {}, std::move(outputs));
  node.domain = framework;
  node.version = 0;
  node.type = std::move(description);
}

}  // namespace foothill

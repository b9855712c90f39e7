#include "graph/arguments.h"

#include <algorithm>
#include <set>

#include "graph/registry.h"
#include "graph/rewriting.h"
#include "graph/structured_flow.h"

namespace foothill::graph {
namespace {

template <typename Defs>
std::string names_of(const Defs& defs) {
  Strings names;
  for (const auto& def : defs) names.push_back(def.name);
  return names.empty() ? "none" : join(names);
}

size_t port_of(const Node& node, const OpDef& def, size_t position) {
  const std::string& name = node.inputs[position].port;
  if (name.empty()) {
    if (position < def.inputs.size()) return position;
    if (!def.inputs.empty() && def.inputs.back().kind == PortKind::kDynamic) {
      return def.inputs.size() - 1;
    }
    fail(format("it has {} inputs, but the operator takes at most {}", node.inputs.size(),
                def.inputs.size()),
         format("connect only its inputs: {}", names_of(def.inputs)));
  }
  const auto port = std::ranges::find(def.inputs, name, &PortDef::name);
  if (port == def.inputs.end()) {
    fail(format("the operator has no input {}", quote(name)),
         format("connect only its inputs: {}", names_of(def.inputs)));
  }
  return port - def.inputs.begin();
}

}  // namespace

std::vector<Strings> match_inputs(const Node& node, const OpDef& def) {
  std::vector<Strings> ports(def.inputs.size());
  for (size_t i = 0; i < node.inputs.size(); ++i) {
    if (!node.inputs[i].value.empty()) ports[port_of(node, def, i)].push_back(node.inputs[i].value);
  }
  for (size_t i = 0; i < ports.size(); ++i) {
    const PortDef& port = def.inputs[i];
    if (port.unlinked && !ports[i].empty()) {
      fail(format("its input {} is connected, but is only there to be described", port.name),
           "remove the link; give a Variable its value with Assign");
    }
    if (port.kind == PortKind::kRequired && !port.unlinked && ports[i].empty()) {
      fail(format("its input {} is not connected", port.name),
           format("connect {} to a graph input, a constant or another node's output", port.name));
    }
    if (port.kind != PortKind::kDynamic && ports[i].size() > 1) {
      fail(format("its input {} is connected {} times", port.name, ports[i].size()),
           "connect it once");
    }
  }
  return ports;
}

Strings subgraphs_at(const Node& node, const PortDef& port) {
  const auto holds_graph = [&](const std::string& name) {
    const auto found = node.attributes.find(name);
    const auto* graph =
        found == node.attributes.end() ? nullptr : std::get_if<GraphPtr>(&found->second);
    return graph != nullptr && *graph != nullptr;
  };
  Strings names;
  if (port.kind != PortKind::kDynamic && holds_graph(port.name)) names.push_back(port.name);
  while (port.kind == PortKind::kDynamic && holds_graph(format("{}{}", port.name, names.size()))) {
    names.push_back(format("{}{}", port.name, names.size()));
  }
  if (names.empty()) fail(format("its subgraph {} is not set", port.name), "give it a graph");
  return names;
}

void check_input_count(const Graph& subgraph, size_t given) {
  if (subgraph.inputs.size() <= given) return;
  fail(format("its subgraph {} takes {} inputs, but is given {}", quote(subgraph.name),
              subgraph.inputs.size(), given),
       "link an input of the node for each Data of the subgraph");
}

void check_output_count(const Graph& subgraph, size_t wanted) {
  if (subgraph.outputs.size() == wanted) return;
  fail(format("its subgraph {} has {} outputs, but needs {}", quote(subgraph.name),
              subgraph.outputs.size(), wanted),
       "give all branches the same number, a condition one, and a body one for each carried value");
}

std::vector<std::optional<Attribute>> match_attributes(const Node& node, const OpDef& def) {
  std::set<std::string> subgraphs;
  for (const PortDef& port : def.subgraphs) {
    for (std::string& name : subgraphs_at(node, port)) subgraphs.insert(std::move(name));
  }
  for (const auto& [name, value] : node.attributes) {
    if (subgraphs.contains(name)) continue;
    if (std::ranges::find(def.attributes, name, &AttrDef::name) == def.attributes.end()) {
      fail_unsupported(format("the operator has no attribute {}", quote(name)),
                       format("set only its attributes: {}", names_of(def.attributes)));
    }
  }
  std::vector<std::optional<Attribute>> values;
  for (const AttrDef& attribute : def.attributes) {
    const auto given = node.attributes.find(attribute.name);
    if (given != node.attributes.end()) {
      values.emplace_back(convert_attribute(attribute, given->second));
    } else if (attribute.required) {
      fail(format("its required attribute {} is not set", attribute.name),
           format("set it to a value of type {}", attribute_type_name(attribute.value)));
    } else {
      values.push_back(attribute.has_default ? std::optional(attribute.value) : std::nullopt);
    }
  }
  return values;
}

void check_structure(const Graph& graph) {
  check_ops_are_known(graph);
  // A loop of Merges is a cycle until it has its structure.
  if (std::ranges::any_of(graph.nodes, [](const Node& node) { return is_ge(node, "Merge"); })) {
    return check_structure(with_structured_flow(graph));
  }
  for (const size_t position : sorted_nodes(graph)) {
    const Node& node = graph.nodes[position];
    if (node.body) continue;
    const OpDefPtr def = find_op(node.domain, node.type, node.version);
    try {
      match_inputs(node, *def);
      match_attributes(node, *def);
    } catch (Error& error) {
      error.add_place(describe(node));
      throw;
    }
  }
}

}  // namespace foothill::graph

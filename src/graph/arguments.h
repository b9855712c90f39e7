// Matches a node against its operator's prototype. None of this needs types or shapes.
#pragma once

#include <optional>
#include <vector>

#include "graph/op_def.h"

namespace foothill::graph {

// The names of the values at each input port. Fails if a required one is unconnected.
std::vector<Strings> match_inputs(const Node& node, const OpDef& def);

// The attributes that hold the subgraphs of one port: "body", or "branches0", "branches1" and so
// on. Fails if there is none.
Strings subgraphs_at(const Node& node, const PortDef& port);

// A subgraph may leave out the last of the values that it is given.
void check_input_count(const Graph& subgraph, size_t given);
void check_output_count(const Graph& subgraph, size_t wanted);

// The value or default of each declared attribute. Fails on a missing or an undeclared one.
std::vector<std::optional<Attribute>> match_attributes(const Node& node, const OpDef& def);

// Everything that can be checked before types are known: operators, edges, ports and attributes.
void check_structure(const Graph& graph);

}  // namespace foothill::graph

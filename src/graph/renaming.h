// Changes the names by which subgraphs know the values around them.
#pragma once

#include <map>
#include <string>

#include "graph/graph.h"

namespace foothill::graph {

using Renaming = std::map<std::string, std::string>;

// A subgraph's own value that would hide one of the new names gets another.
void rename_captures(Node& node, const Renaming& names);

}  // namespace foothill::graph

// The work behind the small tools of ge_ir_build.h.
#pragma once

#include <string>
#include <vector>

#include "api/ge/graph_state.h"

namespace foothill::api {

// For people to read. It takes a graph in any state, mistakes and all.
std::string graph_text(const GraphState& graph);

ge::Graph graph_of_one_operator(const ge::AscendString& type,
                                const std::vector<ge::TensorDesc>& inputs,
                                const std::vector<ge::TensorDesc>& outputs);

// The file has node names, or "OpType::<type>", between newlines or semicolons. One that matches no
// node gives a warning.
void annotate_listed_nodes(const ge::Graph& graph, const std::string& path,
                           const std::string& attribute, const ge::AttrValue& value);

}  // namespace foothill::api

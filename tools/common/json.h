// Graphs and their parts as JSON. docs/command-line.md describes the fields.
#pragma once

#include <nlohmann/json.hpp>
#include <string>

#include "graph/graph.h"

namespace foothill::tool {

using Json = nlohmann::ordered_json;

// JSON has no number for an infinity or NaN, so those become strings.
Json number_json(double value);
// A tensor is only described, as "f32[2,3]".
Json attribute_json(const graph::Attribute& attribute);
// An unknown size is its name, or null.
Json spec_json(const std::string& name, const graph::TensorSpec& spec);
Json input_json(const graph::Input& input);
Json graph_json(const graph::Graph& graph);

// Indented, with a last newline. Bytes that are not UTF-8 become U+FFFD.
std::string json_text(const Json& json);

}  // namespace foothill::tool

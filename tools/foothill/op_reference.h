// The operator reference, as text and as a web page.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "graph/registry.h"

namespace foothill::tool {

using OpDefs = std::vector<graph::OpDefPtr>;

std::string_view kind_name(const graph::PortDef& port);  // "required", "optional" or "dynamic".

// Each of these ends with a newline, unless it is empty.
std::string prototype_line(const graph::OpDef& def);  // "ge    Relu(x) -> y"
std::string doc_text(const graph::OpDef& def);        // Indented and wrapped.
std::string entry_text(const graph::OpDef& def);      // Everything about the operator.

// One page that needs no other file.
std::string reference_page(const OpDefs& defs);

}  // namespace foothill::tool

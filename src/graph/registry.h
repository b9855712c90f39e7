// The operators that the engine implements: the built-in ones and those that users add.
// Thread-safe.
#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "graph/op_def.h"

namespace foothill::graph {

using OpDefPtr = std::shared_ptr<const OpDef>;

// The newest definition at or below `version`, or null.
OpDefPtr find_op(std::string_view domain, std::string_view type, int64_t version = 1);

// Sorted by domain, type and version.
std::vector<OpDefPtr> all_ops();

// Adds a user's operator, or replaces an earlier one of theirs. Fails if the type is built in.
void register_custom_op(OpDef def);

// Fails with one message that lists every node, in subgraphs too, whose operator is unknown.
void check_ops_are_known(const Graph& graph);

// The attribute as the type that `def` declares. Conversions that lose nothing are made: between
// Int, Bool and Type where the value fits, Int to Float, an empty list to any list. Fails
// otherwise.
Attribute convert_attribute(const AttrDef& def, const Attribute& value);

// "Int", "ListFloat", ...: GE's name for the attribute's type.
std::string_view attribute_type_name(const Attribute& value);

}  // namespace foothill::graph

// The operators as clients see them: the engine's definitions, and Data, which is no operator to
// the engine because it becomes one of a graph's inputs.
#pragma once

#include <string_view>
#include <vector>

#include "graph/registry.h"

namespace foothill::api {

inline constexpr std::string_view kDataOp = "Data";
inline constexpr std::string_view kRefDataOp = "RefData";
inline bool is_data_op(std::string_view type) { return type == kDataOp || type == kRefDataOp; }

// Null if the engine has no such GE operator.
graph::OpDefPtr find_ge_prototype(std::string_view type);

// Of every domain, sorted by domain, type and version.
std::vector<graph::OpDefPtr> all_prototypes();

}  // namespace foothill::api

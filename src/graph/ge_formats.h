// GE's numbers for layouts, and the names that nodes keep them under.
#pragma once

#include <cstdint>
#include <string_view>

namespace foothill::graph {

// "NCHW", "HWCN", ... The formats that say nothing, such as FORMAT_RESERVED, are "ND". Fails on a
// number that is no format.
std::string_view format_name(int64_t number);
// Fails on an unknown name.
int64_t format_number(std::string_view name);

}  // namespace foothill::graph

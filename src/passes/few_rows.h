#pragma once

#include <vector>

#include "passes/row_blocks.h"

namespace foothill::passes {

// Packing a right operand at run time costs as much as multiplying it by this many rows.
inline constexpr int64_t kFewRows = 2;

// A decoder multiplies its cache of keys and values by many rows at first, and then by one at a
// time. Each such matmul gets a second form, a plain reduction, which runs with no packing when
// the rows turn out to be few.
void add_forms_for_few_rows(const ir::Program& program, const Grouping& grouping,
                            std::vector<Stage>& stages);

}  // namespace foothill::passes

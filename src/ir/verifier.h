// The rules of the IR. A breach is our own bug: users' mistakes are caught in ir/ops.h.
#pragma once

#include "ir/program.h"

namespace foothill::ir {

// Checks `node` against its operands, which are in `program`.
void verify_node(const Program& program, const Node& node);

// Checks every node and region, and that symbols are bound before they are used.
void verify(const Program& program);

}  // namespace foothill::ir

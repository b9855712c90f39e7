// The third step of fusion: the loop nests of a group, with everything inlined into them.
#pragma once

#include "loops/nest.h"
#include "passes/grouping.h"

namespace foothill::passes {

// A buffer has the number of the node that it holds. The outer loops of a matmul are batch, row
// and column; those of any other nest are the axes of its result. A host group has no nests.
std::vector<loops::Nest> build_nests(const ir::Program& program, const Grouping& grouping,
                                     const Group& group);

// The nest of a matmul group as a plain sum of products, which reads `right` in place of its
// panels.
loops::Nest build_unpacked_matmul(const ir::Program& program, const Grouping& grouping,
                                  const Group& group, ir::NodeId right);

}  // namespace foothill::passes

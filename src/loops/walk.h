// Chooses how a map lays vectors over its loops.
#pragma once

#include "loops/nest.h"

namespace foothill::loops {

// Sets `nest.walk`. A nest in a chain keeps the order of its loops, and whole rows of the chain.
void choose_walk(Nest& nest, const VectorUnit& unit, const std::optional<Expr>& chain_rows);

// The points of all the outer loops but the last.
Expr row_count(const Nest& nest);

// True for a step between lanes that is small enough to load through.
bool is_short_stride(const Expr& stride);

// The loads that would be gathers along the last outer loop, but are contiguous along `loop`.
std::vector<ValueId> crosswise_loads(const Nest& nest, int loop);

}  // namespace foothill::loops

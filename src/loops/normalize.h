// Puts a nest into the form that back ends take.
#pragma once

#include "loops/nest.h"

namespace foothill::loops {

// Splits loops where that removes a division, merges those that walk memory as one, and drops
// those of extent 1. The order in which the points are visited stays the same.
void simplify_loops(Nest& nest, const VectorUnit& unit);

// Splits the last outer loop of a matmul into panels.
void split_into_panels(Nest& nest, const TileShape& tile);

// What one call of a kernel supplies.
struct Bindings {
  std::vector<int32_t> buffers;
  Exprs parameters;
};

// Numbers the buffers and the run-time sizes in order of first use, so that nests which do the
// same work become equal. Afterwards symbol k of the nest is parameter k.
Bindings abstract(Nest& nest);

}  // namespace foothill::loops

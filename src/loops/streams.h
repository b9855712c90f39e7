// Hints for tensors that are too large for the caches. None changes a result.
#pragma once

#include <functional>

#include "loops/nest.h"

namespace foothill::loops {

// The bytes of a buffer that lives outside the step that is running, and 0 for any other.
using OutsideBytes = std::function<Expr(int32_t buffer)>;

// Marks loads to be prefetched. `leads_chain` is for the costliest nest of a chain, which has the
// time to fetch the next block of rows for all of them.
void plan_prefetches(Nest& nest, const OutsideBytes& bytes, bool leads_chain);

// Marks stores to bypass the caches whenever `traffic`, the bytes that the step moves, would push
// them out anyway. That saves reading each line before it is overwritten.
void plan_streaming_stores(Nest& nest, const OutsideBytes& bytes, const Expr& traffic);

}  // namespace foothill::loops

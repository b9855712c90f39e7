#pragma once

#include "loops/nest.h"

namespace foothill::loops {

// If the nest slides a small window with its channels last, as a depthwise convolution or a pool
// does, makes each point compute a strip of neighbouring windows, and returns true. They share
// most of their loads and all of their weights.
bool unroll_windows(Nest& nest, const VectorUnit& unit);

}  // namespace foothill::loops

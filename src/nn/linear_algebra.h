// Functions of whole matrices, which are the last two axes.
#pragma once

#include "ir/ops.h"

namespace foothill::nn {

// Computed in float64.
ir::Value determinant(ir::Value x);

}  // namespace foothill::nn

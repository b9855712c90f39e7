// Einstein summation.
#pragma once

#include <string_view>

#include "ir/ops.h"

namespace foothill::nn {

// NumPy's einsum. Operands are contracted from left to right, each pair by one matmul.
ir::Value einsum(std::string_view equation, const ir::Values& operands);

}  // namespace foothill::nn

// Requirements on an operator's inputs.
#pragma once

#include <cstdint>
#include <string_view>

#include "ir/ops.h"

namespace foothill::nn {

// `name` is that of the input.
void require_rank(ir::Value x, int64_t rank, std::string_view name);

}  // namespace foothill::nn

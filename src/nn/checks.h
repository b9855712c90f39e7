// Requirements on an operator's inputs.
#pragma once

#include <cstdint>
#include <functional>
#include <string_view>

#include "ir/ops.h"

namespace foothill::nn {

// `name` is that of the input.
void require_rank(ir::Value x, int64_t rank, std::string_view name);

// Fails unless every element of `holds` is true: at run time, if they are not known sooner.
void require_each(ir::Value holds, const std::function<Problem()>& problem);

}  // namespace foothill::nn

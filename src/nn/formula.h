// Computations written over indices: see docs/formulas.md.
#pragma once

#include <string>
#include <vector>

#include "ir/ops.h"

namespace foothill::nn {

// What the last statement of `text` defines. `names` has a name for each input.
ir::Value evaluate_formula(ir::Builder& builder, const std::string& text,
                           const std::vector<std::string>& names, const ir::Values& inputs);

}  // namespace foothill::nn

#pragma once

#include <functional>

#include "ir/program.h"

namespace foothill::passes {

// Runs a program that has no inputs.
using Evaluator = std::function<Tensors(const ir::Program&)>;

// Does all the work that depends only on constants, packing weights among it, now and once.
// Broadcasts stay as they are, so no constant grows by being folded.
ir::Program fold_constants(const ir::Program& program, const Evaluator& evaluate);

}  // namespace foothill::passes

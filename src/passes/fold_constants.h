#pragma once

#include <functional>

#include "ir/program.h"
#include "passes/folded_constants.h"

namespace foothill::passes {

// Runs a program that has no inputs.
using Evaluator = std::function<Tensors(const ir::Program&)>;

struct FoldingHooks {
  // Results are looked for here first, and noted here.
  FoldedConstants* shared = nullptr;
  // Is given constants as soon as neither the work left nor the folded program needs them.
  std::function<void(const Tensors&)> release;
};

// Does all the work that depends only on constants, packing weights among it, now and once, and a
// few megabytes at a time. Broadcasts stay as they are, so no constant grows by being folded.
ir::Program fold_constants(const ir::Program& program, const Evaluator& evaluate,
                           const FoldingHooks& hooks = {});

}  // namespace foothill::passes

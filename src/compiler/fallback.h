#pragma once

#include "compiler/pipeline.h"

namespace foothill {

// Runs `fast`. If that gives up on NaN or infinity, runs the same inputs through `compile_exact()`,
// which is called when first needed.
Executable with_fallback(Executable fast, std::function<Executable()> compile_exact);

}  // namespace foothill

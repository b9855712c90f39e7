// Float32 functions worked out in float64, where a plain formula and a short series are exact
// enough. They cover the ordinary arguments, and leave the rest to the library.
#pragma once

#include <optional>

#include "codegen/cpu/emitter.h"
#include "ir/primitive.h"

namespace foothill::codegen {

struct PartialResult {
  Reg value;
  Reg is_valid;
};

// Nothing if `op` is not one of them.
std::optional<PartialResult> widened_function(Emitter& emit, ir::Op op, const Regs& operands);

}  // namespace foothill::codegen

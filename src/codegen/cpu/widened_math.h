// Float32 functions worked out in float64, where a plain formula and a short series are exact
// enough. Some leave unusual arguments to the library.
#pragma once

#include <optional>

#include "codegen/cpu/emitter.h"
#include "ir/primitive.h"

namespace foothill::codegen {

struct PartialResult {
  Reg value;
  Reg is_valid = nullptr;  // Null if it always is.
};

// Nothing if `op` is not one of them.
std::optional<PartialResult> widened_function(Emitter& emit, ir::Op op, const Regs& operands);

}  // namespace foothill::codegen

// Transcendental functions of float32 and float64, on scalars or vectors.
#pragma once

#include "codegen/cpu/emitter.h"
#include "ir/primitive.h"

namespace foothill::codegen {

// a * b + c, fused where the processor can.
Reg multiply_add(Emitter& emit, Reg a, Reg b, Reg c);

// Most float32 functions are inline, here or in widened_math.h, and within 1.5 ULP everywhere.
// The rest call SLEEF's 1-ULP functions, and the C library where those overflow too early.
Reg transcendental(Emitter& emit, ir::Op op, const Regs& operands);

}  // namespace foothill::codegen

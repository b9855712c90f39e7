// The elementwise primitives as instructions. ir/arithmetic.cpp says what they must give.
#pragma once

#include "codegen/cpu/emitter.h"
#include "ir/primitive.h"

namespace foothill::codegen {

// `dtype` is the type of the last operand. Scalars and vectors may be mixed.
Reg elementwise(Emitter& emit, ir::Op op, DType dtype, DType result, Regs operands);

// total + a * b.
Reg accumulate_product(Emitter& emit, DType dtype, Reg total, Reg a, Reg b);

}  // namespace foothill::codegen

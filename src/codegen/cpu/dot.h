// The innermost step of a dot matmul. The target must have the instruction: see loops::VectorUnit.
#pragma once

#include "codegen/cpu/emitter.h"
#include "ir/dot.h"

namespace foothill::codegen {

// Gives each of a vector of the right operand's words the 32 bits that the instruction takes.
Reg widen_words(Emitter& emit, const ir::Dot& dot, Reg words);

// Adds to each lane of `total` the products of the groups in that lane of `left` and `right`,
// which are vectors of 32-bit integers.
Reg accumulate_dot(Emitter& emit, const ir::Dot& dot, Reg total, Reg left, Reg right);

}  // namespace foothill::codegen

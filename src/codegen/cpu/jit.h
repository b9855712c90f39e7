// Loop nests to machine code.
#pragma once

#include <span>
#include <vector>

#include "codegen/cpu/target.h"
#include "loops/nest.h"
#include "runtime/kernel.h"

namespace foothill::codegen {

// Thread-safe. The nests are compiled side by side, on up to `threads` threads.
std::vector<runtime::Kernel> compile_nests(std::span<const loops::Nest* const> nests,
                                           const Target& target, int threads);

}  // namespace foothill::codegen

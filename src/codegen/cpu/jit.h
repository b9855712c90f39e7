// Loop nests to machine code.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "codegen/cpu/target.h"
#include "loops/nest.h"
#include "runtime/kernel.h"

namespace foothill::codegen {

// An object file for each nest, compiled side by side on up to `threads` threads. Thread-safe.
std::vector<std::string> compile_nests(std::span<const loops::Nest* const> nests,
                                       const Target& target, int threads);

// Links one of those files into this process.
runtime::Kernel load_kernel(std::string_view object);

}  // namespace foothill::codegen

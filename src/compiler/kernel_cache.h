#pragma once

#include <vector>

#include "codegen/cpu/target.h"
#include "compiler/cache_folder.h"
#include "loops/nest.h"
#include "runtime/kernel.h"

namespace foothill {

// The code for each nest. Equal nests share code across all the models of the process, and the
// kernels used last outlive their models, up to a limit. `disk` shares it with other processes.
// Thread-safe.
std::vector<runtime::Kernel> get_kernels(const std::vector<loops::Nest>& nests,
                                         const codegen::Target& target, CacheFolder& disk,
                                         int threads);

}  // namespace foothill

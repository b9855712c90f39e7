#pragma once

#include "compiler/cache_folder.h"
#include "support/tensor.h"

namespace foothill {

// Frees the memory of weights that runs no longer read, by putting equal files of the cache in
// their place. They keep their addresses and their values, for saving and for later compilations.
// Weights that were not read from a file never reach the disk.
void offload(const Tensors& weights, CacheFolder& cache, int threads);

}  // namespace foothill

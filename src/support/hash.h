#pragma once

#include <cstddef>
#include <cstdint>

namespace foothill {

// Folds `value` into `seed`, for hash tables. The same in every process.
inline size_t hash_combine(size_t seed, uint64_t value) {
  const uint64_t mixed = (seed ^ value) * 0x9E3779B97F4A7C15U + seed;
  return mixed ^ (mixed >> 29);
}

}  // namespace foothill

#include "graph/model_file_layout.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace foothill::graph::layout {

static_assert(XXH_VERSION_NUMBER >= 800, "XXH3 gave other values before xxHash 0.8");

Checksum checksum(std::span<const std::span<const std::byte>> pieces) {
  XXH3_state_t state = {};
  XXH3_64bits_reset(&state);
  for (const auto piece : pieces) XXH3_64bits_update(&state, piece.data(), piece.size());
  return XXH3_64bits_digest(&state);
}

}  // namespace foothill::graph::layout

#include "support/digest.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "support/format.h"

namespace foothill {

Digest digest_of(std::string_view text) {
  const XXH128_hash_t hash = XXH3_128bits(text.data(), text.size());
  return {hash.high64, hash.low64};
}

std::string to_string(const Digest& digest) {
  return format("{:016x}{:016x}", digest.high, digest.low);
}

}  // namespace foothill

// Tests, and the programs that they start, neither read nor fill the user's cache.
#include <cstdlib>

namespace {

[[maybe_unused]] const int kCacheTurnedOff = setenv("FOOTHILL_CACHE_MB", "0", 1);

}  // namespace

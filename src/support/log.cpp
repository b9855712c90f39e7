#include "support/log.h"

#include <array>
#include <cstdio>
#include <cstdlib>
#include <string_view>

namespace foothill {

bool is_logged(Topic topic) {
  constexpr std::array<std::string_view, 6> kNames{"errors", "time", "ir", "plan", "steps", "asm"};
  const char* const topics = std::getenv("FOOTHILL_LOG");
  return topics != nullptr && std::string_view(topics).find(kNames[static_cast<size_t>(topic)]) !=
                                  std::string_view::npos;
}

void write_log(std::string_view text) noexcept {
  std::fprintf(stderr, "foothill: %.*s\n", static_cast<int>(text.size()), text.data());
}

}  // namespace foothill

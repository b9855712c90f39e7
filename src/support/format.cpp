#define FMT_HEADER_ONLY
#include "support/format.h"

namespace foothill {

std::string detail::format_arguments(fmt::string_view pattern, fmt::format_args arguments) {
  return fmt::vformat(pattern, arguments);
}

std::string quote(std::string_view text) { return fmt::format("{:?}", text); }

}  // namespace foothill

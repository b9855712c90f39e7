#pragma once

#include <string_view>

namespace foothill {

// The linker's hash of this library, which changes with any change to it. Empty if it has none.
std::string_view build_id();

}  // namespace foothill

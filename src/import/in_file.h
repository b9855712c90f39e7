// Names the file in the errors of whatever reads it.
#pragma once

#include <string>

#include "support/error.h"

namespace foothill {

template <typename Read>
auto in_file(const std::string& path, Read read) {
  try {
    return read();
  } catch (Error& error) {
    error.add_place(format("file {}", quote(path)));
    throw;
  }
}

}  // namespace foothill

// A repository cloned without Git LFS holds a few lines of text in place of each large file.
#pragma once

#include <string_view>

#include "support/error.h"

namespace foothill {

inline constexpr std::string_view kLfsPointerStart = "version https://git-lfs";

inline void refuse_lfs_pointer(std::string_view start_of_file) {
  if (start_of_file.starts_with(kLfsPointerStart)) {
    fail("this is a Git LFS pointer and not the file that it stands for",
         "install Git LFS and run `git lfs pull` in the repository");
  }
}

}  // namespace foothill

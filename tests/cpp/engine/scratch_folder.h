// A folder that lasts for one test.
#pragma once

#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>
#include <iterator>
#include <string>

#include "support/error.h"

namespace foothill {

class ScratchFolder {
 public:
  ScratchFolder() { expect(mkdtemp(path_.data()) != nullptr, "a test can make a folder"); }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder() { std::filesystem::remove_all(path_); }

  std::string operator/(const std::string& name) const { return path_ + "/" + name; }
  int64_t file_count() const {
    return std::distance(std::filesystem::directory_iterator(path_), {});
  }

 private:
  std::string path_ = testing::TempDir() + "foothill-XXXXXX";
};

}  // namespace foothill

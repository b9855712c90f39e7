// NumPy's .npz format: a ZIP archive of .npy files.
#pragma once

#include <string>
#include <vector>

#include "support/file.h"

namespace foothill::tool {

struct NpzEntry {
  std::string name;  // Without ".npy".
  Buffer npy;
};

bool is_npz(const Buffer& file);
std::vector<NpzEntry> read_npz(const Buffer& file);
Buffer write_npz(const std::vector<NpzEntry>& entries);

}  // namespace foothill::tool

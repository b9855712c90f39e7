// One folder of the user's cache on disk. See docs/cache.md.
#pragma once

#include <cstdint>
#include <deque>
#include <filesystem>
#include <mutex>
#include <set>
#include <span>
#include <string>

#include "support/descriptor.h"
#include "support/digest.h"

namespace foothill {

// Files named by digests. They appear whole and never change, but a disk may damage them, so check
// what they hold. No failure of the disk is an error: the file is just not there.
// Thread-safe. Make one for each compilation, because it counts the folder's files only once.
class CacheFolder {
 public:
  enum class Kind : uint8_t { kKernels, kWeights };

  // Reads FOOTHILL_CACHE_DIR and FOOTHILL_CACHE_MB. The disk is first touched by `find` or `store`.
  explicit CacheFolder(Kind kind);

  struct File {
    Descriptor descriptor;  // Not open if there is no file that can be trusted.
    size_t size = 0;
  };
  File find(const Digest& key);

  // Replaces any file for `key`. To make room it removes the files unused for longest, but none
  // that this object has found or stored, or a model too large for the cache would never hit it.
  void store(const Digest& key, std::span<const std::byte> contents);

 private:
  struct Listed {
    std::string name;
    uint64_t bytes;
    int64_t last_use;
  };

  bool open();
  void list_files();
  bool make_room(uint64_t bytes);

  std::filesystem::path path_;  // Empty if the cache is off.
  uint64_t most_bytes_ = 0;

  std::mutex mutex_;
  bool tried_to_open_ = false;
  Descriptor folder_;
  std::set<std::string> in_use_;
  bool listed_ = false;
  std::deque<Listed> oldest_first_;
  uint64_t bytes_ = 0;
  size_t files_ = 0;
};

}  // namespace foothill

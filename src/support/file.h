// Whole files, read and written. Errors name the file.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "support/descriptor.h"
#include "support/tensor.h"

namespace foothill {

// Bytes and whatever owns them. Copies share the bytes.
struct Buffer {
  Bytes data;
  size_t size = 0;

  std::span<const std::byte> bytes() const { return {data.get(), size}; }
  // In memory from `allocate_bytes`.
  static Buffer copy_of(std::span<const std::byte> bytes);
};

// A file or a pipe, open for reading.
class InputFile {
 public:
  explicit InputFile(const std::string& path);

  size_t size() const { return size_; }  // When it was opened. Zero for a pipe.
  void read_at(uint64_t offset, std::span<std::byte> bytes) const;
  Buffer read_all() const;  // Call it once.

 private:
  std::string path_;
  Descriptor file_;
  size_t size_ = 0;
};

// The contents, aligned as `allocate_bytes` does. The file may change or go away afterwards.
Buffer read_file(const std::string& path);

// Writes the pieces one after another. Whatever happens, a kill or a full disk included, `path`
// holds either what it held before or all of the new contents. A symbolic link is followed, and a
// file that is replaced keeps its permissions.
void write_file_atomically(const std::string& path,
                           const std::vector<std::span<const std::byte>>& pieces);
void write_file_atomically(const std::string& path, std::span<const std::byte> contents);

}  // namespace foothill

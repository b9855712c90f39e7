#include "support/descriptor.h"

#include <unistd.h>

#include <cerrno>

namespace foothill {

Descriptor::~Descriptor() {
  if (is_open()) close(number_);
}

bool Descriptor::read_at(uint64_t offset, std::span<std::byte> bytes) const {
  while (!bytes.empty()) {
    const ssize_t count =
        TEMP_FAILURE_RETRY(pread(number_, bytes.data(), bytes.size(), static_cast<off_t>(offset)));
    if (count == 0) errno = ENODATA;
    if (count <= 0) return false;
    bytes = bytes.subspan(count);
    offset += count;
  }
  return true;
}

bool Descriptor::write(std::span<const std::byte> bytes) const {
  while (!bytes.empty()) {
    const ssize_t count = TEMP_FAILURE_RETRY(::write(number_, bytes.data(), bytes.size()));
    if (count < 0) return false;
    bytes = bytes.subspan(count);
  }
  return true;
}

}  // namespace foothill

// An open file of the operating system.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

namespace foothill {

class Descriptor {
 public:
  Descriptor() = default;
  // Takes the result of `open`, which is negative after a failure.
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor();

  bool is_open() const { return number_ >= 0; }
  int get() const { return number_; }

  // These move all the bytes, or return false and set errno: to ENODATA if the file ends first.
  bool read_at(uint64_t offset, std::span<std::byte> bytes) const;
  bool write(std::span<const std::byte> bytes) const;

 private:
  int number_ = -1;
};

}  // namespace foothill

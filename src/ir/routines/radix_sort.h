// A stable sort of unsigned keys, which gives their positions.
#pragma once

#include <cstdint>
#include <span>

#include "ir/workers.h"
#include "support/tensor.h"

namespace foothill::ir {

// Uninitialised memory that grows as needed, to be used again for row after row.
template <typename T>
class Scratch {
 public:
  // What it held is lost.
  T* take(int64_t count) {
    if (count > capacity_) {
      bytes_ = allocate_bytes(count * sizeof(T));
      capacity_ = count;
    }
    return reinterpret_cast<T*>(bytes_.get());
  }

 private:
  Bytes bytes_;
  int64_t capacity_ = 0;
};

class KeySorter {
 public:
  // The positions of the keys in ascending order, and of equal keys the earlier first. They last
  // until the next call. Key is uint32_t or uint64_t. Fails on 2^32 keys or more.
  template <typename Key>
  std::span<const int64_t> order(std::span<const Key> keys, const Workers& workers = {});

 private:
  Scratch<uint64_t> words_;
};

}  // namespace foothill::ir

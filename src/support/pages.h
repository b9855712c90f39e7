// Memory taken straight from the system, for weights that come from files.
#pragma once

#include <cstddef>
#include <span>

#include "support/tensor.h"

namespace foothill {

// Weights of this size get pages of their own, and are worth sharing or moving to disk.
inline constexpr size_t kLargeWeightBytes = size_t{128} << 10;

enum class PageUse : uint8_t {
  kDense,   // Huge pages, which take far fewer faults to fill.
  kSparse,  // Only what is touched takes memory.
};

// Zeros, aligned to a page.
Bytes allocate_pages(size_t size, PageUse use = PageUse::kDense);

// The whole pages of a tensor whose memory came from `allocate_pages`. Empty for any other.
std::span<std::byte> whole_pages(const Tensor& tensor);

// Frees the memory behind some of `whole_pages`. They then read as zeros.
void discard(std::span<std::byte> pages);

// Frees `pages`, and shows the start of a file in their place. Other threads may be reading them.
// If the system refuses, they stay as they are.
void map_file_over(std::span<std::byte> pages, int descriptor);

// Lays large weights side by side, so that they share huge pages, each from the start of a page.
class WeightAllocator {
 public:
  // `file_size` is that of the file that holds these weights, and so a guess at their total.
  Tensor allocate(DType dtype, const Ints& shape, size_t file_size);

 private:
  Bytes block_;
  std::span<std::byte> free_;
};

}  // namespace foothill

#include "support/pages.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>

#include "support/error.h"

namespace foothill {
namespace {

constexpr size_t kHugePage = size_t{2} << 20;

size_t page_size() { return sysconf(_SC_PAGESIZE); }
size_t round_up(size_t size, size_t step) { return (size + step - 1) / step * step; }

struct Unmap {
  void* start;
  size_t size;

  void operator()(std::byte*) const { munmap(start, size); }
};

}  // namespace

Bytes allocate_pages(size_t size, PageUse use) {
  const size_t mapped = size + kHugePage;
  void* const block =
      mmap(nullptr, mapped, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (block == MAP_FAILED) {
    throw Error(ErrorKind::kSystem, {format("out of memory while allocating {} bytes", size),
                                     "use a smaller model, or give the process more memory"});
  }
  void* start = block;
  size_t space = mapped;
  std::align(kHugePage, size, start, space);
  madvise(start, size, use == PageUse::kDense ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
  return {static_cast<std::byte*>(start), Unmap{block, mapped}};
}

std::span<std::byte> whole_pages(const Tensor& tensor) {
  if (std::get_deleter<Unmap>(tensor.storage()) == nullptr) return {};
  void* start = tensor.data();
  size_t size = tensor.byte_size();
  if (std::align(page_size(), page_size(), start, size) == nullptr) return {};
  return {static_cast<std::byte*>(start), size - size % page_size()};
}

void discard(std::span<std::byte> pages) { madvise(pages.data(), pages.size(), MADV_DONTNEED); }

void map_file_over(std::span<std::byte> pages, int descriptor) {
  // A fixed mmap that the file system refuses may leave a hole, so the file is mapped aside first.
  void* const aside =
      mmap(nullptr, pages.size(), PROT_READ | PROT_WRITE, MAP_PRIVATE, descriptor, 0);
  if (aside == MAP_FAILED) return;
  if (mremap(aside, pages.size(), pages.size(), MREMAP_MAYMOVE | MREMAP_FIXED, pages.data()) ==
      MAP_FAILED) {
    munmap(aside, pages.size());
  }
}

Tensor WeightAllocator::allocate(DType dtype, const Ints& shape, size_t file_size) {
  constexpr size_t kUsualBlock = size_t{256} << 20;
  const size_t size = element_count(shape) * size_of(dtype);
  if (size < kLargeWeightBytes) return {dtype, shape};
  const size_t room = round_up(size, page_size());
  if (room > free_.size()) {
    const size_t block_size = std::max(room, std::min(file_size, kUsualBlock));
    block_ = allocate_pages(block_size);
    free_ = {block_.get(), block_size};
  }
  Tensor tensor(dtype, shape, Bytes(block_, free_.data()));
  free_ = free_.subspan(room);
  return tensor;
}

}  // namespace foothill

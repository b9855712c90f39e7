#include "runtime/output_memory.h"

namespace foothill::runtime {

Bytes OutputMemory::allocate(size_t size) {
  // malloc keeps smaller blocks by itself.
  constexpr size_t kSmallestKept = size_t{128} << 10;
  if (size < kSmallestKept) return allocate_bytes(size);
  if (!spare_) spare_ = std::make_shared<Spare>();
  std::unique_ptr<Block> block(spare_->block.exchange(nullptr));
  if (!block || block->size < size || block->size > 2 * size) {
    block.reset();
    // Outputs often grow a little in each run, as a decoder's cache does.
    const size_t room = size + size / 8;
    block = std::make_unique<Block>(Block{allocate_bytes(room), room});
  }
  std::byte* const start = block->memory.get();
  return {start, [block = block.release(), owner = std::weak_ptr(spare_)](std::byte*) {
            const auto spare = owner.lock();
            delete (spare ? spare->block.exchange(block) : block);
          }};
}

}  // namespace foothill::runtime

// A client's own source of memory for outputs: see Session::RegisterExternalAllocator.
#pragma once

#include <cstddef>
#include <memory>

namespace ge {

class MemBlock;

// It may be called on the thread of a stream.
class Allocator {
 public:
  Allocator() = default;
  Allocator(const Allocator&) = delete;
  Allocator& operator=(const Allocator&) = delete;
  virtual ~Allocator() = default;

  virtual MemBlock* Malloc(size_t size) = 0;  // Null on failure.
  virtual void Free(MemBlock* block) = 0;
  virtual MemBlock* MallocAdvise(size_t size, void* /*address*/) { return Malloc(size); }
};

using AllocatorPtr = std::shared_ptr<Allocator>;

// Memory with a count of its users, which starts at 1.
class MemBlock {
 public:
  MemBlock(Allocator& allocator, void* address, size_t size)
      : allocator_(allocator), address_(address), size_(size) {}
  virtual ~MemBlock() = default;

  const void* GetAddr() const { return address_; }
  void* GetAddr() { return address_; }
  size_t GetSize() const { return size_; }
  void SetSize(size_t size) { size_ = size; }

  size_t GetCount() const { return users_; }
  size_t AddCount() { return ++users_; }
  size_t SubCount() { return --users_; }
  // The last user's call gives the block back to its allocator.
  void Free() {
    if (users_ > 0 && SubCount() == 0) allocator_.Free(this);
  }

 private:
  Allocator& allocator_;
  void* address_;
  size_t size_;
  size_t users_ = 1;
};

}  // namespace ge

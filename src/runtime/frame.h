// The memory of one run. Frames are reused, so a steady run allocates only its outputs.
#pragma once

#include <vector>

#include "runtime/output_memory.h"
#include "support/tensor.h"

namespace foothill::runtime {

// Memory that grows to the largest size asked of it, and keeps nothing when it does.
class Slot {
 public:
  std::byte* reserve(size_t bytes) {
    if (!memory_ || bytes > capacity_) {
      memory_.reset();
      memory_ = allocate_bytes(bytes);
      capacity_ = bytes;
    }
    return memory_.get();
  }

 private:
  Bytes memory_;
  size_t capacity_ = 0;
};

// A kernel call with its sizes worked out. Its arguments are ranges of the lists in Frame.
struct BoundCall {
  size_t first_argument;
  size_t first_parameter;
  int64_t units;
  int64_t panels;
};

struct RowBlock {
  size_t argument;
  size_t offset;  // Within a thread's scratch memory.
  int64_t row_bytes;
};

struct alignas(64) ThreadMemory {
  Slot scratch;
  std::vector<std::byte*> arguments;
};

struct Frame {
  Ints symbols;
  std::vector<std::byte*> addresses;  // Of each buffer.
  std::vector<Slot> arena;
  std::vector<Bytes> owned;  // For each buffer whose home is kOwned.
  std::vector<OutputMemory> outputs;
  std::vector<Slot> dims;  // For each buffer that a `dims` node writes.

  // For the step that is running.
  std::vector<BoundCall> calls;
  std::vector<std::byte*> arguments;
  Ints parameters;
  std::vector<RowBlock> row_blocks;
  std::vector<ThreadMemory> threads;
};

}  // namespace foothill::runtime

// Memory for one output of a plan. A large block that the caller has let go is kept for the next
// run, because fresh pages take longer to fault in than most kernels take to fill them.
#pragma once

#include <atomic>
#include <memory>

#include "support/tensor.h"

namespace foothill::runtime {

class OutputMemory {
 public:
  Bytes allocate(size_t size);

 private:
  struct Block {
    Bytes memory;
    size_t size;
  };
  struct Spare {
    std::atomic<Block*> block = nullptr;

    ~Spare() { delete block.load(); }
  };

  std::shared_ptr<Spare> spare_;
};

}  // namespace foothill::runtime

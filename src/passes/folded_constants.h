// Lets the compiled forms of one model share their packed weights.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "ir/program.h"
#include "support/digest.h"

namespace foothill::passes {

// Remembers the results of constant work for as long as something else keeps them. Thread-safe.
class FoldedConstants {
 public:
  // For each node that `constant` marks, a key that stands for its value.
  std::vector<Digest> keys_of(const ir::Program& program, const std::vector<bool>& constant);

  Bytes find(const Digest& key);  // Null if it is gone.
  void insert(const Digest& key, const Bytes& value);

 private:
  struct Weights {
    std::weak_ptr<std::byte> memory;
    int64_t serial = 0;
  };

  std::string identify(const Tensor& tensor);

  std::mutex mutex_;
  std::map<const std::byte*, Weights> weights_;
  int64_t last_serial_ = 0;
  std::map<Digest, std::weak_ptr<std::byte>> values_;
};

}  // namespace foothill::passes

#include "nn/checks.h"

namespace foothill::nn {

void require_rank(ir::Value x, int64_t rank, std::string_view name) {
  if (x.rank() != rank) {
    fail(format("{} is {}, of rank {}", name, x, x.rank()), format("give it rank {}", rank));
  }
}

}  // namespace foothill::nn

#include "nn/checks.h"

#include "ir/known.h"

namespace foothill::nn {

void require_rank(ir::Value x, int64_t rank, std::string_view name) {
  if (x.rank() != rank) {
    fail(format("{} is {}, of rank {}", name, x, x.rank()), format("give it rank {}", rank));
  }
}

void require_each(ir::Value holds, const std::function<Problem()>& problem) {
  const ir::Value failures = reduce_sum(cast(~holds, DType::kI64), ir::axis_range(0, holds.rank()));
  holds.builder().require_equal(as_sizes(failures)[0], 0, problem);
}

}  // namespace foothill::nn

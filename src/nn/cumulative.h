// Running sums, products and extremes along one axis. Half types accumulate in float32.
#pragma once

#include "ir/ops.h"

namespace foothill::nn {

struct Accumulation {
  bool exclusive = false;  // Each result leaves out its own element.
  bool reverse = false;    // From the end of the axis.
};

ir::Value cumulative_sum(ir::Value x, int64_t axis, Accumulation how = {});
ir::Value cumulative_product(ir::Value x, int64_t axis, Accumulation how = {});
// log(cumulative_sum(exp(x))), computed in float64 and without overflow.
ir::Value cumulative_log_sum_exp(ir::Value x, int64_t axis, Accumulation how = {});
// The extremes, and the latest position of each, as int32 or int64. A NaN wins from where it is
// met.
ir::Values cumulative_max(ir::Value x, int64_t axis, DType position_type);
ir::Values cumulative_min(ir::Value x, int64_t axis, DType position_type);

}  // namespace foothill::nn

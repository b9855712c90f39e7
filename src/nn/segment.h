// Reductions over the slices of a tensor that have the same id.
#pragma once

#include <string_view>

#include "ir/ops.h"

namespace foothill::nn {

// The largest of some integers, as a size; -1 if none is above that.
Expr largest_id(ir::Value ids);
// `name` is the input that holds them.
void require_no_negative_id(ir::Value ids, std::string_view name);

// The shape of `ids` begins that of x, and the result has `count` slices in place of those axes.
// Each starts as `initial` and meets its slices of x by `combiner`: add, mul, max or min. A slice
// with a negative id is left out. The caller keeps the ids below `count`.
ir::Value reduce_segments(ir::Op combiner, ir::Value x, ir::Value ids, const Expr& count,
                          Scalar initial);

}  // namespace foothill::nn

// Copies of a tensor with some elements updated. Updates apply in row-major order, so the last
// one to reach an element wins. An index outside its axis is an error at run time.
#pragma once

#include <optional>

#include "ir/ops.h"
#include "nn/indexing.h"

namespace foothill::nn {

// How an update meets the element that is there: add, mul, max or min. Nothing replaces it.
using Combiner = std::optional<ir::Op>;

// The inverses of `gather_elements` and `gather_nd`.
ir::Value scatter_elements(ir::Value x, ir::Value indices, ir::Value updates, int64_t axis,
                           Combiner combiner, Negative negative);
// The coordinates start at `axis`. The axes before it are taken whole, and lead in `updates` too.
ir::Value scatter_nd(ir::Value x, ir::Value indices, ir::Value updates, Combiner combiner,
                     Negative negative, int64_t axis = 0);
// The inverse of `take`.
ir::Value scatter_slices(ir::Value x, ir::Value indices, ir::Value updates, int64_t axis,
                         Combiner combiner, Negative negative);

// Writes into a cache whose first axis is the batch. Row i of `updates` goes to row `rows[i]`, and
// its element j along `axis` to `positions[i, j]`. Both are int64, and are broadcast.
ir::Value update_cache(ir::Value cache, ir::Value updates, int64_t axis, ir::Value rows,
                       ir::Value positions);

}  // namespace foothill::nn

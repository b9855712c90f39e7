#include "nn/segment.h"

#include "ir/known.h"
#include "nn/scatter.h"
#include "nn/shape.h"

namespace foothill::nn {

using ir::Shape;
using ir::Value;

Expr largest_id(Value ids) {
  const Value largest = reduce_max(cast(ids, DType::kI64), ir::axis_range(0, ids.rank()));
  return as_size(maximum(largest, -1), "the largest id");
}

void require_no_negative_id(Value ids, std::string_view name) {
  const Value smallest = reduce_min(cast(ids, DType::kI64), ir::axis_range(0, ids.rank()));
  ids.builder().require(is_at_most(0, as_size(minimum(smallest, 0), name)), [&] {
    return Problem{format("{} holds a negative number", name), "keep its elements at 0 or above"};
  });
}

Value reduce_segments(ir::Op combiner, Value x, Value ids, const Expr& count, Scalar initial) {
  if (ids.rank() > x.rank()) {
    fail(format("the segment ids {} have more axes than {}", ids, x),
         "give them the shape of its first axes");
  }
  ir::Builder& builder = x.builder();
  Shape shape = x.shape();
  ids = with_shape(cast(ids, DType::kI64), {shape.begin(), shape.begin() + ids.rank()},
                   "segment_ids");
  shape.erase(shape.begin(), shape.begin() + ids.rank());
  // One more segment takes what is left out.
  shape.insert(shape.begin(), count + 1);
  const Value targets = unsqueeze(select(ids < 0, builder.dim(count), ids), {-1});
  const Value totals = scatter_nd(builder.full(x.dtype(), shape, initial), targets, x, combiner,
                                  Negative::kIsOutside);
  return slice(totals, 0, 0, count);
}

}  // namespace foothill::nn

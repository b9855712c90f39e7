#include "nn/scatter.h"

#include "ir/known.h"
#include "nn/shape.h"

namespace foothill::nn {
namespace {

using ir::Shape;
using ir::Value;

Value scatter(const std::string& routine, Value x, Value indices, Value updates, int64_t axis,
              Combiner combiner, Negative negative) {
  if (updates.dtype() != x.dtype()) {
    fail(format("the updates are {} but the tensor is {}", updates.dtype(), x.dtype()),
         "cast the updates to the tensor's type");
  }
  const auto prepared = [&](Value v) { return combiner ? widen(v) : v; };
  const Value result = x.builder().call(
      {routine, {prepared(x).type()}}, {prepared(x), cast(indices, DType::kI64), prepared(updates)},
      {combiner ? static_cast<int64_t>(*combiner) : -1,
       negative == Negative::kCountsFromEnd ? 1 : 0, axis})[0];
  return cast(result, x.dtype());
}

}  // namespace

Value scatter_elements(Value x, Value indices, Value updates, int64_t axis, Combiner combiner,
                       Negative negative) {
  axis = ir::normalize_axis(axis, x.rank());
  require_indices_fit(x, indices, axis);
  with_shape(updates, indices.shape(), "updates");
  return scatter("scatter_elements", x, indices, updates, axis, combiner, negative);
}

Value scatter_nd(Value x, Value indices, Value updates, Combiner combiner, Negative negative) {
  const int64_t depth = require_static(x.builder(), indices.dim(-1));
  if (depth > x.rank()) {
    fail(format("the indices {} hold {} coordinates each, too many for {}", indices, depth, x),
         format("make their last axis at most {} long", x.rank()));
  }
  Shape selected = indices.shape();
  selected.pop_back();
  for (int64_t axis = depth; axis < x.rank(); ++axis) selected.push_back(x.dim(axis));
  with_shape(updates, selected, "updates");
  return scatter("scatter_nd", x, indices, updates, 0, combiner, negative);
}

}  // namespace foothill::nn

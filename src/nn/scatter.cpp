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
  if (!kIndices.contains(indices.dtype())) indices = cast(indices, DType::kI64);
  ir::Values operands = {prepared(x), indices, prepared(updates)};
  const ir::Type type = operands[0].type();
  // A tensor that repeats one element need not be stored only to be copied.
  if (x.op() == ir::Op::kView && x.operand(0).rank() == 0 && x.rank() > 0) {
    operands[0] = prepared(x.operand(0));
    operands.push_back(x.builder().dims(x.shape()));
  }
  const Value result = x.builder().call({routine, {type}}, operands,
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

Value scatter_nd(Value x, Value indices, Value updates, Combiner combiner, Negative negative,
                 int64_t axis) {
  const int64_t depth = require_static(x.builder(), indices.dim(-1));
  if (depth > x.rank() - axis) {
    fail(format("the indices {} hold {} coordinates each, too many for {}", indices, depth, x),
         format("make their last axis at most {} long", x.rank() - axis));
  }
  const Shape listed = indices.shape();
  Shape selected = x.shape();
  selected.erase(selected.begin() + axis, selected.begin() + axis + depth);
  selected.insert(selected.begin() + axis, listed.begin(), listed.end() - 1);
  with_shape(updates, selected, "updates");
  return scatter("scatter_nd", x, indices, updates, axis, combiner, negative);
}

Value scatter_slices(Value x, Value indices, Value updates, int64_t axis, Combiner combiner,
                     Negative negative) {
  return scatter_nd(x, unsqueeze(indices, {-1}), updates, combiner, negative,
                    ir::normalize_axis(axis, x.rank()));
}

Value update_cache(Value cache, Value updates, int64_t axis, Value rows, Value positions) {
  ir::Builder& builder = cache.builder();
  axis = ir::normalize_axis(axis, cache.rank());
  if (axis == 0) fail("axis 0 is the batch", "name the axis of the sequence");
  Shape shape = cache.shape();
  shape[0] = updates.dim(0);
  shape[axis] = updates.dim(axis);
  updates = with_shape(updates, shape, "updates");

  // Coordinates up to the axis, so that everything after it moves in one piece.
  shape.resize(axis + 1);
  const auto spread = [&](Value v) {
    v = broadcast_to(v, {shape[0], shape[axis]});
    return broadcast_to(unsqueeze(v, ir::axis_range(1, axis)), shape);
  };
  ir::Values coordinates = {spread(unsqueeze(rows, {-1}))};
  for (int64_t between = 1; between < axis; ++between) {
    coordinates.push_back(builder.iota(shape, coordinates_of(shape)[between]));
  }
  coordinates.push_back(spread(positions));
  return scatter_nd(cache, stack(coordinates, -1), updates, {}, Negative::kIsOutside);
}

}  // namespace foothill::nn

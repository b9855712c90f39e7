#include "nn/elementwise.h"

namespace foothill::nn {

using ir::Shape;
using ir::Value;

Value as_real(Value x) {
  return (kIntegers | kBools).contains(x.dtype()) ? cast(x, DType::kF64) : widen(x);
}

Value lerp(Value start, Value end, Value weight) {
  const Value span = end - start;
  return select(abs(weight) < 0.5, start + weight * span, end - (1 - weight) * span);
}

Value times_unless_zero(Value x, Value y) { return select(equal(x, 0), 0, x * y); }

Value log_add_exp(Value a, Value b) {
  // Equal infinities have no difference.
  const Value distance = select(equal(a, b), 0, abs(a - b));
  return maximum(a, b) + log1p(exp(-distance));
}

Value gcd(Value a, Value b) {
  ir::Builder& builder = a.builder();
  const Shape shape = ir::broadcast_shapes(builder, a.shape(), b.shape());
  // The magnitude of the lowest int64 wraps to itself, which is right once it is unsigned.
  const auto magnitude = [&](Value x) {
    const Value positive = is_signed_integer(x.dtype()) ? abs(cast(x, DType::kI64)) : x;
    return broadcast_to(cast(positive, DType::kU64), shape);
  };
  return cast(builder.call({"gcd", {{DType::kU64, shape}}}, {magnitude(a), magnitude(b)})[0],
              a.dtype());
}

Value broadcast_from_axis(Value x, Value whole, int64_t axis) {
  if (axis < 0 || axis + x.rank() > whole.rank()) {
    fail(format("{} does not fit inside {} from axis {}", x, whole, axis),
         "give the second input a run of the first one's dimensions");
  }
  return broadcast_to(unsqueeze(x, ir::axis_range(x.rank(), whole.rank() - axis)), whole.shape());
}

Value sum_to_shape(Value x, const Shape& shape) {
  // Every axis becomes two: one to sum and one to keep. One of them has size 1, but which one may
  // be known only at run time.
  const int64_t leading = x.rank() - std::ssize(shape);
  Shape split;
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    const Expr kept = axis < leading ? 1 : shape[axis - leading];
    split.push_back(kept == x.dim(axis) ? 1 : choose(is_equal(kept, 1), x.dim(axis), 1));
  }
  split.insert(split.end(), shape.begin(), shape.end());
  const Exprs coordinates = coordinates_of(split);
  Exprs index(coordinates.begin(), coordinates.begin() + x.rank());
  for (int64_t axis = leading; axis < x.rank(); ++axis) {
    index[axis] = index[axis] + coordinates[x.rank() + axis - leading];
  }
  return reduce_sum(view(x, split, index), ir::axis_range(0, x.rank()));
}

}  // namespace foothill::nn

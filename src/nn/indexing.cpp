#include "nn/indexing.h"

#include <algorithm>

#include "ir/known.h"
#include "nn/sequence.h"
#include "nn/shape.h"
#include "nn/slice.h"

namespace foothill::nn {
namespace {

using ir::Shape;
using ir::Value;
using ir::Values;

// As int64, counted from the start of an axis of `size`.
Value positions(Value indices, const Expr& size, Negative negative) {
  const Value index = cast(indices, DType::kI64);
  if (negative == Negative::kIsOutside || !is_signed_integer(indices.dtype())) return index;
  const Value wrapped = index + indices.builder().dim(size);
  // An index that is too low stays as it is, for the error to show.
  return select((index < 0) & (wrapped >= 0), wrapped, index);
}

// `x` with `count` axes of size 1 inserted before axis `at`.
Value with_unit_axes(Value x, int64_t at, int64_t count) {
  return count == 0 ? x : unsqueeze(x, ir::axis_range(at, at + count));
}

// Checks that x and `indices` begin with the same `batch_dims` sizes, and gives `indices` x's.
Value with_batch_of(Value x, Value indices, int64_t batch_dims, int64_t most) {
  if (batch_dims < 0 || batch_dims > most) {
    fail(format("batch_dims is {} for {} and the indices {}", batch_dims, x, indices),
         format("keep it from 0 to {}", most));
  }
  Shape shape = indices.shape();
  for (int64_t axis = 0; axis < batch_dims; ++axis) {
    x.builder().require_equal(x.dim(axis), shape[axis], [&] {
      return Problem{format("{} and the indices {} differ along batch axis {}", x, indices, axis),
                     "give both the same batch sizes"};
    });
    shape[axis] = x.dim(axis);
  }
  return batch_dims == 0 ? indices : view(indices, shape, coordinates_of(shape));
}

// Replaces one axis of x for each of `indices`, starting at `first`, by their common shape.
Value replace_axes(Value x, int64_t first, const Values& indices, const Shape& index_shape,
                   int64_t batch_dims) {
  const int64_t end = first + std::ssize(indices);
  const int64_t trailing = x.rank() - end;
  Shape shape = x.shape();
  shape.erase(shape.begin() + first, shape.begin() + end);
  shape.insert(shape.begin() + first, index_shape.begin() + batch_dims, index_shape.end());

  Exprs index = coordinates_of(shape);
  index.erase(index.begin() + first, index.end() - trailing);
  index.insert(index.begin() + first, indices.size(), 0);
  if (indices.empty()) return view(x, shape, index);

  Values aligned;
  for (const Value component : indices) {
    const Value spread = with_unit_axes(component, batch_dims, first - batch_dims);
    aligned.push_back(with_unit_axes(spread, spread.rank(), trailing));
  }
  return gather(x, shape, index, ir::axis_range(first, end), aligned);
}

}  // namespace

Value take(Value x, Value indices, int64_t axis, Negative negative, int64_t batch_dims) {
  axis = ir::normalize_axis(axis, x.rank());
  indices = with_batch_of(x, indices, batch_dims, std::min(axis, indices.rank()));

  // One constant index is a view, which needs no check for each element.
  if (batch_dims == 0 && indices.op() == ir::Op::kConstant && indices.count() == 1 &&
      is_signed_integer(indices.dtype())) {
    const int64_t position = indices.node().value.at(0).as_int();
    if (negative == Negative::kCountsFromEnd || position >= 0) {
      return with_unit_axes(slice_at(x, axis, position), axis, indices.rank());
    }
  }
  return replace_axes(x, axis, {positions(indices, x.dim(axis), negative)}, indices.shape(),
                      batch_dims);
}

Value take_jointly(Value x, const Values& indices, int64_t first, Negative negative) {
  Values components;
  for (const Value index : indices) {
    components.push_back(positions(index, x.dim(first + std::ssize(components)), negative));
  }
  return replace_axes(x, first, components, indices[0].shape(), 0);
}

void require_indices_fit(Value x, Value indices, int64_t axis) {
  if (indices.rank() != x.rank()) {
    fail(format("{} and the indices {} differ in rank", x, indices), "give both the same rank");
  }
  for (int64_t other = 0; other < x.rank(); ++other) {
    if (other == axis) continue;
    x.builder().require(is_at_most(indices.dim(other), x.dim(other)), [&] {
      return Problem{format("the indices {} are longer than {} along axis {}", indices, x, other),
                     format("they may be longer only along axis {}", axis)};
    });
  }
}

Value gather_elements(Value x, Value indices, int64_t axis, Negative negative) {
  axis = ir::normalize_axis(axis, x.rank());
  require_indices_fit(x, indices, axis);
  return gather(x, indices.shape(), coordinates_of(indices.shape()), {axis},
                {positions(indices, x.dim(axis), negative)});
}

Value gather_nd(Value x, Value indices, Negative negative, int64_t batch_dims) {
  if (indices.rank() == 0) {
    fail("the indices are a scalar", "give them a last axis that holds the coordinates");
  }
  indices = with_batch_of(x, indices, batch_dims, std::min(x.rank(), indices.rank() - 1));
  const int64_t depth = require_static(x.builder(), indices.dim(-1));
  if (depth > x.rank() - batch_dims) {
    fail(format("the indices {} hold {} coordinates each, too many for {}", indices, depth, x),
         format("make their last axis at most {} long", x.rank() - batch_dims));
  }
  Values components;
  for (int64_t k = 0; k < depth; ++k) {
    components.push_back(positions(slice_at(indices, -1, k), x.dim(batch_dims + k), negative));
  }
  Shape index_shape = indices.shape();
  index_shape.pop_back();
  return replace_axes(x, batch_dims, components, index_shape, batch_dims);
}

Value one_hot(Value indices, const Expr& depth, Value on, Value off, int64_t axis,
              Negative negative) {
  ir::Builder& builder = indices.builder();
  axis = ir::normalize_axis(axis, indices.rank() + 1);
  Shape classes(indices.rank() + 1, 1);
  classes[axis] = checked_size(builder, depth, "the depth");
  const Value is_on = equal(unsqueeze(positions(indices, classes[axis], negative), {axis}),
                            builder.iota(classes, coordinates_of(classes)[axis]));
  return select(is_on, as_scalar(on, "the on value"), as_scalar(off, "the off value"));
}

Value reverse_sequences(Value x, Value lengths, int64_t batch_axis, int64_t time_axis) {
  Shape per_sequence(x.rank(), 1);
  per_sequence[batch_axis] = x.dim(batch_axis);
  const Value length = reshape(cast(lengths, DType::kI64), per_sequence);
  const Exprs at = coordinates_of(x.shape());
  const Value time = x.builder().iota(x.shape(), at[time_axis]);
  return gather(x, x.shape(), at, {time_axis}, {select(time < length, length - 1 - time, time)});
}

void require_all(Value condition, const std::function<Problem()>& problem) {
  const Value is_broken = reduce_max(~condition, ir::axis_range(0, condition.rank()));
  const Expr broken = as_size(cast(is_broken, DType::kI64), "the condition");
  condition.builder().require(is_equal(broken, 0), problem);
}

}  // namespace foothill::nn

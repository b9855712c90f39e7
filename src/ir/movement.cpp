// The functions of ir/ops.h that move data.
#include <algorithm>
#include <numeric>

#include "ir/ops.h"

namespace foothill::ir {
namespace {

// True if `size` is 1, or the same as `target`.
Expr stretches_to(const Expr& size, const Expr& target) {
  if (one_implies_one(size, target)) return is_equal(size, target);
  return either(is_equal(size, 1), is_equal(size, target));
}

// The common part of view, pad and gather.
Node reindexed(Op op, Value x, const Shape& shape, const Exprs& index) {
  const Shape settled = x.builder().settle(shape);
  Node node{.op = op, .type = {x.dtype(), settled}, .operands = {x.id()}, .exprs = index};
  if (settled == shape) return node;
  for (Expr& e : node.exprs) e = substitute_coordinates(e, coordinates_of(settled));
  return node;
}

}  // namespace

int64_t normalize_axis(int64_t axis, int64_t rank) {
  if (axis < -rank || axis >= rank) {
    fail(format("there is no axis {} in a tensor of rank {}", axis, rank),
         rank == 0 ? "give it a tensor of rank 1 or more"
                   : format("use an axis from {} to {}", -rank, rank - 1));
  }
  return axis < 0 ? axis + rank : axis;
}

Ints normalize_axes(const Ints& axes, int64_t rank) {
  Ints sorted;
  for (const int64_t axis : axes) sorted.push_back(normalize_axis(axis, rank));
  std::ranges::sort(sorted);
  if (std::ranges::adjacent_find(sorted) != sorted.end()) {
    fail(format("the axes {} name one axis of a rank-{} tensor twice", axes, rank),
         "list each axis once");
  }
  return sorted;
}

Ints axis_range(int64_t first, int64_t last) {
  Ints axes(std::max<int64_t>(last - first, 0));
  std::iota(axes.begin(), axes.end(), first);
  return axes;
}

Shape broadcast_shapes(Builder& builder, const Shape& a, const Shape& b) {
  if (a == b) return a;
  Shape shape(std::max(a.size(), b.size()), 1);
  for (size_t back = 1; back <= shape.size(); ++back) {
    const Expr left = back <= a.size() ? a[a.size() - back] : 1;
    const Expr right = back <= b.size() ? b[b.size() - back] : 1;
    const Expr size = broadcast_size(left, right);
    for (const Expr& given : {left, right}) {
      if (given == size || given == 1) continue;
      builder.require(stretches_to(given, size), [&] {
        return Problem{
            format("the shapes {} and {} do not broadcast: {} meets {}", a, b, left, right),
            "make each pair of dimensions, counted from the last, equal or 1"};
      });
    }
    shape[shape.size() - back] = size;
  }
  return builder.settle(shape);
}

Value reshape(Value x, const Shape& shape) {
  if (shape == x.node().type.shape) return x;
  Builder& builder = x.builder();
  const auto problem = [&] {
    return Problem{format("{} cannot be reshaped to {}", x, shape),
                   "give a shape with the same number of elements"};
  };
  for (const Expr& size : shape) builder.require(is_at_most(0, size), problem);
  const Type type{x.dtype(), builder.settle(shape)};
  builder.require_equal(x.count(), type.count(), problem);
  return builder.add({.op = Op::kReshape, .type = type, .operands = {x.id()}});
}

Value view(Value x, const Shape& shape, const Exprs& index) {
  if (shape == x.node().type.shape && index == coordinates_of(shape)) return x;
  return x.builder().add(reindexed(Op::kView, x, shape, index));
}

Value padded_view(Value x, const Shape& shape, const Exprs& index, Value fill) {
  if (fill.dtype() != x.dtype()) {
    fail(format("the fill value is {} but the tensor is {}", fill.dtype(), x.dtype()),
         "cast the fill value to the tensor's type");
  }
  const Value scalar = reshape(fill, {});
  Node node = reindexed(Op::kPad, x, shape, index);
  node.operands.push_back(scalar.id());
  return x.builder().add(std::move(node));
}

Value gather(Value x, const Shape& shape, const Exprs& index, const Ints& axes,
             const Values& indices) {
  if (axes.empty()) return view(x, shape, index);
  Node node = reindexed(Op::kGather, x, shape, index);
  node.ints = normalize_axes(axes, x.rank());
  node.operands.resize(axes.size() + 1);
  for (size_t i = 0; i < axes.size(); ++i) {
    if (!is_integer(indices[i].dtype())) {
      fail(format("the indices are {}", indices[i].dtype()), "cast them to int32 or int64");
    }
    const int64_t axis = normalize_axis(axes[i], x.rank());
    const Value wide = broadcast_to(cast(indices[i], DType::kI64), shape);
    node.operands[std::ranges::find(node.ints, axis) - node.ints.begin() + 1] = wide.id();
    node.exprs[axis] = 0;
  }
  return x.builder().add(std::move(node));
}

Value transpose(Value x, const Ints& permutation) {
  if (std::ssize(permutation) != x.rank()) {
    fail(format("the permutation {} does not fit {}", permutation, x), "list every axis once");
  }
  normalize_axes(permutation, x.rank());
  Shape shape;
  Exprs index(x.rank());
  for (const int64_t axis : permutation) {
    index[normalize_axis(axis, x.rank())] =
        Expr::coordinate(static_cast<int>(shape.size()), x.dim(axis));
    shape.push_back(x.dim(axis));
  }
  return view(x, shape, index);
}

Value broadcast_to(Value x, const Shape& shape) {
  const Shape source = x.shape();
  if (source == shape) return x;
  const auto problem = [&] {
    return Problem{format("{} cannot be broadcast to {}", x, shape),
                   "make each of its dimensions, counted from the last, equal to the target or 1"};
  };
  if (source.size() > shape.size()) throw Error(ErrorKind::kInvalid, problem());
  for (const Expr& size : shape) x.builder().require(is_at_most(0, size), problem);
  const Exprs coordinates = coordinates_of(shape);
  Exprs index;
  for (size_t axis = shape.size() - source.size(); axis < shape.size(); ++axis) {
    const Expr& size = source[index.size()];
    if (size != 1 && size != shape[axis]) {
      x.builder().require(stretches_to(size, shape[axis]), problem);
    }
    // A size that may turn out to be 1 has a stride of 0 or 1, chosen at run time.
    index.push_back(coordinates[axis] *
                    (one_implies_one(size, shape[axis]) ? 1 : is_less(1, size)));
  }
  return view(x, shape, index);
}

Value slice(Value x, int64_t axis, const Expr& start, const Expr& count, const Expr& step) {
  axis = normalize_axis(axis, x.rank());
  Shape shape = x.shape();
  shape[axis] = count;
  Exprs index = coordinates_of(shape);
  index[axis] = start + index[axis] * step;
  return view(x, shape, index);
}

Value unsqueeze(Value x, const Ints& axes) {
  Shape shape = x.shape();
  for (const int64_t axis : normalize_axes(axes, x.rank() + std::ssize(axes))) {
    shape.insert(shape.begin() + axis, 1);
  }
  return reshape(x, shape);
}

Value squeeze(Value x, const Ints& axes) {
  Shape shape = x.shape();
  const Ints sorted = normalize_axes(axes, x.rank());
  for (auto axis = sorted.rbegin(); axis != sorted.rend(); ++axis) {
    x.builder().require_equal(shape[*axis], 1, [&] {
      return Problem{format("axis {} of {} is not of size 1", *axis, x),
                     "squeeze only axes of size 1"};
    });
    shape.erase(shape.begin() + *axis);
  }
  return reshape(x, shape);
}

Value concat(const Values& parts, int64_t axis) {
  if (parts.empty()) fail("there is nothing to concatenate", "connect at least one input");
  const Value first = parts[0];
  Builder& builder = first.builder();
  axis = normalize_axis(axis, first.rank());
  Type type = first.type();
  type.shape[axis] = 0;
  for (const Value part : parts) {
    const auto problem = [&] {
      return Problem{format("{} and {} cannot be joined along axis {}", first, part, axis),
                     "give them the same type, and the same size on every other axis"};
    };
    if (part.dtype() != type.dtype || part.rank() != type.rank()) {
      throw Error(ErrorKind::kInvalid, problem());
    }
    for (int64_t i = 0; i < type.rank(); ++i) {
      type.shape[i] = i == axis ? type.shape[i] + part.dim(i)
                                : builder.require_equal(type.shape[i], part.dim(i), problem);
    }
  }
  Node node{.op = Op::kConcat, .type = type, .ints = {axis}};
  for (const Value part : parts) {
    Shape shape = type.shape;
    shape[axis] = part.dim(axis);
    if (shape[axis] != 0) node.operands.push_back(reshape(part, shape).id());
  }
  if (node.operands.empty()) return reshape(first, type.shape);
  if (node.operands.size() == 1) return {&builder, node.operands[0]};
  return reshape(builder.add(std::move(node)), builder.settle(type.shape));
}

}  // namespace foothill::ir

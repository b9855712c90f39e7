#include "nn/shape.h"

#include <algorithm>
#include <span>
#include <utility>

#include "ir/known.h"

namespace foothill::nn {
namespace {

using ir::Builder;
using ir::Shape;
using ir::Value;
using ir::Values;

// The size that entry `axis` of a requested shape stands for. A -1 gives something below 1.
Expr copy_if_zero(Value x, const Expr& size, int64_t axis) {
  if (prove_nonnegative(size - 1) || size == -1 || axis >= x.rank()) return size;
  // A factor of x's count is 0 only if x is empty. Such a size was computed from a shape, and
  // copying another over it would turn an empty batch into an error, and slow every other one.
  if (!size.is_constant() && prove_nonnegative(size) && exact_div(x.count(), size)) return size;
  return max(size, is_equal(size, 0) * x.dim(axis));
}

Shape with_zeros_resolved(Value x, const Exprs& sizes, Zero zero) {
  if (zero == Zero::kIsEmpty) return sizes;
  Shape shape;
  for (const Expr& size : sizes) shape.push_back(copy_if_zero(x, size, std::ssize(shape)));
  if (zero == Zero::kCopiesSize) {
    for (size_t axis = x.rank(); axis < sizes.size(); ++axis) {
      if (!sizes[axis].is_constant() && prove_nonnegative(sizes[axis])) continue;  // As above.
      x.builder().require(1 - is_equal(sizes[axis], 0), [&] {
        return Problem{format("entry {} of the shape {} is 0, but {} has no such axis to copy",
                              axis, sizes, x),
                       "give the size itself"};
      });
    }
  } else if (shape != sizes && product(shape) != x.count()) {
    const Expr fits = 1 - is_equal(x.count(), 0) * is_less(0, product(shape));
    for (size_t axis = 0; axis < sizes.size(); ++axis) {
      if (shape[axis] != sizes[axis]) shape[axis] = max(sizes[axis], fits * shape[axis]);
    }
  }
  return shape;
}

void check_image(Value x, int64_t block) {
  if (x.rank() != 4) {
    fail(format("{} is not a batch of images", x), "give a tensor of rank 4");
  }
  if (block < 1) fail(format("the block size is {}", block), "make it at least 1");
}

Expr divided(Value x, int64_t axis, const Expr& divisor, std::string_view what) {
  x.builder().require(is_equal(mod(x.dim(axis), divisor), 0), [&] {
    return Problem{format("the {}, {}, is not a multiple of {}", what, x.dim(axis), divisor),
                   "change the block size, or pad the input"};
  });
  return floor_div(x.dim(axis), divisor);
}

}  // namespace

Expr checked_size(Builder& builder, const Expr& size, std::string_view what) {
  builder.require(is_at_most(0, size), [&] {
    return Problem{format("{} is negative: {}", what, size), "make it 0 or more"};
  });
  return max(size, 0);
}

Shape checked_sizes(Builder& builder, const Exprs& sizes, std::string_view what) {
  Shape shape;
  for (const Expr& size : sizes) {
    shape.push_back(checked_size(builder, size, format("entry {} of {}", shape.size(), what)));
  }
  return shape;
}

Value reshape_inferring(Value x, const Exprs& sizes, Zero zero) {
  Builder& builder = x.builder();
  const auto bad_entries = [&] {
    return Problem{format("the shape {} has an entry below -1, or more than one -1", sizes),
                   "give sizes, and at most one -1 for whatever is left"};
  };
  Shape shape = with_zeros_resolved(x, sizes, zero);
  Exprs is_inferred;
  Expr inferred_count = 0;
  Expr given = 1;
  for (int64_t axis = 0; axis < std::ssize(sizes); ++axis) {
    builder.require(is_at_most(-1, sizes[axis]), bad_entries);
    is_inferred.push_back(is_less(sizes[axis], 0));
    inferred_count = inferred_count + is_inferred.back();
    given = given * max(shape[axis], is_inferred.back());
  }
  builder.require(is_at_most(inferred_count, 1), bad_entries);
  if (inferred_count == 0) return reshape(x, shape);

  if (given == 0 && inferred_count == 1) {
    fail(format("the -1 in the shape {} could be any size, because another is 0", sizes),
         "give that size");
  }
  const std::optional<Expr> exact = given == 0 ? std::nullopt : exact_div(x.count(), given);
  const Expr rest = exact ? *exact : floor_div(x.count(), given);
  // With `max` each size stays one atom, where `choose` would multiply out in every product.
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    shape[axis] = is_inferred[axis] == 1 ? rest : max(shape[axis], is_inferred[axis] * rest);
  }
  builder.require_equal(product(shape), x.count(), [&] {
    return Problem{format("the elements of {} do not fill the shape {}", x, sizes),
                   "choose sizes whose product is the number of elements, or divides it if one "
                   "of them is -1"};
  });
  return reshape(x, shape);
}

Value merge_axes(Value x, int64_t first, int64_t last) {
  first = ir::normalize_axis(first, x.rank());
  last = ir::normalize_axis(last, x.rank());
  if (first > last) {
    fail(format("the first axis to merge, {}, comes after the last, {}", first, last),
         "give them in order");
  }
  Shape shape = x.shape();
  shape[first] = product(std::span(shape).subspan(first, last - first + 1));
  shape.erase(shape.begin() + first + 1, shape.begin() + last + 1);
  return reshape(x, shape);
}

Value flatten_to_matrix(Value x, int64_t axis) {
  if (axis != x.rank()) axis = ir::normalize_axis(axis, x.rank());
  const Shape shape = x.shape();
  return reshape(x,
                 {product(std::span(shape).first(axis)), product(std::span(shape).subspan(axis))});
}

Value squeeze_all(Value x) {
  Ints axes;
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    if (require_static(x.builder(), is_equal(x.dim(axis), 1)) != 0) axes.push_back(axis);
  }
  return axes.empty() ? x : squeeze(x, axes);
}

Value expand(Value x, const Exprs& sizes) {
  const Shape wanted = checked_sizes(x.builder(), sizes, "the shape");
  return broadcast_to(x, broadcast_shapes(x.builder(), x.shape(), wanted));
}

Value tile(Value x, const Exprs& repeats) {
  Exprs counts = checked_sizes(x.builder(), repeats, "the repeats");
  const int64_t missing_axes = std::ssize(counts) - x.rank();
  if (missing_axes > 0) x = unsqueeze(x, ir::axis_range(0, missing_axes));
  counts.insert(counts.begin(), x.rank() - counts.size(), 1);

  Shape shape = x.shape();
  for (int64_t axis = 0; axis < x.rank(); ++axis) shape[axis] = shape[axis] * counts[axis];
  Exprs index = coordinates_of(shape);
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    if (counts[axis] != 1) index[axis] = mod(index[axis], x.dim(axis));
  }
  return view(x, shape, index);
}

Value stack(const Values& parts, int64_t axis) {
  Values slabs;
  for (const Value part : parts) slabs.push_back(unsqueeze(part, {axis}));
  return concat(slabs, axis);
}

Value with_shape(Value x, const Shape& shape, std::string_view name) {
  const auto problem = [&] {
    return Problem{format("{} is {}", name, x), format("give it the shape {}", shape)};
  };
  if (x.rank() != std::ssize(shape)) throw Error(ErrorKind::kInvalid, problem());
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    x.builder().require_equal(x.dim(axis), shape[axis], problem);
  }
  return reshape(x, shape);
}

Value move_axis(Value x, int64_t from, int64_t to) {
  from = ir::normalize_axis(from, x.rank());
  Ints order = ir::axis_range(0, x.rank());
  order.erase(order.begin() + from);
  order.insert(order.begin() + ir::normalize_axis(to, x.rank()), from);
  return transpose(x, order);
}

Value swap_last_axes(Value x) {
  require_matrices(x);
  Ints permutation = ir::axis_range(0, x.rank());
  std::swap(permutation[x.rank() - 2], permutation[x.rank() - 1]);
  return transpose(x, permutation);
}

Value depth_to_space(Value x, int64_t block, BlockOrder order) {
  check_image(x, block);
  const Expr area = Expr(block) * block;
  const Expr channels = divided(x, 1, area, "number of channels");
  const Shape shape = {x.dim(0), channels, x.dim(2) * block, x.dim(3) * block};
  const Exprs at = coordinates_of(shape);
  const Expr cell = mod(at[2], block) * block + mod(at[3], block);
  const Expr channel =
      order == BlockOrder::kChannelLast ? cell * channels + at[1] : at[1] * area + cell;
  return view(x, shape, {at[0], channel, floor_div(at[2], block), floor_div(at[3], block)});
}

Value space_to_depth(Value x, int64_t block) {
  check_image(x, block);
  const Expr channels = x.dim(1);
  const Shape shape = {x.dim(0), channels * block * block, divided(x, 2, block, "height"),
                       divided(x, 3, block, "width")};
  const Exprs at = coordinates_of(shape);
  const Expr cell = floor_div(at[1], channels);
  return view(x, shape,
              {at[0], mod(at[1], channels), at[2] * block + floor_div(cell, block),
               at[3] * block + mod(cell, block)});
}

void require_matrices(Value x) {
  if (x.rank() < 2) {
    fail(format("{} is not a matrix or a batch of matrices", x), "give a tensor of rank 2 or more");
  }
}

}  // namespace foothill::nn

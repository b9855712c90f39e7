#include "nn/pad.h"

#include "nn/sequence.h"
#include "nn/shape.h"

namespace foothill::nn {
namespace {

using ir::Shape;
using ir::Value;

// The element of an axis of `size` that shows at `position`, which may be outside it.
Expr source_of(const Expr& position, const Expr& size, PadMode mode) {
  if (mode == PadMode::kEdge) return clamp(position, 0, size - 1);
  if (mode == PadMode::kWrap) return mod(position, size);
  const Expr repeats_edge = mode == PadMode::kSymmetric ? 1 : 0;
  const Expr last = size - 1;
  if (prove_nonnegative(position + last) && prove_nonnegative(2 * last - position)) {
    // One reflection at each end needs no division.
    return min(max(position, -position - repeats_edge), 2 * last + repeats_edge - position);
  }
  const Expr period = 2 * (size - 1 + repeats_edge);
  const Expr phase = mod(position, max(period, 1));
  return min(phase, period - repeats_edge - phase);
}

void check_pad_count(Value x, const Exprs& before, const Exprs& after) {
  if (std::ssize(before) != x.rank() || std::ssize(after) != x.rank()) {
    fail(format("{} needs {} pad sizes, but has {}", x, 2 * x.rank(), before.size() + after.size()),
         "give two for each axis");
  }
}

Value fold_axis(Value padded, int64_t axis, const Expr& before, const Expr& after, PadMode mode) {
  const int repeats_edge = mode == PadMode::kSymmetric ? 1 : 0;
  const Expr inner = padded.dim(axis) - before - after;
  const Expr widest = max(before, after);
  const Expr least =
      mode == PadMode::kEdge ? min(widest, 1) : widest + (1 - repeats_edge) * min(widest, 1);
  padded.builder().require(is_at_most(least, inner), [&] {
    return Problem{
        format("axis {} of {} is too short for pads of {} and {}", axis, padded, before, after),
        "give the gradient of the padded tensor, and the pads that made it"};
  });
  const Expr size = max(inner, 0);
  const Value centre = slice(padded, axis, before, size);
  // The strip of padding from `start`, whose first element copies position `source`.
  const auto folded = [&](const Expr& start, const Expr& width, const Expr& source) {
    const Value strip = slice(padded, axis, start, width);
    Exprs index = coordinates_of(centre.shape());
    index[axis] = source - index[axis];
    return padded_view(mode == PadMode::kEdge ? reduce_sum(strip, {axis}, ir::kKeepDims) : strip,
                       centre.shape(), index, padded.builder().scalar(padded.dtype(), 0));
  };
  const bool is_edge = mode == PadMode::kEdge;
  Value total = centre;
  if (before != 0) total = total + folded(0, before, is_edge ? Expr(0) : before - repeats_edge);
  if (after != 0) {
    total = total + folded(before + size, after, is_edge ? size - 1 : size - 2 + repeats_edge);
  }
  return total;
}

}  // namespace

Value pad(Value x, const Exprs& before, const Exprs& after, PadMode mode,
          std::optional<Value> fill) {
  ir::Builder& builder = x.builder();
  check_pad_count(x, before, after);
  Shape shape = x.shape();
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    shape[axis] = shape[axis] + before[axis] + after[axis];
  }
  shape = checked_sizes(builder, shape, "the padded shape");
  Exprs index = coordinates_of(shape);

  if (mode == PadMode::kConstant) {
    for (int64_t axis = 0; axis < x.rank(); ++axis) index[axis] = index[axis] - before[axis];
    const Value value =
        fill ? as_scalar(*fill, "the value to pad with") : builder.scalar(x.dtype(), 0);
    if (value.dtype() != x.dtype()) {
      fail(format("{} cannot be padded with a value of type {}", x, value.dtype()),
           "cast the value to the type of the tensor");
    }
    return padded_view(x, shape, index, value);
  }

  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    if (before[axis] == 0 && after[axis] == 0) continue;
    const Expr first = max(-before[axis], 0);
    const Expr kept = x.dim(axis) - first - max(-after[axis], 0);
    builder.require(either(is_less(0, kept), is_equal(shape[axis], 0)), [&] {
      return Problem{format("axis {} of {} has no elements to pad with", axis, x),
                     "pad an empty axis with a constant"};
    });
    index[axis] = first + source_of(index[axis] - max(before[axis], 0), kept, mode);
  }
  return view(x, shape, index);
}

Value fold_padding(Value padded, const Exprs& before, const Exprs& after, PadMode mode) {
  check_pad_count(padded, before, after);
  Value total = widen(padded);
  Exprs removed_before;
  Exprs removed_after;
  for (int64_t axis = 0; axis < padded.rank(); ++axis) {
    total = fold_axis(total, axis, max(before[axis], 0), max(after[axis], 0), mode);
    removed_before.push_back(max(-before[axis], 0));
    removed_after.push_back(max(-after[axis], 0));
  }
  return pad(cast(total, padded.dtype()), removed_before, removed_after, PadMode::kConstant);
}

}  // namespace foothill::nn

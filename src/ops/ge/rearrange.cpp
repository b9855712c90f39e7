// Elements that are rotated, repeated, dealt into blocks or read as another type.
#include "ir/complex.h"
#include "nn/indexing.h"
#include "nn/pad.h"
#include "nn/selection.h"
#include "nn/sequence.h"
#include "nn/shape.h"
#include "nn/slice.h"
#include "ops/ge/common.h"

namespace foothill::ops::ge {
namespace {

using ir::Shape;

constexpr int64_t kNoAxis = 1000;

Expr divided(Value x, int64_t axis, const Expr& divisor, std::string_view name) {
  x.builder().require(is_less(0, divisor) * is_equal(mod(x.dim(axis), divisor), 0), [&] {
    return Problem{
        format("axis {} of {} does not divide by {}, which {} asks for", axis, x, divisor, name),
        "use a positive divisor of its size"};
  });
  return floor_div(x.dim(axis), divisor);
}

Value roll(Value x, const Exprs& shifts, const Ints& axes) {
  if (axes.empty() && shifts.size() == 1) {
    return reshape(nn::roll(reshape(x, {x.count()}), 0, shifts[0]), x.shape());
  }
  if (shifts.size() != axes.size()) {
    fail(format("there are {} shifts for {} axes", shifts.size(), axes.size()),
         "give one shift for each axis, or one shift and no axes");
  }
  for (size_t i = 0; i < axes.size(); ++i) x = nn::roll(x, axes[i], shifts[i]);
  return x;
}

Value shuffle_channels(Value x, int64_t groups) {
  const Expr members = divided(x, 1, groups, "group");
  const Shape shape = x.shape();
  const Value grouped =
      reshape(x, {shape[0], groups, members, product(std::span(shape).subspan(2))});
  return reshape(transpose(grouped, {0, 2, 1, 3}), shape);
}

Value reverse_sequence(Value x, Value lengths, int64_t time_axis, int64_t batch_axis) {
  time_axis = ir::normalize_axis(time_axis, x.rank());
  batch_axis = ir::normalize_axis(batch_axis, x.rank());
  if (time_axis == batch_axis) fail("seq_dim and batch_dim are one axis", "make them differ");
  lengths = nn::with_shape(lengths, {x.dim(batch_axis)}, "seq_lengths");
  nn::require_all(lengths >= 0,
                  [] { return Problem{"a length is negative", "make each 0 or more"}; });
  return nn::reverse_sequences(x, lengths, batch_axis, time_axis);
}

// The blocks of SpaceToBatchND, and what is added before and after each axis of x.
struct Blocks {
  Exprs sizes;
  Exprs before;
  Exprs after;

  Blocks(Value x, Value block_shape, Value margins, std::string_view name, int sign)
      : sizes(nn::checked_sizes(x.builder(), as_sizes(block_shape), "block_shape")),
        before(x.rank(), 0),
        after(x.rank(), 0) {
    const Exprs widths = nn::checked_sizes(x.builder(), as_sizes(margins), name);
    if (count() >= x.rank() || widths.size() != 2 * sizes.size()) {
      fail(format("{} has {} block sizes and {} entries of {}", x, count(), widths.size(), name),
           "give a block size and two of those for each spatial axis");
    }
    for (int64_t i = 0; i < count(); ++i) {
      before[1 + i] = sign * widths[2 * i];
      after[1 + i] = sign * widths[2 * i + 1];
    }
  }

  int64_t count() const { return std::ssize(sizes); }
};

Value space_to_batch(Value x, Value block_shape, Value paddings) {
  const Blocks blocks(x, block_shape, paddings, "paddings", 1);
  const Value padded = nn::pad(x, blocks.before, blocks.after, nn::PadMode::kConstant);
  // First [block..., batch, spatial..., rest...].
  Shape shape = padded.shape();
  for (int64_t i = 0; i < blocks.count(); ++i) {
    shape[1 + i] = divided(padded, 1 + i, blocks.sizes[i], "block_shape");
  }
  shape.insert(shape.begin(), blocks.sizes.begin(), blocks.sizes.end());
  const Exprs at = coordinates_of(shape);
  Exprs index(at.begin() + blocks.count(), at.end());
  for (int64_t i = 0; i < blocks.count(); ++i)
    index[1 + i] = index[1 + i] * blocks.sizes[i] + at[i];
  return nn::merge_axes(view(padded, shape, index), 0, blocks.count());
}

Value batch_to_space(Value x, Value block_shape, Value crops) {
  const Blocks blocks(x, block_shape, crops, "crops", -1);
  Shape shape = x.shape();
  shape[0] = divided(x, 0, product(blocks.sizes), "block_shape");
  for (int64_t i = 0; i < blocks.count(); ++i) {
    shape[1 + i] = shape[1 + i] * blocks.sizes[i] + blocks.before[1 + i] + blocks.after[1 + i];
  }
  shape = nn::checked_sizes(x.builder(), shape, "the cropped shape");
  Exprs index = coordinates_of(shape);
  Expr cell = 0;
  for (int64_t i = 0; i < blocks.count(); ++i) {
    const Expr position = index[1 + i] - blocks.before[1 + i];
    cell = cell * blocks.sizes[i] + mod(position, blocks.sizes[i]);
    index[1 + i] = floor_div(position, blocks.sizes[i]);
  }
  index[0] = cell * shape[0] + index[0];
  return view(x, shape, index);
}

DType unsigned_type(size_t bytes) {
  return bytes == 1   ? DType::kU8
         : bytes == 2 ? DType::kU16
         : bytes == 4 ? DType::kU32
                      : DType::kU64;
}

// The bytes of x as `count` elements of another real type. The lowest part of an element is first.
Value reinterpret(Value x, DType dtype, const Expr& count) {
  const size_t from = size_of(x.dtype());
  const size_t to = size_of(dtype);
  Value bits = x.dtype() == DType::kBool ? cast(x, DType::kU8) : bitcast(x, unsigned_type(from));
  if (to < from) {
    const Value shifts = cast(nn::counting(x.builder(), from / to) * (8 * to), bits.dtype());
    bits = cast(unsqueeze(bits, {-1}) >> shifts, unsigned_type(to));
  } else if (to > from) {
    const Value parts = cast(reshape(bits, {count, to / from}), unsigned_type(to));
    bits = nn::slice_at(parts, 1, 0);
    for (size_t i = 1; i < to / from; ++i) bits = bits | nn::slice_at(parts, 1, i) << 8 * from * i;
  }
  return dtype == DType::kBool ? cast(bits, dtype) : bitcast(bits, dtype);
}

Value bit_cast(Value x, DType dtype, bool keep_dim) {
  if (is_narrow(dtype)) fail_unsupported(format("type is {}", dtype), "use a type of whole bytes");
  const size_t from = size_of(x.dtype());
  const size_t to = size_of(dtype);
  Shape shape = x.shape();
  if (to < from && keep_dim && x.rank() > 0) {
    shape.back() = shape.back() * (from / to);
  } else if (to < from) {
    shape.emplace_back(from / to);
  } else if (to > from) {
    const Expr groups = divided(x, -1, to / from, "the type");
    shape.back() = keep_dim ? groups : to / from;
    if (!keep_dim) {
      x = nn::with_shape(x, shape, "x");
      shape.pop_back();
    }
  }
  if (is_complex(dtype)) shape.emplace_back(2);
  const Value real = is_complex(x.dtype()) ? to_pairs(x) : x;
  const Value y = reshape(reinterpret(real, real_type(dtype), product(shape)), shape);
  return is_complex(dtype) ? from_pairs(y) : y;
}

const OpFamily kRearrangements([](OpList& ops) {
  define_unary(ops, "Roll", kNormOps,
               "Rotates x by `shifts` along `dims`, or as a vector if there are none.")
      .required_attr<Ints>("shifts")
      .attr("dims", Ints{})
      .lower([](Value x, const Ints& shifts, const Ints& axes) {
        return roll(x, ir::to_shape(shifts), axes);
      });
  define(ops, "RollV2", kNormOps, "Roll with the shifts and axes as inputs.")
      .input("input")
      .input("shift", kIndices)
      .input("axes", kIndices)
      .output("output")
      .lower([](Value x, Value shifts, Value axes) {
        return roll(x, as_sizes(shifts), require_ints(axes));
      });
  define_unary(ops, "ShuffleChannel", "random_ops.h",
               "Cuts axis 1 into `group` groups, and interleaves them.")
      .attr("group", 1)
      .lower(shuffle_channels);
  define_unary(ops, "RepeatInterleave", kSelectionOps,
               "NumPy's repeat. An `axis` of 1000 flattens x.")
      .input("repeats", kIndices)
      .attr("axis", kNoAxis)
      .lower([](Value x, Value repeats, int64_t axis) {
        if (axis == kNoAxis) return nn::repeat(reshape(x, {x.count()}), repeats, 0);
        return nn::repeat(x, repeats, axis);
      });
  define_unary(
      ops, "ReverseSequence", kArrayOps,
      "Reverses the first seq_lengths[i] elements along `seq_dim` of slice i along `batch_dim`.")
      .input("seq_lengths", kIndices)
      .required_attr<int64_t>("seq_dim")
      .attr("batch_dim", 0)
      .lower(reverse_sequence);
  define_unary(ops, "SpaceToBatchND", kTransformationOps,
               "Pads the axes after the first, and moves each place in a block to a batch of its "
               "own, as in TensorFlow.")
      .input("block_shape", kIndices)
      .input("paddings", kIndices)
      .lower(space_to_batch);
  define_unary(ops, "BatchToSpaceND", kTransformationOps, "The inverse of SpaceToBatchND.")
      .input("block_shape", kIndices)
      .input("crops", kIndices)
      .lower(batch_to_space);
  define_unary(ops, "Bitcast", kTransformationOps,
               "The bytes of x as another type. As in TensorFlow, a narrower type adds a last axis "
               "and a wider one removes it. With `keep_dim` the last axis changes size instead.")
      .required_attr<DType>("type")
      .attr("keep_dim", false)
      .lower(bit_cast);
});

}  // namespace
}  // namespace foothill::ops::ge

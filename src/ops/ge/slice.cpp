// Slices.
#include "nn/slice.h"

#include <algorithm>
#include <limits>

#include "nn/shape.h"
#include "ops/ge/common.h"

namespace foothill::ops::ge {
namespace {

Value slice_box(Value x, const Exprs& offsets, const Exprs& sizes) {
  if (std::ssize(offsets) != x.rank() || std::ssize(sizes) != x.rank()) {
    fail(format("{} is sliced with {} offsets and {} sizes", x, offsets.size(), sizes.size()),
         "give one of each for every axis");
  }
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    const Expr& offset = offsets[axis];
    const Expr& size = sizes[axis];
    const Expr room = x.dim(axis) - offset;
    for (const Expr& slack : {offset, room, size + 1, room - size}) {
      x.builder().require(is_at_most(0, slack), [&] {
        return Problem{format("offset {} and size {} do not fit in axis {}, of size {}", offset,
                              size, axis, x.dim(axis)),
                       "keep the slice inside the tensor; a size of -1 runs to the end"};
      });
    }
    x = slice(x, axis, offset, max(max(size, is_less(size, 0) * room), 0));
  }
  return x;
}

// One comma-separated part of a Python subscript. By default it is `:`.
struct Subscript {
  enum class Kind : uint8_t { kRange, kIndex, kNewAxis, kEllipsis };

  Kind kind = Kind::kRange;
  std::optional<Expr> begin;
  std::optional<Expr> end;
  Expr stride = 1;
};
using Subscripts = std::vector<Subscript>;
using Kind = Subscript::Kind;

// Bit i of each applies to subscript i.
struct Masks {
  int64_t begin;
  int64_t end;
  int64_t ellipsis;
  int64_t new_axis;
  int64_t shrink_axis;
};

Subscripts decode(const Exprs& begins, const Exprs& ends, const Exprs& strides,
                  const Masks& masks) {
  if (ends.size() != begins.size() || strides.size() != begins.size()) {
    fail(format("begin, end and strides have {}, {} and {} entries", begins.size(), ends.size(),
                strides.size()),
         "give them the same length");
  }
  Subscripts subscripts(begins.size());
  for (size_t i = 0; i < subscripts.size(); ++i) {
    const auto has = [i](int64_t mask) {
      return i < std::numeric_limits<int64_t>::digits && (mask >> i & 1) != 0;
    };
    Subscript& subscript = subscripts[i];
    if (has(masks.ellipsis)) {
      subscript.kind = Kind::kEllipsis;
    } else if (has(masks.new_axis)) {
      subscript.kind = Kind::kNewAxis;
    } else if (has(masks.shrink_axis)) {
      subscript = {Kind::kIndex, begins[i]};
    } else {
      if (!has(masks.begin)) subscript.begin = begins[i];
      if (!has(masks.end)) subscript.end = ends[i];
      subscript.stride = strides[i];
    }
  }
  return subscripts;
}

// How many axes of x an ellipsis stands for.
int64_t skipped_axes(Value x, const Subscripts& subscripts) {
  const auto count_of = [&](Kind kind) {
    return std::ranges::count(subscripts, kind, &Subscript::kind);
  };
  if (count_of(Kind::kEllipsis) > 1) fail("ellipsis_mask has several bits set", "set at most one");
  const int64_t skipped = x.rank() - count_of(Kind::kRange) - count_of(Kind::kIndex);
  if (skipped < 0) {
    fail(format("{} is sliced along {} axes", x, x.rank() - skipped),
         "give at most one entry for each axis");
  }
  return skipped;
}

Value apply_subscripts(Value x, const Subscripts& subscripts) {
  const int64_t skipped = skipped_axes(x, subscripts);
  int64_t axis = 0;
  for (const Subscript& subscript : subscripts) {
    switch (subscript.kind) {
      case Kind::kRange:
        x = nn::strided_slice(x, axis++, subscript.begin, subscript.end, subscript.stride);
        break;
      case Kind::kIndex:
        x = nn::slice_at(x, axis, subscript.begin.value_or(0));
        break;
      case Kind::kNewAxis:
        x = unsqueeze(x, {axis++});
        break;
      case Kind::kEllipsis:
        axis += skipped;
        break;
    }
  }
  return x;
}

// The way back: `background` or zeros in the shape of x, with `values` where the subscripts point.
Value spread_over(Value x, const Subscripts& subscripts, Value values, std::string_view name,
                  std::optional<Value> background = {}) {
  values = nn::with_shape(values, apply_subscripts(x, subscripts).shape(), name);
  std::vector<nn::Stride> strides;
  for (const Expr& size : x.shape()) strides.push_back({0, size});
  int64_t axis = 0;
  for (const Subscript& subscript : subscripts) {
    if (subscript.kind == Kind::kEllipsis) axis += skipped_axes(x, subscripts);
    if (subscript.kind == Kind::kIndex) {
      const Expr at = subscript.begin.value_or(0);
      strides[axis] = {at + is_less(at, 0) * x.dim(axis), 1};
      ++axis;
    } else if (subscript.kind == Kind::kRange) {
      strides[axis] = nn::strided_range(x, axis, subscript.begin, subscript.end, subscript.stride);
      ++axis;
    }
  }
  return nn::spread_slice(values, x.shape(), strides, background);
}

Value assign_slice(Value x, const Subscripts& subscripts, Value values) {
  check_same_type(x, values);
  const ir::Shape shape = apply_subscripts(x, subscripts).shape();
  return spread_over(x, subscripts, broadcast_to(values, shape), "input_value", x);
}

// A subscript for every axis, from those for `axes`.
Subscripts spread(const Subscripts& subscripts, const Ints& axes, int64_t rank) {
  if (ir::normalize_axes(axes, rank).size() != subscripts.size()) {
    fail(format("axes has {} entries, but begin has {}", axes.size(), subscripts.size()),
         "give them the same length");
  }
  Subscripts all(rank);
  for (size_t i = 0; i < axes.size(); ++i) {
    if (subscripts[i].kind == Kind::kEllipsis || subscripts[i].kind == Kind::kNewAxis) {
      fail_unsupported("ellipsis_mask and new_axis_mask cannot be combined with axes",
                       "leave out axes, or add the new axes with Unsqueeze");
    }
    all[ir::normalize_axis(axes[i], rank)] = subscripts[i];
  }
  return all;
}

Value strided_slice(Value x, Value begin, Value end, std::optional<Value> axes,
                    std::optional<Value> strides, const Masks& masks) {
  const Exprs begins = as_sizes(begin);
  const Exprs ends = as_sizes(end);
  const Subscripts subscripts =
      decode(begins, ends, strides ? as_sizes(*strides) : Exprs(begins.size(), 1), masks);
  return apply_subscripts(x, axes ? spread(subscripts, require_ints(*axes), x.rank()) : subscripts);
}

OpBuilder with_masks(OpBuilder op) {
  return op.attr("begin_mask", 0)
      .attr("end_mask", 0)
      .attr("ellipsis_mask", 0)
      .attr("new_axis_mask", 0)
      .attr("shrink_axis_mask", 0);
}

void define_inverses(OpList& ops) {
  with_masks(define(ops, "StridedSliceGrad", kSelectionOps,
                    "The gradient of StridedSlice: zeros of `shape`, with dy in the slice."))
      .input("shape", kIndices)
      .input("begin", kIndices)
      .input("end", kIndices)
      .input("strides", kIndices)
      .input("dy")
      .output("output")
      .lower([](Value shape, Value begin, Value end, Value strides, Value dy, int64_t begin_mask,
                int64_t end_mask, int64_t ellipsis_mask, int64_t new_axis_mask,
                int64_t shrink_axis_mask) {
        ir::Builder& builder = dy.builder();
        const Value x =
            builder.full(dy.dtype(), nn::checked_sizes(builder, as_sizes(shape), "the shape"), 0);
        const Masks masks = {begin_mask, end_mask, ellipsis_mask, new_axis_mask, shrink_axis_mask};
        return spread_over(x, decode(as_sizes(begin), as_sizes(end), as_sizes(strides), masks), dy,
                           "dy");
      });
  with_masks(define(ops, "StridedSliceAssign", kSelectionOps,
                    "Assigns `input_value`, which is broadcast, to a StridedSlice of `var`."))
      .input("var")
      .input("begin", kIndices)
      .input("end", kIndices)
      .input("strides", kIndices)
      .input("input_value")
      .output("var")
      .lower([](Value var, Value begin, Value end, Value strides, Value values, int64_t begin_mask,
                int64_t end_mask, int64_t ellipsis_mask, int64_t new_axis_mask,
                int64_t shrink_axis_mask) {
        const Masks masks = {begin_mask, end_mask, ellipsis_mask, new_axis_mask, shrink_axis_mask};
        return assign_slice(var, decode(as_sizes(begin), as_sizes(end), as_sizes(strides), masks),
                            values);
      });
}

const OpFamily kSlices([](OpList& ops) {
  define_inverses(ops);
  define_unary(ops, "Slice", kSelectionOps,
               "`size` elements from `offsets` along each axis. A size of -1 runs to the end.")
      .input("offsets", kIndices)
      .input("size", kIndices)
      .lower([](Value x, Value offsets, Value sizes) {
        return slice_box(x, as_sizes(offsets), as_sizes(sizes));
      });
  define_unary(ops, "SliceD", kSelectionOps, "Slice with the offsets and sizes as attributes.")
      .required_attr<Ints>("offsets")
      .required_attr<Ints>("size")
      .lower([](Value x, const Ints& offsets, const Ints& sizes) {
        return slice_box(x, ir::to_shape(offsets), ir::to_shape(sizes));
      });

  with_masks(define_unary(ops, "StridedSlice", kSelectionOps,
                          "A Python subscript, in TensorFlow's encoding."))
      .input("begin", kIndices)
      .input("end", kIndices)
      .input("strides", kIndices)
      .lower([](Value x, Value begin, Value end, Value strides, int64_t begin_mask,
                int64_t end_mask, int64_t ellipsis_mask, int64_t new_axis_mask,
                int64_t shrink_axis_mask) {
        return strided_slice(
            x, begin, end, std::nullopt, strides,
            {begin_mask, end_mask, ellipsis_mask, new_axis_mask, shrink_axis_mask});
      });
  with_masks(
      define_unary(ops, "StridedSliceV2", kSelectionOps,
                   "StridedSlice along `axes`, by default the first ones. Strides default to 1. "
                   "Refuses `ellipsis_mask` and `new_axis_mask` together with `axes`."))
      .input("begin", kIndices)
      .input("end", kIndices)
      .optional_input("axes", kIndices)
      .optional_input("strides", kIndices)
      .lower([](Value x, Value begin, Value end, std::optional<Value> axes,
                std::optional<Value> strides, int64_t begin_mask, int64_t end_mask,
                int64_t ellipsis_mask, int64_t new_axis_mask, int64_t shrink_axis_mask) {
        return strided_slice(
            x, begin, end, axes, strides,
            {begin_mask, end_mask, ellipsis_mask, new_axis_mask, shrink_axis_mask});
      });
  define_unary(ops, "StridedSliceV3", kSelectionOps, "StridedSliceV2 without masks: ONNX's Slice.")
      .input("begin", kIndices)
      .input("end", kIndices)
      .optional_input("axes", kIndices)
      .optional_input("strides", kIndices)
      .lower([](Value x, Value begin, Value end, std::optional<Value> axes,
                std::optional<Value> strides) {
        return strided_slice(x, begin, end, axes, strides, {});
      });
  with_masks(define_unary(ops, "StridedSliceD", kSelectionOps,
                          "StridedSlice with the bounds and strides as attributes.")
                 .required_attr<Ints>("begin")
                 .required_attr<Ints>("end")
                 .required_attr<Ints>("strides"))
      .lower([](Value x, const Ints& begin, const Ints& end, const Ints& strides,
                int64_t begin_mask, int64_t end_mask, int64_t ellipsis_mask, int64_t new_axis_mask,
                int64_t shrink_axis_mask) {
        const Masks masks = {begin_mask, end_mask, ellipsis_mask, new_axis_mask, shrink_axis_mask};
        return apply_subscripts(
            x, decode(ir::to_shape(begin), ir::to_shape(end), ir::to_shape(strides), masks));
      });
});

}  // namespace
}  // namespace foothill::ops::ge

// Shapes, and operators that rearrange or repeat elements.
#include "nn/shape.h"

#include <algorithm>

#include "graph/ge_types.h"
#include "nn/slice.h"
#include "ops/ge/common.h"

namespace foothill::ops::ge {
namespace {

constexpr int64_t kGeInt32 = 3;

DType size_type(int64_t number) {
  return index_type(graph::require_dtype_from_ge(number), "dtype");
}

// As in Caffe, `shape` replaces `count` axes from `first`, and a `first` of -1 is after the last.
Value reshape_axes(Value x, Value shape, int64_t first, int64_t count) {
  first = ir::normalize_axis(first, x.rank() + 1);
  if (count < -1 || count > x.rank() - first) {
    fail(format("num_axes is {}, but {} has {} axes from axis {}", count, x, x.rank() - first,
                first),
         "use at most that many, or -1 for all of them");
  }
  Exprs sizes = x.shape();
  const Exprs replacement = as_sizes(shape);
  sizes.erase(sizes.begin() + first, count == -1 ? sizes.end() : sizes.begin() + first + count);
  sizes.insert(sizes.begin() + first, replacement.begin(), replacement.end());
  return nn::reshape_inferring(x, sizes, nn::Zero::kCopiesIfItFits);
}

Value squeeze_axes(Value x, const Ints& axes) {
  return axes.empty() ? nn::squeeze_all(x) : squeeze(x, axes);
}

Value permute(Value x, const Ints& order) {
  Ints permutation;
  for (const int64_t axis : order) permutation.push_back(ir::normalize_axis(axis, x.rank()));
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    if (std::ranges::count(permutation, axis) == 0) permutation.push_back(axis);
  }
  return transpose(x, permutation);
}

Value broadcast(Value x, const Exprs& sizes) {
  return broadcast_to(x, nn::checked_sizes(x.builder(), sizes, "the shape"));
}

// Applies `move`, which expects channels first, to images in `layout`.
template <typename Move>
Value in_layout(Value x, const std::string& layout, Move move) {
  if (layout != "NCHW" && layout != "NHWC") fail_choice("data_format", layout, "NHWC or NCHW");
  if (layout == "NCHW" || x.rank() != 4) return move(x);  // It explains a wrong rank.
  return transpose(move(transpose(x, {0, 3, 1, 2})), {0, 2, 3, 1});
}

Value depth_to_space(Value x, int64_t block, const std::string& mode, const std::string& layout) {
  if (mode != "DCR" && mode != "CRD") fail_choice("mode", mode, "DCR or CRD");
  const auto order = mode == "DCR" ? nn::BlockOrder::kChannelLast : nn::BlockOrder::kChannelFirst;
  return in_layout(x, layout,
                   [&](Value images) { return nn::depth_to_space(images, block, order); });
}

Value space_to_depth(Value x, int64_t block, const std::string& layout) {
  return in_layout(x, layout, [&](Value images) { return nn::space_to_depth(images, block); });
}

void define_queries(OpList& ops) {
  define_unary(ops, "Shape", kArrayOps, "The sizes of x, as a vector.")
      .attr("dtype", kGeInt32)
      .lower([](Value x, int64_t dtype) { return x.builder().dims(x.shape(), size_type(dtype)); });
  define(ops, "ShapeN", kArrayOps, "The Shape of each input.")
      .dynamic_input("x")
      .dynamic_output("y")
      .attr("dtype", kGeInt32)
      .lower([](const Values& inputs, int64_t dtype) {
        Values shapes;
        for (const Value x : inputs)
          shapes.push_back(x.builder().dims(x.shape(), size_type(dtype)));
        return shapes;
      });
  define_unary(ops, "Size", kArrayOps, "The number of elements of x.")
      .attr("dtype", kGeInt32)
      .lower([](Value x, int64_t dtype) { return x.builder().dim(x.count(), size_type(dtype)); });
  define_unary(ops, "Rank", kArrayOps, "The number of axes of x.").lower([](Value x) {
    return x.builder().scalar(DType::kI32, x.rank());
  });
}

void define_reshapes(OpList& ops) {
  define_unary(ops, "Reshape", kArrayOps,
               "x with `shape` in place of `num_axes` axes from `axis`. A -1 is inferred. A 0 "
               "copies a size as in Caffe, unless only a real 0 fits (unconfirmed).")
      .input("shape", kIndices)
      .attr("axis", 0)
      .attr("num_axes", -1)
      .lower(reshape_axes);
  define_unary(ops, "Squeeze", kArrayOps,
               "Removes the given axes of size 1, or all of them if none is given.")
      .attr("axis", Ints{})
      .lower(squeeze_axes);
  define_unary(ops, "SqueezeV2", kArrayOps, "The same as Squeeze.")
      .attr("axis", Ints{})
      .lower(squeeze_axes);
  define_unary(ops, "SqueezeV3", kArrayOps, "Squeeze with the axes as an input.")
      .optional_input("axes", kIndices)
      .lower([](Value x, std::optional<Value> axes) {
        return squeeze_axes(x, axes ? require_ints(*axes) : Ints{});
      });
  define_unary(ops, "Unsqueeze", kArrayOps,
               "Inserts axes of size 1, at these positions of the result.")
      .attr("axes", Ints{})
      .lower(ir::unsqueeze);
  define_unary(ops, "UnsqueezeV2", kArrayOps, "Unsqueeze, whose attribute is here called `axis`.")
      .attr("axis", Ints{})
      .lower(ir::unsqueeze);
  define_unary(ops, "UnsqueezeV3", kArrayOps, "Unsqueeze with the axes as an input.")
      .input("axes", kIndices)
      .lower([](Value x, Value axes) { return unsqueeze(x, require_ints(axes)); });
  define_unary(ops, "ExpandDims", kArrayOps, "Inserts one axis of size 1.")
      .input("axis", kIndices)
      .lower([](Value x, Value axis) { return unsqueeze(x, {single_axis(axis)}); });
  define_unary(ops, "Flatten", kTransformationOps,
               "A matrix whose rows are the axes before `axis`.")
      .attr("axis", 1)
      .lower(nn::flatten_to_matrix);
  define_unary(ops, "FlattenV2", kTransformationOps,
               "Merges the axes from `axis` to `end_axis`, inclusive.")
      .attr("axis", 1)
      .attr("end_axis", -1)
      .lower(nn::merge_axes);
}

void define_reorderings(OpList& ops) {
  define_unary(ops, "Transpose", kTransformationOps, "Axis i of the result is axis perm[i] of x.")
      .input("perm", kIndices)
      .lower([](Value x, Value perm) { return transpose(x, require_ints(perm)); });
  define_unary(ops, "TransposeD", kTransformationOps,
               "Transpose with the permutation as an attribute.")
      .required_attr<Ints>("perm")
      .lower(ir::transpose);
  define_unary(ops, "Permute", kTransformationOps,
               "Puts the axes in `order` first. The others follow in their own order, as in Caffe.")
      .attr("order", Ints{0})
      .lower(permute);
  define_unary(ops, "ReverseV2", kSelectionOps, "Reverses the given axes.")
      .input("axis", kIndices)
      .lower([](Value x, Value axes) { return nn::flip(x, require_ints(axes)); });
  define_unary(ops, "DepthToSpace", kTransformationOps,
               "Moves channels into square blocks of pixels.")
      .required_attr<int64_t>("block_size")
      .attr("mode", "DCR")
      .attr("data_format", "NHWC")
      .lower(depth_to_space);
  define_unary(ops, "SpaceToDepth", kTransformationOps,
               "Moves square blocks of pixels into channels.")
      .required_attr<int64_t>("block_size")
      .attr("data_format", "NHWC")
      .lower(space_to_depth);
}

void define_repetitions(OpList& ops) {
  define_unary(ops, "BroadcastTo", kPadOps, "Broadcasts x to `shape`.")
      .input("shape", kIndices)
      .lower([](Value x, Value shape) { return broadcast(x, as_sizes(shape)); });
  define_unary(ops, "BroadcastToD", kPadOps, "BroadcastTo with the shape as an attribute.")
      .required_attr<Ints>("shape")
      .lower([](Value x, const Ints& shape) { return broadcast(x, ir::to_shape(shape)); });
  define_unary(ops, "Expand", kArrayOps, "Broadcasts x and `shape` against each other.")
      .input("shape", kIntegers)
      .lower([](Value x, Value shape) { return nn::expand(x, as_sizes(shape)); });
  define_unary(ops, "ExpandD", kArrayOps, "Expand with the shape as an attribute.")
      .required_attr<Ints>("shape")
      .lower([](Value x, const Ints& shape) { return nn::expand(x, ir::to_shape(shape)); });
  define_unary(ops, "Tile", kSelectionOps, "Repeats x along each axis, as NumPy's tile does.")
      .input("multiples", kIndices)
      .lower([](Value x, Value multiples) { return nn::tile(x, as_sizes(multiples)); });
  define_unary(ops, "TileD", kSelectionOps, "Tile with the multiples as an attribute.")
      .required_attr<Ints>("multiples")
      .lower([](Value x, const Ints& multiples) { return nn::tile(x, ir::to_shape(multiples)); });
}

const OpFamily kShapes([](OpList& ops) {
  define_queries(ops);
  define_reshapes(ops);
  define_reorderings(ops);
  define_repetitions(ops);
});

}  // namespace
}  // namespace foothill::ops::ge

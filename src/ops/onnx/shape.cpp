// Operators that read or change a shape, or reorder whole axes.
#include "nn/shape.h"

#include <algorithm>

#include "ops/onnx/common.h"

namespace foothill::onnx {
namespace {

Value shape_of(Value x, int64_t start, std::optional<int64_t> end) {
  const int64_t rank = x.rank();
  const auto position = [rank](int64_t axis) {
    return std::clamp<int64_t>(axis < 0 ? axis + rank : axis, 0, rank);
  };
  const int64_t first = position(start);
  const int64_t last = std::max(first, position(end.value_or(rank)));
  const Shape shape = x.shape();
  return x.builder().dims(Exprs(shape.begin() + first, shape.begin() + last));
}

Value squeeze_axes(Value x, const std::optional<Ints>& axes) {
  return axes ? squeeze(x, *axes) : nn::squeeze_all(x);
}

Value transpose_axes(Value x, const std::optional<Ints>& perm) {
  if (perm) return transpose(x, *perm);
  Ints reversed = ir::axis_range(0, x.rank());
  std::ranges::reverse(reversed);
  return transpose(x, reversed);
}

Value tile(Value x, Value repeats) {
  const Exprs counts = as_sizes(repeats);
  require_entries("repeats", counts.size(), x.rank());
  return nn::tile(x, counts);
}

nn::BlockOrder block_order(const std::string& mode) {
  return choice<nn::BlockOrder>(
      "mode", mode,
      {{"DCR", nn::BlockOrder::kChannelLast}, {"CRD", nn::BlockOrder::kChannelFirst}});
}

OpBuilder block_op(OpBuilder op) {
  return op.input("input").output("output").required_attr<int64_t>("blocksize").attr("mode", "DCR");
}

const OpFamily kShapes([](OpList& ops) {
  ops.onnx("Identity").input("input", kStorable).output("output").lower([](Value x) { return x; });
  ops.onnx("Shape")
      .input("data", kStorable)
      .output("shape")
      .attr("start", 0)
      .optional_attr<int64_t>("end")
      .lower(shape_of);
  ops.onnx("Size").input("data", kStorable).output("size").lower([](Value x) {
    return x.builder().dim(x.count());
  });

  ops.onnx("Reshape", 5)
      .input("data", kStorable)
      .input("shape", kIndices)
      .output("reshaped")
      .attr("allowzero", false)
      .lower([](Value x, Value shape, bool allow_zero) {
        return nn::reshape_inferring(x, as_sizes(shape),
                                     allow_zero ? nn::Zero::kIsEmpty : nn::Zero::kCopiesSize);
      });
  ops.onnx("Flatten")
      .input("input", kStorable)
      .output("output")
      .attr("axis", 1)
      .lower(nn::flatten_to_matrix);
  ops.onnx("Squeeze")
      .input("data", kStorable)
      .output("squeezed")
      .optional_attr<Ints>("axes")
      .lower(squeeze_axes);
  ops.onnx("Squeeze", 13)
      .input("data", kStorable)
      .optional_input("axes", kIndices)
      .output("squeezed")
      .lower([](Value x, OptionalValue axes) { return squeeze_axes(x, optional_ints(axes)); });
  ops.onnx("Unsqueeze")
      .input("data", kStorable)
      .output("expanded")
      .required_attr<Ints>("axes")
      .lower(ir::unsqueeze);
  ops.onnx("Unsqueeze", 13)
      .input("data", kStorable)
      .input("axes", kIndices)
      .output("expanded")
      .lower([](Value x, Value axes) { return unsqueeze(x, require_ints(axes)); });

  ops.onnx("Transpose")
      .input("data", kStorable)
      .output("transposed")
      .optional_attr<Ints>("perm")
      .lower(transpose_axes);
  ops.onnx("Concat", 4)
      .dynamic_input("inputs")
      .output("concat_result")
      .required_attr<int64_t>("axis")
      .lower(ir::concat);
  ops.onnx("Expand", 8)
      .input("input")
      .input("shape", kIndices)
      .output("output")
      .lower([](Value x, Value shape) { return nn::expand(x, as_sizes(shape)); });
  ops.onnx("Tile", 6).input("input").input("repeats", kIndices).output("output").lower(tile);

  block_op(ops.onnx("DepthToSpace")).lower([](Value x, int64_t block, const std::string& mode) {
    return nn::depth_to_space(x, block, block_order(mode));
  });
  block_op(ops.onnx("SpaceToDepth")).lower([](Value x, int64_t block, const std::string& mode) {
    const Value y = nn::space_to_depth(x, block);
    if (block_order(mode) == nn::BlockOrder::kChannelLast) return y;
    const Value cells = reshape(y, {y.dim(0), Expr(block) * block, x.dim(1), y.dim(2), y.dim(3)});
    return reshape(transpose(cells, {0, 2, 1, 3, 4}), y.shape());
  });
});

}  // namespace
}  // namespace foothill::onnx

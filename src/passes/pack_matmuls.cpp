#include "ir/ops.h"
#include "passes/rules.h"
#include "passes/views.h"

namespace foothill::passes {
namespace {

using ir::Node;
using ir::Op;
using ir::Shape;
using ir::Value;

Value as_reduction(Value a, Value b, const Shape& result) {
  const auto rank = std::ssize(result);
  Shape shape = result;
  shape.push_back(a.dim(-1));
  const Exprs at = coordinates_of(shape);
  Exprs left(at.begin(), at.end() - 1);
  Exprs right = left;
  left[rank - 1] = right[rank - 2] = at[rank];
  const Value sum = reduce_sum(view(a, shape, left) * view(b, shape, right), {rank});
  // A sum starts from +0, even a sum of one product.
  return shape.back() == 1 ? sum + 0 : sum;
}

// The same values as `b`, read from a copy that is laid out [batch..., panel, k, column].
Value through_panels(Value b, int64_t width) {
  const int64_t rank = b.rank();
  Shape shape = b.shape();
  // A matrix that the batch shares is packed once.
  const Ints shared = b.op() == Op::kView ? broadcast_axes(b.node()) : Ints();
  for (const int64_t axis : shared) {
    if (axis < rank - 2) shape[axis] = min(shape[axis], 1);
  }
  shape.back() = width;
  shape.insert(shape.end() - 2, ceil_div(b.dim(-1), width));

  Exprs source = coordinates_of(shape);
  source.back() = source[rank - 2] * width + source.back();
  source.erase(source.begin() + rank - 2);
  Exprs packed = coordinates_of(b.shape());
  for (const int64_t axis : shared) {
    if (axis < rank - 2) source[axis] = packed[axis] = 0;
  }
  packed.insert(packed.end() - 2, floor_div(packed.back(), width));
  packed.back() = mod(packed.back(), width);

  ir::Builder& builder = b.builder();
  const Value panels = builder.add({.op = Op::kPad,
                                    .type = {b.dtype(), shape},
                                    .operands = {b.id(), builder.scalar(b.dtype(), 0).id()},
                                    .exprs = source});
  return builder.add(
      {.op = Op::kView, .type = b.type(), .operands = {panels.id()}, .exprs = packed});
}

}  // namespace

Rule pack_matmuls(const loops::VectorUnit& unit) {
  return [unit](Rewriter& rewriter, const Node& node) -> std::optional<Value> {
    if (node.op != Op::kMatMul) return std::nullopt;
    const Value a = rewriter.operand(node, 0);
    const Value b = rewriter.operand(node, 1);
    // Packing at run time costs as much as multiplying by a row or two.
    const bool few_rows = a.dim(-2).range().high <= 2 && !rewriter.is_constant(b);
    const bool few_columns = b.dim(-1).range().high <= 2;
    if (few_rows || few_columns || a.dim(-1).range().high <= 1) {
      return as_reduction(a, b, node.type.shape);
    }
    const loops::TileShape tile = choose_tile(unit, node.type.dtype, b.dim(-1));
    Node packed = node;
    packed.operands[1] = through_panels(b, tile.columns).id();
    return rewriter.builder().add(packed);
  };
}

}  // namespace foothill::passes

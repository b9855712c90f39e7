#include "ir/ops.h"
#include "passes/dot_matmuls.h"
#include "passes/few_rows.h"
#include "passes/panels.h"
#include "passes/rules.h"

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

}  // namespace

Rule pack_matmuls(const loops::VectorUnit& unit, bool round_to_bf16) {
  return [=](Rewriter& rewriter, const Node& node) -> std::optional<Value> {
    if (node.op != Op::kMatMul) return std::nullopt;
    const Value a = rewriter.operand(node, 0);
    const Value b = rewriter.operand(node, 1);
    const bool few_rows = a.dim(-2).range().high <= kFewRows && !rewriter.is_constant(b);
    const bool few_columns = b.dim(-1).range().high <= 2;
    if (few_rows || few_columns || a.dim(-1).range().high <= 1) {
      return as_reduction(a, b, node.type.shape);
    }
    const loops::TileShape tile = choose_tile(unit, node.type.dtype, b.dim(-1));
    if (const auto exact = multiply_bytes(a, b, unit, tile.columns)) return exact;
    if (round_to_bf16) {
      if (const auto rounded = multiply_as_bf16(a, b, unit, tile.columns)) return rounded;
    }
    Node packed = node;
    packed.operands[1] = through_panels(b, tile.columns).id();
    return rewriter.builder().add(packed);
  };
}

}  // namespace foothill::passes

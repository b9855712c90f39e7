#include <algorithm>

#include "ir/ops.h"
#include "passes/rules.h"
#include "passes/views.h"

namespace foothill::passes {
namespace {

using ir::Node;
using ir::Op;
using ir::Value;

Value under_reshapes(Value value) {
  return {&value.builder(), strip_reshapes(value.builder().program(), value.id())};
}

// True if `scale` is one over the sum of each row of `weights`, which are exponentials.
bool normalises(Value scale, Value weights) {
  if (weights.op() != Op::kExp || scale.op() != Op::kView) return false;
  const Value inverse = under_reshapes(scale.operand(0));
  if (inverse.op() != Op::kDiv) return false;
  const auto one = literal_of(scale.builder().program(), inverse.operand(0).id());
  const Value sum = under_reshapes(inverse.operand(1));
  const auto last = static_cast<int>(weights.rank()) - 1;
  const auto moves_along_row = [&](const Expr& e) { return uses_coordinate(e, last); };
  return one && one->as_double() == 1 && sum.op() == Op::kReduceSum &&
         sum.operand(0).same_as(weights) && sum.node().ints == Ints{last} &&
         std::ranges::none_of(scale.node().exprs, moves_along_row);
}

}  // namespace

std::optional<Value> normalise_after_product(Rewriter& rewriter, const Node& node) {
  if (node.op != Op::kMatMul || node.type.dtype != DType::kF32) return std::nullopt;
  const Value left = rewriter.operand(node, 0);
  const Value product = under_reshapes(left);
  if (product.op() != Op::kMul || !normalises(product.operand(1), product.operand(0)) ||
      product.dim(-1) != left.dim(-1) ||
      left.dim(-1).range().high <= node.type.shape.back().range().low) {
    return std::nullopt;
  }
  const Value scale = product.operand(1);
  ir::Shape shape = scale.shape();
  shape.back() = node.type.shape.back();
  Exprs at = coordinates_of(shape);
  at.back() = 0;
  Exprs index = scale.node().exprs;
  for (Expr& e : index) e = substitute_coordinates(e, at);
  const Value sums = matmul(reshape(product.operand(0), left.shape()), rewriter.operand(node, 1));
  const Value scales = reshape(view(scale.operand(0), shape, index), node.type.shape);
  // Over no keys the sums are 0 and the scales infinite, which also sends the run the direct way.
  return unary(Op::kFinite, sums * scales);
}

}  // namespace foothill::passes

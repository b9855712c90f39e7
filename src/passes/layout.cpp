#include <algorithm>

#include "ir/ops.h"
#include "passes/rules.h"
#include "passes/views.h"

namespace foothill::passes {
namespace {

using ir::Node;
using ir::Op;
using ir::Value;

// The axes of a value in the order in which they lie in memory. Axes of size 1 keep their places.
Ints memory_order(Value value) {
  Ints order = ir::axis_range(0, value.rank());
  if (value.op() != Op::kView) return order;
  const Node& view = value.node();
  const auto source_axis = [&](int64_t axis) {
    const auto uses_axis = [&](const Expr& e) {
      return uses_coordinate(e, static_cast<int>(axis));
    };
    return std::ranges::find_if(view.exprs, uses_axis) - view.exprs.begin();
  };
  Ints moving = order;
  std::erase_if(moving, [&](int64_t axis) { return view.type.shape[axis] == 1; });
  Ints sorted = moving;
  std::ranges::stable_sort(sorted, {}, source_axis);
  // Only the last axis decides whether loads are contiguous.
  if (moving.empty() || sorted.back() == moving.back()) return order;
  for (size_t i = 0; i < moving.size(); ++i) order[moving[i]] = sorted[i];
  return order;
}

// The order that all the large operands agree on, unless that is the plain one.
std::optional<Ints> common_order(Rewriter& rewriter, const Node& node) {
  std::optional<Ints> order;
  for (size_t i = 0; i < node.operands.size(); ++i) {
    const Value operand = rewriter.operand(node, i);
    const bool is_broadcast = operand.op() == Op::kView && !broadcast_axes(operand.node()).empty();
    if (is_broadcast || rewriter.is_constant(operand)) continue;
    Ints own = memory_order(operand);
    if (std::ranges::is_sorted(own) || (order && own != *order)) return std::nullopt;
    order = std::move(own);
  }
  return order;
}

Value permuted(Rewriter& rewriter, Value x, const Ints& order) {
  Node node{.op = Op::kView, .type = {x.dtype(), {}}, .operands = {x.id()}};
  node.exprs.resize(order.size());
  for (const int64_t axis : order) {
    node.exprs[axis] = Expr::coordinate(static_cast<int>(node.type.rank()), x.dim(axis));
    node.type.shape.push_back(x.dim(axis));
  }
  return rewriter.emit(node);
}

}  // namespace

std::optional<Value> sink_transposes(Rewriter& rewriter, const Node& node) {
  if (!is_elementwise(node.op) && node.op != Op::kConcat) return std::nullopt;
  const auto order = common_order(rewriter, node);
  if (!order) return std::nullopt;

  Ints inverse(order->size());
  Node moved = node;
  for (size_t axis = 0; axis < order->size(); ++axis) {
    inverse[(*order)[axis]] = static_cast<int64_t>(axis);
    moved.type.shape[axis] = node.type.shape[(*order)[axis]];
  }
  for (size_t i = 0; i < node.operands.size(); ++i) {
    moved.operands[i] = permuted(rewriter, rewriter.operand(node, i), *order).id();
  }
  if (node.op == Op::kConcat) moved.ints = {inverse[node.ints[0]]};
  return permuted(rewriter, rewriter.builder().add(moved), inverse);
}

}  // namespace foothill::passes

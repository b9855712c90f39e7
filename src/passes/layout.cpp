#include <algorithm>

#include "ir/ops.h"
#include "loops/walk.h"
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
  std::ranges::sort(sorted, {}, [&](int64_t axis) { return std::pair(source_axis(axis), axis); });
  // Only the last axis decides whether loads are contiguous.
  if (moving.empty() || sorted.back() == moving.back()) return order;
  for (size_t i = 0; i < moving.size(); ++i) order[moving[i]] = sorted[i];
  return order;
}

bool is_broadcast(Value x) { return x.op() == Op::kView && !broadcast_axes(x.node()).empty(); }

// The order that all the large operands agree on, unless that is the plain one.
std::optional<Ints> common_order(Rewriter& rewriter, const Node& node) {
  std::optional<Ints> order;
  for (size_t i = 0; i < node.operands.size(); ++i) {
    const Value operand = rewriter.operand(node, i);
    if (is_broadcast(operand) || rewriter.is_constant(operand)) continue;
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

bool reindexes(const Node& node) {
  return node.op == Op::kView || node.op == Op::kPad || node.op == Op::kGather;
}

// The axes along which the data under `value` is contiguous. A sliding window has two.
Ints contiguous_axes(Rewriter& rewriter, Value value, int depth) {
  const Node node = value.node();
  Ints axes;
  if (is_elementwise(node.op) && depth > 0) {
    for (size_t i = 0; i < node.operands.size() && axes.empty(); ++i) {
      const Value operand = rewriter.operand(node, i);
      // A mask that is repeated holds few elements, so it matters little how it is read.
      if (node.op == Op::kSelect && i == 0 && is_broadcast(operand)) continue;
      if (!rewriter.is_constant(operand)) axes = contiguous_axes(rewriter, operand, depth - 1);
    }
  } else if (reindexes(node) && depth > 0) {
    const Ints below = contiguous_axes(rewriter, value.operand(0), depth - 1);
    for (const int64_t source : below) {
      // The axes that the index leaves out are those that the gathered indices run along.
      if (std::ranges::count(node.ints, source) > 0) return broadcast_axes(node);
      for (int axis = 0; axis < node.type.rank(); ++axis) {
        const Expr stride = stride_along(node.exprs[source], axis).value_or(0);
        if (stride == 1 || loops::is_short_stride(stride)) axes.push_back(axis);
      }
    }
  } else {
    for (int64_t axis = node.type.rank(); axis-- > 0 && axes.empty();) {
      if (node.type.shape[axis] != 1) axes.push_back(axis);
    }
  }
  return axes;
}

// The axes of `value`, roughly from the slowest in the memory under it to the fastest.
Ints axes_by_stride(Rewriter& rewriter, Value value, int depth) {
  const Node node = value.node();
  if (depth > 0 && is_elementwise(node.op)) {
    for (size_t i = 0; i < node.operands.size(); ++i) {
      const Value operand = rewriter.operand(node, i);
      if (rewriter.is_constant(operand)) continue;
      Ints axes = axes_by_stride(rewriter, operand, depth - 1);
      if (std::ssize(axes) == node.type.rank()) return axes;
    }
  }
  if (depth == 0 || !reindexes(node)) return ir::axis_range(0, node.type.rank());
  Ints axes;
  const auto add = [&](int64_t axis) {
    if (std::ranges::count(axes, axis) == 0) axes.push_back(axis);
  };
  for (int axis = 0; axis < node.type.rank(); ++axis) {
    if (node.type.shape[axis] == 1) add(axis);
  }
  for (const int64_t source : axes_by_stride(rewriter, value.operand(0), depth - 1)) {
    if (std::ranges::count(node.ints, source) > 0) std::ranges::for_each(broadcast_axes(node), add);
    for (int axis = 0; axis < node.type.rank(); ++axis) {
      if (uses_coordinate(node.exprs[source], axis)) add(axis);
    }
  }
  return axes;
}

Value restored(Rewriter& rewriter, Value x, const Ints& order) {
  Ints inverse(order.size());
  for (size_t axis = 0; axis < order.size(); ++axis)
    inverse[order[axis]] = static_cast<int64_t>(axis);
  return permuted(rewriter, x, inverse);
}

// Gives a reduction's result the last axis that its data has, so that its vectors need no gathers.
std::optional<Value> reorder_reduction(Rewriter& rewriter, const Node& node) {
  constexpr int kDeepestSearch = 6;
  constexpr int64_t kShortestAxis = 8;
  const Value x = rewriter.operand(node, 0);
  Ints kept = ir::axis_range(0, x.rank());
  std::erase_if(kept, [&](int64_t axis) { return std::ranges::binary_search(node.ints, axis); });
  const Ints contiguous = contiguous_axes(rewriter, x, kDeepestSearch);
  const auto best =
      std::find_first_of(kept.rbegin(), kept.rend(), contiguous.begin(), contiguous.end());
  const bool is_last =
      std::all_of(kept.rbegin(), best, [&](int64_t axis) { return x.dim(axis) == 1; });
  if (best == kept.rend() || is_last || x.dim(*best).range().high < kShortestAxis)
    return std::nullopt;

  Ints result_order = ir::axis_range(0, node.type.rank());
  const Ints by_stride = axes_by_stride(rewriter, x, kDeepestSearch);
  std::ranges::sort(result_order, {}, [&](int64_t i) {
    const auto place = std::ranges::find(by_stride, kept[i]) - by_stride.begin();
    return std::tuple(kept[i] == *best, x.dim(kept[i]) != 1, place, i);
  });
  Ints order = ir::axis_range(0, x.rank());
  for (size_t i = 0; i < kept.size(); ++i) order[kept[i]] = kept[result_order[i]];
  return restored(rewriter, ir::reduce(node.op, permuted(rewriter, x, order), node.ints),
                  result_order);
}

}  // namespace

std::optional<Value> sink_transposes(Rewriter& rewriter, const Node& node) {
  if (is_reduction(node.op)) return reorder_reduction(rewriter, node);
  if (!is_elementwise(node.op) && node.op != Op::kConcat) return std::nullopt;
  const auto order = common_order(rewriter, node);
  if (!order) return std::nullopt;

  Node moved = node;
  for (size_t axis = 0; axis < order->size(); ++axis) {
    moved.type.shape[axis] = node.type.shape[(*order)[axis]];
  }
  for (size_t i = 0; i < node.operands.size(); ++i) {
    moved.operands[i] = permuted(rewriter, rewriter.operand(node, i), *order).id();
  }
  if (node.op == Op::kConcat)
    moved.ints = {std::ranges::find(*order, node.ints[0]) - order->begin()};
  return restored(rewriter, rewriter.builder().add(moved), *order);
}

}  // namespace foothill::passes

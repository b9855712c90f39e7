#include <algorithm>

#include "ir/ops.h"
#include "passes/rules.h"
#include "passes/views.h"

namespace foothill::passes {
namespace {

using ir::Node;
using ir::Op;
using ir::Value;

// True if at most `steps` elementwise steps lead to `value` from views. The limit keeps a
// concatenation from sinking through a whole network.
bool is_near_views(Value value, int steps) {
  if (value.op() == Op::kView) return true;
  if (steps == 0 || !is_elementwise(value.op())) return false;
  return std::ranges::all_of(value.node().operands, [&](ir::NodeId operand) {
    return is_near_views({&value.builder(), operand}, steps - 1);
  });
}

bool is_light_pair(Value value) {
  constexpr int kMostSteps = 2;
  constexpr int64_t kShortestRow = 16;
  return is_stack(value.builder().program(), value.node()) && value.node().operands.size() == 2 &&
         value.operand(0).dim(-1).range().low >= kShortestRow &&
         is_near_views(value.operand(0), kMostSteps) && is_near_views(value.operand(1), kMostSteps);
}

// Sizes that are not known put a view, which may broadcast, in front of every elementwise step.
Value with_view_inside(Rewriter& rewriter, Value value) {
  if (value.op() != Op::kView || !is_light_pair(value.operand(0))) return value;
  const Value pair = value.operand(0);
  const int64_t axis = pair.node().ints[0];
  Node half = value.node();
  const Exprs whole = coordinates_of(half.type.shape);
  const auto uses_axis = [&](const Expr& e) { return uses_coordinate(e, static_cast<int>(axis)); };
  if (value.rank() != pair.rank() || value.dim(axis) != pair.dim(axis) ||
      half.exprs[axis] != whole[axis] || std::ranges::count_if(half.exprs, uses_axis) != 1) {
    return value;
  }
  half.type.shape[axis] = pair.operand(0).dim(axis);
  half.exprs[axis] = coordinates_of(half.type.shape)[axis];
  Node joined{.op = Op::kConcat, .type = value.type(), .ints = {axis}};
  for (size_t side = 0; side < 2; ++side) {
    half.operands = {pair.operand(side).id()};
    joined.operands.push_back(rewriter.emit(half).id());
  }
  return rewriter.builder().add(joined);
}

}  // namespace

std::optional<Value> sink_concats(Rewriter& rewriter, const Node& node) {
  if (!is_elementwise(node.op)) return std::nullopt;
  ir::Values operands;
  for (size_t i = 0; i < node.operands.size(); ++i) {
    operands.push_back(with_view_inside(rewriter, rewriter.operand(node, i)));
  }
  const auto pair = std::ranges::find_if(operands, is_light_pair);
  if (pair == operands.end() || rewriter.is_constant(*pair)) return std::nullopt;

  const int64_t axis = pair->node().ints[0];
  Node half = node;
  half.type.shape = pair->operand(0).shape();
  ir::Values halves;
  for (int64_t side = 0; side < 2; ++side) {
    Exprs index = coordinates_of(half.type.shape);
    index[axis] = index[axis] + half.type.shape[axis] * side;
    for (size_t i = 0; i < operands.size(); ++i) {
      const Value whole = operands[i];
      const bool is_cut = is_light_pair(whole) && whole.node().ints[0] == axis;
      half.operands[i] = (is_cut ? whole.operand(side)
                                 : rewriter.emit({.op = Op::kView,
                                                  .type = {whole.dtype(), half.type.shape},
                                                  .operands = {whole.id()},
                                                  .exprs = index}))
                             .id();
    }
    halves.push_back(rewriter.emit(half));
  }
  return rewriter.builder().add({.op = Op::kConcat,
                                 .type = node.type,
                                 .operands = {halves[0].id(), halves[1].id()},
                                 .ints = {axis}});
}

}  // namespace foothill::passes

#include "passes/views.h"

#include <algorithm>

#include "passes/rules.h"

namespace foothill::passes {
namespace {

using ir::Node;
using ir::Op;
using ir::Shape;
using ir::Value;

constexpr int64_t kMostComplexIndex = 48;

// The index with which a reshape that only adds or drops units reads its operand.
Exprs unit_reshape_index(const Shape& source, const Shape& result) {
  Exprs moving = coordinates_of(result);
  std::erase(moving, Expr(0));
  Exprs index;
  auto next = moving.begin();
  for (const Expr& size : source) index.push_back(size == 1 ? Expr(0) : *next++);
  return index;
}

// Builds the view of `inner` that `index` describes, as one view of what `inner` reads.
std::optional<Value> compose(Rewriter& rewriter, const ir::Type& type, const Exprs& index,
                             Value inner) {
  Exprs composed;
  if (inner.op() == Op::kView) {
    composed = inner.node().exprs;
  } else if (inner.op() == Op::kReshape &&
             differ_by_units(inner.operand(0).shape(), inner.shape())) {
    composed = unit_reshape_index(inner.operand(0).shape(), inner.shape());
  } else {
    return std::nullopt;
  }
  for (Expr& e : composed) {
    e = substitute_coordinates(e, index);
    if (e.complexity() > kMostComplexIndex) return std::nullopt;
  }
  return rewriter.emit(
      {.op = Op::kView, .type = type, .operands = {inner.operand(0).id()}, .exprs = composed});
}

std::optional<Value> simplify_reshape(Rewriter& rewriter, const Node& node, Value x) {
  if (x.type() == node.type) return x;
  if (x.op() == Op::kReshape) {
    return rewriter.emit({.op = Op::kReshape, .type = node.type, .operands = {x.operand(0).id()}});
  }
  if (x.op() != Op::kView) return std::nullopt;
  if (x.operand(0).rank() == 0) {
    return rewriter.emit({.op = Op::kView, .type = node.type, .operands = {x.operand(0).id()}});
  }
  if (!differ_by_units(x.shape(), node.type.shape)) return std::nullopt;
  return compose(rewriter, node.type, unit_reshape_index(x.shape(), node.type.shape), x);
}

std::optional<Value> simplify_view(Rewriter& rewriter, const Node& node, Value x) {
  if (auto merged = compose(rewriter, node.type, node.exprs, x)) return merged;
  const Shape& shape = node.type.shape;
  const bool keeps_order = x.count() == node.type.count() &&
                           flatten(node.exprs, x.shape()) == flatten(coordinates_of(shape), shape);
  if (!keeps_order) return std::nullopt;
  // A view of a view that was too complex to merge would come straight back from `emit`.
  const Node reshape{.op = Op::kReshape, .type = node.type, .operands = {x.id()}};
  return x.op() == Op::kView ? rewriter.builder().add(reshape) : rewriter.emit(reshape);
}

std::optional<Value> simplify_pad(Rewriter& rewriter, const Node& node, Value x) {
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    const Expr& index = node.exprs[axis];
    if (!prove_nonnegative(index) || !prove_nonnegative(x.dim(axis) - 1 - index)) {
      return std::nullopt;
    }
  }
  return rewriter.emit(
      {.op = Op::kView, .type = node.type, .operands = {x.id()}, .exprs = node.exprs});
}

}  // namespace

bool differ_by_units(const Shape& a, const Shape& b) {
  const auto without_units = [](Shape shape) {
    std::erase(shape, Expr(1));
    return shape;
  };
  return without_units(a) == without_units(b);
}

Ints broadcast_axes(const Node& node) {
  Ints axes;
  for (int axis = 0; axis < node.type.rank(); ++axis) {
    const auto uses_axis = [&](const Expr& e) { return uses_coordinate(e, axis); };
    if (node.type.shape[axis] != 1 && std::ranges::none_of(node.exprs, uses_axis)) {
      axes.push_back(axis);
    }
  }
  return axes;
}

bool rereads(const ir::Program& program, const Node& node) {
  const Expr spare = program[node.operands[0]].type.count() - node.type.count();
  if (node.op == Op::kGather) return !prove_nonnegative(spare) || spare == 0;
  if (!broadcast_axes(node).empty()) return true;
  const bool is_direct = std::ranges::all_of(node.exprs, [](const Expr& e) {
    int moving_parts = 0;
    for_each_atom(e, [&](const Atom& atom) { moving_parts += atom->has_coordinates ? 1 : 0; });
    return moving_parts <= 1;
  });
  return !is_direct && !prove_nonnegative(spare);
}

bool is_stack(const ir::Program& program, const Node& node) {
  constexpr size_t kMostParts = 36;
  return node.op == Op::kConcat && node.operands.size() <= kMostParts &&
         std::ranges::all_of(node.operands, [&](ir::NodeId part) {
           return program[part].type == program[node.operands[0]].type;
         });
}

ir::NodeId strip_reshapes(const ir::Program& program, ir::NodeId id) {
  while (program[id].op == Op::kReshape) id = program[id].operands[0];
  return id;
}

std::optional<Value> simplify_views(Rewriter& rewriter, const Node& node) {
  switch (node.op) {
    case Op::kReshape:
      return simplify_reshape(rewriter, node, rewriter.operand(node, 0));
    case Op::kView:
      return simplify_view(rewriter, node, rewriter.operand(node, 0));
    case Op::kPad:
      return simplify_pad(rewriter, node, rewriter.operand(node, 0));
    default:
      return std::nullopt;
  }
}

}  // namespace foothill::passes

#include "passes/fold_constants.h"

#include <algorithm>

#include "ir/ops.h"
#include "passes/rewriter.h"
#include "passes/views.h"

namespace foothill::passes {
namespace {

using ir::Node;
using ir::NodeId;
using ir::Op;

// A view that both reorders a constant and broadcasts it becomes two, so that the first can fold.
std::optional<ir::Value> separate_broadcast(Rewriter& rewriter, const Node& node) {
  if (node.op != Op::kView || !rewriter.is_constant(rewriter.operand(node, 0))) return std::nullopt;
  const ir::Value source = rewriter.operand(node, 0);
  const Ints axes = broadcast_axes(node);
  Node compact = node;
  Exprs index = coordinates_of(node.type.shape);
  for (const int64_t axis : axes) {
    compact.type.shape[axis] = 1;
    index[axis] = 0;
  }
  const ir::Shape& shape = compact.type.shape;
  const bool is_static = compact.type.count().is_constant() && compact.type.count() != 0 &&
                         node.type.count() != 0 &&
                         symbols_needed(flatten(node.exprs, source.shape())) == 0;
  if (axes.empty() || !is_static ||
      flatten(node.exprs, source.shape()) == flatten(coordinates_of(shape), shape)) {
    return std::nullopt;
  }
  return view(rewriter.builder().add(compact), node.type.shape, index);
}

// The constant nodes whose values the rest of the program needs, and which take work to get.
std::vector<NodeId> find_frontier(const ir::Program& program) {
  std::vector<bool> constant;
  mark_constants(program, constant);
  std::vector<NodeId> frontier;
  const auto consider = [&](NodeId id) {
    if (!constant[id]) return;
    while (program[id].op == Op::kReshape ||
           (program[id].op == Op::kView && rereads(program, program[id]))) {
      id = program[id].operands[0];
    }
    if (info(program[id].op).op_class != ir::OpClass::kSource) frontier.push_back(id);
  };
  for (NodeId id = 0; id < program.size(); ++id) {
    const Node& node = program[id];
    if (constant[id]) continue;
    for (size_t i = 0; i < node.operands.size(); ++i) {
      // The view of a matmul's right operand is how it reads the panels, and has to stay.
      const Node& operand = program[node.operands[i]];
      const bool reads_panels = node.op == Op::kMatMul && i == 1 && operand.op == Op::kView;
      consider(reads_panels ? operand.operands[0] : node.operands[i]);
    }
  }
  std::ranges::for_each(program.outputs, consider);
  std::ranges::sort(frontier);
  frontier.erase(std::unique(frontier.begin(), frontier.end()), frontier.end());
  return frontier;
}

}  // namespace

ir::Program fold_constants(const ir::Program& program, const Evaluator& evaluate) {
  ir::Program folded = rewrite(program, {separate_broadcast});
  const std::vector<NodeId> frontier = find_frontier(folded);
  if (frontier.empty()) return folded;

  const Tensors values = evaluate(
      remove_dead_code({.nodes = folded.nodes, .outputs = frontier, .origins = folded.origins}));
  for (size_t i = 0; i < frontier.size(); ++i) {
    Node& node = folded.nodes[frontier[i]];
    node = {.op = Op::kConstant, .type = node.type, .value = values[i], .origin = node.origin};
  }
  return remove_dead_code(std::move(folded));
}

}  // namespace foothill::passes

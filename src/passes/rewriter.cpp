#include "passes/rewriter.h"

#include <algorithm>

#include "ir/binding.h"
#include "ir/routine.h"
#include "support/interrupt.h"

namespace foothill::passes {
namespace {

using ir::Node;
using ir::NodeId;
using ir::Op;

std::vector<bool> find_live_nodes(const ir::Program& program) {
  std::vector<NodeId> binders;
  for (NodeId id = 0; id < program.size(); ++id) {
    binders.resize(symbols_bound_after(program[id], static_cast<int>(binders.size())), id);
  }
  std::vector<bool> live(program.size());
  const auto need_symbols = [&](const Exprs& exprs) {
    for (const Expr& e : exprs) {
      for_each_atom(e, [&](const Atom& atom) {
        if (atom->kind == AtomKind::kSymbol) live[binders[atom->id]] = true;
      });
    }
  };
  for (const NodeId id : program.inputs) live[id] = true;
  for (const NodeId id : program.outputs) live[id] = true;
  for (const ir::Check& check : program.checks) need_symbols({check.condition});
  for (NodeId id = program.size(); id-- > 0;) {
    const Node& node = program[id];
    if (node.call && ir::Routine::has_effect(*node.call)) live[id] = true;
    if (!live[id]) continue;
    for (const NodeId operand : node.operands) live[operand] = true;
    need_symbols(node.type.shape);
    need_symbols(node.exprs);
    if (node.op != Op::kCall) continue;
    for (const ir::Type& result : node.call->results) need_symbols(result.shape);
  }
  return live;
}

}  // namespace

ir::Value Rewriter::emit(const Node& node) {
  for (const Rule& rule : rules_) {
    if (const auto replacement = rule(*this, node)) {
      expect(replacement->node().type == node.type, "a rewrite keeps the type");
      return *replacement;
    }
  }
  return builder_.add(node);
}

bool Rewriter::is_constant(ir::Value value) {
  mark_constants(builder_.program(), constant_);
  return constant_[value.id()];
}

ir::Program rewrite(const ir::Program& program, std::vector<Rule> rules) {
  Rewriter rewriter(program, std::move(rules));
  const std::vector<bool> live = find_live_nodes(program);
  ir::Values values(program.size());
  for (NodeId id = 0; id < program.size(); ++id) {
    if (!live[id]) continue;
    allow_interrupt();
    Node node = program[id];
    for (NodeId& operand : node.operands) operand = values[operand].id();
    rewriter.builder().set_origin(node.origin);
    try {
      values[id] = rewriter.emit(node);
    } catch (Error& error) {
      error.add_place(program.origins[node.origin]);
      throw;
    }
  }
  ir::Values outputs;
  for (const NodeId id : program.outputs) outputs.push_back(values[id]);
  return remove_dead_code(rewriter.builder().finish(outputs));
}

ir::Program remove_dead_code(ir::Program program) {
  const std::vector<bool> live = find_live_nodes(program);
  std::vector<NodeId> renumbered(program.size());
  std::vector<Node> kept;
  for (NodeId id = 0; id < program.size(); ++id) {
    if (!live[id]) continue;
    renumbered[id] = static_cast<NodeId>(kept.size());
    kept.push_back(std::move(program.nodes[id]));
    for (NodeId& operand : kept.back().operands) operand = renumbered[operand];
  }
  program.nodes = std::move(kept);
  for (NodeId& id : program.inputs) id = renumbered[id];
  for (NodeId& id : program.outputs) id = renumbered[id];
  return program;
}

void mark_constants(const ir::Program& program, std::vector<bool>& constant) {
  const auto is_fixed = [](const Expr& e) { return symbols_needed(e) == 0; };
  for (auto id = static_cast<NodeId>(constant.size()); id < program.size(); ++id) {
    const Node& node = program[id];
    constant.push_back(
        node.op != Op::kInput && info(node.op).op_class != ir::OpClass::kRuntime &&
        std::ranges::all_of(node.operands,
                            [&](NodeId operand) -> bool { return constant[operand]; }) &&
        std::ranges::all_of(node.type.shape, is_fixed) &&
        std::ranges::all_of(node.exprs, is_fixed));
  }
}

std::optional<Scalar> literal_of(const ir::Program& program, NodeId id) {
  // Every node of a long chain of views asks, so the search has to be short.
  constexpr int kDeepestSearch = 8;
  for (int depth = 0; depth < kDeepestSearch; ++depth) {
    if (program[id].op != Op::kView && program[id].op != Op::kReshape) break;
    id = program[id].operands[0];
  }
  return uniform_value(program[id]);
}

}  // namespace foothill::passes

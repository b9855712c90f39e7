#include "passes/fold_constants.h"

#include <algorithm>
#include <map>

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

// A mask or a ramp, which a few steps work out from its coordinates more quickly than it loads.
bool is_pattern(const ir::Program& program, NodeId id, int steps) {
  constexpr int kCheapStep = 2;
  const Node& node = program[id];
  if (node.op == Op::kIota) return node.exprs[0].complexity() <= node.type.rank();
  if (literal_of(program, id)) return true;
  return steps > 0 && is_elementwise(node.op) && info(node.op).cost <= kCheapStep &&
         std::ranges::all_of(node.operands, [&](NodeId operand) {
           return is_pattern(program, operand, steps - 1);
         });
}

// The constant nodes whose values the rest of the program needs, and which take work to get.
std::vector<NodeId> find_frontier(const ir::Program& program, const std::vector<bool>& constant) {
  std::vector<NodeId> frontier;
  const auto consider = [&](NodeId id) {
    if (!constant[id]) return;
    while (program[id].op == Op::kReshape ||
           (program[id].op == Op::kView && rereads(program, program[id]))) {
      id = program[id].operands[0];
    }
    constexpr int64_t kLargestFoldedPattern = 16384;
    if (program[id].type.count().offset() > kLargestFoldedPattern && is_pattern(program, id, 3))
      return;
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

using Piece = std::vector<NodeId>;

std::vector<Piece> split_by_size(const ir::Program& program, const std::vector<NodeId>& nodes) {
  constexpr size_t kPieceBytes = size_t{16} << 20;
  std::vector<Piece> pieces;
  size_t bytes = 0;
  for (const NodeId id : nodes) {
    const size_t size = program[id].type.count().offset() * size_of(program[id].type.dtype);
    if (pieces.empty() || bytes + size > kPieceBytes) {
      pieces.emplace_back();
      bytes = 0;
    }
    pieces.back().push_back(id);
    bytes += size;
  }
  return pieces;
}

// For each piece, the constants that nothing reads after it.
std::vector<Tensors> find_last_reads(const ir::Program& program, const std::vector<Piece>& pieces) {
  // Readers are numbered from 1: the pieces, and then the folded program.
  const size_t the_program = pieces.size() + 1;
  std::vector<size_t> piece_of(program.size());
  for (size_t i = 0; i < pieces.size(); ++i) {
    for (const NodeId id : pieces[i]) piece_of[id] = i + 1;
  }
  std::vector<bool> constant;
  mark_constants(program, constant);
  std::vector<size_t> last_reader(program.size());
  for (const NodeId id : program.outputs) last_reader[id] = the_program;
  // Constants of different shapes may share their memory.
  std::map<const std::byte*, std::pair<size_t, NodeId>> by_memory;
  for (NodeId id = program.size(); id-- > 0;) {
    const Node& node = program[id];
    const size_t reader = !constant[id]       ? the_program
                          : piece_of[id] != 0 ? piece_of[id]
                                              : last_reader[id];
    for (const NodeId operand : node.operands) {
      last_reader[operand] = std::max(last_reader[operand], reader);
    }
    if (node.op != Op::kConstant) continue;
    auto& last = by_memory[node.value.data()];
    last = std::max(last, {reader, id});
  }
  std::vector<Tensors> last_reads(pieces.size());
  for (const auto& [memory, last] : by_memory) {
    const auto [reader, id] = last;
    if (reader != 0 && reader != the_program) last_reads[reader - 1].push_back(program[id].value);
  }
  return last_reads;
}

// The program that computes just `outputs`. It takes time in step with its own size.
ir::Program extract(const ir::Program& program, const Piece& outputs) {
  std::map<NodeId, NodeId> renumbered;
  for (std::vector<NodeId> pending = outputs; !pending.empty();) {
    const NodeId id = pending.back();
    pending.pop_back();
    if (!renumbered.emplace(id, 0).second) continue;
    pending.insert(pending.end(), program[id].operands.begin(), program[id].operands.end());
  }
  ir::Program part;
  for (auto& [id, new_id] : renumbered) {
    new_id = part.size();
    Node& node = part.nodes.emplace_back(program[id]);
    for (NodeId& operand : node.operands) operand = renumbered[operand];
    part.origins.push_back(program.origins[node.origin]);
    node.origin = part.size();
  }
  for (const NodeId id : outputs) part.outputs.push_back(renumbered[id]);
  return part;
}

void replace_with(Node& node, const Bytes& elements) {
  const Tensor value(node.type.dtype, ir::static_sizes(node.type.shape).value_or(Ints()), elements);
  node = {.op = Op::kConstant, .type = node.type, .value = value, .origin = node.origin};
}

}  // namespace

ir::Program fold_constants(const ir::Program& program, const Evaluator& evaluate,
                           const FoldingHooks& hooks) {
  ir::Program folded = rewrite(program, {separate_broadcast});
  std::vector<bool> constant;
  mark_constants(folded, constant);
  const std::vector<NodeId> frontier = find_frontier(folded, constant);
  if (frontier.empty()) return folded;

  FoldedConstants unshared;
  FoldedConstants& shared = hooks.shared != nullptr ? *hooks.shared : unshared;
  const std::vector<Digest> keys = shared.keys_of(folded, constant);
  std::vector<NodeId> missing;
  for (const NodeId id : frontier) {
    if (const Bytes known = shared.find(keys[id])) {
      replace_with(folded.nodes[id], known);
    } else {
      missing.push_back(id);
    }
  }

  const std::vector<Piece> pieces = split_by_size(folded, missing);
  const std::vector<Tensors> last_reads = find_last_reads(folded, pieces);
  for (size_t i = 0; i < pieces.size(); ++i) {
    const Tensors values = evaluate(extract(folded, pieces[i]));
    for (size_t j = 0; j < values.size(); ++j) {
      replace_with(folded.nodes[pieces[i][j]], values[j].storage());
      shared.insert(keys[pieces[i][j]], values[j].storage());
    }
    if (hooks.release) hooks.release(last_reads[i]);
  }
  return remove_dead_code(std::move(folded));
}

}  // namespace foothill::passes

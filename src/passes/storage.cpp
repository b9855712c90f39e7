#include "passes/storage.h"

#include <algorithm>

#include "passes/rewriter.h"
#include "passes/views.h"

namespace foothill::passes {
namespace {

using ir::Node;
using ir::NodeId;
using ir::Op;
using ir::OpClass;

constexpr NodeId kNoStack = -1;
constexpr int kLoadCost = 1;
// Up to these costs, computing again is quicker than a trip through memory.
constexpr int kCheapForEachUser = 8;
constexpr int kCheapForEachReread = 2;
// These bound the size of a kernel, and the depth of the recursion that builds it.
constexpr int kLargestInlined = 200;
constexpr int kLongestChain = 200;
// Each view under a reshape multiplies the size of the index expression.
constexpr int kMostScrambles = 3;
// So does a view that uses a coordinate more than once, as a reflection does.
constexpr int64_t kMostIndexCopies = 32;

// How many copies of a coordinate the node's index makes.
int64_t index_copies(const Node& node) {
  Ints uses(node.type.shape.size() + 1, 0);
  uses.back() = 1;
  for (const Expr& e : node.exprs) {
    for_each_atom(e, [&](const Atom& atom) {
      if (atom->kind == AtomKind::kCoordinate) ++uses[atom->id];
    });
  }
  return std::ranges::max(uses);
}

class RootChooser {
 public:
  explicit RootChooser(const ir::Program& program)
      : program_(program),
        storage_{std::vector<bool>(program.size()), std::vector<int>(program.size())},
        facts_(program.size()) {
    count_users();
    find_stacks();
  }

  Storage run() && {
    for (NodeId id = 0; id < program_.size(); ++id) visit(id);
    for (const NodeId id : program_.outputs) make_root(id);
    return std::move(storage_);
  }

 private:
  struct Facts {
    int users = 0;
    bool only_elementwise_users = true;
    // It is a reduction or a matmul, or follows one closely enough to share its loops.
    bool is_epilogue = false;
    // The stack that all its uses lead to by elementwise steps, which computes it only once.
    std::optional<NodeId> stack;
    int chain = 0;
    int scrambles = 0;
    int64_t index_copies = 1;
  };

  // A use of a reshape counts as a use of what is reshaped.
  void count_users() {
    for (const Node& node : program_.nodes) {
      if (node.op == Op::kReshape) continue;
      for (size_t i = 0; i < node.operands.size(); ++i) {
        if (i > 0 && node.operands[i] == node.operands[i - 1]) continue;
        Facts& facts = facts_[strip_reshapes(program_, node.operands[i])];
        ++facts.users;
        facts.only_elementwise_users = facts.only_elementwise_users && is_elementwise(node.op);
      }
    }
  }

  void find_stacks() {
    for (const NodeId id : program_.outputs) facts_[id].stack = kNoStack;
    for (NodeId id = program_.size(); id-- > 0;) {
      const Node& node = program_[id];
      const bool keeps_position =
          is_elementwise(node.op) ||
          (node.op == Op::kReshape &&
           differ_by_units(node.type.shape, program_[node.operands[0]].type.shape));
      const NodeId passed_on = keeps_position ? facts_[id].stack.value_or(kNoStack) : kNoStack;
      const NodeId stack = is_stack(program_, node) ? id : passed_on;
      for (const NodeId operand : node.operands) {
        std::optional<NodeId>& known = facts_[operand].stack;
        known = known.value_or(stack) == stack ? stack : kNoStack;
      }
    }
  }

  void make_root(NodeId id) { storage_.is_root[strip_reshapes(program_, id)] = true; }

  int cost_to_read(NodeId id) const {
    if (literal_of(program_, id)) return 0;
    const NodeId source = under_views(id);
    return storage_.is_root[source] ? kLoadCost : storage_.cost[source];
  }

  NodeId under_views(NodeId id) const {
    while (!storage_.is_root[id] &&
           (program_[id].op == Op::kView || program_[id].op == Op::kReshape)) {
      id = program_[id].operands[0];
    }
    return id;
  }

  // A convolution can read through such padding, deciding once for each pixel's channels.
  bool pads_whole_rows(NodeId id) const {
    constexpr int64_t kShortestRow = 16;
    constexpr int64_t kLongestRow = 4096;
    const Node& node = program_[id];
    if (node.op != Op::kPad || storage_.is_root[id] || node.exprs.empty() || node.type.rank() == 0)
      return false;
    const int64_t row = node.type.shape.back().constant().value_or(0);
    const NodeId source = strip_reshapes(program_, node.operands[0]);
    return row >= kShortestRow && row <= kLongestRow && literal_of(program_, node.operands[1]) &&
           node.exprs.back() == coordinates_of(node.type.shape).back() &&
           program_[node.operands[0]].type.shape.back() == row && program_[source].op != Op::kView;
  }

  void limit_rereading(NodeId id, int cheap) {
    if (cost_to_read(id) > cheap) make_root(under_views(id));
  }

  void visit(NodeId id) {
    const Node& node = program_[id];
    const OpClass op_class = info(node.op).op_class;
    if (op_class == OpClass::kRuntime) {
      for (const NodeId operand : node.operands) make_root(operand);
    } else if (node.op == Op::kMatMul) {
      const NodeId left = under_views(node.operands[0]);
      // A group of narrow elements is loaded as one word, and that load takes no mask.
      const bool is_narrowed = program_[left].type.dtype != node.type.dtype;
      make_root(!is_narrowed && pads_whole_rows(left) ? under_views(program_[left].operands[0])
                                                      : left);
      make_root(under_views(node.operands[1]));
    } else if (node.op == Op::kView || node.op == Op::kPad || node.op == Op::kGather) {
      // Padding costs a mask on each load, which is less than a padded copy.
      NodeId source = node.operands[0];
      if (program_[source].op == Op::kPad && !storage_.is_root[source])
        source = program_[source].operands[0];
      if (rereads(program_, node)) limit_rereading(source, kCheapForEachReread);
      const int64_t below = facts_[node.operands[0]].index_copies;
      if (below > 1 && below * index_copies(node) > kMostIndexCopies) make_root(node.operands[0]);
    }
    measure(id);

    Facts& facts = facts_[id];
    facts.is_epilogue = op_class == OpClass::kReduction || op_class == OpClass::kMatMul ||
                        (op_class == OpClass::kElementwise &&
                         std::ranges::any_of(node.operands, [&](NodeId operand) {
                           const Facts& source = facts_[strip_reshapes(program_, operand)];
                           return source.is_epilogue && source.only_elementwise_users;
                         }));
    const bool is_in_memory = op_class == OpClass::kRuntime || node.op == Op::kInput ||
                              node.op == Op::kConstant || node.op == Op::kConcat;
    const bool is_too_large = storage_.cost[id] > kLargestInlined || facts.chain > kLongestChain ||
                              facts.scrambles > kMostScrambles;
    if (is_in_memory || facts.is_epilogue || is_too_large) make_root(id);
    if (facts.users > 1 && facts.stack == kNoStack && node.op != Op::kReshape) {
      limit_rereading(id, kCheapForEachUser);
    }
  }

  void measure(NodeId id) {
    const Node& node = program_[id];
    Facts& facts = facts_[id];
    int& cost = storage_.cost[id];
    cost = node.op == Op::kDims ? static_cast<int>(node.exprs.size()) : info(node.op).cost;
    for (const NodeId operand : node.operands) {
      cost += cost_to_read(operand);
      if (storage_.is_root[strip_reshapes(program_, operand)]) continue;
      facts.chain = std::max(facts.chain, facts_[operand].chain + 1);
      facts.scrambles = std::max(facts.scrambles, facts_[operand].scrambles);
      facts.index_copies = std::max(facts.index_copies, facts_[operand].index_copies);
    }
    facts.index_copies *= index_copies(node);
    if (node.op == Op::kReshape && facts.chain > 0 &&
        !differ_by_units(node.type.shape, program_[node.operands[0]].type.shape)) {
      ++facts.scrambles;
    }
  }

  const ir::Program& program_;
  Storage storage_;
  std::vector<Facts> facts_;
};

}  // namespace

Storage choose_roots(const ir::Program& program) { return RootChooser(program).run(); }

}  // namespace foothill::passes

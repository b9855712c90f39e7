#include "ir/folding.h"

#include <algorithm>

#include "ir/interpreter.h"

namespace foothill::ir {
namespace {

// Larger constant work is left to generated code, which does it once, when the model loads.
constexpr int64_t kLargestFolded = 256;
constexpr int64_t kLargestSymbolic = 64;
constexpr int64_t kMostComplexElement = 256;
constexpr DTypeSet kSizeTypes = kIndices | kBools;

bool is_small(const Type& type, int64_t limit) {
  const auto sizes = static_sizes(type.shape);
  return sizes && element_count(*sizes) <= limit;
}

bool mentions_symbols(const Node& node) {
  return std::ranges::any_of(node.exprs, [](const Expr& e) { return symbols_needed(e) > 0; });
}

std::optional<Tensor> fold_constants(const Program& program, const Node& node) {
  if (mentions_symbols(node)) return std::nullopt;
  const bool reads_everything = info(node.op).op_class != OpClass::kMovement;
  Tensors operands;
  for (const NodeId id : node.operands) {
    const Node& operand = program[id];
    if (operand.op != Op::kConstant) return std::nullopt;
    if (reads_everything && operand.value.size() > kLargestFolded) return std::nullopt;
    operands.push_back(operand.value);
  }
  return evaluate_node(node, operands);
}

// Runs the movement on the numbers of the elements, to learn where each one goes.
std::optional<Exprs> move_elements(const Program& program, Node node,
                                   const std::vector<Exprs>& elements) {
  if (mentions_symbols(node)) return std::nullopt;
  Exprs pool;
  Tensors operands;
  for (size_t i = 0; i < elements.size(); ++i) {
    const Node& operand = program[node.operands[i]];
    if (node.op == Op::kGather && i > 0) {
      if (operand.op != Op::kConstant) return std::nullopt;
      operands.push_back(operand.value);
      continue;
    }
    const Tensor& numbers = operands.emplace_back(DType::kI64, *static_sizes(operand.type.shape));
    for (int64_t k = 0; k < numbers.size(); ++k) numbers.set(k, std::ssize(pool) + k);
    pool.insert(pool.end(), elements[i].begin(), elements[i].end());
  }
  node.type.dtype = DType::kI64;
  Exprs moved;
  for (const int64_t number : evaluate_node(node, operands).to_ints()) {
    moved.push_back(pool[number]);
  }
  return moved;
}

// Tensor arithmetic wraps and expressions do not, so large constants stay out of expressions.
bool is_moderate(const Expr& e) {
  const auto fits = [](int64_t value) { return value == static_cast<int32_t>(value); };
  return e.complexity() <= kMostComplexElement && fits(e.offset()) &&
         std::ranges::all_of(e.terms(), [&](const Term& term) { return fits(term.coefficient); });
}

// clang-format off
std::optional<Expr> apply_symbolic(Op op, DType result, const Exprs& x) {
  if (op == Op::kSelect && x[0].is_constant()) return choose(x[0], x[1], x[2]);
  if (!std::ranges::all_of(x, is_moderate)) return std::nullopt;
  const bool logical = result == DType::kBool;
  const auto only_if = [](bool valid, const Expr& e) {
    return valid ? std::optional(e) : std::nullopt;
  };
  switch (op) {
    case Op::kCast: return logical ? 1 - is_equal(x[0], 0) : x[0];
    case Op::kSelect: return choose(x[0], x[1], x[2]);
    case Op::kNeg: return -x[0];
    case Op::kAbs: return max(x[0], -x[0]);
    case Op::kNot: return only_if(logical, 1 - x[0]);
    case Op::kAdd: return x[0] + x[1];
    case Op::kSub: return x[0] - x[1];
    case Op::kMul: return x[0] * x[1];
    case Op::kMax: return max(x[0], x[1]);
    case Op::kMin: return min(x[0], x[1]);
    case Op::kAnd: return only_if(logical, x[0] * x[1]);
    case Op::kOr: return only_if(logical, either(x[0], x[1]));
    case Op::kXor: return only_if(logical, max(x[0] - x[1], x[1] - x[0]));
    case Op::kEqual: return is_equal(x[0], x[1]);
    case Op::kLess: return is_less(x[0], x[1]);
    case Op::kLessEqual: return is_at_most(x[0], x[1]);
    case Op::kDiv:
    case Op::kRem: {
      if (!prove_nonnegative(x[1])) return std::nullopt;
      const auto divide = op == Op::kDiv ? floor_div : mod;
      // Division truncates, and by zero it gives zero.
      return (divide(max(x[0], 0), x[1]) - divide(max(-x[0], 0), x[1])) * is_less(0, x[1]);
    }
    default: return std::nullopt;
  }
}
// clang-format on

std::optional<Exprs> fold_symbolic(const Program& program, const Node& node) {
  const int64_t count = node.type.count().offset();
  Exprs result;
  if (node.op == Op::kIota) {
    for (int64_t i = 0; i < count; ++i) {
      result.push_back(substitute_coordinates(node.exprs[0], unflatten(i, node.type.shape)));
    }
    return result;
  }
  std::vector<Exprs> elements;
  for (const NodeId id : node.operands) {
    auto known = symbolic_elements(program[id]);
    if (!known) return std::nullopt;
    elements.push_back(std::move(*known));
  }
  if (info(node.op).op_class == OpClass::kMovement) return move_elements(program, node, elements);
  if (is_reduction(node.op) && count == 1 && !elements[0].empty()) {
    std::optional<Expr> total = elements[0][0];
    for (size_t i = 1; i < elements[0].size() && total; ++i) {
      total = apply_symbolic(combiner_of(node.op), node.type.dtype, {*total, elements[0][i]});
    }
    return total ? std::optional(Exprs{*total}) : std::nullopt;
  }
  if (!is_elementwise(node.op)) return std::nullopt;
  for (int64_t i = 0; i < count; ++i) {
    Exprs operands;
    for (const Exprs& operand : elements) operands.push_back(operand[i]);
    const auto element = apply_symbolic(node.op, node.type.dtype, operands);
    if (!element) return std::nullopt;
    result.push_back(*element);
  }
  return result;
}

}  // namespace

std::optional<Exprs> symbolic_elements(const Node& node) {
  if (node.op == Op::kDims) return node.exprs;
  if (node.op != Op::kConstant || !kSizeTypes.contains(node.type.dtype) ||
      node.value.size() > kLargestSymbolic) {
    return std::nullopt;
  }
  return to_shape(node.value.to_ints());
}

std::optional<Node> fold(const Program& program, const Node& node) {
  if (node.op == Op::kInput || node.op == Op::kConstant ||
      info(node.op).op_class == OpClass::kRuntime || !is_small(node.type, kLargestFolded)) {
    return std::nullopt;
  }
  if (node.type.count() == 0) {
    const Tensor empty(node.type.dtype, *static_sizes(node.type.shape));
    return Node{.op = Op::kConstant, .type = node.type, .value = empty};
  }
  if (auto value = fold_constants(program, node)) {
    return Node{.op = Op::kConstant, .type = node.type, .value = std::move(*value)};
  }
  if (node.op == Op::kDims || !kSizeTypes.contains(node.type.dtype) ||
      !is_small(node.type, kLargestSymbolic)) {
    return std::nullopt;
  }
  auto elements = fold_symbolic(program, node);
  if (!elements) return std::nullopt;
  return Node{.op = Op::kDims, .type = node.type, .exprs = std::move(*elements)};
}

}  // namespace foothill::ir

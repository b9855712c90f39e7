#include "ir/verifier.h"

#include <algorithm>

#include "ir/binding.h"
#include "ir/complex.h"
#include "ir/dot.h"
#include "ir/routine.h"

namespace foothill::ir {
namespace {

class NodeVerifier {
 public:
  NodeVerifier(const Program& program, const Node& node) : program_(program), node_(node) {}

  void run() const {
    const OpInfo& traits = info(node_.op);
    need(traits.operands < 0 || std::ssize(node_.operands) == traits.operands,
         "has the wrong number of operands");
    for (const NodeId id : node_.operands) {
      need(id >= 0 && id < program_.size(), "uses an undefined value");
      need((program_[id].op == Op::kCall) == (node_.op == Op::kResult), "misuses a call");
    }
    need(node_.operands.empty() || traits.types.contains(operand(node_.operands.size() - 1).dtype),
         "does not take this element type");
    for (const Expr& size : node_.type.shape) {
      need(!has_coordinates(size) && size.range().high >= 0, "has an invalid dimension");
    }
    need(!is_complex(node_.type.dtype) || node_.op == Op::kInput ||
             traits.op_class == OpClass::kRuntime,
         "computes with complex numbers");
    check_coordinates();
    switch (traits.op_class) {
      case OpClass::kSource:
        return check_source();
      case OpClass::kMovement:
        return check_movement();
      case OpClass::kElementwise:
        return check_elementwise();
      case OpClass::kReduction:
        return check_reduction();
      case OpClass::kMatMul:
        return check_matmul();
      case OpClass::kRuntime:
        return check_runtime();
    }
  }

 private:
  const Type& operand(size_t index) const { return program_[node_.operands[index]].type; }

  void need(bool holds, std::string_view complaint) const {
    if (!holds) fail_internal(format("{} to {} {}", node_.op, node_.type, complaint));
  }

  bool are_axes(int64_t rank) const {
    const Ints& axes = node_.ints;
    return !axes.empty() && axes.front() >= 0 && axes.back() < rank &&
           std::ranges::adjacent_find(axes, std::greater_equal()) == axes.end();
  }

  void check_coordinates() const {
    for (const Expr& e : node_.exprs) {
      for_each_atom(e, [&](const Atom& atom) {
        if (atom->kind != AtomKind::kCoordinate) return;
        need(atom->id < node_.type.rank() && atom->operands[0] == node_.type.shape[atom->id],
             "uses a coordinate that is not one of its own");
      });
    }
  }

  void check_source() const {
    const Type& type = node_.type;
    if (node_.op == Op::kConstant) {
      need(
          node_.value.present() && type == Type{node_.value.dtype(), to_shape(node_.value.shape())},
          "holds a tensor of another type");
    } else if (node_.op == Op::kDims) {
      need(type.count() == node_.exprs.size(), "needs one expression for each element");
      need((kIndices | kBools).contains(type.dtype), "must be int32, int64 or bool");
    } else if (node_.op == Op::kIota) {
      need(node_.exprs.size() == 1 && type.dtype == DType::kI64, "needs one int64 expression");
    }
  }

  void check_movement() const {
    need(!node_.operands.empty() && operand(0).dtype == node_.type.dtype, "changes the type");
    if (node_.op == Op::kConcat) return check_concat();
    if (node_.op == Op::kReshape) {
      const Expr change = node_.type.count() - operand(0).count();
      return need(change == 0 || !node_.type.count().is_constant() || !change.is_constant(),
                  "changes the number of elements");
    }
    need(std::ssize(node_.exprs) == operand(0).rank(), "needs an index for each axis");
    if (node_.op == Op::kPad) need(operand(1) == Type{node_.type.dtype, {}}, "needs a scalar fill");
    if (node_.op != Op::kGather) return;
    need(are_axes(operand(0).rank()) && node_.ints.size() + 1 == node_.operands.size(),
         "needs an increasing axis for each index operand");
    for (size_t i = 1; i < node_.operands.size(); ++i) {
      need(operand(i) == Type{DType::kI64, node_.type.shape}, "has indices of another shape");
    }
  }

  void check_concat() const {
    need(node_.ints.size() == 1 && are_axes(node_.type.rank()), "needs one axis");
    const int64_t axis = node_.ints[0];
    Expr total = 0;
    for (size_t i = 0; i < node_.operands.size(); ++i) {
      Type part = operand(i);
      need(part.rank() == node_.type.rank(), "has parts of another rank");
      total = total + part.shape[axis];
      part.shape[axis] = node_.type.shape[axis];
      need(part == node_.type, "has parts that do not line up");
    }
    need(total == node_.type.shape[axis], "is not as long as its parts");
  }

  void check_elementwise() const {
    const DType input = operand(node_.operands.size() - 1).dtype;
    for (size_t i = 0; i < node_.operands.size(); ++i) {
      const bool is_condition = node_.op == Op::kSelect && i == 0;
      need(operand(i) == Type{is_condition ? DType::kBool : input, node_.type.shape},
           "has operands of differing types");
    }
    if (node_.op == Op::kBitcast) {
      need(size_of(input) == size_of(node_.type.dtype) && input != DType::kBool &&
               node_.type.dtype != DType::kBool,
           "changes the element size");
    } else if (node_.op == Op::kCast) {
      need(!is_narrow(node_.type.dtype), "gives a narrow type");
    } else {
      need(node_.type.dtype == (is_comparison(node_.op) ? DType::kBool : input),
           "has the wrong result type");
    }
  }

  void check_reduction() const {
    need(are_axes(operand(0).rank()), "needs increasing axes");
    Type expected = operand(0);
    for (auto axis = node_.ints.rbegin(); axis != node_.ints.rend(); ++axis) {
      expected.shape.erase(expected.shape.begin() + *axis);
    }
    need(expected == node_.type, "has the wrong result type");
  }

  void check_matmul() const {
    const int64_t rank = node_.type.rank();
    need(rank >= 2 && operand(0).rank() == rank, "needs matrices of one rank");
    Type left = node_.type;
    Type right = node_.type;
    left.shape[rank - 1] = right.shape[rank - 2] = operand(0).shape[rank - 1];
    if (const auto dot = find_dot(operand(0).dtype, operand(1).dtype)) {
      left.dtype = dot->left;
      right.dtype = dot->word;
      right.shape[rank - 2] = ceil_div(left.shape.back(), dot->group());
      need(node_.type.dtype == dot->result, "has the wrong result type");
    }
    need(node_.type.dtype != DType::kU16, "does not take this element type");
    need(operand(0) == left && operand(1) == right, "has operands that do not line up");
  }

  void check_runtime() const {
    if (node_.op == Op::kReadSizes) {
      need(operand(0).count() == node_.exprs.size(), "needs one symbol for each element");
      for (const Expr& e : node_.exprs) {
        need(e.as_atom() != nullptr && e.as_atom()->kind == AtomKind::kSymbol,
             "binds only symbols");
      }
    } else if (node_.op == Op::kReinterpret) {
      const bool splits = is_complex(operand(0).dtype);
      const Type& whole = splits ? operand(0) : node_.type;
      need(is_complex(whole.dtype) && pairs_type(whole) == (splits ? node_.type : operand(0)),
           "does not pair real numbers");
    } else if (node_.op == Op::kCall) {
      need(node_.call && Routine::find(node_.call->routine) != nullptr, "names no routine");
    } else {
      const auto& results = program_[node_.operands[0]].call->results;
      need(node_.ints.size() == 1 && are_axes(std::ssize(results)) &&
               results[node_.ints[0]] == node_.type,
           "is not a result of its call");
    }
  }

  const Program& program_;
  const Node& node_;
};

}  // namespace

void verify_node(const Program& program, const Node& node) { NodeVerifier(program, node).run(); }

void verify(const Program& program) {
  int bound = 0;
  for (NodeId id = 0; id < program.size(); ++id) {
    const Node& node = program[id];
    expect(std::ranges::all_of(node.operands, [&](NodeId operand) { return operand < id; }),
           "operands come before their users");
    verify_node(program, node);
    bound = symbols_bound_after(node, bound);
    const auto is_bound = [&](const Expr& e) { return symbols_needed(e) <= bound; };
    expect(
        std::ranges::all_of(node.type.shape, is_bound) && std::ranges::all_of(node.exprs, is_bound),
        "symbols are bound before they are used");
    if (node.op != Op::kCall) continue;
    for (const auto& region : node.call->regions) verify(*region);
  }
  expect(bound <= std::ssize(program.symbols), "symbols are declared");
  for (const NodeId id : program.outputs) {
    expect(id >= 0 && id < program.size() && program[id].op != Op::kCall, "outputs are values");
  }
}

}  // namespace foothill::ir

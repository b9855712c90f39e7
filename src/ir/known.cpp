#include "ir/known.h"

#include <algorithm>
#include <unordered_set>

#include "ir/folding.h"
#include "ir/interpreter.h"
#include "ir/ops.h"
#include "ir/routine.h"

namespace foothill::ir {
namespace {

// Everything that the elements of a value depend on.
class Dependencies {
 public:
  Dependencies(Value value, bool stop_at_first_input) : builder_(value.builder()) {
    value.require_tensor();
    add_node(value.id());
    for (size_t next = 0; next < nodes_.size() && (is_constant() || !stop_at_first_input); ++next) {
      const Node& node = builder_.program()[nodes_[next]];
      if (node.op == Op::kInput) {
        inputs_.input_values.push_back(input_position(nodes_[next]));
        continue;
      }
      for (const NodeId operand : node.operands) add_node(operand);
      add_symbols(node.type.shape);
      add_symbols(node.exprs);
      if (node.op != Op::kCall) continue;
      is_random_ = is_random_ || !Routine::is_pure(*node.call);
      for (const Type& result : node.call->results) add_symbols(result.shape);
    }
  }

  bool is_constant() const {
    return !is_random_ && inputs_.input_values.empty() && inputs_.input_shapes.empty();
  }
  bool is_random() const { return is_random_; }
  const SpecialisationNeeded& inputs() const { return inputs_; }

  Tensor evaluate() {
    std::ranges::sort(nodes_);
    return interpret_nodes(builder_.program(), nodes_);
  }

 private:
  void add_node(NodeId id) {
    if (seen_.insert(id).second) nodes_.push_back(id);
  }

  void add_symbols(const Exprs& exprs) {
    for (const Expr& e : exprs) {
      for_each_atom(e, [&](const Atom& atom) {
        if (atom->kind != AtomKind::kSymbol) return;
        const NodeId binder = builder_.binder_of(atom->id);
        if (builder_.program()[binder].op == Op::kInput) {
          inputs_.input_shapes.push_back(input_position(binder));
        } else {
          add_node(binder);
        }
      });
    }
  }

  size_t input_position(NodeId id) const {
    const auto& inputs = builder_.program().inputs;
    return std::ranges::lower_bound(inputs, id) - inputs.begin();
  }

  const Builder& builder_;
  std::vector<NodeId> nodes_;
  std::unordered_set<NodeId> seen_;
  SpecialisationNeeded inputs_;
  bool is_random_ = false;
};

}  // namespace

std::optional<Tensor> try_constant(Value value) {
  if (value.op() == Op::kConstant) return value.node().value;
  Dependencies dependencies(value, true);
  return dependencies.is_constant() ? std::optional(dependencies.evaluate()) : std::nullopt;
}

Tensor require_constant(Value value) {
  Dependencies dependencies(value, false);
  if (dependencies.is_random()) {
    fail_unsupported("a rank, an axis or a mode depends on random numbers",
                     "compute it from constants or the graph's inputs");
  }
  if (!dependencies.is_constant()) throw SpecialisationNeeded(dependencies.inputs());
  return dependencies.evaluate();
}

int64_t require_static(Builder& builder, const Expr& size) {
  return size.is_constant() ? size.offset() : require_ints(builder.dim(size))[0];
}

Exprs as_sizes(Value value) {
  constexpr int64_t kLargestRead = int64_t{1} << 60;
  constexpr int64_t kMostSizes = int64_t{1} << 16;
  if (auto elements = symbolic_elements(value.node())) return *elements;
  Builder& builder = value.builder();
  const int64_t count = require_static(builder, value.count());
  if (count > kMostSizes) {
    fail(format("{} is used as a list of sizes, but has over {} elements", value, kMostSizes),
         "check that the operator's inputs are in the right order");
  }
  if (const auto tensor = try_constant(value)) return to_shape(tensor->to_ints());
  const Value flat = cast(reshape(value, {count}), DType::kI64);
  if (auto elements = symbolic_elements(flat.node())) return *elements;
  return builder.read_sizes(flat, {-kLargestRead, kLargestRead});
}

Expr as_size(Value value, std::string_view what) {
  value.builder().require_equal(value.count(), 1, [&] {
    return Problem{format("{} is {}, not a single number", what, value), "give it one element"};
  });
  return as_sizes(reshape(value, {}))[0];
}

}  // namespace foothill::ir

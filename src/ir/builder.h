// Builds a Program. Operator definitions use it through the functions of ir/ops.h.
#pragma once

#include <deque>
#include <functional>
#include <optional>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "ir/program.h"

namespace foothill::ir {

class Builder;
struct Tuple;

// A handle to a node under construction. It stays valid as long as its builder.
class Value {
 public:
  Value() = default;
  Value(Builder* builder, NodeId id) : builder_(builder), id_(id) {}

  Builder& builder() const { return *builder_; }
  NodeId id() const { return id_; }
  // The reference lasts only until the next node is built; the accessors below return copies.
  const Node& node() const;
  Op op() const { return node().op; }
  Value operand(size_t index) const { return {builder_, node().operands[index]}; }

  Type type() const { return node().type; }
  DType dtype() const { return node().type.dtype; }
  Shape shape() const { return node().type.shape; }
  int64_t rank() const { return node().type.rank(); }
  Expr count() const { return node().type.count(); }
  // A negative axis counts from the end. Fails if there is no such axis.
  Expr dim(int64_t axis) const;

  // Null for a tensor. Every accessor above but `builder` and `id` fails on a tuple.
  const Tuple* tuple() const;
  void require_tensor() const;

  bool same_as(Value other) const { return id_ == other.id_; }

 private:
  Builder* builder_ = nullptr;
  NodeId id_ = -1;
};

using Values = std::vector<Value>;

// Tensors that travel through a graph as one value. Only the builder knows of them: a Program
// holds their parts. nn/tensor_list.h and nn/optional.h give each kind its meaning.
struct Tuple {
  enum class Kind : uint8_t { kList, kStack, kOptional };

  Kind kind;
  Values parts;
  Ints axes;
};

std::string to_string(Value value);  // Its type.

class Builder {
 public:
  Builder() = default;
  // Starts with the symbols, checks and origins of `source`, for a pass that rebuilds its nodes.
  explicit Builder(const Program& source);
  Builder(const Builder&) = delete;
  Builder& operator=(const Builder&) = delete;

  // Nodes and checks belong to the current origin.
  int32_t add_origin(std::string description);
  int32_t origin() const { return origin_; }
  void set_origin(int32_t origin) { origin_ = origin; }

  // A size that an input or a call will bind. `hint` is made into a unique identifier.
  Expr new_symbol(std::string_view hint, Range range = {0, kMaxElements});

  Value input(Type type);
  Value constant(Tensor tensor);
  Value scalar(DType dtype, Scalar value);
  Value ints(const Ints& values, DType dtype = DType::kI64);
  Value full(DType dtype, const Shape& shape, Scalar value);
  // Sizes as a tensor: of rank 1, and of rank 0.
  Value dims(const Exprs& elements, DType dtype = DType::kI64);
  Value dim(const Expr& element, DType dtype = DType::kI64);
  // An int64 tensor of `element`, an expression over `coordinates_of(shape)`.
  Value iota(const Shape& shape, const Expr& element);
  // Runs a routine of ir/routine.h, and gives its results.
  Values call(Call call, const Values& operands, Ints parameters = {});
  Value tuple(Tuple tuple);

  // Symbols that take the values of the elements of `sizes`, an int64 tensor of static shape.
  Exprs read_sizes(Value sizes, Range range);
  // `shape` with a symbol in place of each unwieldy dimension, so that expressions stay small.
  Shape settle(Shape shape);

  // Verifies `node`, folds it if it is small and known, and reuses an equal node if there is one.
  Value add(Node node);

  // Fails now if `condition` is 0, and at run time if it turns out to be.
  void require(const Expr& condition, const std::function<Problem()>& problem);
  // The same for `a == b`. Returns the simpler of the two.
  Expr require_equal(const Expr& a, const Expr& b, const std::function<Problem()>& problem);

  const Program& program() const { return program_; }
  // The node that gives a symbol its value.
  NodeId binder_of(int symbol) const { return binders_[symbol]; }
  Program finish(const Values& outputs);

 private:
  friend class Value;
  // Tuples are numbered downwards from here.
  static constexpr NodeId kFirstTuple = -2;

  Value append(Node node);

  Program program_;
  int32_t origin_ = 0;
  std::unordered_multimap<size_t, NodeId> nodes_by_hash_;
  std::unordered_multimap<size_t, size_t> checks_by_hash_;
  std::unordered_set<std::string> symbol_names_;
  std::vector<NodeId> binders_;
  std::unordered_map<NodeId, Exprs> sizes_read_;
  std::deque<Tuple> tuples_;
};

inline const Node& Value::node() const {
  if (id_ < 0) require_tensor();
  return builder_->program()[id_];
}

}  // namespace foothill::ir

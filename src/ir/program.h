// The primitive IR: a list of typed nodes in which operands come before their users.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "ir/primitive.h"
#include "support/error.h"
#include "support/tensor.h"
#include "symbolic/expr.h"

namespace foothill::ir {

using Shape = Exprs;
using NodeId = int32_t;

Shape to_shape(const Ints& sizes);
// The sizes, if all are constant.
std::optional<Ints> static_sizes(const Shape& shape);

struct Type {
  DType dtype = DType::kF32;
  Shape shape;

  int64_t rank() const { return std::ssize(shape); }
  Expr count() const { return product(shape); }
  bool operator==(const Type&) const = default;
};

std::string to_string(const Type& type);  // "f32[batch,768]"

struct Program;

// Work that is not a loop nest: control flow, sorting, sizes that depend on data. A dimension of
// a result that is a symbol not seen before takes its value from what the routine returns.
struct Call {
  std::string routine;  // See ir/routine.h.
  std::vector<Type> results;
  // Closed programs with symbols of their own. What they capture arrives as inputs.
  std::vector<std::shared_ptr<const Program>> regions;
  // The one piece of state that an impure routine may keep between runs. Copies share it.
  std::shared_ptr<std::atomic<uint64_t>> counter = std::make_shared<std::atomic<uint64_t>>(0);
};

struct Node {
  Op op = Op::kInput;
  Type type;
  std::vector<NodeId> operands;
  Ints ints;    // Axes, a result's index, or a routine's parameters.
  Exprs exprs;  // Over the coordinates of the result.
  Tensor value;
  std::shared_ptr<const Call> call;
  int32_t origin = 0;  // Index into Program::origins.
};

// The number that every element of a small constant holds, if there is one.
std::optional<Scalar> uniform_value(const Node& node);

// A fact about sizes that could not be proved. It is tested as soon as its symbols are bound.
struct Check {
  Expr condition;
  Problem problem;
  int32_t origin = 0;
};

struct Program {
  std::vector<Node> nodes;
  // Each dimension of an input is a constant or a symbol.
  std::vector<NodeId> inputs;
  std::vector<NodeId> outputs;
  // Numbered in the order in which they are bound: the inputs' first, then the nodes'.
  Exprs symbols;
  std::vector<Check> checks;
  // The user's nodes, as messages name them: `node "ffn/up" (MatMul)`.
  std::vector<std::string> origins = {""};

  const Node& operator[](NodeId id) const { return nodes[id]; }
  NodeId size() const { return static_cast<NodeId>(nodes.size()); }
};

}  // namespace foothill::ir

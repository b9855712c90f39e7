// What is behind ge::es::Value. Expressions point only at their inputs, so a graph is whatever its
// outputs reach, and one expression may be in many graphs.
#pragma once

#include <compare>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "api/ge/operator_state.h"
#include "ge/es_builder.h"

namespace foothill::api {

namespace es = ge::es;
using ExpressionPtr = std::shared_ptr<Expression>;

// The position of the value that stands for a node with no outputs.
inline constexpr size_t kNoOutput = -1;

// Tells values apart, as their own `==` builds a node.
struct ValueKey {
  Expression* node;
  size_t position;

  auto operator<=>(const ValueKey&) const = default;
};

// A graph that has not been made yet. It holds what its results reach, up to its inputs.
struct GraphSketch {
  std::vector<es::Value> inputs;
  std::vector<es::Value> outputs;
  std::vector<es::Value> targets;
  uint64_t first_serial = 0;  // Older expressions belong to the graphs around it.
};

struct Expression {
  Expression();
  ~Expression();

  static ValueKey key(const es::Value& value) { return {value.node_.get(), value.position_}; }
  static es::Value value(ExpressionPtr node, size_t position = 0);

  const uint64_t serial;                       // The order of creation.
  std::string name;                            // If empty, each graph picks one.
  ge::Operator op;                             // Has the ports and attributes, and is never linked.
  std::vector<std::vector<es::Value>> inputs;  // For each declared port.
  std::vector<std::vector<GraphSketch>> subgraphs;  // Likewise.
  std::vector<es::Value> control_inputs;
  std::optional<Error> mistake;
  // For numbers written in an expression, which `op` has in their usual type.
  Tensor literal;
};

// Calls `body`. The node keeps its first failure.
void attempt(Expression& node, const std::function<void(Expression&)>& body) noexcept;
// The same on a new expression.
ExpressionPtr make_expression(const std::function<void(Expression&)>& build) noexcept;

// What the results of `sketch` reach, oldest first. It stops at the values that `is_given` accepts.
std::vector<Expression*> reached(const GraphSketch& sketch,
                                 const std::function<bool(const es::Value&)>& is_given);

// Each gives any value but a literal back as it is.
es::Value literal_like(const es::Value& value, const es::Value& other);
es::Value literal_among(const es::Value& value, DTypeSet types);

// A Data node that belongs to no builder.
es::Value make_input(const ge::TensorDesc& desc);

}  // namespace foothill::api

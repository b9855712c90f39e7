// The one rewrite engine. It rebuilds a program from top to bottom, offering each node to the
// rules, so a pass takes time in step with the program. The builder merges common subexpressions
// and folds small constants on the way.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "ir/builder.h"

namespace foothill::passes {

class Rewriter;

// Gets a node that is not yet built, whose operands are. Returns a replacement, or declines.
using Rule = std::function<std::optional<ir::Value>(Rewriter&, const ir::Node&)>;

class Rewriter {
 public:
  Rewriter(const ir::Program& source, std::vector<Rule> rules)
      : builder_(source), rules_(std::move(rules)) {}

  // Builds `node`, or what the rules make of it. Building through ir/ops.h skips the rules.
  ir::Value emit(const ir::Node& node);

  ir::Builder& builder() { return builder_; }
  ir::Value operand(const ir::Node& node, size_t index) {
    return {&builder_, node.operands[index]};
  }
  bool is_constant(ir::Value value);

 private:
  ir::Builder builder_;
  std::vector<Rule> rules_;
  std::vector<bool> constant_;
};

// The result has no dead code.
ir::Program rewrite(const ir::Program& program, std::vector<Rule> rules);

// Keeps the inputs, and what the outputs and the checks need.
ir::Program remove_dead_code(ir::Program program);

// Extends `constant` to every node of `program`. A constant node depends on no input or symbol.
void mark_constants(const ir::Program& program, std::vector<bool>& constant);

// The number that every element of `id` holds, looking through views, if there is one.
std::optional<Scalar> literal_of(const ir::Program& program, ir::NodeId id);

}  // namespace foothill::passes

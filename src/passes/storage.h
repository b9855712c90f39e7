// The first step of fusion: which values are computed once, and which inside each of their users.
#pragma once

#include <vector>

#include "ir/program.h"

namespace foothill::passes {

struct Storage {
  // A root is computed once. It gets memory if something outside its own loop nest reads it. Every
  // other node is inlined into its users, by composing index expressions.
  std::vector<bool> is_root;
  // Of computing one element of a node, with all that is inlined into it.
  std::vector<int> cost;
};

Storage choose_roots(const ir::Program& program);

}  // namespace foothill::passes

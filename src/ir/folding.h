// Works out small tensors while a program is built: constants by the interpreter, and tensors of
// sizes as expressions. This is what makes Shape, Gather, Concat, Reshape chains vanish.
#pragma once

#include <optional>

#include "ir/program.h"

namespace foothill::ir {

// A `constant` or `dims` node with the value of `node`, whose operands are in `program`.
std::optional<Node> fold(const Program& program, const Node& node);

// The elements of a `dims` node or of a small constant of integers.
std::optional<Exprs> symbolic_elements(const Node& node);

}  // namespace foothill::ir

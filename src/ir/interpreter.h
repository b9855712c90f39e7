// The reference interpreter: slow and plain. It defines what a program means, folds constants,
// and is the oracle for every pass.
#pragma once

#include <span>

#include "ir/program.h"

namespace foothill::ir {

// Each result owns fresh memory.
Tensors interpret(const Program& program, std::span<const Tensor> inputs);

// Runs only `nodes`, which are in order and need no inputs, and gives the value of the last.
Tensor interpret_nodes(const Program& program, std::span<const NodeId> nodes);

// One node that is not an input or a run-time step. The result may share an operand's memory.
Tensor evaluate_node(const Node& node, std::span<const Tensor> operands,
                     std::span<const int64_t> symbols = {});

}  // namespace foothill::ir

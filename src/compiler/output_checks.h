// The errors of a run into the caller's own tensors.
#pragma once

#include <span>

#include "graph/graph.h"
#include "runtime/supplied_outputs.h"

namespace foothill {

// Fails unless each output has an aligned tensor that overlaps no input and no other output.
void check_output_memory(const graph::Graph& graph, std::span<const Tensor> inputs,
                         std::span<const Tensor> outputs);

[[noreturn]] void fail_wrong_output(const graph::Graph& graph, const runtime::WrongOutput& wrong,
                                    std::span<const Tensor> outputs);

}  // namespace foothill

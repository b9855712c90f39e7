// From primitives to something that runs.
#pragma once

#include <functional>
#include <span>

#include "compiler/options.h"
#include "ir/program.h"
#include "passes/folded_constants.h"

namespace foothill {

struct Executable {
  // Thread-safe. Takes a tensor of the right type for each input of the program.
  std::function<Tensors(std::span<const Tensor>)> run;
  // The same into the caller's tensors. See runtime::Executor::run_into.
  std::function<void(std::span<const Tensor> inputs, std::span<const Tensor> outputs)> run_into;
  int64_t steps = 0;
  int64_t distinct_kernels = 0;
};

// Programs compiled with the same `folded`, which must outlive them, share their packed weights.
Executable compile_program(ir::Program program, const CompileOptions& options,
                           passes::FoldedConstants* folded = nullptr);

}  // namespace foothill

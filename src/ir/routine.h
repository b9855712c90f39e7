// Routines: plain C++ for the `call` primitive. The interpreter and the runtime share them.
#pragma once

#include <functional>
#include <span>
#include <string_view>

#include "support/tensor.h"

namespace foothill::ir {

struct RoutineArguments {
  // They last only for the call and are read-only. A routine may return one as a result.
  std::span<const Tensor> operands;
  const Ints& parameters;
  // Runs one of the call's regions, and gives tensors that the routine then owns.
  std::function<Tensors(size_t region, std::span<const Tensor> inputs)> run_region;
};

using RoutineFunction = Tensors (*)(const RoutineArguments&);

// Define one at namespace scope to register a routine. Its results depend on its arguments alone.
class Routine {
 public:
  Routine(std::string_view name, RoutineFunction function) noexcept;

  // Null if there is none.
  static RoutineFunction find(std::string_view name);

 private:
  std::string_view name_;
  RoutineFunction function_;
  const Routine* next_;
};

}  // namespace foothill::ir

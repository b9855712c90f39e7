// Routines: plain C++ for the `call` primitive. The interpreter and the runtime share them.
#pragma once

#include <functional>
#include <span>
#include <string_view>

#include "ir/program.h"
#include "ir/workers.h"
#include "support/tensor.h"

namespace foothill::ir {

struct RoutineArguments {
  // They last only for the call and are read-only. A routine may return one as a result.
  std::span<const Tensor> operands;
  const Ints& parameters;
  // Runs one of the call's regions, and gives tensors that the routine then owns.
  std::function<Tensors(size_t region, std::span<const Tensor> inputs)> run_region;
  const Call& call;
  Workers workers;
};

using RoutineFunction = Tensors (*)(const RoutineArguments&);

// The results of a pure routine depend on its arguments alone.
// One with an effect, such as printing, is impure and also runs when nothing uses its results.
enum class Purity : uint8_t { kPure, kImpure, kEffect };

// Define one at namespace scope to register a routine.
class Routine {
 public:
  Routine(std::string_view name, RoutineFunction function, Purity purity = Purity::kPure) noexcept;

  // Null if there is none.
  static RoutineFunction find(std::string_view name);
  // Runs the routine of `arguments.call`. It sees only 0 and 1 in a bool operand.
  static Tensors run(RoutineArguments arguments);
  // False if the routine, or one in its regions, is impure. Such a call is never folded, merged
  // with another or moved out of a loop.
  static bool is_pure(const Call& call);
  static bool has_effect(const Call& call);

 private:
  static const Routine* named(std::string_view name);

  std::string_view name_;
  RoutineFunction function_;
  Purity purity_;
  const Routine* next_;
};

}  // namespace foothill::ir

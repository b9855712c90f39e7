// The one source of randomness. Kernels expand its key into as many numbers as they need.
#include <random>

#include "ir/routine.h"

namespace foothill::ir {
namespace {

// (), with an optional seed as the parameter. Gives two uint64: a seed and the number of the run.
Tensors random_key(const RoutineArguments& arguments) {
  const Tensor result(DType::kU64, {2});
  const std::span<uint64_t> key = result.elements<uint64_t>();
  if (arguments.parameters.empty()) {
    // No state is kept, so a forked child does not repeat its parent.
    std::random_device device;
    key[0] = std::uniform_int_distribution<uint64_t>()(device);
  } else {
    key[0] = static_cast<uint64_t>(arguments.parameters[0]);
  }
  key[1] = arguments.call.counter->fetch_add(1, std::memory_order_relaxed);
  return {result};
}

const Routine kRandomKey("random_key", random_key, Purity::kImpure);

}  // namespace
}  // namespace foothill::ir

// Greatest common divisors, which take a number of steps that depends on the elements.
#include <algorithm>
#include <numeric>

#include "ir/routine.h"

namespace foothill::ir {
namespace {

// (a, b), both uint64 and of one shape.
Tensors gcd(const RoutineArguments& arguments) {
  const Tensor result(DType::kU64, arguments.operands[0].shape());
  std::ranges::transform(arguments.operands[0].elements<const uint64_t>(),
                         arguments.operands[1].elements<const uint64_t>(),
                         result.elements<uint64_t>().begin(),
                         [](uint64_t a, uint64_t b) { return std::gcd(a, b); });
  return {result};
}

const Routine kGcd("gcd", gcd);

}  // namespace
}  // namespace foothill::ir

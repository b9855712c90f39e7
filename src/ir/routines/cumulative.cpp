// Running sums, products, extremes and log-sum-exps.
#include <algorithm>
#include <cmath>

#include "ir/routine.h"
#include "ir/routines/elements.h"

namespace foothill::ir {
namespace {

// The routines take (x), with the axis as the parameter. Each result includes its own element.
template <typename T, typename Combine>
void accumulate(const Tensor& x, int64_t axis, const Tensor& result, Combine combine) {
  const int64_t step = element_count(std::span(x.shape()).subspan(axis + 1));
  const int64_t block = step * x.shape()[axis];
  for (int64_t start = 0; start < x.size(); start += block) {
    const T* from = x.elements<T>().data() + start;
    T* to = result.elements<T>().data() + start;
    std::copy_n(from, step, to);
    if (step > 1) {
      for (int64_t i = step; i < block; ++i) to[i] = combine(to[i - step], from[i]);
      continue;
    }
    // In a register, the total need not wait for its own store.
    T total = from[0];
    for (int64_t i = 1; i < block; ++i) to[i] = total = combine(total, from[i]);
  }
}

Tensors cumulative(Op op, const RoutineArguments& arguments) {
  const Tensor& x = arguments.operands[0];
  const Tensor result(x.dtype(), x.shape());
  visit_combinable(x.dtype(), [&]<typename T>(T) {
    visit_combiner<T>(
        op, [&](auto combine) { accumulate<T>(x, arguments.parameters[0], result, combine); });
  });
  return {result};
}

// In float64.
Tensors log_sum_exp(const RoutineArguments& arguments) {
  const Tensor& x = arguments.operands[0];
  const Tensor result(DType::kF64, x.shape());
  accumulate<double>(x, arguments.parameters[0], result, [](double a, double b) {
    // Equal infinities have no difference.
    const double distance = a == b ? 0 : std::abs(a - b);
    return std::max(a, b) + std::log1p(std::exp(-distance));
  });
  return {result};
}

const Routine kSum("cumulative_sum", [](const RoutineArguments& arguments) {
  return cumulative(Op::kAdd, arguments);
});
const Routine kProduct("cumulative_product", [](const RoutineArguments& arguments) {
  return cumulative(Op::kMul, arguments);
});
const Routine kMax("cumulative_max", [](const RoutineArguments& arguments) {
  return cumulative(Op::kMax, arguments);
});
const Routine kMin("cumulative_min", [](const RoutineArguments& arguments) {
  return cumulative(Op::kMin, arguments);
});
const Routine kLogSumExp("cumulative_log_sum_exp", log_sum_exp);

}  // namespace
}  // namespace foothill::ir

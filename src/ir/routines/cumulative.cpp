// Running sums and products.
#include <algorithm>

#include "ir/routine.h"
#include "ir/routines/elements.h"

namespace foothill::ir {
namespace {

// (x), with the axis as the parameter. Each result includes its own element.
template <Op kOp>
Tensors cumulative(const RoutineArguments& arguments) {
  const Tensor& x = arguments.operands[0];
  const std::span<const int64_t> shape = x.shape();
  const int64_t step = element_count(shape.subspan(arguments.parameters[0] + 1));
  const int64_t block = step * shape[arguments.parameters[0]];
  const Tensor result(x.dtype(), x.shape());
  visit_arithmetic(x.dtype(), [&]<typename T>(T) {
    visit_combiner<T>(kOp, [&](auto combine) {
      for (int64_t start = 0; start < x.size(); start += block) {
        const T* from = x.elements<T>().data() + start;
        T* to = result.elements<T>().data() + start;
        std::copy_n(from, step, to);
        for (int64_t i = step; i < block; ++i) to[i] = combine(to[i - step], from[i]);
      }
    });
  });
  return {result};
}

const Routine kSum("cumulative_sum", cumulative<Op::kAdd>);
const Routine kProduct("cumulative_product", cumulative<Op::kMul>);

}  // namespace
}  // namespace foothill::ir

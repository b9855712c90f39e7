// A row that is named twice takes its second step from the result of the first, which a gather and
// a scatter cannot say.
#include <cmath>

#include "ir/binding.h"
#include "ir/routine.h"
#include "ir/routines/vectorized.h"

namespace foothill::ir {
namespace {

// (weights, sums of squares, rate, rows of gradients, int64 indices), all float32, with whether to
// add to the sums as the parameter. Gives the new weights and sums.
Tensors sparse_adagrad(const RoutineArguments& arguments) {
  const Tensor weights = arguments.operands[0].clone();
  const Tensor sums = arguments.operands[1].clone();
  const float rate = arguments.operands[2].elements<float>()[0];
  const float* gradient = arguments.operands[3].elements<float>().data();
  const bool adds = arguments.parameters[0] != 0;
  const int64_t rows = weights.shape()[0];
  for (const int64_t row : arguments.operands[4].elements<int64_t>()) {
    if (row < 0 || row >= rows) throw Error(ErrorKind::kInvalid, index_out_of_range(row, rows));
    const int64_t width = weights.size() / rows;
    float* const weight = weights.elements<float>().data() + row * width;
    float* const sum = sums.elements<float>().data() + row * width;
    vectorized([=] {
      for (int64_t i = 0; adds && i < width; ++i) sum[i] += gradient[i] * gradient[i];
      const float step = rate;
      for (int64_t i = 0; i < width; ++i) weight[i] -= step * gradient[i] / std::sqrt(sum[i]);
    });
    gradient += width;
  }
  return {weights, sums};
}

const Routine kSparseAdagrad("sparse_adagrad", sparse_adagrad);

}  // namespace
}  // namespace foothill::ir

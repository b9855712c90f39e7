// Determinants, by LU decomposition with partial pivoting.
#include <Eigen/LU>

#include "ir/routine.h"

namespace foothill::ir {
namespace {

// (x[..., n, n]), in float64.
Tensors determinant(const RoutineArguments& arguments) {
  const Tensor& x = arguments.operands[0];
  const int64_t size = x.shape().back();
  const Tensor result(DType::kF64, {x.shape().begin(), x.shape().end() - 2});
  const double* matrix = x.elements<double>().data();
  Eigen::PartialPivLU<Eigen::MatrixXd> factors(size);
  for (double& value : result.elements<double>()) {
    // Eigen reads the transpose, which has the same determinant.
    const Eigen::Map<const Eigen::MatrixXd> transposed(matrix, size, size);
    value = size == 0 ? 1 : factors.compute(transposed).determinant();
    matrix += size * size;
  }
  return {result};
}

const Routine kDeterminant("determinant", determinant);

}  // namespace
}  // namespace foothill::ir

// The decompositions with unitary factors. They are in one file because they share most of the
// code that Eigen generates. One that does not converge, as with a NaN, gives NaN throughout.
#include <Eigen/Eigenvalues>
#include <Eigen/QR>
#include <Eigen/SVD>

#include "ir/routines/linear_algebra/matrices.h"

namespace foothill::ir {
namespace {

// (x) gives q and r. The parameter says whether q is square.
template <typename T>
Tensors qr(const RoutineArguments& arguments) {
  const Tensor& x = arguments.operands[0];
  const int64_t rows = rows_of(x);
  const int64_t inner = arguments.parameters[0] != 0 ? rows : std::min(rows, columns_of(x));
  const Tensor q = batch_like(x, x.dtype(), {rows, inner});
  const Tensor r = batch_like(x, x.dtype(), {inner, columns_of(x)});
  for_matrices(arguments, [&](int64_t begin, int64_t end) {
    Eigen::HouseholderQR<Matrix<T>> factors;
    Matrix<T> basis;
    for (int64_t i = begin; i < end; ++i) {
      basis.setIdentity(rows, inner);
      if (x.size() != 0) {
        factors.compute(matrix_at<T>(x, i)).householderQ().applyThisOnTheLeft(basis);
        matrix_at<T>(r, i) =
            factors.matrixQR().topRows(inner).template triangularView<Eigen::Upper>();
      }
      matrix_at<T>(q, i) = basis;
    }
  });
  return {q, r};
}

// (x), of which it reads the lower triangle, gives the eigenvalues, and their vectors if the
// parameter is 1.
template <typename T>
Tensors hermitian_eigen(const RoutineArguments& arguments) {
  const Tensor& x = arguments.operands[0];
  const bool with_vectors = arguments.parameters[0] != 0;
  Tensors results = {batch_like(x, DType::kF64, {rows_of(x)})};
  if (with_vectors) results.emplace_back(x.dtype(), x.shape());
  if (x.size() == 0) return results;
  for_matrices(arguments, [&](int64_t begin, int64_t end) {
    Eigen::SelfAdjointEigenSolver<Matrix<T>> solver(rows_of(x));
    Matrix<T> lower;
    for (int64_t i = begin; i < end; ++i) {
      lower = matrix_at<T>(x, i).template triangularView<Eigen::Lower>();
      const int options = with_vectors ? Eigen::ComputeEigenvectors : Eigen::EigenvaluesOnly;
      if (lower.allFinite() && solver.compute(lower, options).info() == Eigen::Success) {
        vector_at<double>(results[0], i) = solver.eigenvalues();
        if (with_vectors) matrix_at<T>(results[1], i) = solver.eigenvectors();
      } else {
        vector_at<double>(results[0], i).fill(kNotANumber);
        if (with_vectors) matrix_at<T>(results[1], i).fill(kNotANumber);
      }
    }
  });
  return results;
}

// (x) gives the singular values, and u and v if the first parameter is 1. They are square if the
// second is.
template <typename T>
Tensors singular_values(const RoutineArguments& arguments) {
  const Tensor& x = arguments.operands[0];
  const bool with_vectors = arguments.parameters[0] != 0;
  const bool is_full = arguments.parameters[1] != 0;
  const int64_t count = std::min(rows_of(x), columns_of(x));
  Tensors results = {batch_like(x, DType::kF64, {count})};
  unsigned options = 0;
  if (with_vectors) {
    for (const int64_t size : {rows_of(x), columns_of(x)}) {
      results.push_back(batch_like(x, x.dtype(), {size, is_full ? size : count}));
    }
    options = is_full ? Eigen::ComputeFullU | Eigen::ComputeFullV
                      : Eigen::ComputeThinU | Eigen::ComputeThinV;
  }
  const std::span<const Tensor> bases = std::span(results).subspan(1);
  for_matrices(arguments, [&](int64_t begin, int64_t end) {
    Eigen::BDCSVD<Matrix<T>> solver;
    Matrix<T> matrix;
    for (int64_t i = begin; i < end; ++i) {
      matrix = matrix_at<T>(x, i);
      if (count == 0) {
        for (const Tensor& basis : bases) matrix_at<T>(basis, i).setIdentity();
      } else if (matrix.allFinite() && solver.compute(matrix, options).info() == Eigen::Success) {
        vector_at<double>(results[0], i) = solver.singularValues();
        if (!with_vectors) continue;
        matrix_at<T>(bases[0], i) = solver.matrixU();
        matrix_at<T>(bases[1], i) = solver.matrixV();
      } else {
        vector_at<double>(results[0], i).fill(kNotANumber);
        for (const Tensor& basis : bases) matrix_at<T>(basis, i).fill(kNotANumber);
      }
    }
  });
  return results;
}

const Routine kQr("qr", by_type<qr<double>, qr<Complex>>);
const Routine kHermitianEigen("hermitian_eigen",
                              by_type<hermitian_eigen<double>, hermitian_eigen<Complex>>);
const Routine kSingularValues("singular_values",
                              by_type<singular_values<double>, singular_values<Complex>>);

}  // namespace
}  // namespace foothill::ir

// LU and Cholesky decompositions, and the determinants and solutions that come from them.
#include <Eigen/Cholesky>
#include <Eigen/LU>
#include <cmath>

#include "ir/routines/linear_algebra/matrices.h"

namespace foothill::ir {
namespace {

// Calls `use(index, factors)` for each matrix of the first operand.
template <typename T, typename Use>
void for_each_lu(const RoutineArguments& arguments, Use use) {
  const Tensor& x = arguments.operands[0];
  if (x.size() == 0) return;
  for_matrices(arguments, [&](int64_t begin, int64_t end) {
    Eigen::PartialPivLU<Matrix<T>> factors(rows_of(x));
    for (int64_t i = begin; i < end; ++i) use(i, factors.compute(matrix_at<T>(x, i)));
  });
}

template <typename Triangle>
void require_invertible(const Triangle& triangle, int64_t index) {
  for (int64_t k = 0; k < triangle.rows(); ++k) {
    if (triangle(k, k) != 0.0) continue;
    fail(format("matrix {} is singular", index),
         "make it invertible, or find a least-squares solution instead");
  }
}

// (x) gives both triangles in one matrix, and the rows of x in the order of their product.
template <typename T>
Tensors lu(const RoutineArguments& arguments) {
  const Tensor& x = arguments.operands[0];
  const Tensor triangles(x.dtype(), x.shape());
  const Tensor order = batch_like(x, DType::kI64, {rows_of(x)});
  for_each_lu<T>(arguments, [&](int64_t i, const auto& factors) {
    matrix_at<T>(triangles, i) = factors.matrixLU();
    for (int64_t row = 0; row < rows_of(x); ++row) {
      vector_at<int64_t>(order, i)[factors.permutationP().indices()[row]] = row;
    }
  });
  return {triangles, order};
}

template <typename T>
Tensors determinant(const RoutineArguments& arguments) {
  const Tensor& x = arguments.operands[0];
  const Tensor result = batch_like(x, x.dtype(), {});
  std::ranges::fill(result.elements<T>(), 1);
  for_each_lu<T>(arguments, [&](int64_t i, const auto& factors) {
    result.elements<T>()[i] = factors.determinant();
  });
  return {result};
}

// (x) gives the determinant's sign, and the logarithm of its magnitude.
template <typename T>
Tensors log_determinant(const RoutineArguments& arguments) {
  const Tensor& x = arguments.operands[0];
  const Tensor signs = batch_like(x, x.dtype(), {});
  const Tensor logarithms = batch_like(x, DType::kF64, {});
  std::ranges::fill(signs.elements<T>(), 1);
  std::ranges::fill(logarithms.elements<double>(), 0);
  for_each_lu<T>(arguments, [&](int64_t i, const auto& factors) {
    T sign = static_cast<double>(factors.permutationP().determinant());
    for (int64_t k = 0; k < rows_of(x); ++k) {
      const T pivot = factors.matrixLU()(k, k);
      const double size = std::abs(pivot);
      sign = size == 0 ? T(0) : sign * (pivot / size);
      logarithms.elements<double>()[i] += std::log(size);
    }
    signs.elements<T>()[i] = sign;
  });
  return {signs, logarithms};
}

// (matrices, right-hand sides), with one batch shape.
template <typename T>
Tensors solve(const RoutineArguments& arguments) {
  const Tensor& right = arguments.operands[1];
  const Tensor result(right.dtype(), right.shape());
  for_each_lu<T>(arguments, [&](int64_t i, const auto& factors) {
    require_invertible(factors.matrixLU(), i);
    if (right.size() == 0) return;
    const Matrix<T> solution = factors.solve(matrix_at<T>(right, i));
    matrix_at<T>(result, i) = solution;
  });
  return {result};
}

// The same, reading one triangle: the lower if the parameter is 1.
template <typename T>
Tensors solve_triangular(const RoutineArguments& arguments) {
  const Tensor& right = arguments.operands[1];
  const Tensor result(right.dtype(), right.shape());
  if (right.size() == 0) return {result};
  for_matrices(arguments, [&](int64_t begin, int64_t end) {
    Matrix<T> matrix;
    Matrix<T> solution;
    for (int64_t i = begin; i < end; ++i) {
      matrix = matrix_at<T>(arguments.operands[0], i);
      solution = matrix_at<T>(right, i);
      require_invertible(matrix, i);
      if (arguments.parameters[0] != 0) {
        matrix.template triangularView<Eigen::Lower>().solveInPlace(solution);
      } else {
        matrix.template triangularView<Eigen::Upper>().solveInPlace(solution);
      }
      matrix_at<T>(result, i) = solution;
    }
  });
  return {result};
}

// (x), of which it reads the lower triangle.
template <typename T>
Tensors cholesky(const RoutineArguments& arguments) {
  const Tensor& x = arguments.operands[0];
  const Tensor result(x.dtype(), x.shape());
  if (x.size() == 0) return {result};
  for_matrices(arguments, [&](int64_t begin, int64_t end) {
    Eigen::LLT<Matrix<T>> factors(rows_of(x));
    for (int64_t i = begin; i < end; ++i) {
      if (factors.compute(matrix_at<T>(x, i)).info() != Eigen::Success) {
        fail(format("matrix {} is not positive definite", i),
             "check its lower triangle, or add a little to its diagonal");
      }
      matrix_at<T>(result, i) = factors.matrixL();
    }
  });
  return {result};
}

const Routine kLu("lu", by_type<lu<double>, lu<Complex>>);
const Routine kDeterminant("determinant", by_type<determinant<double>, determinant<Complex>>);
const Routine kLogDeterminant("log_determinant",
                              by_type<log_determinant<double>, log_determinant<Complex>>);
const Routine kSolve("solve", by_type<solve<double>, solve<Complex>>);
const Routine kSolveTriangular("solve_triangular",
                               by_type<solve_triangular<double>, solve_triangular<Complex>>);
const Routine kCholesky("cholesky", by_type<cholesky<double>, cholesky<Complex>>);

}  // namespace
}  // namespace foothill::ir

// LU and Cholesky decompositions, and the determinants and solutions that come from them.
#include <cmath>
#include <vector>

#include "ir/routines/linear_algebra/matrices.h"
#include "ir/routines/linear_algebra/triangles.h"

namespace foothill::ir {
namespace {

template <typename T>
Block<T> copy_into(T* data, Block<T> from) {
  std::copy_n(from.data, from.rows * from.columns, data);
  return {data, from.rows, from.columns, from.columns};
}

template <typename T>
struct Factors {
  Block<T> triangles;
  std::span<const int64_t> order;
  double sign;
};

// Calls `use(index, factors)` for each matrix of the first operand.
template <typename T, typename Use>
void for_each_lu(const RoutineArguments& arguments, Use use) {
  const Tensor& x = arguments.operands[0];
  if (x.size() == 0) return;
  for_matrices(arguments, [&](int64_t begin, int64_t end) {
    const Tensor scratch(x.dtype(), {rows_of(x), rows_of(x)});
    Ints order(rows_of(x));
    for (int64_t i = begin; i < end; ++i) {
      const Block<T> triangles = copy_into(scratch.elements<T>().data(), block_at<T>(x, i));
      const double sign = factor_lu(triangles, order);
      use(i, Factors<T>{triangles, order, sign});
    }
  });
}

template <typename T>
void require_invertible(Block<T> triangle, int64_t index) {
  for (int64_t k = 0; k < triangle.rows; ++k) {
    if (triangle[k][k] != 0.0) continue;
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
  for_each_lu<T>(arguments, [&](int64_t i, const Factors<T>& factors) {
    copy_into(block_at<T>(triangles, i).data, factors.triangles);
    std::ranges::copy(factors.order, order.elements<int64_t>().begin() + i * rows_of(x));
  });
  return {triangles, order};
}

template <typename T>
Tensors determinant(const RoutineArguments& arguments) {
  const Tensor& x = arguments.operands[0];
  const Tensor result = batch_like(x, x.dtype(), {});
  std::ranges::fill(result.elements<T>(), 1);
  for_each_lu<T>(arguments, [&](int64_t i, const Factors<T>& factors) {
    T product = factors.sign;
    for (int64_t k = 0; k < rows_of(x); ++k) product *= factors.triangles[k][k];
    result.elements<T>()[i] = product;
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
  for_each_lu<T>(arguments, [&](int64_t i, const Factors<T>& factors) {
    T sign = factors.sign;
    for (int64_t k = 0; k < rows_of(x); ++k) {
      const T pivot = factors.triangles[k][k];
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
  for_each_lu<T>(arguments, [&](int64_t i, const Factors<T>& factors) {
    require_invertible(factors.triangles, i);
    if (right.size() == 0) return;
    const Block<T> given = block_at<T>(right, i);
    const Block<T> solution = block_at<T>(result, i);
    for (int64_t row = 0; row < given.rows; ++row) {
      std::copy_n(given[factors.order[row]], given.columns, solution[row]);
    }
    substitute(factors.triangles, Triangle::kLowerWithOnes, solution);
    substitute(factors.triangles, Triangle::kUpper, solution);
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
    for (int64_t i = begin; i < end; ++i) {
      const Block<T> matrix = block_at<T>(arguments.operands[0], i);
      require_invertible(matrix, i);
      substitute(matrix, arguments.parameters[0] != 0 ? Triangle::kLower : Triangle::kUpper,
                 copy_into(block_at<T>(result, i).data, block_at<T>(right, i)));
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
    for (int64_t i = begin; i < end; ++i) {
      const Block<T> factor = copy_into(block_at<T>(result, i).data, block_at<T>(x, i));
      if (!factor_cholesky(factor)) {
        fail(format("matrix {} is not positive definite", i),
             "check its lower triangle, or add a little to its diagonal");
      }
      for (int64_t row = 0; row < factor.rows; ++row) {
        std::fill(factor[row] + row + 1, factor[row] + factor.columns, 0);
      }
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

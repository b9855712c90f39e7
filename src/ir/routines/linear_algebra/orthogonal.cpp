// The decompositions with unitary factors. Eigenvalues and singular values of a matrix that is not
// finite are NaN, and so are their vectors.
#include <cmath>
#include <limits>
#include <numeric>

#include "ir/routines/linear_algebra/matrices.h"
#include "ir/routines/linear_algebra/reflections.h"
#include "ir/routines/linear_algebra/rotations.h"

namespace foothill::ir {
namespace {

// Calls `visit(row, column)` in an order that suits a transposition.
template <typename Visit>
void for_each_element(int64_t rows, int64_t columns, Visit visit) {
  for (int64_t first = 0; first < rows; first += kLanes) {
    const int64_t end = std::min(first + kLanes, rows);
    for (int64_t j = 0; j < columns; ++j) {
      for (int64_t i = first; i < end; ++i) visit(i, j);
    }
  }
}

// A copy of a matrix, divided by a power of two so that its squares stay in range.
template <typename T>
struct Scaled {
  template <typename Element>
  Scaled(int64_t rows, int64_t count, Element element) : columns(rows, count) {
    for_each_element(rows, count, [&](int64_t i, int64_t j) { columns[j][i] = element(i, j); });
    const Block<double> reals = as_reals(columns.block());
    const std::span<double> parts(reals.data, reals.rows * reals.stride);
    double largest = 0;
    for (const double part : parts) {
      largest = std::max(largest, std::abs(part));
      is_finite &= std::isfinite(part);
    }
    if (!is_finite) return;
    scale = std::ldexp(1.0, std::ilogb(std::max(largest, std::numeric_limits<double>::min())));
    const double inverse = 1 / scale;
    for (double& part : parts) part *= inverse;
  }

  Columns<T> columns;
  double scale = 1;
  bool is_finite = true;
};

// The positions of `values` by `before`, and then any further ones up to `count`.
template <typename Before>
Ints order_of(const std::vector<double>& values, int64_t count, Before before) {
  Ints order(count);
  std::iota(order.begin(), order.end(), 0);
  std::sort(order.begin(), order.begin() + std::ssize(values),
            [&](int64_t a, int64_t b) { return before(values[a], values[b]); });
  return order;
}

template <typename T>
void write_columns(Block<T> to, const Columns<T>& from, const Ints& order) {
  for_each_element(to.rows, to.columns,
                   [&](int64_t i, int64_t j) { to[i][j] = from[order[j]][i]; });
}

double* values_at(const Tensor& x, int64_t index) {
  return x.elements<double>().data() + index * columns_of(x);
}

// The results are the values, and then any bases.
template <typename T>
void write_nan(const Tensors& results, int64_t index) {
  constexpr double kNotANumber = std::numeric_limits<double>::quiet_NaN();
  std::fill_n(values_at(results[0], index), columns_of(results[0]), kNotANumber);
  for (const Tensor& basis : std::span(results).subspan(1)) {
    std::fill_n(block_at<T>(basis, index).data, rows_of(basis) * columns_of(basis), kNotANumber);
  }
}

// (x) gives q and r. The parameter says whether q is square.
template <typename T>
Tensors qr(const RoutineArguments& arguments) {
  const Tensor& x = arguments.operands[0];
  const int64_t rows = rows_of(x);
  const int64_t columns = columns_of(x);
  const int64_t inner = arguments.parameters[0] != 0 ? rows : std::min(rows, columns);
  const Tensor q = batch_like(x, x.dtype(), {rows, inner});
  const Tensor r = batch_like(x, x.dtype(), {inner, columns});
  for_matrices(arguments, [&](int64_t begin, int64_t end) {
    for (int64_t index = begin; index < end; ++index) {
      const Block<T> given = block_at<T>(x, index);
      const Scaled<T> matrix(rows, columns, [&](int64_t i, int64_t j) { return given[i][j]; });
      const Columns<T> basis = triangularize(matrix.columns).product(inner);
      const Block<T> unitary = block_at<T>(q, index);
      const Block<T> upper = block_at<T>(r, index);
      for_each_element(rows, inner, [&](int64_t i, int64_t j) { unitary[i][j] = basis[j][i]; });
      for_each_element(inner, columns, [&](int64_t i, int64_t j) {
        upper[i][j] = i <= j ? matrix.columns[j][i] * matrix.scale : T(0);
      });
    }
  });
  return {q, r};
}

template <typename T>
bool find_eigenvalues(Block<T> given, const Tensors& results, int64_t index) {
  const int64_t size = given.rows;
  const bool with_vectors = results.size() > 1;
  const Scaled<T> matrix(size, size, [&](int64_t i, int64_t j) {
    return i == j ? T(std::real(given[i][i])) : i > j ? given[i][j] : conjugate(given[j][i]);
  });
  if (!matrix.is_finite) return false;
  Diagonals diagonals;
  const Columns<T> basis =
      tridiagonalize(matrix.columns, diagonals).product(with_vectors ? size : 0);
  if (!diagonalize_symmetric(diagonals, with_vectors ? as_reals(basis.block()) : Block<double>{})) {
    return false;
  }
  const Ints order = order_of(diagonals.main, size, std::less());
  for (int64_t k = 0; k < size; ++k) {
    values_at(results[0], index)[k] = diagonals.main[order[k]] * matrix.scale;
  }
  if (with_vectors) write_columns(block_at<T>(results[1], index), basis, order);
  return true;
}

// (x), of which it reads the lower triangle, gives the eigenvalues, and their vectors if the
// parameter is 1.
template <typename T>
Tensors hermitian_eigen(const RoutineArguments& arguments) {
  const Tensor& x = arguments.operands[0];
  Tensors results = {batch_like(x, DType::kF64, {rows_of(x)})};
  if (arguments.parameters[0] != 0) results.emplace_back(x.dtype(), x.shape());
  for_matrices(arguments, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      if (!find_eigenvalues(block_at<T>(x, i), results, i)) write_nan<T>(results, i);
    }
  });
  return results;
}

template <typename T>
bool find_singular_values(Block<T> given, const Tensors& results, int64_t index) {
  // The adjoint of a wide matrix has the same values, and the bases the other way round.
  const bool is_wide = given.rows < given.columns;
  const auto [count, height] = std::minmax(given.rows, given.columns);
  const Scaled<T> matrix(height, count, [&](int64_t i, int64_t j) {
    return is_wide ? conjugate(given[j][i]) : given[i][j];
  });
  if (!matrix.is_finite) return false;
  Diagonals diagonals;
  const auto [left_reflections, right_reflections] = bidiagonalize(matrix.columns, diagonals);
  const auto larger = [](double a, double b) { return std::abs(a) > std::abs(b); };
  if (results.size() == 1) {
    if (!diagonalize_bidiagonal(diagonals, {}, {})) return false;
  } else {
    const Block<T> left_result = block_at<T>(results[is_wide ? 2 : 1], index);
    const Columns<T> left = left_reflections.product(left_result.columns);
    const Columns<T> right = right_reflections.product(count);
    if (!diagonalize_bidiagonal(diagonals, as_reals(left.block()), as_reals(right.block()))) {
      return false;
    }
    for (int64_t k = 0; k < count; ++k) {
      if (diagonals.main[k] < 0)
        std::transform(right[k], right[k] + count, right[k], std::negate());
    }
    const Ints order = order_of(diagonals.main, left.count(), larger);
    write_columns(left_result, left, order);
    write_columns(block_at<T>(results[is_wide ? 1 : 2], index), right, order);
  }
  std::ranges::sort(diagonals.main, larger);
  std::ranges::transform(diagonals.main, values_at(results[0], index),
                         [&](double value) { return std::abs(value) * matrix.scale; });
  return true;
}

// (x) gives the singular values, and u and v if the first parameter is 1. They are square if the
// second is.
template <typename T>
Tensors singular_values(const RoutineArguments& arguments) {
  const Tensor& x = arguments.operands[0];
  const bool is_full = arguments.parameters[1] != 0;
  const int64_t count = std::min(rows_of(x), columns_of(x));
  Tensors results = {batch_like(x, DType::kF64, {count})};
  if (arguments.parameters[0] != 0) {
    for (const int64_t size : {rows_of(x), columns_of(x)}) {
      results.push_back(batch_like(x, x.dtype(), {size, is_full ? size : count}));
    }
  }
  for_matrices(arguments, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      if (!find_singular_values(block_at<T>(x, i), results, i)) write_nan<T>(results, i);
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

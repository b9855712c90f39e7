#include "ir/routines/linear_algebra/triangles.h"

#include <algorithm>
#include <array>
#include <complex>
#include <cstring>
#include <numeric>
#include <vector>

#include "ir/routines/vectorized.h"

namespace foothill::ir {
namespace {

// A tile of a product stays in registers, and a panel of its right operand in the nearest cache.
constexpr int64_t kTileRows = 4;
constexpr int64_t kTileVectors = 2;
constexpr int64_t kTileColumns = kTileVectors * kLanes;
constexpr int64_t kPanelRows = 128;
// No more rows or columns than this are eliminated one at a time.
constexpr int64_t kDirect = 8;

// `panel` has a row of kTileColumns for each column of `a`, and `c` is at most one tile.
void subtract_tile(Block<double> c, Block<double> a, const double* panel) {
  std::array<const double*, kTileRows> rows;
  for (int64_t i = 0; i < kTileRows; ++i) rows[i] = a[std::min(i, c.rows - 1)];
  struct Sum {
    Vector lanes;
  };
  std::array<Sum, kTileRows * kTileVectors> sums{};
  for (int64_t k = 0; k < a.columns; ++k) {
    for (int64_t j = 0; j < kTileVectors; ++j) {
      Vector terms;
      std::memcpy(&terms, panel + k * kTileColumns + j * kLanes, sizeof terms);
      for (int64_t i = 0; i < kTileRows; ++i)
        sums[i * kTileVectors + j].lanes += terms * rows[i][k];
    }
  }
  std::array<double, kTileRows * kTileColumns> totals;
  for (size_t i = 0; i < sums.size(); ++i) {
    const Vector lanes = sums[i].lanes;
    std::memcpy(&totals[i * kLanes], &lanes, sizeof lanes);
  }
  for (int64_t i = 0; i < c.rows; ++i) {
    for (int64_t j = 0; j < c.columns; ++j) c[i][j] -= totals[i * kTileColumns + j];
  }
}

// c -= a * b
void subtract_product(Block<double> c, Block<double> a, Block<double> b) {
  vectorized([=] {
    alignas(Vector) std::array<double, kPanelRows * kTileColumns> panel;
    for (int64_t first = 0; first < b.rows; first += kPanelRows) {
      const int64_t depth = std::min(kPanelRows, b.rows - first);
      for (int64_t column = 0; column < c.columns; column += kTileColumns) {
        const int64_t width = std::min(kTileColumns, c.columns - column);
        for (int64_t k = 0; k < depth; ++k) {
          for (int64_t j = 0; j < kTileColumns; ++j) {
            panel[k * kTileColumns + j] = j < width ? b[first + k][column + j] : 0;
          }
        }
        for (int64_t row = 0; row < c.rows; row += kTileRows) {
          subtract_tile(c.from(row, column).top(std::min(kTileRows, c.rows - row)).left(width),
                        a.from(row, first).left(depth), panel.data());
        }
      }
    }
  });
}

// A real product, in which the parts of `a` meet the rows of b and of i * b in turn.
void subtract_product(Block<Complex> c, Block<Complex> a, Block<Complex> b) {
  std::vector<Complex> elements(2 * b.rows * b.columns);
  const Block<Complex> doubled{elements.data(), 2 * b.rows, b.columns, b.columns};
  for (int64_t k = 0; k < b.rows; ++k) {
    for (int64_t j = 0; j < b.columns; ++j) {
      doubled[2 * k][j] = b[k][j];
      doubled[2 * k + 1][j] = {-b[k][j].imag(), b[k][j].real()};
    }
  }
  subtract_product(as_reals(c), as_reals(a), as_reals(doubled));
}

// Halves end on whole tiles where they can.
int64_t half_of(int64_t size) {
  return size > 2 * kTileColumns ? size / 2 / kTileColumns * kTileColumns : size / 2;
}

template <typename T>
class Elimination {
 public:
  Elimination(Block<T> matrix, std::span<int64_t> order)
      : matrix_(matrix), order_(order), columns_(std::min(kDirect, matrix.rows) * matrix.rows) {
    std::iota(order.begin(), order.end(), 0);
  }

  int sign() const { return sign_; }

  void eliminate(int64_t first, int64_t count) {
    if (count <= kDirect) return vectorized([=, this] { eliminate_directly(first, count); });
    const int64_t half = half_of(count);
    const Block<T> part = matrix_.from(first, first).left(count);
    eliminate(first, half);
    const Block<T> upper = part.from(0, half).top(half);
    substitute(part.top(half).left(half), Triangle::kLowerWithOnes, upper);
    subtract_product(part.from(half, half), part.from(half, 0).left(half), upper);
    eliminate(first + half, count - half);
  }

 private:
  // Works on a transposed copy, so that vectors run down the columns.
  void eliminate_directly(int64_t first, int64_t count) {
    const Block<T> part = matrix_.from(first, first);
    const int64_t height = part.rows;
    const Block<T> columns{columns_.data(), count, height, height};
    for (int64_t i = 0; i < height; ++i) {
      for (int64_t j = 0; j < count; ++j) columns[j][i] = part[i][j];
    }
    for (int64_t k = 0; k < count; ++k) {
      T* const column = columns[k];
      const int64_t largest = k + position_of_largest(column + k, height - k);
      if (largest != k) {
        for (int64_t j = 0; j < count; ++j) std::swap(columns[j][k], columns[j][largest]);
        swap_rows(first + k, first + largest);
      }
      const T pivot = column[k];
      if (pivot == 0.0) continue;
      for (int64_t i = k + 1; i < height; ++i) column[i] /= pivot;
      for (int64_t j = k + 1; j < count; ++j) {
        subtract_multiple(columns[j] + k + 1, column + k + 1, columns[j][k], height - k - 1);
      }
    }
    for (int64_t i = 0; i < height; ++i) {
      for (int64_t j = 0; j < count; ++j) part[i][j] = columns[j][i];
    }
  }

  static int64_t position_of_largest(const T* values, int64_t count) {
    int64_t position = 0;
    double largest = std::abs(values[0]);
    for (int64_t i = 1; i < count; ++i) {
      if (const double size = std::abs(values[i]); size > largest) [[unlikely]] {
        largest = size;
        position = i;
      }
    }
    return position;
  }

  void swap_rows(int64_t a, int64_t b) {
    std::swap_ranges(matrix_[a], matrix_[a] + matrix_.columns, matrix_[b]);
    std::swap(order_[a], order_[b]);
    sign_ = -sign_;
  }

  Block<T> matrix_;
  std::span<int64_t> order_;
  std::vector<T> columns_;
  int sign_ = 1;
};

template <typename T>
void write_adjoint(Block<T> to, Block<T> from) {
  for (int64_t first = 0; first < to.columns; first += kLanes) {
    const int64_t end = std::min(first + kLanes, to.columns);
    for (int64_t i = 0; i < to.rows; ++i) {
      for (int64_t j = first; j < end; ++j) to[i][j] = conjugate(from[j][i]);
    }
  }
}

}  // namespace

template <typename T>
void substitute(Block<T> matrix, Triangle triangle, Block<T> right) {
  const int64_t size = matrix.rows;
  const bool is_upper = triangle == Triangle::kUpper;
  if (size <= kDirect) {
    return vectorized([=] {
      for (int64_t step = 0; step < size; ++step) {
        const int64_t i = is_upper ? size - 1 - step : step;
        for (int64_t k = is_upper ? i + 1 : 0; k < (is_upper ? size : i); ++k) {
          subtract_multiple(right[i], right[k], matrix[i][k], right.columns);
        }
        if (triangle == Triangle::kLowerWithOnes) continue;
        const T pivot = matrix[i][i];
        for (T& element : std::span(right[i], right.columns)) element /= pivot;
      }
    });
  }
  const int64_t half = half_of(size);
  const Block<T> above = right.top(half);
  const Block<T> below = right.from(half, 0);
  if (is_upper) {
    substitute(matrix.from(half, half), triangle, below);
    subtract_product(above, matrix.from(0, half).top(half), below);
  }
  substitute(matrix.top(half).left(half), triangle, above);
  if (!is_upper) {
    subtract_product(below, matrix.from(half, 0).left(half), above);
    substitute(matrix.from(half, half), triangle, below);
  }
}

template <typename T>
int factor_lu(Block<T> matrix, std::span<int64_t> order) {
  Elimination<T> elimination(matrix, order);
  elimination.eliminate(0, matrix.rows);
  return elimination.sign();
}

template <typename T>
bool factor_cholesky(Block<T> matrix) {
  if (matrix.rows == 1) {
    const double square = std::real(matrix[0][0]);
    if (square <= 0) return false;
    matrix[0][0] = std::sqrt(square);
    return true;
  }
  const int64_t half = half_of(matrix.rows);
  const Block<T> corner = matrix.top(half).left(half);
  const Block<T> lower = matrix.from(half, 0).left(half);
  const Block<T> upper = matrix.from(0, half).top(half);
  if (!factor_cholesky(corner)) return false;
  write_adjoint(upper, lower);
  substitute(corner, Triangle::kLower, upper);
  write_adjoint(lower, upper);
  subtract_product(matrix.from(half, half), lower, upper);
  return factor_cholesky(matrix.from(half, half));
}

template void substitute(Block<double>, Triangle, Block<double>);
template void substitute(Block<Complex>, Triangle, Block<Complex>);
template int factor_lu(Block<double>, std::span<int64_t>);
template int factor_lu(Block<Complex>, std::span<int64_t>);
template bool factor_cholesky(Block<double>);
template bool factor_cholesky(Block<Complex>);

}  // namespace foothill::ir

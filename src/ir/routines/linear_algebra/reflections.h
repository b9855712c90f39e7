// Householder reflections, and the forms that they reduce a matrix to (Golub and Van Loan, Matrix
// Computations, chapters 5 and 8). T is double or std::complex<double>. Squares must not overflow.
#pragma once

#include <utility>
#include <vector>

#include "ir/routines/linear_algebra/block.h"
#include "support/tensor.h"

namespace foothill::ir {

// A matrix of zeros that is stored a column at a time, each padded to whole vectors.
template <typename T>
class Columns {
 public:
  Columns(int64_t height, int64_t count);

  int64_t height() const { return height_; }
  int64_t count() const { return block_.rows; }
  T* operator[](int64_t column) const { return block_[column]; }
  // Its rows are the padded columns.
  Block<T> block() const { return block_; }

 private:
  int64_t height_;
  Bytes storage_;
  Block<T> block_;
};

// A product of unitary matrices I - scale * v * adjoint(v). Each v is zero above its start.
template <typename T>
class Reflections {
 public:
  Reflections(int64_t height, int64_t most, int64_t first_start);

  // Adds one whose adjoint zeroes `column` below the next start. Returns what it leaves there.
  double add(const T* column);
  // Multiplies some columns by the adjoints of the reflections from `first` on, in turn.
  void apply_adjoints(int64_t first, Block<T> columns) const;
  // Multiplies `matrix` on the right by the last one. Rows above `first_row` no longer matter.
  void mix_columns(const Columns<T>& matrix, int64_t first_row) const;
  // The first columns of the product.
  Columns<T> product(int64_t count) const;

 private:
  void reflect(int64_t index, T scale, Block<T> columns) const;

  Columns<T> vectors_;
  std::vector<T> scales_;
  int64_t first_start_;
};

// A real matrix with one diagonal beside the main one.
struct Diagonals {
  std::vector<double> main;
  std::vector<double> beside;
};

// Leaves r in the upper triangle of `matrix`, and returns q.
template <typename T>
Reflections<T> triangularize(const Columns<T>& matrix);

// A Hermitian matrix is q * tridiagonal * adjoint(q). These two spoil `matrix`.
template <typename T>
Reflections<T> tridiagonalize(const Columns<T>& matrix, Diagonals& diagonals);

// A matrix that is not wide is first * upper bidiagonal * adjoint(second).
template <typename T>
std::pair<Reflections<T>, Reflections<T>> bidiagonalize(const Columns<T>& matrix,
                                                        Diagonals& diagonals);

}  // namespace foothill::ir

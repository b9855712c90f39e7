#include "ir/routines/linear_algebra/reflections.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>

#include "ir/routines/vectorized.h"

namespace foothill::ir {
namespace {

// This many columns stay in the nearest cache while all the reflections pass over them.
constexpr int64_t kGroup = 4;

int64_t whole_vectors(int64_t count) { return count / kLanes * kLanes; }

// adjoint(a) * b, for a whole number of vectors.
double dot(const double* a, const double* b, int64_t count) {
  const auto add_products = [=](Vector& sums, int64_t first) {
    Vector x;
    Vector y;
    std::memcpy(&x, a + first, sizeof x);
    std::memcpy(&y, b + first, sizeof y);
    sums += x * y;
  };
  Vector even{};
  Vector odd{};
  int64_t i = 0;
  for (; i + kLanes < count; i += 2 * kLanes) {
    add_products(even, i);
    add_products(odd, i + kLanes);
  }
  if (i < count) add_products(even, i);
  const Vector sums = even + odd;
  return ((sums[0] + sums[4]) + (sums[2] + sums[6])) + ((sums[1] + sums[5]) + (sums[3] + sums[7]));
}

Complex dot(const Complex* a, const Complex* b, int64_t count) {
  Complex sum = 0;
  for (int64_t i = 0; i < count; ++i) sum += times(conjugate(a[i]), b[i]);
  return sum;
}

}  // namespace

template <typename T>
Columns<T>::Columns(int64_t height, int64_t count) : height_(height) {
  const int64_t padded = whole_vectors(height + kLanes - 1);
  storage_ = allocate_bytes(count * padded * sizeof(T));
  block_ = {reinterpret_cast<T*>(storage_.get()), count, padded, padded};
  std::fill_n(block_.data, count * padded, 0);
}

template <typename T>
Reflections<T>::Reflections(int64_t height, int64_t most, int64_t first_start)
    : vectors_(height, most), first_start_(first_start) {
  scales_.reserve(most);
}

template <typename T>
double Reflections<T>::add(const T* column) {
  // Smaller squares have lost digits to underflow.
  constexpr double kLeastSquare = 1e-290;
  const int64_t start = first_start_ + std::ssize(scales_);
  T* const vector = vectors_[std::ssize(scales_)];
  std::copy(column + start + 1, column + vectors_.height(), vector + start + 1);
  const T head = column[start];
  const double rest = std::real(dot(vector, vector, vectors_.block().columns));
  vector[start] = 1;
  if (rest + std::imag(head) * std::imag(head) <= kLeastSquare) {
    scales_.push_back(0);
    return std::real(head);
  }
  const double left = -std::copysign(std::sqrt(std::norm(head) + rest), std::real(head));
  const T factor = 1.0 / (head - left);
  for (int64_t i = start + 1; i < vectors_.height(); ++i) vector[i] = times(vector[i], factor);
  scales_.push_back((left - head) / left);
  return left;
}

template <typename T>
void Reflections<T>::reflect(int64_t index, T scale, Block<T> columns) const {
  const int64_t top = whole_vectors(first_start_ + index);
  vectorized([scale, vector = vectors_[index] + top, part = columns.from(0, top)] {
    // A column's update does not wait for its sum, if other sums come between.
    for (int64_t first = 0; first < part.rows; first += kGroup) {
      const int64_t count = std::min(kGroup, part.rows - first);
      std::array<T, kGroup> sums;
      for (int64_t j = 0; j < count; ++j) sums[j] = dot(vector, part[first + j], part.columns);
      for (int64_t j = 0; j < count; ++j) {
        subtract_multiple(part[first + j], vector, times(scale, sums[j]), part.columns);
      }
    }
  });
}

template <typename T>
void Reflections<T>::apply_adjoints(int64_t first, Block<T> columns) const {
  for (int64_t k = first; k < std::ssize(scales_); ++k) reflect(k, conjugate(scales_[k]), columns);
}

template <typename T>
void Reflections<T>::mix_columns(const Columns<T>& matrix, int64_t first_row) const {
  const int64_t index = std::ssize(scales_) - 1;
  const int64_t start = first_start_ + index;
  const Block<T> part = matrix.block().from(start, whole_vectors(first_row));
  const Columns<T> mixture(part.columns, 1);
  vectorized([part, scale = scales_[index], vector = vectors_[index] + start, sum = mixture[0]] {
    for (int64_t j = 0; j < part.rows; ++j) {
      subtract_multiple(sum, part[j], -vector[j], part.columns);
    }
    for (int64_t j = part.rows - 1; j >= 0; --j) {
      subtract_multiple(part[j], sum, times(scale, conjugate(vector[j])), part.columns);
    }
  });
}

template <typename T>
Columns<T> Reflections<T>::product(int64_t count) const {
  Columns<T> result(vectors_.height(), count);
  for (int64_t first = 0; first < count; first += kGroup) {
    const int64_t end = std::min(first + kGroup, count);
    for (int64_t j = first; j < end; ++j) result[j][j] = 1;
    // Those that start lower leave these columns of the identity as they are.
    for (int64_t k = std::min(end - first_start_, std::ssize(scales_)) - 1; k >= 0; --k) {
      reflect(k, scales_[k], result.block().top(end).from(first, 0));
    }
  }
  return result;
}

template <typename T>
Reflections<T> triangularize(const Columns<T>& matrix) {
  const int64_t steps = std::min(matrix.height(), matrix.count());
  Reflections<T> q(matrix.height(), steps, 0);
  for (int64_t first = 0; first < matrix.count(); first += kGroup) {
    const int64_t end = std::min(first + kGroup, matrix.count());
    const Block<T> so_far = matrix.block().top(end);
    q.apply_adjoints(0, so_far.from(first, 0));
    for (int64_t k = first; k < std::min(end, steps); ++k) {
      matrix[k][k] = q.add(matrix[k]);
      q.apply_adjoints(k, so_far.from(k + 1, 0));
    }
  }
  return q;
}

template <typename T>
Reflections<T> tridiagonalize(const Columns<T>& matrix, Diagonals& diagonals) {
  const int64_t size = matrix.count();
  Reflections<T> q(size, size, 1);
  for (int64_t k = 0; k < size; ++k) {
    diagonals.main.push_back(std::real(matrix[k][k]));
    if (k + 1 == size) break;
    diagonals.beside.push_back(q.add(matrix[k]));
    q.apply_adjoints(k, matrix.block().from(k + 1, 0));
    q.mix_columns(matrix, k + 1);
  }
  return q;
}

template <typename T>
std::pair<Reflections<T>, Reflections<T>> bidiagonalize(const Columns<T>& matrix,
                                                        Diagonals& diagonals) {
  const int64_t size = matrix.count();
  Reflections<T> left(matrix.height(), size, 0);
  Reflections<T> right(size, size, 1);
  std::vector<T> row(size);
  for (int64_t k = 0; k < size; ++k) {
    diagonals.main.push_back(left.add(matrix[k]));
    if (k + 1 == size) break;
    left.apply_adjoints(k, matrix.block().from(k + 1, 0));
    for (int64_t j = k + 1; j < size; ++j) row[j] = conjugate(matrix[j][k]);
    diagonals.beside.push_back(right.add(row.data()));
    right.mix_columns(matrix, k + 1);
  }
  return {std::move(left), std::move(right)};
}

template class Columns<double>;
template class Columns<Complex>;
template class Reflections<double>;
template class Reflections<Complex>;
template Reflections<double> triangularize(const Columns<double>&);
template Reflections<Complex> triangularize(const Columns<Complex>&);
template Reflections<double> tridiagonalize(const Columns<double>&, Diagonals&);
template Reflections<Complex> tridiagonalize(const Columns<Complex>&, Diagonals&);
template std::pair<Reflections<double>, Reflections<double>> bidiagonalize(const Columns<double>&,
                                                                           Diagonals&);
template std::pair<Reflections<Complex>, Reflections<Complex>> bidiagonalize(
    const Columns<Complex>&, Diagonals&);

}  // namespace foothill::ir

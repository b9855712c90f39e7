// Row-major matrices of double or std::complex<double>, and the arithmetic on their rows.
#pragma once

#include <complex>
#include <cstdint>

namespace foothill::ir {

using Complex = std::complex<double>;

// Sums are split over this many lanes on any CPU, so that results do not depend on it.
inline constexpr int64_t kLanes = 8;
using Vector [[gnu::vector_size(kLanes * sizeof(double))]] = double;

template <typename T>
struct Block {
  T* data;
  int64_t rows;
  int64_t columns;
  int64_t stride;

  T* operator[](int64_t row) const { return data + row * stride; }
  Block top(int64_t count) const { return {data, count, columns, stride}; }
  Block left(int64_t count) const { return {data, rows, count, stride}; }
  Block from(int64_t row, int64_t column) const {
    return {data + row * stride + column, rows - row, columns - column, stride};
  }
};

inline Block<double> as_reals(Block<double> x) { return x; }
inline Block<double> as_reals(Block<Complex> x) {
  return {reinterpret_cast<double*>(x.data), x.rows, 2 * x.columns, 2 * x.stride};
}

inline double conjugate(double x) { return x; }
inline Complex conjugate(Complex x) { return std::conj(x); }

// Without the standard product's care for infinities, which would stop a loop from using vectors.
inline double times(double a, double b) { return a * b; }
inline Complex times(Complex a, Complex b) {
  return {a.real() * b.real() - a.imag() * b.imag(), a.real() * b.imag() + a.imag() * b.real()};
}

template <typename T>
void subtract_multiple(T* __restrict to, const T* __restrict from, T factor, int64_t count) {
  for (int64_t i = 0; i < count; ++i) to[i] -= times(factor, from[i]);
}

}  // namespace foothill::ir

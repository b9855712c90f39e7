#include "ir/routines/linear_algebra/rotations.h"

#include <cmath>
#include <limits>
#include <utility>

#include "ir/routines/vectorized.h"

namespace foothill::ir {
namespace {

constexpr double kEpsilon = std::numeric_limits<double>::epsilon();
// Two or three are usual.
constexpr int64_t kMostSweepsPerValue = 60;

bool is_negligible(double x, double neighbour, double other_neighbour) {
  return std::abs(x) <= kEpsilon * (std::abs(neighbour) + std::abs(other_neighbour) + kEpsilon);
}

// Takes (a, b) to (length, 0).
struct Rotation {
  Rotation(double a, double b) {
    // Below this, squares underflow.
    constexpr double kLeastDirect = 1e-140;
    length = std::sqrt(a * a + b * b);
    if (length < kLeastDirect) length = std::hypot(a, b);
    if (length < std::numeric_limits<double>::min()) return;
    cos = a / length;
    sin = b / length;
  }

  void apply(Block<double> basis, int64_t first, int64_t second) const {
    double* __restrict a = basis[first];
    double* __restrict b = basis[second];
    for (int64_t i = 0; i < basis.columns; ++i) {
      const double old = a[i];
      a[i] = cos * old + sin * b[i];
      b[i] = cos * b[i] - sin * old;
    }
  }

  double length;
  double cos = 1;
  double sin = 0;
};

// The eigenvalue of [a b; b c] that is nearer to c. b is not 0.
double wilkinson_shift(double a, double b, double c) {
  const double half_gap = (a - c) / 2;
  return c - b * b / (half_gap + std::copysign(std::sqrt(half_gap * half_gap + b * b), half_gap));
}

// Calls `sweep(first, last)` on the lowest part that has no zero beside its diagonal, until there
// is none.
template <typename Sweep>
bool deflate(Diagonals& matrix, const Sweep& sweep) {
  auto& [main, beside] = matrix;
  int64_t sweeps_left = kMostSweepsPerValue * std::ssize(main);
  for (int64_t last = std::ssize(main) - 1; last > 0;) {
    int64_t first = last;
    while (first > 0 && !is_negligible(beside[first - 1], main[first - 1], main[first])) --first;
    if (first > 0) beside[first - 1] = 0;
    if (first == last) {
      --last;
    } else if (sweeps_left-- == 0) {
      return false;
    } else {
      vectorized([&] { sweep(first, last); });
    }
  }
  return true;
}

// If an element of the main diagonal is zero, clears its row or column, which splits the matrix.
bool split_at_zero(Diagonals& matrix, int64_t first, int64_t last, Block<double> left,
                   Block<double> right) {
  auto& [main, beside] = matrix;
  int64_t zero = last;
  while (!is_negligible(main[zero], zero > first ? beside[zero - 1] : 0,
                        zero < last ? beside[zero] : 0)) {
    if (zero-- == first) return false;
  }
  main[zero] = 0;
  const bool is_last = zero == last;
  double stray = std::exchange(beside[is_last ? zero - 1 : zero], 0);
  const int64_t step = is_last ? -1 : 1;
  for (int64_t k = zero + step;; k += step) {
    const Rotation rotation(main[k], stray);
    main[k] = rotation.length;
    rotation.apply(is_last ? right : left, k, zero);
    if (k == (is_last ? first : last)) return true;
    double& next = beside[is_last ? k - 1 : k];
    stray = -rotation.sin * next;
    next *= rotation.cos;
  }
}

}  // namespace

bool diagonalize_symmetric(Diagonals& matrix, Block<double> basis) {
  double* const main = matrix.main.data();
  double* const beside = matrix.beside.data();
  return deflate(matrix, [=](int64_t first, int64_t last) {
    double lead = main[first] - wilkinson_shift(main[last - 1], beside[last - 1], main[last]);
    double bulge = beside[first];
    for (int64_t k = first; k < last; ++k) {
      const Rotation rotation(lead, bulge);
      if (k > first) beside[k - 1] = rotation.length;
      const double change = rotation.sin * (main[k + 1] - main[k]) + 2 * rotation.cos * beside[k];
      main[k] += rotation.sin * change;
      main[k + 1] -= rotation.sin * change;
      lead = rotation.cos * change - beside[k];
      if (k + 1 < last) {
        bulge = rotation.sin * beside[k + 1];
        beside[k + 1] *= rotation.cos;
      }
      rotation.apply(basis, k, k + 1);
    }
    beside[last - 1] = lead;
  });
}

bool diagonalize_bidiagonal(Diagonals& matrix, Block<double> left, Block<double> right) {
  double* const main = matrix.main.data();
  double* const beside = matrix.beside.data();
  return deflate(matrix, [=, &matrix](int64_t first, int64_t last) {
    if (split_at_zero(matrix, first, last, left, right)) return;
    // The shift is that for the matrix's transpose times itself.
    const auto column_square = [&](int64_t k) {
      return main[k] * main[k] + (k > first ? beside[k - 1] * beside[k - 1] : 0);
    };
    double lead = column_square(first) - wilkinson_shift(column_square(last - 1),
                                                         main[last - 1] * beside[last - 1],
                                                         column_square(last));
    double bulge = main[first] * beside[first];
    for (int64_t k = first; k < last; ++k) {
      const Rotation of_columns(lead, bulge);
      if (k > first) beside[k - 1] = of_columns.length;
      const double upper = of_columns.cos * beside[k] - of_columns.sin * main[k];
      const double lower = of_columns.cos * main[k + 1];
      const Rotation of_rows(of_columns.cos * main[k] + of_columns.sin * beside[k],
                             of_columns.sin * main[k + 1]);
      main[k] = of_rows.length;
      main[k + 1] = of_rows.cos * lower - of_rows.sin * upper;
      lead = of_rows.cos * upper + of_rows.sin * lower;
      if (k + 1 < last) {
        bulge = of_rows.sin * beside[k + 1];
        beside[k + 1] *= of_rows.cos;
      }
      of_columns.apply(right, k, k + 1);
      of_rows.apply(left, k, k + 1);
    }
    beside[last - 1] = lead;
  });
}

}  // namespace foothill::ir

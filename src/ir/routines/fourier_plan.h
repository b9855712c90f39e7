// Forward Fourier transforms of one length, by Stockham's method. The same arithmetic runs on one
// signal or on a vector of them, a signal in each lane, so a result never depends on its batch.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <numbers>
#include <type_traits>
#include <utility>
#include <vector>

#include "ir/routines/vectorized.h"

namespace foothill::ir {

// A complex number, or with a vector as `Part` one for each lane.
template <typename Part>
struct alignas(sizeof(Part)) Point {
  Part real;
  Part imag;

  Point operator+(const Point& other) const { return {real + other.real, imag + other.imag}; }
  Point operator-(const Point& other) const { return {real - other.real, imag - other.imag}; }
  template <typename T>
  Point operator*(const Point<T>& factor) const {
    return {real * factor.real - imag * factor.imag, real * factor.imag + imag * factor.real};
  }
  template <typename T>
  Point scaled(T factor) const {
    return {real * factor, imag * factor};
  }
  Point conjugate() const { return {real, -imag}; }
  Point times_minus_i() const { return {imag, -real}; }
};

// Only code on vectors is worth compiling for each of their widths.
template <typename Part, typename Body>
void on_lanes(const Body& body) {
  if constexpr (std::is_arithmetic_v<Part>) {
    body();
  } else {
    vectorized(body);
  }
}

// exp(-2 pi i * k / n)
template <typename T>
Point<T> root_of_unity(int64_t k, int64_t n) {
  const double angle = -2 * std::numbers::pi * static_cast<double>(k) / static_cast<double>(n);
  return {static_cast<T>(std::cos(angle)), static_cast<T>(std::sin(angle))};
}

template <typename T>
class FourierPlan {
 public:
  // A length with a large prime factor becomes a convolution with a chirp, by Bluestein's method.
  explicit FourierPlan(int64_t length)
      : length_(length),
        size_(has_large_factor(length)
                  ? static_cast<int64_t>(std::bit_ceil<uint64_t>(2 * length - 1))
                  : length) {
    for (int64_t k = 0; k < size_; ++k) roots_.push_back(root_of_unity<T>(k, size_));
    if (size_ == length_) return;
    filter_.resize(size_);
    for (int64_t k = 0, square = 0; k < length; square = (square + 2 * k++ + 1) % (2 * length)) {
      chirp_.push_back(root_of_unity<T>(square, 2 * length));
      filter_[k] = filter_[(size_ - k) % size_] =
          chirp_[k].conjugate().scaled(1 / static_cast<T>(size_));
    }
    std::vector<Point<T>> other(size_);
    Point<T>* points = filter_.data();
    Point<T>* spare = other.data();
    run_passes(points, spare);
    if (points != filter_.data()) filter_ = std::move(other);
  }

  // How many points each of the two buffers of `transform` must hold.
  int64_t size() const { return size_; }

  // The buffers may change places. The result is in `points`.
  template <typename Part>
  void transform(Point<Part>*& points, Point<Part>*& spare) const {
    if (size_ == length_) return run_passes(points, spare);
    on_lanes<Part>([this, x = points] {
      for (int64_t k = 0; k < length_; ++k) x[k] = x[k] * chirp_[k];
      std::fill(x + length_, x + size_, Point<Part>{});
    });
    run_passes(points, spare);
    // Between two conjugations, a transform runs the other way.
    on_lanes<Part>([this, x = points] {
      for (int64_t k = 0; k < size_; ++k) x[k] = (x[k] * filter_[k]).conjugate();
    });
    run_passes(points, spare);
    on_lanes<Part>([this, x = points] {
      for (int64_t k = 0; k < length_; ++k) x[k] = x[k].conjugate() * chirp_[k];
    });
  }

 private:
  static bool has_large_factor(int64_t length) {
    for (const int64_t factor : {2, 3, 5, 7}) {
      while (length % factor == 0) length /= factor;
    }
    return length > 1;
  }

  template <typename Part>
  void run_passes(Point<Part>*& points, Point<Part>*& spare) const {
    int64_t stride = 1;
    passes<4>(points, spare, stride);
    passes<2>(points, spare, stride);
    passes<3>(points, spare, stride);
    passes<5>(points, spare, stride);
    passes<7>(points, spare, stride);
  }

  // The points are `stride` interleaved signals. A pass cuts each into `kRadix` shorter ones.
  template <int kRadix, typename Part>
  void passes(Point<Part>*& points, Point<Part>*& spare, int64_t& stride) const {
    for (; size_ / stride % kRadix == 0; stride *= kRadix) {
      const auto pass = [from = points, to = spare, step = stride, share = size_ / kRadix,
                         roots = roots_.data()] {
        std::array<Point<T>, kRadix> units;
        for (int k = 0; k < kRadix; ++k) units[k] = roots[k * share];
        for (int64_t first = 0; first < share; first += step) {
          for (int64_t i = 0; i < step; ++i) {
            std::array<Point<Part>, kRadix> values;
            for (int k = 0; k < kRadix; ++k) values[k] = from[first + i + k * share];
            butterfly<kRadix>(values, units);
            Point<Part>* const results = to + first * kRadix + i;
            results[0] = values[0];
            for (int k = 1; k < kRadix; ++k) results[k * step] = values[k] * roots[first * k];
          }
        }
      };
      on_lanes<Part>(pass);
      std::swap(points, spare);
    }
  }

  template <int kRadix, typename Part>
  static void butterfly(std::array<Point<Part>, kRadix>& x,
                        const std::array<Point<T>, kRadix>& units) {
    if constexpr (kRadix == 2) {
      x = {x[0] + x[1], x[0] - x[1]};
    } else if constexpr (kRadix == 4) {
      const std::array even = {x[0] + x[2], x[0] - x[2]};
      const std::array odd = {x[1] + x[3], (x[1] - x[3]).times_minus_i()};
      x = {even[0] + odd[0], even[1] + odd[1], even[0] - odd[0], even[1] - odd[1]};
    } else {
      // Opposite frequencies share their cosines and sines.
      const std::array<Point<Part>, kRadix> given = x;
      for (int k = 1; k <= kRadix / 2; ++k) {
        x[0] = x[0] + (given[k] + given[kRadix - k]);
        Point<Part> even = given[0];
        Point<Part> odd{};
        for (int j = 1; j <= kRadix / 2; ++j) {
          const Point<T> unit = units[j * k % kRadix];
          even = even + (given[j] + given[kRadix - j]).scaled(unit.real);
          odd = odd + (given[j] - given[kRadix - j]).scaled(unit.imag);
        }
        x[k] = even - odd.times_minus_i();
        x[kRadix - k] = even + odd.times_minus_i();
      }
    }
  }

  int64_t length_;
  int64_t size_;
  std::vector<Point<T>> roots_;
  std::vector<Point<T>> chirp_;
  std::vector<Point<T>> filter_;
};

}  // namespace foothill::ir

#include "nn/philox.h"

#include <cmath>
#include <numbers>

#include "nn/selection.h"
#include "nn/shape.h"
#include "nn/slice.h"

namespace foothill::nn {
namespace {

using ir::Value;

constexpr int kWordBits = 32;
constexpr int64_t kBlockWords = 4;

// At least `count` uint32, in whole blocks.
Value words(const Philox& start, const Expr& count) {
  ir::Builder& builder = start.key.builder();
  const Expr blocks = ceil_div(count, kBlockWords);
  return builder.call({"philox", {{DType::kU32, {blocks * kBlockWords}}}},
                      {start.key, start.counter_low, start.counter_high, builder.dim(blocks)})[0];
}

// The first of each pair in a vector, or the second.
Value of_pairs(Value x, int64_t which) {
  return slice_at(reshape(x, {floor_div(x.dim(0), 2), 2}), 1, which);
}

// Joins each pair of words. The one numbered `low` becomes the lower half.
Value joined_words(Value words, int64_t low) {
  return cast(of_pairs(words, low), DType::kU64) |
         (cast(of_pairs(words, 1 - low), DType::kU64) << kWordBits);
}

// The first numbers of a vector.
Value arranged(Value numbers, const ir::Type& type) {
  return cast(view(numbers, type.shape, {flatten(coordinates_of(type.shape), type.shape)}),
              type.dtype);
}

// At least `count`, with as many random bits as `dtype` has after its point, in float32 or float64.
Value fractions(const Philox& start, const Expr& count, DType dtype) {
  if (!is_float(dtype)) fail(format("it would draw numbers of type {}", dtype), "use a float type");
  const auto scaled = [](Value bits, int digits, DType whole, DType real) {
    return cast(cast(bits & ((int64_t{1} << digits) - 1), whole), real) * std::ldexp(1.0, -digits);
  };
  if (dtype == DType::kF64) {
    return scaled(joined_words(words(start, 2 * count), 1), 52, DType::kI64, dtype);
  }
  const int digits = dtype == DType::kF32 ? 23 : dtype == DType::kF16 ? 10 : 7;
  return scaled(words(start, count), digits, DType::kI32, DType::kF32);
}

// Half types are rounded from float32.
DType drawn_type(DType dtype) {
  return is_float(dtype) && dtype != DType::kF64 ? DType::kF32 : dtype;
}

}  // namespace

Philox Philox::from_seeds(Value first, Value second) {
  constexpr int64_t kScramblingKey = 0x02461E293EC8F720;
  ir::Builder& builder = first.builder();
  const Philox scrambler = {builder.scalar(DType::kU64, kScramblingKey), cast(first, DType::kU64),
                            cast(second, DType::kU64)};
  const Value mixed = joined_words(words(scrambler, kBlockWords), 0);
  return {slice_at(mixed, 0, 0), builder.scalar(DType::kU64, 0), slice_at(mixed, 0, 1)};
}

Value Philox::uniform(const ir::Type& type) const {
  return arranged(fractions(*this, type.count(), type.dtype), type);
}

Value Philox::integers(const ir::Shape& shape, Value low, Value high) const {
  const Value bits = size_of(low.dtype()) == sizeof(uint64_t)
                         ? joined_words(words(*this, 2 * product(shape)), 0)
                         : words(*this, product(shape));
  const Value drawn = arranged(bits, {bits.dtype(), shape});
  return low + cast(drawn % cast(high - low, bits.dtype()), low.dtype());
}

// The Box-Muller transform.
Value Philox::normal(const ir::Type& type) const {
  constexpr double kLeastFraction = 1e-7;
  const Value pairs = fractions(*this, type.count(), drawn_type(type.dtype));
  const Value radius = sqrt(log(maximum(of_pairs(pairs, 0), kLeastFraction)) * -2);
  const Value angle = of_pairs(pairs, 1) * (2 * std::numbers::pi);
  const Value numbers = stack({sin(angle) * radius, cos(angle) * radius}, 1);
  return arranged(reshape(numbers, {numbers.count()}), type);
}

// Inverts the distribution function by Newton's method, which unlike rejection takes a fixed time.
Value Philox::truncated_normal(const ir::Type& type) const {
  using std::numbers::pi, std::numbers::sqrt2;
  constexpr double kBound = 2;
  const double half_root_pi = std::sqrt(pi) / 2;
  const DType dtype = drawn_type(type.dtype);
  const Value target = (uniform({dtype, type.shape}) * 2 - 1) * std::erf(kBound / sqrt2);
  // The start of the series of the inverse.
  const Value square = target * target;
  Value root = target * half_root_pi * (1 + square * (pi / 12 + square * (7 * pi * pi / 480)));
  for (int step = 0; step < (dtype == DType::kF64 ? 6 : 4); ++step) {
    root = root - (erf(root) - target) * exp(root * root) * half_root_pi;
  }
  return cast(minimum(maximum(root * sqrt2, -kBound), kBound), type.dtype);
}

Value Philox::permutation(const Expr& count) const {
  return top_k(uniform({DType::kF64, {count}}), count, 0, Extreme::kSmallest).positions;
}

}  // namespace foothill::nn

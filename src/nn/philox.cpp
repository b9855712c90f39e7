#include "nn/philox.h"

#include <array>
#include <cmath>
#include <numbers>

#include "nn/selection.h"
#include "nn/shape.h"

namespace foothill::nn {
namespace {

using ir::Value;
using ir::Values;
using Block = std::array<Value, 4>;

constexpr int kWordBits = 32;

Value low_word(Value x) { return cast(x, DType::kU32); }
Value high_word(Value x) { return cast(x >> kWordBits, DType::kU32); }
Value from_words(Value low, Value high) {
  return cast(low, DType::kU64) | (cast(high, DType::kU64) << kWordBits);
}

// The four uint32 of each of the first `count` blocks.
Block blocks(const Philox& start, const Expr& count) {
  constexpr int kRounds = 10;
  constexpr std::array<int64_t, 2> kMultipliers = {0xD2511F53, 0xCD9E8D57};
  constexpr std::array<int64_t, 2> kKeySteps = {0x9E3779B9, 0xBB67AE85};
  const Value number = start.key.builder().iota({count}, coordinates_of(Exprs{count})[0]);
  const Value low = start.counter_low + cast(number, DType::kU64);
  const Value high = start.counter_high + cast(low < start.counter_low, DType::kU64);
  Block words = {low_word(low), high_word(low), low_word(high), high_word(high)};
  std::array<Value, 2> key = {low_word(start.key), high_word(start.key)};
  for (int round = 0; round < kRounds; ++round) {
    const Value first = cast(words[0], DType::kU64) * kMultipliers[0];
    const Value second = cast(words[2], DType::kU64) * kMultipliers[1];
    words = {high_word(second) ^ words[1] ^ key[0], low_word(second),
             high_word(first) ^ words[3] ^ key[1], low_word(first)};
    key = {key[0] + kKeySteps[0], key[1] + kKeySteps[1]};
  }
  return words;
}

// Fills `shape` with what `convert` makes of each block: two numbers if they are of 64 bits, and
// otherwise four.
template <typename Convert>
Value generate(const Philox& start, const ir::Type& type, const Convert& convert) {
  const int64_t per_block = size_of(type.dtype) == sizeof(uint64_t) ? 2 : 4;
  const Expr count = ceil_div(type.count(), per_block);
  const Value numbers = reshape(stack(convert(blocks(start, count)), 1), {count * per_block});
  return cast(view(numbers, type.shape, {flatten(coordinates_of(type.shape), type.shape)}),
              type.dtype);
}

// As many random bits as `dtype` has after its point, in float32 or float64.
Values fractions(const Block& words, DType dtype) {
  if (!is_float(dtype)) fail(format("it would draw numbers of type {}", dtype), "use a float type");
  const auto scaled = [](Value bits, int digits, DType whole, DType real) {
    return cast(cast(bits & ((int64_t{1} << digits) - 1), whole), real) * std::ldexp(1.0, -digits);
  };
  if (dtype == DType::kF64) {
    return {scaled(from_words(words[1], words[0]), 52, DType::kI64, dtype),
            scaled(from_words(words[3], words[2]), 52, DType::kI64, dtype)};
  }
  const int digits = dtype == DType::kF32 ? 23 : dtype == DType::kF16 ? 10 : 7;
  Values results;
  for (const Value word : words) results.push_back(scaled(word, digits, DType::kI32, DType::kF32));
  return results;
}

// Half types are rounded from float32.
DType drawn_type(DType dtype) {
  return is_float(dtype) && dtype != DType::kF64 ? DType::kF32 : dtype;
}

}  // namespace

Philox Philox::from_seeds(Value first, Value second) {
  constexpr int64_t kScramblingKey = 0x02461E293EC8F720;
  ir::Builder& builder = first.builder();
  const Block mixed = blocks({builder.scalar(DType::kU64, kScramblingKey), cast(first, DType::kU64),
                              cast(second, DType::kU64)},
                             1);
  return {reshape(from_words(mixed[0], mixed[1]), {}), builder.scalar(DType::kU64, 0),
          reshape(from_words(mixed[2], mixed[3]), {})};
}

Value Philox::uniform(const ir::Type& type) const {
  return generate(*this, type, [&](const Block& words) { return fractions(words, type.dtype); });
}

Value Philox::integers(const ir::Shape& shape, Value low, Value high) const {
  const DType bits = size_of(low.dtype()) == sizeof(uint64_t) ? DType::kU64 : DType::kU32;
  const Value drawn = generate(*this, {bits, shape}, [&](const Block& words) {
    if (bits == DType::kU32) return Values(words.begin(), words.end());
    return Values{from_words(words[0], words[1]), from_words(words[2], words[3])};
  });
  return low + cast(drawn % cast(high - low, bits), low.dtype());
}

// The Box-Muller transform.
Value Philox::normal(const ir::Type& type) const {
  constexpr double kLeastFraction = 1e-7;
  return generate(*this, type, [&](const Block& words) {
    Values numbers = fractions(words, drawn_type(type.dtype));
    for (size_t i = 0; i < numbers.size(); i += 2) {
      const Value radius = sqrt(log(maximum(numbers[i], kLeastFraction)) * -2);
      const Value angle = numbers[i + 1] * (2 * std::numbers::pi);
      numbers[i] = sin(angle) * radius;
      numbers[i + 1] = cos(angle) * radius;
    }
    return numbers;
  });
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

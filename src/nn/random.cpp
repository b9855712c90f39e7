// Each number is a hash of a key and its position, so it fuses and vectorises like any arithmetic.
// The hash and the spacing of its inputs are those of SplitMix64.
#include "nn/random.h"

#include <cmath>
#include <limits>
#include <numbers>

#include "nn/cumulative.h"
#include "nn/shape.h"
#include "nn/slice.h"

namespace foothill::nn {
namespace {

using ir::Shape;
using ir::Value;

constexpr uint64_t kSpacing = 0x9E3779B97F4A7C15;

Value mix(Value bits) {
  bits = (bits ^ (bits >> 30)) * uint64_t{0xBF58476D1CE4E5B9};
  bits = (bits ^ (bits >> 27)) * uint64_t{0x94D049BB133111EB};
  return bits ^ (bits >> 31);
}

Value new_key(ir::Builder& builder, Seed seed) {
  const auto [start, run] = seed_and_run(builder, seed);
  return mix(mix(start + kSpacing) + run * kSpacing);
}

// In [0, 1): float64 for that type, and otherwise float32.
Value fractions(Value key, const ir::Type& type) {
  const bool is_double = type.dtype == DType::kF64;
  const int digits =
      is_double ? std::numeric_limits<double>::digits : std::numeric_limits<float>::digits;
  const Value position =
      key.builder().iota(type.shape, flatten(coordinates_of(type.shape), type.shape));
  const Value bits = mix(key + cast(position, DType::kU64) * kSpacing) >> (64 - digits);
  // Vector units convert signed integers, and narrow ones best.
  const Value whole = cast(bits, is_double ? DType::kI64 : DType::kI32);
  return cast(whole, is_double ? DType::kF64 : DType::kF32) * std::ldexp(1.0, -digits);
}

void require_float(DType dtype) {
  if (!is_float(dtype)) fail(format("it would draw numbers of type {}", dtype), "use a float type");
}

}  // namespace

std::pair<Value, Value> seed_and_run(ir::Builder& builder, Seed seed) {
  const Value state =
      builder.call({"random_key", {{DType::kU64, {2}}}}, {}, seed ? Ints{*seed} : Ints())[0];
  return {slice_at(state, 0, 0), slice_at(state, 0, 1)};
}

Value random_uniform(ir::Builder& builder, const ir::Type& type, double low, double high,
                     Seed seed) {
  require_float(type.dtype);
  const Value drawn =
      cast(fractions(new_key(builder, seed), type) * (high - low) + low, type.dtype);
  // Rounding can reach the bound.
  return select(equal(drawn, high), low, drawn);
}

// The Box-Muller transform.
Value random_normal(ir::Builder& builder, const ir::Type& type, double mean, double deviation,
                    Seed seed) {
  require_float(type.dtype);
  const Value key = new_key(builder, seed);
  const Value radius = sqrt(log(1 - fractions(key, type)) * -2);
  const Value angle = fractions(mix(~key), type) * (2 * std::numbers::pi);
  return cast(radius * cos(angle) * deviation + mean, type.dtype);
}

Value bernoulli(Value probabilities, Seed seed) {
  const Value wide = widen(probabilities);
  return fractions(new_key(wide.builder(), seed), wide.type()) < wide;
}

Value multinomial(Value logits, const Expr& samples, Seed seed) {
  ir::Builder& builder = logits.builder();
  const Value wide = cast(logits, DType::kF64);
  const Shape shape = {logits.dim(0), checked_size(builder, samples, "the number of samples")};
  return classes_at(exp(wide - reduce_max(wide, {1}, ir::kKeepDims)),
                    fractions(new_key(builder, seed), {DType::kF64, shape}));
}

Value classes_at(Value weights, Value fractions) {
  const Value totals = cumulative_sum(weights, 1);
  const Value targets = fractions * unsqueeze(slice_at(totals, 1, -1), {1});
  const Value passed = unsqueeze(totals, {1}) <= unsqueeze(targets, {2});
  return minimum(reduce_sum(cast(passed, DType::kI64), {2}),
                 weights.builder().dim(weights.dim(1) - 1));
}

}  // namespace foothill::nn

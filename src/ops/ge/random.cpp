// Random numbers. The stateless operators give the same for the same inputs. The others give new
// ones in each run: a series that repeats if either seed is not 0, and otherwise never does.
#include "nn/random.h"

#include "nn/indexing.h"
#include "nn/philox.h"
#include "nn/selection.h"
#include "nn/sequence.h"
#include "nn/shape.h"
#include "nn/slice.h"
#include "ops/ge/common.h"

namespace foothill::ops::ge {
namespace {

using nn::Philox;
using Distribution = Value (Philox::*)(const ir::Type&) const;

constexpr std::string_view kRandomOps = "random_ops.h";
constexpr std::string_view kStatelessOps = "stateless_random_ops.h";
constexpr DTypeSet kWords = kIndices | DTypeSet{DType::kU32, DType::kU64};
constexpr int64_t kByteBits = 8;
// Odd, so that its multiples are all different, and far apart.
constexpr uint64_t kSpacing = 0x9E3779B97F4A7C15;

ir::Shape shape_from(Value sizes) {
  return nn::checked_sizes(sizes.builder(), as_sizes(sizes), "the shape");
}

Value word(Value x, std::string_view name) { return cast(nn::as_scalar(x, name), DType::kU64); }

Value word_at(Value x, int64_t position) {
  return cast(nn::slice_at(reshape(x, {x.count()}), 0, position), DType::kU64);
}

Philox next_series(ir::Builder& builder, int64_t seed, int64_t seed2) {
  const auto [key, run] =
      nn::seed_and_run(builder, seed != 0 || seed2 != 0 ? nn::Seed(seed) : std::nullopt);
  return {key, builder.scalar(DType::kU64, 0), run * kSpacing + static_cast<uint64_t>(seed2)};
}

Philox given_series(Value key, Value counter, Value alg) {
  constexpr int64_t kPhilox = 1;
  constexpr int64_t kAutomatic = 3;
  const Expr algorithm = as_size(alg, "alg");
  key.builder().require(is_equal(algorithm, kPhilox) + is_equal(algorithm, kAutomatic), [] {
    return Problem{"alg does not choose Philox", "set it to 1 (Philox) or 3 (automatic)"};
  });
  return {word(key, "key"), word_at(counter, 0), word_at(counter, 1)};
}

// A seed of -1 with an offset of 0 asks for a random seed.
Philox series_at(Value seed, Value offset) {
  ir::Builder& builder = seed.builder();
  Philox series{word(seed, "seed"), builder.scalar(DType::kU64, 0), word(offset, "offset")};
  const Value is_unseeded = equal(~series.key, 0) & equal(series.counter_high, 0);
  const std::optional<Tensor> known = try_constant(is_unseeded);
  if (!known || known->at(0).as_bool()) {
    series.key = select(is_unseeded, nn::seed_and_run(builder, std::nullopt).first, series.key);
  }
  return series;
}

Value integers(const Philox& series, Value shape, Value low, Value high) {
  const ir::Shape sizes = shape_from(shape);
  low = nn::as_scalar(low, "the least value");
  high = nn::as_scalar(high, "the bound");
  shape.builder().require(as_sizes(low < high)[0] + is_equal(product(sizes), 0), [] {
    return Problem{"the range of its integers is empty", "make the minimum less than the maximum"};
  });
  return series.integers(sizes, low, high);
}

Value bernoulli(const Philox& series, const ir::Shape& shape, Value probability) {
  const Value wide = widen(probability);
  const Value spread = wide.count() == 1 ? reshape(wide, {}) : broadcast_to(wide, shape);
  return series.uniform({wide.dtype(), shape}) < spread;
}

Expr mask_bytes(const Expr& bits) {
  constexpr int64_t kAlignment = 128;
  return ceil_div(bits, kAlignment) * (kAlignment / kByteBits);
}

Value dropout_mask(const Philox& series, Value shape, Value keep) {
  const ir::Shape bits = {mask_bytes(product(shape_from(shape))), kByteBits};
  const Value kept = cast(bernoulli(series, bits, nn::as_scalar(keep, "prob")), DType::kI32);
  Value bytes = nn::slice_at(kept, 1, 0);
  for (int64_t bit = 1; bit < kByteBits; ++bit) bytes = bytes | (nn::slice_at(kept, 1, bit) << bit);
  return cast(bytes, DType::kU8);
}

Value apply_mask(Value x, Value mask, Value keep) {
  const ir::Shape bits = {mask_bytes(x.count()), kByteBits};
  const Value bytes = nn::with_shape(mask, {bits[0]}, "mask");
  const Value weights = x.builder().ints({1, 2, 4, 8, 16, 32, 64, 128}, DType::kU8);
  const Value flags = reshape(unsqueeze(bytes, {1}) & weights, {bits[0] * kByteBits});
  const Value kept = view(flags, x.shape(), {flatten(coordinates_of(x.shape()), x.shape())});
  const Value wide = widen(x);
  const Value scaled = wide / cast(nn::as_scalar(keep, "keep_prob"), wide.dtype());
  return cast(select(equal(kept, 0), 0, scaled), x.dtype());
}

Value permutation(const Philox& series, const Expr& count, int64_t layout, DType dtype) {
  if (layout != 0) fail_choice("layout", format("{}", layout), "0, which is dense");
  return cast(series.permutation(nn::checked_size(series.key.builder(), count, "n")), dtype);
}

Value multinomial(Value logits, Value count, DType dtype, int64_t seed, int64_t seed2) {
  if (logits.rank() != 2) fail(format("logits is {}", logits), "give it as [batch, classes]");
  ir::Builder& builder = logits.builder();
  const Expr samples = nn::checked_size(builder, as_size(count, "num_samples"), "num_samples");
  const Value wide = cast(logits, DType::kF64);
  const Value fractions =
      next_series(builder, seed, seed2).uniform({DType::kF64, {logits.dim(0), samples}});
  const Value weights = exp(wide - reduce_max(wide, {1}, ir::kKeepDims));
  return cast(nn::classes_at(weights, fractions), index_type(dtype, "dtype"));
}

Value weighted_draws(Value x, Value seed, Value offset, int64_t samples, bool replacement) {
  if (x.rank() == 1) {
    return squeeze(weighted_draws(unsqueeze(x, {0}), seed, offset, samples, replacement), {0});
  }
  if (x.rank() != 2) fail(format("x is {}", x), "give it as [classes] or [batch, classes]");
  const Philox series = series_at(seed, offset);
  const Value weights = cast(x, DType::kF64);
  const Expr count = nn::checked_size(x.builder(), samples, "numsamples");
  if (replacement) return nn::classes_at(weights, series.uniform({DType::kF64, {x.dim(0), count}}));
  // Each class arrives after an exponential wait whose rate is its weight.
  const Value speeds = weights / -log(series.uniform(weights.type()));
  return nn::top_k(speeds, count, 1, nn::Extreme::kLargest).positions;
}

template <Distribution kDraw>
Value draw_given(Value shape, Value key, Value counter, Value alg, DType dtype) {
  return (given_series(key, counter, alg).*kDraw)({dtype, shape_from(shape)});
}

template <Distribution kDraw>
Value draw_next(Value shape, DType dtype, int64_t seed, int64_t seed2) {
  return (next_series(shape.builder(), seed, seed2).*kDraw)({dtype, shape_from(shape)});
}

OpBuilder define_stateless(OpList& ops, std::string_view type, std::string_view doc) {
  return define(ops, type, kStatelessOps, doc)
      .input("shape", kIndices)
      .input("key", {DType::kU64})
      .input("counter", {DType::kU64})
      .input("alg", kIndices)
      .output("y");
}

OpBuilder with_seeds(OpBuilder op) { return op.attr("seed", 0).attr("seed2", 0); }

OpBuilder define_shaped(OpList& ops, std::string_view type, std::string_view doc) {
  return define(ops, type, kRandomOps, doc).input("shape", kIndices).output("y");
}

const OpFamily kStateless([](OpList& ops) {
  define(ops, "StatelessRandomGetKeyCounter", kStatelessOps,
         "Scrambles two seeds into a key and a counter, as TensorFlow does.")
      .input("seed", kIndices)
      .output("key")
      .output("counter")
      .lower([](Value seeds) {
        seeds = nn::with_shape(seeds, {2}, "seed");
        const Philox series = Philox::from_seeds(word_at(seeds, 0), word_at(seeds, 1));
        return Values{reshape(series.key, {1}),
                      nn::stack({series.counter_low, series.counter_high}, 0)};
      });
  define_stateless(ops, "StatelessRandomUniformV2", "TensorFlow's Philox numbers in [0, 1).")
      .attr("dtype", DType::kF32)
      .lower(draw_given<&Philox::uniform>);
  define_stateless(ops, "StatelessRandomNormalV2", "TensorFlow's Philox standard normal numbers.")
      .attr("dtype", DType::kF32)
      .lower(draw_given<&Philox::normal>);
  define_stateless(ops, "StatelessTruncatedNormalV2",
                   "Standard normal numbers from -2 to 2: TensorFlow's distribution, but not its "
                   "numbers.")
      .attr("dtype", DType::kF32)
      .lower(draw_given<&Philox::truncated_normal>);
  define_stateless(ops, "StatelessRandomUniformIntV2",
                   "TensorFlow's Philox integers in [minval, maxval).")
      .input("minval", kWords)
      .input("maxval", kWords)
      .lower([](Value shape, Value key, Value counter, Value alg, Value low, Value high) {
        return integers(given_series(key, counter, alg), shape, low, high);
      });

  define_shaped(ops, "StatelessBernoulli",
                "1 with the probability `prob`, which is broadcast, and else 0. A seed of -1 with "
                "an offset of 0 stands for a random seed.")
      .input("prob", kFloats)
      .input("seed", kIndices)
      .input("offset", kIndices)
      .attr("dtype", DType::kF32)
      .lower([](Value shape, Value probability, Value seed, Value offset, DType dtype) {
        return cast(bernoulli(series_at(seed, offset), shape_from(shape), probability), dtype);
      });
  define(ops, "StatelessRandperm", kRandomOps,
         "0 to n - 1 in random order. The seed is read as in StatelessBernoulli.")
      .input("n", kIndices)
      .input("seed", kIndices)
      .input("offset", kIndices)
      .output("y")
      .attr("layout", 0)
      .attr("dtype", DType::kI64)
      .lower([](Value n, Value seed, Value offset, int64_t layout, DType dtype) {
        return permutation(series_at(seed, offset), as_size(n, "n"), layout, dtype);
      });
  define(ops, "MultinomialWithReplacement", kRandomOps,
         "Classes drawn in proportion to the weights in each row of x, as in PyTorch. The seed is "
         "read as in StatelessBernoulli.")
      .input("x", kFloats)
      .input("seed", kIndices)
      .input("offset", kIndices)
      .output("y")
      .required_attr<int64_t>("numsamples")
      .attr("replacement", false)
      .lower(weighted_draws);
});

const OpFamily kStateful([](OpList& ops) {
  with_seeds(define_shaped(ops, "RandomUniform", "New numbers in [0, 1) in each run.")
                 .required_attr<DType>("dtype"))
      .lower(draw_next<&Philox::uniform>);
  with_seeds(define_shaped(ops, "RandomStandardNormal", "New standard normal numbers in each run.")
                 .required_attr<DType>("dtype"))
      .lower(draw_next<&Philox::normal>);
  with_seeds(define_shaped(ops, "TruncatedNormal",
                           "New standard normal numbers from -2 to 2 in each run."))
      .attr("dtype", DType::kF32)
      .lower([](Value shape, int64_t seed, int64_t seed2, DType dtype) {
        return draw_next<&Philox::truncated_normal>(shape, dtype, seed, seed2);
      });
  with_seeds(define_shaped(ops, "RandomUniformInt", "New integers in [min, max) in each run."))
      .input("min", kWords)
      .input("max", kWords)
      .lower([](Value shape, Value low, Value high, int64_t seed, int64_t seed2) {
        return integers(next_series(shape.builder(), seed, seed2), shape, low, high);
      });
  with_seeds(define_unary(ops, "RandomShuffle", kRandomOps,
                          "x in a new order along its first axis in each run."))
      .lower([](Value x, int64_t seed, int64_t seed2) {
        if (x.rank() == 0) return x;
        const Value order = next_series(x.builder(), seed, seed2).permutation(x.dim(0));
        return nn::take(x, order, 0, nn::Negative::kIsOutside);
      });
  define(ops, "Randperm", kRandomOps, "0 to n - 1 in a new order in each run. It has no seed.")
      .output("out")
      .required_attr<int64_t>("n")
      .attr("layout", 0)
      .attr("dtype", DType::kI64)
      .lower([](const OpContext& context, int64_t n, int64_t layout, DType dtype) {
        return permutation(next_series(context.builder, 0, 0), n, layout, dtype);
      });
  with_seeds(
      define(ops, "Multinomial", kRandomOps,
             "New classes in each run, drawn from each row of unnormalised log-probabilities.")
          .attr("dtype", DType::kI64))
      .input("logits", kFloats)
      .input("num_samples", kIndices)
      .output("y")
      .lower(multinomial);
});

const OpFamily kDropout([](OpList& ops) {
  with_seeds(define_shaped(ops, "DropOutGenMask",
                           "A new mask for DropOutDoMask in each run. Each bit is set with the "
                           "probability `prob`."))
      .input("prob", kFloats)
      .lower([](Value shape, Value keep, int64_t seed, int64_t seed2) {
        return dropout_mask(next_series(shape.builder(), seed, seed2), shape, keep);
      });
  define_shaped(ops, "StatelessDropOutGenMask",
                "The mask of DropOutGenMask that the seeds and `offset`, of one or two numbers, "
                "decide.")
      .input("prob", kFloats)
      .input("seed", kIndices)
      .input("seed1", kIndices)
      .optional_input("offset", kIndices)
      .lower([](Value shape, Value keep, Value seed, Value seed1, std::optional<Value> offset) {
        Philox series{word(seed, "seed"), shape.builder().scalar(DType::kU64, 0),
                      word(seed1, "seed1") * kSpacing};
        if (offset) {
          // As the high half of the counter, close offsets never give overlapping numbers.
          series.counter_high = series.counter_high + word_at(*offset, -1);
          series.counter_low = word_at(*offset, 0);
        }
        return dropout_mask(series, shape, keep);
      });
  define(ops, "DropOutDoMask", kNormOps,
         "x / keep_prob where the mask has a bit set, and else 0. Element i has bit i % 8, from "
         "the lowest, of byte i / 8, and the mask is padded to a multiple of 128 bits.")
      .input("x", kFloats)
      .input("mask", {DType::kU8})
      .input("keep_prob", kFloats)
      .output("y")
      .lower(apply_mask);
  define_unary(ops, "Dropout", kRandomOps,
               "x, unchanged: this is Caffe's layer, which GE removes for inference. To train, use "
               "DropOutGenMask and DropOutDoMask. Refuses any `scale_train`, `alpha` or `beta` "
               "but the default.",
               kFloats)
      .attr("dropout_ratio", 0.5)
      .attr("scale_train", true)
      .attr("alpha", 1.0)
      .attr("beta", 0.0)
      .lower([](Value x, double, bool scale_train, double alpha, double beta) {
        if (scale_train && alpha == 1 && beta == 0) return x;
        fail_unsupported("its scaling by scale_train, alpha and beta is not defined",
                         "leave them at their defaults, and scale with Muls");
      });
});

}  // namespace
}  // namespace foothill::ops::ge

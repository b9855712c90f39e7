// Random numbers. Each run draws new ones. With a seed, the series of runs is the same whenever
// the program is compiled, on any machine and with any number of threads.
#pragma once

#include <optional>
#include <utility>

#include "ir/ops.h"

namespace foothill::nn {

using Seed = std::optional<int64_t>;

// Two uint64 scalars: the seed, or a random one, and how often this has run before.
std::pair<ir::Value, ir::Value> seed_and_run(ir::Builder& builder, Seed seed);

// From `low` up to, but not including, `high`. The type is a float.
ir::Value random_uniform(ir::Builder& builder, const ir::Type& type, double low, double high,
                         Seed seed);
ir::Value random_normal(ir::Builder& builder, const ir::Type& type, double mean, double deviation,
                        Seed seed);
// True with each given probability.
ir::Value bernoulli(ir::Value probabilities, Seed seed);
// From unnormalised log-probabilities [batch, classes] to int64 classes [batch, samples].
ir::Value multinomial(ir::Value logits, const Expr& samples, Seed seed);
// For each of `fractions` [batch, samples], which lie in [0, 1), the int64 class that it falls in
// when those of `weights` [batch, classes] share that range.
ir::Value classes_at(ir::Value weights, ir::Value fractions);

}  // namespace foothill::nn

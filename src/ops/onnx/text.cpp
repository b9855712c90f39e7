// TfIdfVectorizer, on integer tokens.
#include <algorithm>
#include <map>
#include <utility>

#include "ops/onnx/common.h"

namespace foothill::onnx {
namespace {

using graph::Floats;

// The n-grams to count, in the form that the routine `count_ngrams` takes.
struct Trie {
  Ints edges;
  Ints columns = {-1};
};

// Each n-gram whose length is wanted, and its column. `starts[n - 1]` is where those of length n
// begin in `pool`.
std::map<Ints, int64_t> wanted_ngrams(const Ints& pool, Ints starts, const Ints& columns,
                                      int64_t shortest, int64_t longest) {
  const auto require_fit = [](bool fits) {
    if (fits) return;
    fail("pool_int64s, ngram_counts and ngram_indexes do not describe the same n-grams",
         "give the start of each length in the pool, and an index of 0 or more for each n-gram");
  };
  starts.push_back(std::ssize(pool));
  require_fit(starts[0] >= 0 && std::ranges::is_sorted(starts) && std::ranges::min(columns) >= 0);
  std::map<Ints, int64_t> ngrams;
  size_t number = 0;
  for (int64_t length = 1; length < std::ssize(starts); ++length) {
    require_fit((starts[length] - starts[length - 1]) % length == 0);
    for (int64_t at = starts[length - 1]; at < starts[length]; at += length, ++number) {
      require_fit(number < columns.size());
      if (length < shortest || length > longest) continue;
      ngrams[Ints(pool.begin() + at, pool.begin() + at + length)] = columns[number];
    }
  }
  return ngrams;
}

// Nodes are numbered level by level, which leaves the edges sorted.
Trie make_trie(const std::map<Ints, int64_t>& ngrams) {
  Trie trie;
  std::vector<std::pair<decltype(ngrams.begin()), int64_t>> unfinished;
  for (auto ngram = ngrams.begin(); ngram != ngrams.end(); ++ngram)
    unfinished.emplace_back(ngram, 0);
  for (size_t level = 0; !unfinished.empty(); ++level) {
    for (auto& [ngram, node] : unfinished) {
      const int64_t token = ngram->first[level];
      if (trie.edges.empty() || trie.edges.end()[-2] != node || trie.edges.back() != token) {
        trie.edges.insert(trie.edges.end(), {node, token});
        trie.columns.push_back(-1);
      }
      node = std::ssize(trie.columns) - 1;
      if (ngram->first.size() == level + 1) trie.columns.back() = ngram->second;
    }
    std::erase_if(unfinished,
                  [&](const auto& entry) { return entry.first->first.size() == level + 1; });
  }
  return trie;
}

Value weighted(Value counts, const Floats& weights, const Ints& columns) {
  if (weights.empty()) return counts;
  require_entries("weights", weights.size(), columns.size());
  const Tensor factors = Tensor::full(DType::kF32, {counts.dim(-1).offset()}, 0);
  std::map<int64_t, double> assigned;
  for (size_t i = 0; i < columns.size(); ++i) {
    if (assigned.try_emplace(columns[i], weights[i]).first->second != weights[i]) {
      fail_unsupported(format("n-grams of different weights share the index {}", columns[i]),
                       "give each its own index");
    }
    factors.set(columns[i], weights[i]);
  }
  return counts * counts.builder().constant(factors);
}

Value tf_idf(Value x, const std::string& mode, int64_t shortest, int64_t longest, int64_t skips,
             const Ints& starts, const Ints& columns, const Ints& pool,
             const graph::Strings& string_pool, const Floats& weights) {
  enum class Mode : uint8_t { kCounts, kPresence, kWeightedCounts };
  const Mode meaning = choice<Mode>(
      "mode", mode,
      {{"TF", Mode::kCounts}, {"IDF", Mode::kPresence}, {"TFIDF", Mode::kWeightedCounts}});
  if (!string_pool.empty()) {
    fail_unsupported("n-grams of strings are not supported", "turn tokens into integers first");
  }
  if (shortest < 1 || longest < shortest || skips < 0 || columns.empty()) {
    fail(format("it counts {} n-grams of {} to {} tokens, skipping up to {}", columns.size(),
                shortest, longest, skips),
         "give at least one n-gram, lengths of 1 or more in order, and a skip of 0 or more");
  }
  if (x.rank() > 2) fail(format("X is {}", x), "give it rank 1 or 2");
  ir::Builder& builder = x.builder();
  const Trie trie = make_trie(wanted_ngrams(pool, starts, columns, shortest, longest));
  const int64_t width = (Expr(std::ranges::max(columns)) + 1).offset();
  const Value rows = cast(x.rank() == 2 ? x : reshape(x, {1, x.count()}), DType::kI64);
  Value counts =
      builder.call({"count_ngrams", {{DType::kF32, {rows.dim(0), width}}}},
                   {rows, builder.ints(trie.edges), builder.ints(trie.columns)}, {width, skips})[0];
  if (x.rank() < 2) counts = squeeze(counts, {0});
  if (meaning == Mode::kCounts) return counts;
  return weighted(meaning == Mode::kPresence ? minimum(counts, 1) : counts, weights, columns);
}

const OpFamily kText([](OpList& ops) {
  ops.onnx("TfIdfVectorizer", 9)
      .input("X", kIndices)
      .output("Y")
      .required_attr<std::string>("mode")
      .required_attr<int64_t>("min_gram_length")
      .required_attr<int64_t>("max_gram_length")
      .required_attr<int64_t>("max_skip_count")
      .required_attr<Ints>("ngram_counts")
      .required_attr<Ints>("ngram_indexes")
      .attr("pool_int64s", Ints())
      .attr("pool_strings", graph::Strings())
      .attr("weights", Floats())
      .lower(tf_idf);
});

}  // namespace
}  // namespace foothill::onnx

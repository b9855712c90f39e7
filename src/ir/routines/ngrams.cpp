// Counts the n-grams of token sequences.
#include <algorithm>
#include <array>

#include "ir/routine.h"

namespace foothill::ir {
namespace {

// (tokens[rows, length], edges[2 * n], columns[n + 1]), all int64. The edges are a trie's, as
// (parent, token) in increasing order; the root is node 0, and edge i leads to node i + 1. A node's
// column is where its n-gram is counted, or -1. The parameters are the number of columns and the
// most tokens to skip between neighbours. Gives float32 counts.
Tensors count_ngrams(const RoutineArguments& arguments) {
  using Edge = std::array<int64_t, 2>;
  const Tensor& tokens = arguments.operands[0];
  const std::span edges(reinterpret_cast<const Edge*>(arguments.operands[1].data()),
                        arguments.operands[1].size() / 2);
  const std::span<const int64_t> columns = arguments.operands[2].elements<const int64_t>();
  const int64_t length = tokens.shape()[1];
  const int64_t width = arguments.parameters[0];
  const int64_t longest_step = std::min(arguments.parameters[1], length) + 1;

  const Tensor result(DType::kF32, {tokens.shape()[0], width});
  std::ranges::fill(result.elements<float>(), 0);
  for (int64_t row = 0; row * length < tokens.size(); ++row) {
    const int64_t* text = tokens.elements<int64_t>().data() + row * length;
    float* counts = result.elements<float>().data() + row * width;
    for (int64_t step = 1; step <= longest_step; ++step) {
      for (int64_t start = 0; start < length; ++start) {
        int64_t node = 0;
        for (int64_t at = start; at < length; at += step) {
          const Edge wanted = {node, text[at]};
          const auto edge = std::ranges::lower_bound(edges, wanted);
          if (edge == edges.end() || *edge != wanted) break;
          node = edge - edges.begin() + 1;
          // A single token has no gaps, so it counts for the first step alone.
          if (columns[node] >= 0 && (step == 1 || at > start)) ++counts[columns[node]];
        }
      }
    }
  }
  return {result};
}

const Routine kCountNgrams("count_ngrams", count_ngrams);

}  // namespace
}  // namespace foothill::ir

#include "ir/dot.h"

#include <cstring>
#include <utility>

namespace foothill::ir {

std::optional<Dot> find_dot(DType left, DType word) {
  for (const Dot& dot : {kByteQuads, kBytePairs, kBf16Pairs, kBf16Singles}) {
    if (dot.left == left && dot.word == word) return dot;
  }
  return std::nullopt;
}

Tensor unpack_words(const Dot& dot, const Tensor& words, int64_t rows) {
  Ints shape = words.shape();
  const int64_t word_rows = std::exchange(shape[shape.size() - 2], rows);
  Tensor result(dot.right, shape);
  const int64_t columns = shape.back();
  const size_t size = size_of(dot.right);
  for (int64_t i = 0; i < result.size(); ++i) {
    const int64_t matrix = i / columns / rows;
    const int64_t row = i / columns % rows;
    const int64_t word = (matrix * word_rows + row / dot.group()) * columns + i % columns;
    const int64_t source = word * dot.group() + row % dot.group();
    std::memcpy(result.data() + i * size, words.data() + source * size, size);
  }
  return result;
}

}  // namespace foothill::ir

#include "loops/tile.h"

namespace foothill::loops {

TileShape choose_tile(const VectorUnit& unit, DType dtype, const Expr& columns) {
  const int lanes = unit.lanes(dtype);
  // A quarter of the registers is left for a row of the panel and a broadcast element.
  const int accumulators = unit.registers * 3 / 4;
  const int widest = accumulators / 6;
  int vectors = widest;
  if (const auto count = columns.constant()) {
    // A narrower tile loads more for each multiply, so it has to save on padding to win.
    const auto cost = [&](int64_t candidate) {
      const int64_t width = candidate * lanes;
      const int64_t padded = (*count + width - 1) / width * width;
      return static_cast<double>(padded) * (1.0 + 0.4 / static_cast<double>(candidate));
    };
    for (int candidate = widest - 1; candidate >= 1; --candidate) {
      if (cost(candidate) < cost(vectors)) vectors = candidate;
    }
    // One vector more leaves room for only four rows, which is also slower.
    if (widest == 4 && cost(widest + 1) * 1.08 < cost(vectors)) vectors = widest + 1;
  }
  return {std::min(accumulators / vectors, kMostTileRows), vectors * lanes};
}

}  // namespace foothill::loops

// The shape of the register tile, which packing, scheduling and code generation must agree on.
#pragma once

#include "support/dtype.h"
#include "symbolic/expr.h"

namespace foothill::loops {

struct VectorUnit {
  int bits = 128;
  int registers = 16;
  // Instructions that sum the products within each 32 bits.
  bool has_short_dot = false;
  bool has_byte_dot = false;
  bool has_bf16_dot = false;

  int lanes(DType dtype = DType::kF32) const { return bits / 8 / static_cast<int>(size_of(dtype)); }
};

struct TileShape {
  int rows = 1;
  int columns = 1;  // The width of a panel of the right operand: a whole number of vectors.
};

inline constexpr int kMostTileRows = 8;
// Every tile height divides this, so blocks of such rows end on a whole tile.
inline constexpr int kTileRowMultiple = 24;

TileShape choose_tile(const VectorUnit& unit, DType dtype, const Expr& columns);

}  // namespace foothill::loops

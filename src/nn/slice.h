// Parts of a tensor, chosen by sizes. These may come straight from `ir::as_sizes`.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "ir/ops.h"

namespace foothill::nn {

// `count` positions along an axis, from `first`, `step` apart.
struct Stride {
  Expr first;
  Expr count;
  Expr step = 1;
};

// Python's x[start:stop:step] along one axis: a negative bound counts from the end, and bounds
// are clamped. The step may have either sign.
ir::Value strided_slice(ir::Value x, int64_t axis, const std::optional<Expr>& start,
                        const std::optional<Expr>& stop, const Expr& step = 1);
// The positions that it takes.
Stride strided_range(ir::Value x, int64_t axis, const std::optional<Expr>& start,
                     const std::optional<Expr>& stop, const Expr& step);
// The way back: a tensor of `shape` with `values` at these positions, and elsewhere `background`
// or 0.
ir::Value spread_slice(ir::Value values, const ir::Shape& shape, const std::vector<Stride>& strides,
                       std::optional<ir::Value> background = {});
// Python's x[position] along one axis, which goes away. A position outside it is an error.
ir::Value slice_at(ir::Value x, int64_t axis, const Expr& position);
ir::Value flip(ir::Value x, const Ints& axes);
// NumPy's roll along one axis.
ir::Value roll(ir::Value x, int64_t axis, const Expr& shift);

// The sizes must add up to that of the axis.
ir::Values split(ir::Value x, int64_t axis, const Exprs& sizes);
// The axis must divide evenly.
ir::Values split_evenly(ir::Value x, int64_t axis, int64_t parts);

// Of the last two axes, which become one. A positive offset is above the main diagonal.
ir::Value diagonal(ir::Value x, int64_t offset = 0);

enum class Triangle : uint8_t { kLower, kUpper };

// Zeroes all of each matrix but one triangle, which includes the diagonal at `offset`.
ir::Value triangular(ir::Value x, Triangle keep, const Expr& offset = 0);

}  // namespace foothill::nn

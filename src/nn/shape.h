// Changes of shape and of the order of elements. Sizes may come straight from `ir::as_sizes`:
// whatever is not known about them now is checked at run time.
#pragma once

#include <cstdint>
#include <string_view>

#include "ir/ops.h"

namespace foothill::nn {

// Requires that no size is negative, and gives them in a form that shows it. `what` names them
// in the error: "the shape".
Expr checked_size(ir::Builder& builder, const Expr& size, std::string_view what);
ir::Shape checked_sizes(ir::Builder& builder, const Exprs& sizes, std::string_view what);

// Requires that x, the input called `name`, has this shape, and gives it in those terms.
ir::Value with_shape(ir::Value x, const ir::Shape& shape, std::string_view name);

// What a 0 in a requested shape means.
enum class Zero : uint8_t {
  kIsEmpty,
  kCopiesSize,      // That of the same axis of x.
  kCopiesIfItFits,  // The same, unless x is empty and the result would then not be.
};

// One of the sizes may be -1, for whatever is left.
ir::Value reshape_inferring(ir::Value x, const Exprs& sizes, Zero zero);
// Axes `first` to `last`, inclusive, become one.
ir::Value merge_axes(ir::Value x, int64_t first, int64_t last);
// The axes before `axis` become the rows and the rest the columns. `axis` may equal the rank.
ir::Value flatten_to_matrix(ir::Value x, int64_t axis);
// Removes every axis of size 1. The rank then depends on sizes, so this specialises on them.
ir::Value squeeze_all(ir::Value x);
// Broadcasts x and `sizes` against each other.
ir::Value expand(ir::Value x, const Exprs& sizes);
// NumPy's tile: the shorter of x's shape and `repeats` gains leading ones.
ir::Value tile(ir::Value x, const Exprs& repeats);
// Joins tensors of one shape along a new axis.
ir::Value stack(const ir::Values& parts, int64_t axis);
ir::Value swap_last_axes(ir::Value x);
// The other axes keep their order.
ir::Value move_axis(ir::Value x, int64_t from, int64_t to);

// How channels split: into [row, column, channel] (DCR) or [channel, row, column] (CRD).
enum class BlockOrder : uint8_t { kChannelLast, kChannelFirst };

// On [batch, channels, height, width].
ir::Value depth_to_space(ir::Value x, int64_t block, BlockOrder order = BlockOrder::kChannelLast);
ir::Value space_to_depth(ir::Value x, int64_t block);

// Fails unless x has at least two axes.
void require_matrices(ir::Value x);

}  // namespace foothill::nn

// Elements chosen by tensors of indices, of any integer type. An index outside its axis is an
// error at run time.
#pragma once

#include <cstdint>
#include <functional>

#include "ir/ops.h"

namespace foothill::nn {

enum class Negative : uint8_t { kIsOutside, kCountsFromEnd };

// NumPy's take: `axis` of x is replaced by the axes of `indices`. The first `batch_dims` axes are
// shared by both, as in TensorFlow's gather.
ir::Value take(ir::Value x, ir::Value indices, int64_t axis, Negative negative,
               int64_t batch_dims = 0);

// The same with an index for each of several axes from `first`. They have one shape.
ir::Value take_jointly(ir::Value x, const ir::Values& indices, int64_t first, Negative negative);

// PyTorch's gather: the result has the shape of `indices`, which give the coordinate along `axis`.
ir::Value gather_elements(ir::Value x, ir::Value indices, int64_t axis, Negative negative);
// Its requirement: `indices` has the rank of x, and is no longer along any other axis.
void require_indices_fit(ir::Value x, ir::Value indices, int64_t axis);

// The last axis of `indices` holds coordinates along the axes of x that follow the batch axes.
ir::Value gather_nd(ir::Value x, ir::Value indices, Negative negative, int64_t batch_dims = 0);

// Adds `axis`, of size `depth`, which holds `on` at each index and `off` elsewhere. Those have one
// element each. Here an index outside the axis is no error, and gives `off` throughout.
ir::Value one_hot(ir::Value indices, const Expr& depth, ir::Value on, ir::Value off, int64_t axis,
                  Negative negative);

// Reverses the first `lengths[i]` elements along `time_axis` of each slice i along `batch_axis`.
ir::Value reverse_sequences(ir::Value x, ir::Value lengths, int64_t batch_axis, int64_t time_axis);

// Fails at run time unless every element of `condition` is true.
void require_all(ir::Value condition, const std::function<Problem()>& problem);

}  // namespace foothill::nn

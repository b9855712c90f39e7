// Elements chosen by their values. Positions are int64. A NaN counts as above every number.
#pragma once

#include <cstdint>

#include "ir/ops.h"

namespace foothill::nn {

enum class Extreme : uint8_t { kLargest, kSmallest };

struct TopK {
  ir::Value values;
  ir::Value positions;
};

// The `k` most extreme elements along `axis`, in order. Of equal ones the earlier comes first.
TopK top_k(ir::Value x, const Expr& k, int64_t axis, Extreme extreme);

// The coordinates of the elements that are not zero, as [rank, count].
ir::Value nonzero(ir::Value x);
// The slices along `axis` at which `mask`, a vector, is set. A short mask drops the rest.
ir::Value compress(ir::Value x, ir::Value mask, int64_t axis);

enum class Nans : uint8_t { kAreEqual, kDiffer };

struct Unique {
  ir::Value values;
  ir::Value first_positions;
  ir::Value inverse;  // For each slice of x, its position in `values`.
  ir::Value counts;
};

// The distinct slices along `axis`: sorted, or else in order of first appearance.
Unique unique(ir::Value x, int64_t axis, bool sorted, Nans nans = Nans::kAreEqual);
// The same, merging only slices that are next to each other. NaNs differ.
Unique unique_consecutive(ir::Value x, int64_t axis);

// Where each of `values` would be inserted to keep `sorted` in order along its last axis. The two
// agree in their other axes, or else `sorted` is a vector.
ir::Value search_sorted(ir::Value sorted, ir::Value values, bool after_equals);

// NumPy's repeat. `counts` has one element, or one for each slice along `axis`.
ir::Value repeat(ir::Value x, ir::Value counts, int64_t axis);

struct Suppression {
  ir::Value most_per_class;
  ir::Value overlap_threshold;  // Intersection over union, above which the worse box goes.
  std::optional<ir::Value> score_threshold;
};

// `boxes` is [batch, n, 4], each two opposite corners, and `scores` is [batch, classes, n]. Gives a
// row of (batch, class, box) for each box that is kept, best first within its class.
ir::Value non_max_suppression(ir::Value boxes, ir::Value scores, const Suppression& limits);

}  // namespace foothill::nn

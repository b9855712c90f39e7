#include "nn/statistics.h"

#include <cmath>

#include "nn/elementwise.h"
#include "nn/indexing.h"
#include "nn/reduction.h"
#include "nn/shape.h"

namespace foothill::nn {
namespace {

using ir::Value;

Value wide_norm(Value x, double p, const Ints& axes, bool keep_dims) {
  if (p == 2) return sqrt(reduce_sum(real_part(x * conjugate(x)), axes, keep_dims));
  if (p == 1) return reduce_sum(abs(x), axes, keep_dims);
  if (p == 0) return reduce_sum(cast(not_equal(x, 0), x.dtype()), axes, keep_dims);
  if (!std::isinf(p)) return pow(reduce_sum(pow(abs(x), p), axes, keep_dims), 1 / p);
  return p > 0 ? maximum(reduce_max(abs(x), axes, keep_dims), 0)
               : reduce_min(abs(x), axes, keep_dims);
}

}  // namespace

Ints or_all_axes(const Ints& axes, Value x) {
  return axes.empty() ? ir::axis_range(0, x.rank()) : axes;
}

Value lp_norm(Value x, double p, const Ints& axes, bool keep_dims) {
  return cast(wide_norm(as_real(x), p, axes, keep_dims), x.dtype());
}

Value l2_norm(Value x, const Ints& axes, bool keep_dims) { return lp_norm(x, 2, axes, keep_dims); }

Value log_sum(Value x, const Ints& axes, bool keep_dims) {
  return cast(log(reduce_sum(as_real(x), axes, keep_dims)), x.dtype());
}

Value variance(Value x, Value mean, const Ints& axes, int64_t correction, bool keep_dims) {
  const Value wide = as_real(x);
  const Value deviation = wide - broadcast_to(cast(mean, wide.dtype()), x.shape());
  Expr count = 1;
  for (const int64_t axis : ir::normalize_axes(axes, x.rank())) count = count * x.dim(axis);
  const Value freedom = maximum(cast(x.builder().dim(count), wide.dtype()) - correction, 0);
  return reduce_sum(deviation * deviation, axes, keep_dims) / freedom;
}

Value hardmax(Value x, const Ints& axes) {
  const int64_t axis = axes.front();
  const Value rows = merge_axes(x, axis, axes.back());
  const Value on = x.builder().scalar(x.dtype(), 1);
  const Value off = x.builder().scalar(x.dtype(), 0);
  // An empty axis has no maximum, but its result is simply empty.
  ir::Shape nonempty = rows.shape();
  nonempty[axis] = max(nonempty[axis], 1);
  const Value best = arg_max(padded_view(rows, nonempty, coordinates_of(nonempty), off), axis);
  return reshape(one_hot(best, rows.dim(axis), on, off, axis, Negative::kIsOutside), x.shape());
}

}  // namespace foothill::nn

// Elementwise formulas that several operators share, and broadcasting beyond NumPy's rule.
#pragma once

#include <cstdint>

#include "ir/ops.h"

namespace foothill::nn {

// For what passes through a root or a logarithm: half types become float32, and integers float64.
ir::Value as_real(ir::Value x);

// start + weight * (end - start), which is exact at the weights 0 and 1.
ir::Value lerp(ir::Value start, ir::Value end, ir::Value weight);
// x * y, or 0 where x is 0, whatever y is.
ir::Value times_unless_zero(ir::Value x, ir::Value y);
// log(exp(a) + exp(b)), without overflow.
ir::Value log_add_exp(ir::Value a, ir::Value b);
// The greatest common divisor of the magnitudes.
ir::Value gcd(ir::Value a, ir::Value b);

// x, whose axes line up with those of `whole` from `axis` on, broadcast to its shape.
ir::Value broadcast_from_axis(ir::Value x, ir::Value whole, int64_t axis);
// The gradient of a broadcast: sums x over the axes along which `shape` would be stretched.
ir::Value sum_to_shape(ir::Value x, const ir::Shape& shape);

}  // namespace foothill::nn

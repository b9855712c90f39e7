// Special functions, as polynomials, exp and log, so that they vectorise and fuse. Each keeps the
// type of x, computes half types in float32, and gives C's or SciPy's values at poles.
//
// The relative error is a few ULPs. For negative x, lgamma and digamma are differences of two
// terms, so near their zeros there the error is relative to those terms instead.
#pragma once

#include "ir/ops.h"

namespace foothill::nn {

ir::Value erfc(ir::Value x);
ir::Value erfinv(ir::Value x);
ir::Value lgamma(ir::Value x);  // log(abs(gamma(x)))
ir::Value digamma(ir::Value x);

}  // namespace foothill::nn

// The meaning of each elementwise primitive, one element at a time.
#pragma once

#include "ir/primitive.h"

namespace foothill::ir {

// `dtype` is the operands' type. The result still has to be converted to the node's type, which
// rounds a float and wraps an integer. Not for cast, bitcast or select. A unary `op` ignores `b`.
Scalar apply(Op op, DType dtype, Scalar a, Scalar b);

}  // namespace foothill::ir

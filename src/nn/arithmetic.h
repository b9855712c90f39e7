// Elementwise arithmetic that takes more than one primitive.
#pragma once

#include "ir/ops.h"

namespace foothill::nn {

// x * factor, which builds nothing for a factor of 1.
ir::Value scaled(ir::Value x, double factor);

// -1, 0 or 1. A NaN and a negative zero stay as they are.
ir::Value sign(ir::Value x);

// These take any type.
ir::Value is_nan(ir::Value x);
ir::Value is_inf(ir::Value x);
ir::Value is_finite(ir::Value x);

// Python's // and %: the quotient rounds down, and the remainder has the sign of the divisor.
ir::Value floor_divide(ir::Value a, ir::Value b);
ir::Value floor_modulo(ir::Value a, ir::Value b);

// The exponent may have any numeric type. The result has the type of the base.
ir::Value power(ir::Value base, ir::Value exponent);

}  // namespace foothill::nn

// Reductions that take more than one primitive. No axes means that each element stands alone.
#pragma once

#include <cstdint>

#include "ir/ops.h"

namespace foothill::nn {

// Integers are summed in 64 bits, and their mean is truncated. The mean of no floats is NaN.
ir::Value mean(ir::Value x, const Ints& axes, bool keep_dims = false);
ir::Value log_sum_exp(ir::Value x, const Ints& axes, bool keep_dims = false);

// Over all of `axes` jointly.
ir::Value softmax(ir::Value x, const Ints& axes);
ir::Value log_softmax(ir::Value x, const Ints& axes);

enum class Tie : uint8_t { kFirst, kLast };

// int64 positions. As in NumPy, a NaN beats every number and an empty axis is an error.
ir::Value arg_max(ir::Value x, int64_t axis, bool keep_dims = false, Tie tie = Tie::kFirst);
ir::Value arg_min(ir::Value x, int64_t axis, bool keep_dims = false, Tie tie = Tie::kFirst);

}  // namespace foothill::nn

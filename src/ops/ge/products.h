// What the operators that multiply matrices share.
#pragma once

#include <utility>

#include "ops/ge/common.h"

namespace foothill::ops::ge {

// NumPy's matmul, plus `bias`, before any rounding: half types give float32, and int8 gives int32.
Value wide_product(Value x1, Value x2, std::optional<Value> bias, bool transpose_x1 = false,
                   bool transpose_x2 = false);
// Rounds such a product, or what was computed from it, for factors of type `dtype`.
Value rounded_product(Value product, DType dtype);

// The factors of a product or a convolution. `offset_x` is the code of x that stands for 0: with
// one, both become int32. `offset_w` is reserved.
std::pair<Value, Value> without_offsets(Value x, Value w, const std::optional<Value>& offset_w,
                                        int64_t offset_x);

}  // namespace foothill::ops::ge

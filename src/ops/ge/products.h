// What the operators that multiply matrices share.
#pragma once

#include "ops/ge/common.h"

namespace foothill::ops::ge {

// NumPy's matmul, plus `bias`, before any rounding: half types give float32, and int8 gives int32.
Value wide_product(Value x1, Value x2, std::optional<Value> bias, bool transpose_x1 = false,
                   bool transpose_x2 = false);
// Rounds such a product, or what was computed from it, for factors of type `dtype`.
Value rounded_product(Value product, DType dtype);

// Fails if there are quantisation offsets.
void refuse_offsets(const std::optional<Value>& offset_w, int64_t offset_x);

}  // namespace foothill::ops::ge

// Turns matmuls into dot matmuls (see ir/dot.h), with right operands in panels of `width` columns.
// Each declines a matmul that it would not make quicker.
#pragma once

#include "ir/builder.h"
#include "loops/tile.h"

namespace foothill::passes {

// The exact product of int32 matrices, if each is made of bytes less their zero points. Also of
// float32 matrices that are stored scales times those, which then rounds less often.
std::optional<ir::Value> multiply_bytes(ir::Value a, ir::Value b, const loops::VectorUnit& unit,
                                        int64_t width);

// The product of float32 matrices whose elements are first rounded to bfloat16.
std::optional<ir::Value> multiply_as_bf16(ir::Value a, ir::Value b, const loops::VectorUnit& unit,
                                          int64_t width);

}  // namespace foothill::passes

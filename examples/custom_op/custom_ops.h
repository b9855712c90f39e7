// The prototypes of the example's operators. `foothill gen-es` makes es_custom/ops.py from them.
#pragma once

#include "graph/operator_reg.h"

namespace ge {

// Adds two tensors of the same type.
REG_OP(PythonCompilableAddCustom)
    .INPUT(x, TensorType::NumberType())
    .INPUT(y, TensorType::NumberType())
    .OUTPUT(z, TensorType::NumberType())
    .OP_END_FACTORY_REG(PythonCompilableAddCustom)

    // The exponential moving average of a vector.
    REG_OP(MovingAverage)
    .INPUT(x, TensorType({DT_FLOAT}))
    .OUTPUT(y, TensorType({DT_FLOAT}))
    .ATTR(decay, Float, 0.5)
    .OP_END_FACTORY_REG(MovingAverage)

}  // namespace ge

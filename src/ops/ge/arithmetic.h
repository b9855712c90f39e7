// Rules of GE's arithmetic that several files of operators follow.
#pragma once

#include <string>

#include "ir/ops.h"

namespace foothill::ops::ge {

// PyTorch's rule: a complex type beats any other, any float beats any integer, and otherwise the
// result holds both.
DType promoted(DType a, DType b);

// The channel axis of x, by the `data_format` of BiasAdd or its gradient.
int64_t bias_axis(ir::Value x, const std::string& layout);

}  // namespace foothill::ops::ge

// A tensor's elements as numbers, whatever its type.
#pragma once

#include "support/tensor.h"

namespace foothill::tool {

// A narrow type holds codes. This gives the float32, int8 or uint8 that they stand for.
// Complex numbers become pairs of real ones.
Tensor decoded(const Tensor& tensor);

// Every code of a narrow type, in order.
Tensor all_codes(DType dtype);

// Absent unless `dtype` holds every element exactly.
Tensor converted_exactly(const Tensor& tensor, DType dtype);

}  // namespace foothill::tool

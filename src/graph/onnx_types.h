// ONNX's numbers for element types, which both files and operator attributes use.
#pragma once

#include <cstdint>

#include "support/dtype.h"

namespace foothill::graph {

// The newest opset of the default domain whose changes the operator definitions account for.
inline constexpr int64_t kNewestOnnxOpset = 29;

// From TensorProto.DataType. Fails, naming the type, if Foothill does not have it.
DType dtype_from_onnx(int64_t code);

}  // namespace foothill::graph

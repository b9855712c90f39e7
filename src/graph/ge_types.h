// GE's numbers for element types, which `ge::DataType`, ACL and Int attributes all use.
#pragma once

#include <cstdint>
#include <optional>

#include "support/dtype.h"

namespace foothill::graph {

// Nothing for a type that the engine does not have.
std::optional<DType> dtype_from_ge(int64_t number);
// The same, but fails with an error that lists the numbers.
DType require_dtype_from_ge(int64_t number);
// Fails for the narrow types.
int64_t to_ge(DType dtype);

}  // namespace foothill::graph

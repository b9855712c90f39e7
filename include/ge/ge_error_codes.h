// Status codes. Two headers have this name, and either one gives all of them.
#pragma once

#include <cstdint>

#include "../acl/error_codes/ge_error_codes.h"
#include "../graph/ge_error_codes.h"

// Operator headers reach this file, and clients may define SUCCESS and FAILED as macros before
// including those. So the two constants are in ge_api_error_codes.h instead.
namespace ge {

using Status = uint32_t;

}  // namespace ge

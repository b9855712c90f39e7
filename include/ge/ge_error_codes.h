// Status codes. Two headers have this name, and either one gives all of them.
#pragma once

#include <cstdint>

#include "../graph/ge_error_codes.h"

// Operator headers reach this file, and clients may define SUCCESS and FAILED as macros before
// including those. So the two constants are in ge_api_error_codes.h instead.
namespace ge {

using Status = uint32_t;

}  // namespace ge

constexpr uint32_t ACL_ERROR_GE_PARAM_INVALID = 145000;
constexpr uint32_t ACL_ERROR_GE_EXEC_MODEL_PATH_INVALID = 145002;
constexpr uint32_t ACL_ERROR_GE_EXEC_MODEL_ID_INVALID = 145003;
constexpr uint32_t ACL_ERROR_GE_EXEC_MODEL_DATA_SIZE_INVALID = 145006;
constexpr uint32_t ACL_ERROR_GE_DYNAMIC_BATCH_SIZE_INVALID = 145013;
constexpr uint32_t ACL_ERROR_GE_SHAPE_INVALID = 145021;

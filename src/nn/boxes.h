// Boxes, each four numbers along the last axis: the low corner and then the high one.
#pragma once

#include "ir/ops.h"

namespace foothill::nn {

// From the centre and then the sizes.
ir::Value corners_of(ir::Value boxes);

// `extra` is added to every side: 1 where coordinates count pixels and include both ends.
ir::Value box_area(ir::Value boxes, double extra);
ir::Value common_area(ir::Value a, ir::Value b, double extra);

}  // namespace foothill::nn

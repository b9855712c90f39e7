// The layout in which a register tile reads the right operand of a matmul.
#pragma once

#include "ir/builder.h"
#include "ir/dot.h"

namespace foothill::passes {

// The same values as `b`, read from a copy that is laid out [batch..., panel, k, column]. With a
// `dot`, they are cast to its right type and joined into words, and zeros fill the last word.
ir::Value through_panels(ir::Value b, int64_t width, const std::optional<ir::Dot>& dot = {});

}  // namespace foothill::passes

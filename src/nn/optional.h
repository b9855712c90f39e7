// Optionals: a tensor or a sequence that may be absent. The parts of the tuple are a bool scalar
// and, unless it is known to be absent, the element.
#pragma once

#include <optional>

#include "ir/ops.h"

namespace foothill::nn {

bool is_optional(ir::Value x);
ir::Value make_optional(ir::Builder& builder, std::optional<ir::Value> element);

// These take anything else as an optional that is present.
ir::Value has_element(ir::Value x);
// An absent one is an error.
ir::Value element_of(ir::Value x);

}  // namespace foothill::nn

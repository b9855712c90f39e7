#pragma once

#include "runtime/frame.h"
#include "runtime/plan.h"

namespace foothill::runtime {

// Divides a step among up to `threads` threads and runs it. Each element is computed the same way
// however the work is divided. Returns the error if an index was out of range.
std::optional<Error> launch(const Plan& plan, const KernelStep& step, Frame& frame, int threads);

}  // namespace foothill::runtime

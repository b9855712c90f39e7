#pragma once

#include "runtime/plan.h"

namespace foothill::passes {

// Works out when each buffer dies. A buffer that lives within one chain shrinks to a block of rows,
// and the others share slots of the arena.
void plan_memory(runtime::Plan& plan);

}  // namespace foothill::passes

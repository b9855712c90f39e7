// Fuses a program and plans its memory.
#pragma once

#include "loops/nest.h"
#include "runtime/plan.h"

namespace foothill::passes {

struct Schedule {
  // Complete but for its kernels, and the regions of its host steps.
  runtime::Plan plan;
  // The source of each kernel. They are all different.
  std::vector<loops::Nest> nests;
};

// The program's matmuls must have been packed for the same unit.
Schedule schedule(const ir::Program& program, const loops::VectorUnit& unit);

// The steps, and then the nests.
std::string to_string(const Schedule& schedule);

}  // namespace foothill::passes

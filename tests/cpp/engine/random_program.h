// Random programs of primitives, with inputs to run them on.
#pragma once

#include <vector>

#include "ir/program.h"

namespace foothill::testing {

struct RandomProgram {
  ir::Program program;
  std::vector<Tensors> input_sets;  // With different sizes for the symbols, 0 and 1 among them.
};

// Every value in it is exact whatever the order of its sums, or is an output that nothing else
// uses, so a comparison needs to allow only for the last step's rounding.
RandomProgram random_program(uint32_t seed);

}  // namespace foothill::testing

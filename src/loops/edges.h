// Padding that reflects or repeats bends an index near the ends of a row, and only there.
#pragma once

#include <vector>

#include "loops/nest.h"

namespace foothill::loops {

// Cuts the last loop of a map into the edges and a middle whose loads are contiguous. Gives the
// nest itself if it has no such middle.
std::vector<Nest> separate_edges(Nest nest);

}  // namespace foothill::loops

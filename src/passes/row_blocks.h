// The last step of fusion. Nests in which row r needs only row r of the one before run as one
// step, a block of rows at a time, so what passes between them never leaves the cache. Softmax,
// the norms and attention are such chains.
#pragma once

#include <optional>
#include <vector>

#include "loops/nest.h"
#include "passes/grouping.h"

namespace foothill::passes {

struct Stage {
  const Group* group;
  std::vector<loops::Nest> nests;
  Expr condition = 1;                    // The nests run only if it holds.
  std::optional<loops::Nest> otherwise;  // Writes the same elements.
};

struct Chain {
  std::vector<Stage> stages;
  std::optional<Expr> rows;  // Set if there are several stages, each of which has one nest.
};

// Takes and gives stages in an order in which they can run.
std::vector<Chain> form_chains(const ir::Program& program, std::vector<Stage> stages);

// The buffers that a stage reads, and those that it writes.
std::vector<ir::NodeId> reads_of(const ir::Program& program, const Stage& stage);
std::vector<ir::NodeId> writes_of(const Stage& stage);

}  // namespace foothill::passes

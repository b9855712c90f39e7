// The second step of fusion: which roots share a loop nest.
#pragma once

#include <vector>

#include "ir/program.h"
#include "passes/storage.h"

namespace foothill::passes {

// True for a primitive that the runtime carries out itself, with no kernel.
bool runs_on_host(ir::Op op);

enum class GroupKind : uint8_t {
  kMap,
  kReduction,
  kMatMul,
  kConcat,  // One nest for each part, which writes its own piece of the result.
  kHost,    // A step that the runtime takes itself.
};

// Members at one level have the same number of elements, and use each other only at the same
// row-major position. A stack counts as one of its parts.
struct Group {
  GroupKind kind;
  ir::NodeId leader;              // Its shape gives the loops.
  std::vector<ir::NodeId> inner;  // One element for each that the reductions consume.
  std::vector<ir::NodeId> outer;  // The reductions and what follows them; or all of a map.
  int cost = 0;
};

struct Grouping {
  std::vector<Group> groups;  // In an order in which they can run.
  std::vector<bool> is_root;
  std::vector<bool> needs_memory;
};

Grouping group_roots(const ir::Program& program, const Storage& storage);

}  // namespace foothill::passes

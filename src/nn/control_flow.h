// Conditionals and loops. A body is a function that builds with the builder that it is given, and
// may be called several times. It can use only the values that it is passed, among which
// `captured` stands for those of the caller. Values may be sequences and optionals.
#pragma once

#include <functional>
#include <optional>

#include "ir/ops.h"

namespace foothill::nn {

using Branch = std::function<ir::Values(ir::Builder&, const ir::Values& captured)>;

// A known condition builds just its branch. The branches may differ in sizes; if they differ in
// rank or type, this specialises on the condition. A branch that cannot be built for these shapes
// is an error only when it is taken.
ir::Values conditional(ir::Value condition, const ir::Values& captured, const Branch& if_true,
                       const Branch& if_false);

// What one iteration gives, and what the whole loop does.
struct LoopValues {
  ir::Values carried;  // These may change size between iterations, but not rank.
  ir::Values scanned;  // The loop stacks these tensors along a new first axis.
  std::optional<ir::Value> keep_going;
};

// `current` is the number of the iteration, an int64 scalar, in a loop; in a scan it is the slices.
using LoopBody = std::function<LoopValues(ir::Builder&, const ir::Values& current,
                                          const ir::Values& carried, const ir::Values& captured)>;

// Runs at most `trips` times, while `condition` and then each iteration's `keep_going` hold.
LoopValues loop(ir::Builder& builder, std::optional<ir::Value> trips,
                std::optional<ir::Value> condition, ir::Values initial, const ir::Values& captured,
                const LoopBody& body);

// Runs once for each slice along the first axis of `sequences`, of which there is at least one.
LoopValues scan(const ir::Values& sequences, const ir::Values& initial, const ir::Values& captured,
                const LoopBody& body);

}  // namespace foothill::nn

// Questions about how a view, pad or gather reads its operand.
#pragma once

#include "ir/program.h"

namespace foothill::passes {

// True if the shapes differ only in dimensions of size 1.
bool differ_by_units(const ir::Shape& a, const ir::Shape& b);

// The axes of the result, other than those of size 1, that its index does not use.
Ints broadcast_axes(const ir::Node& node);

// True if it is likely to read an element many times: a broadcast, a sliding window, or a gather
// that is not known to pick only some elements.
bool rereads(const ir::Program& program, const ir::Node& node);

// True for a concatenation of a few parts of one shape, which one loop nest can compute together.
bool is_stack(const ir::Program& program, const ir::Node& node);

// The node that holds the elements of `id`, which may be a reshape of it.
ir::NodeId strip_reshapes(const ir::Program& program, ir::NodeId id);

}  // namespace foothill::passes

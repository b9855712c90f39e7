// What a lowering can learn about the elements of a value while it builds.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "ir/builder.h"

namespace foothill::ir {

// The tensor, if it depends on nothing that arrives at run time.
std::optional<Tensor> try_constant(Value value);

// The elements of a small integer tensor as sizes: constants or expressions where they are known,
// and otherwise fresh symbols that are read at run time, saturated to +-2^60. Use this for shapes,
// bounds and counts, so that new values need no new compilation.
Exprs as_sizes(Value value);
// The same for a tensor that must hold one element. `what` names it in the error.
Expr as_size(Value value, std::string_view what);

// The tensor, for what decides the structure of the graph: axes, permutations, modes. If it
// arrives at run time, this throws SpecialisationNeeded, and the graph is lowered again with the
// inputs that it depends on as constants.
Tensor require_constant(Value value);
inline Ints require_ints(Value value) { return require_constant(value).to_ints(); }
// The same for a size.
int64_t require_static(Builder& builder, const Expr& size);

// Not an error: a request to the compiler, which catches it. Positions are in Program::inputs.
struct SpecialisationNeeded {
  std::vector<size_t> input_values;
  std::vector<size_t> input_shapes;
};

}  // namespace foothill::ir

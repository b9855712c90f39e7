// Sequences of tensors, as values of a graph. They have two forms:
// - A list has a fixed length, and each tensor is a part of the tuple. It costs nothing at run
//   time, and its tensors may differ in rank.
// - A stack is one tensor, part 0, whose first axis counts the elements. Along the tuple's `axes`
//   the elements differ in size: they are padded, and a further part for each holds their sizes.
// Positions are integer scalars, and a negative one counts from the end.
#pragma once

#include <optional>

#include "ir/ops.h"

namespace foothill::nn {

bool is_sequence(ir::Value x);
// The tensors of a list; null for a stack. Fails on anything else.
const ir::Values* listed_elements(ir::Value sequence);

ir::Value make_sequence(ir::Builder& builder, const ir::Values& elements);
// The slices of x along `axis`, which they lose.
ir::Value unstack(ir::Value x, int64_t axis);
// Pieces of x along `axis`. A scalar gives the size of each, but for a shorter last one; a vector
// lists the sizes.
ir::Value split_to_sequence(ir::Value x, int64_t axis, ir::Value sizes);

Expr sequence_length(ir::Value sequence);
ir::Value sequence_at(ir::Value sequence, ir::Value position);
// With no position, these work at the end.
ir::Value sequence_insert(ir::Value sequence, ir::Value element,
                          std::optional<ir::Value> position = {});
ir::Value sequence_erase(ir::Value sequence, std::optional<ir::Value> position = {});
// Joins the elements along one of their axes, or along a new one.
ir::Value concat_sequence(ir::Value sequence, int64_t axis, bool new_axis);

// The sequence, which is not an empty list, as a stack that is ragged along `axes` at least.
// Nothing if its tensors differ in rank.
std::optional<ir::Value> as_stack(ir::Value sequence, const Ints& axes = {});

}  // namespace foothill::nn

// Control flow passes only tensors. These functions take tuples apart and put them together again.
#pragma once

#include <functional>

#include "ir/ops.h"

namespace foothill::nn {

// The tensors in `values`, depth first.
ir::Values leaves_of(const ir::Values& values);
// Values like `models` in `builder`, in which `replace` gives each tensor, in the same order.
ir::Values map_leaves(ir::Builder& builder, const ir::Values& models,
                      const std::function<ir::Value(ir::Value)>& replace);
// The same, taking the tensors from the start of `leaves`.
ir::Values with_leaves(ir::Builder& builder, const ir::Values& models, const ir::Values& leaves);

// True if the two differ only in sizes and contents.
bool same_structure(ir::Value a, ir::Value b);

// Writes a size of one builder in terms of another's symbols, or gives 0 if that cannot be done.
using SizeTranslation = std::function<Expr(const Expr&)>;

// Changes the form of two values, each of its own builder, until they have the same structure:
// lists become stacks, and what is absent gains a placeholder. False if there is no such form.
bool unify(ir::Value& a, ir::Value& b, const SizeTranslation& for_a, const SizeTranslation& for_b);

}  // namespace foothill::nn

// Shared by the files of this folder only.
#pragma once

#include "symbolic/expr.h"

namespace foothill::detail {

// An atom as it stands, with no simplification.
Expr make_atom(AtomKind kind, Exprs operands);
// The same kind of atom over other operands, simplified.
Expr rebuild_atom(AtomKind kind, const Exprs& operands);
Range atom_range(AtomKind kind, const Exprs& operands);

// A total order that is the same in every process: negative, zero or positive.
int compare(const Atom& a, const Atom& b);

// The term without its factor at `position`.
Expr cofactor(const Term& term, size_t position);

int64_t checked_add(int64_t a, int64_t b);
int64_t checked_multiply(int64_t a, int64_t b);
int64_t floor_quotient(int64_t a, int64_t divisor);
int64_t floor_remainder(int64_t a, int64_t divisor);

}  // namespace foothill::detail

// The implicit QR method with Wilkinson's shift (Golub and Van Loan, Matrix Computations, sections
// 8.3 and 8.6), for a matrix whose norm is near 1. Its values are left on the main diagonal, in no
// order. The rows of a basis are rotated along with it; one with no columns costs nothing. Each
// function returns whether it converged.
#pragma once

#include "ir/routines/linear_algebra/block.h"
#include "ir/routines/linear_algebra/reflections.h"

namespace foothill::ir {

bool diagonalize_symmetric(Diagonals& matrix, Block<double> basis);

// Some of the values may be negative.
bool diagonalize_bidiagonal(Diagonals& matrix, Block<double> left, Block<double> right);

}  // namespace foothill::ir

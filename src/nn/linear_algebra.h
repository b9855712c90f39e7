// Functions of whole matrices, which are the last two axes. They take real or complex floats,
// compute in double precision, and give the type of their input. Batch axes broadcast.
#pragma once

#include <cstdint>

#include "ir/ops.h"
#include "nn/slice.h"

namespace foothill::nn {

// The conjugate transpose.
ir::Value adjoint(ir::Value x);

ir::Value determinant(ir::Value x);
// The sign, then the logarithm of the magnitude.
ir::Values log_determinant(ir::Value x);

// A singular matrix is an error in these three.
ir::Value inverse(ir::Value x);
ir::Value solve(ir::Value matrix, ir::Value right);
ir::Value solve_triangular(ir::Value matrix, ir::Value right, Triangle triangle);

// Singular values of at most `cutoff` times the largest count as zero.
ir::Value pseudo_inverse(ir::Value x, double cutoff);
// The shortest of the solutions with the least squared error, whatever the matrix's rank.
ir::Value least_squares(ir::Value matrix, ir::Value right);
// Minimises |matrix * x - right|^2 + ridge * |x|^2, by the normal equations.
ir::Value ridge_regression(ir::Value matrix, ir::Value right, ir::Value ridge);

// The lower factor, from the lower triangle of x, which must be positive definite.
ir::Value cholesky(ir::Value x);
// L below the diagonal and U from it on, then the int64 rows of x that make up L * U.
ir::Values lu(ir::Value x);

// Which unitary factors a decomposition gives.
enum class Basis : uint8_t { kNone, kThin, kFull };

ir::Values qr(ir::Value x, bool is_full);
// From the lower triangle of x: the rising eigenvalues, then any vectors as columns.
ir::Values hermitian_eigen(ir::Value x, bool with_vectors);
// The falling singular values s, then any u and v, with x = u * diag(s) * adjoint(v).
ir::Values singular_values(ir::Value x, Basis basis);

}  // namespace foothill::nn

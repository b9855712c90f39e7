// Elimination on row-major matrices, in place. Each function halves its problem until nearly all
// the work is one product, which uses the CPU's widest vectors. T is double or
// std::complex<double>.
#pragma once

#include <cstdint>
#include <span>

#include "ir/routines/linear_algebra/block.h"

namespace foothill::ir {

enum class Triangle : uint8_t { kLower, kLowerWithOnes, kUpper };

// Replaces `right` with the solution for one triangle of `matrix`.
template <typename T>
void substitute(Block<T> matrix, Triangle triangle, Block<T> right);

// Gives both triangles, and in `order` the rows of their product. Returns that permutation's sign.
template <typename T>
int factor_lu(Block<T> matrix, std::span<int64_t> order);

// Reads and replaces the lower triangle, and spoils the rest. False if not positive definite.
template <typename T>
bool factor_cholesky(Block<T> matrix);

}  // namespace foothill::ir

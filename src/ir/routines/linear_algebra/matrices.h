// What the routines on matrices share. They take batches of float64 or complex128 matrices, and
// nn/linear_algebra.cpp has checked the shapes.
#pragma once

#include <algorithm>
#include <functional>

#include "ir/routine.h"
#include "ir/routines/linear_algebra/block.h"

namespace foothill::ir {

inline int64_t rows_of(const Tensor& x) { return x.shape()[x.shape().size() - 2]; }
inline int64_t columns_of(const Tensor& x) { return x.shape().back(); }

// A fresh tensor with the batch axes of x, and then `sizes`.
inline Tensor batch_like(const Tensor& x, DType dtype, const Ints& sizes) {
  Ints shape(x.shape().begin(), x.shape().end() - 2);
  shape.insert(shape.end(), sizes.begin(), sizes.end());
  return {dtype, shape};
}

template <typename T>
Block<T> block_at(const Tensor& x, int64_t index) {
  const int64_t columns = columns_of(x);
  return {x.elements<T>().data() + index * rows_of(x) * columns, rows_of(x), columns, columns};
}

// Shares the matrices of the first operand among the threads. `body` gets a range of them, so that
// one decomposition's memory serves for many.
inline void for_matrices(const RoutineArguments& arguments,
                         const std::function<void(int64_t begin, int64_t end)>& body) {
  constexpr int64_t kOverhead = 64;
  constexpr int64_t kLarge = 1024;
  const Tensor& x = arguments.operands[0];
  const int64_t count = element_count(std::span(x.shape()).first(x.shape().size() - 2));
  const int64_t passes = std::min({rows_of(x), columns_of(x), kLarge});
  arguments.workers.for_ranges(count, kOverhead + rows_of(x) * columns_of(x) * passes, body);
}

template <RoutineFunction kIfReal, RoutineFunction kIfComplex>
Tensors by_type(const RoutineArguments& arguments) {
  return is_complex(arguments.operands[0].dtype()) ? kIfComplex(arguments) : kIfReal(arguments);
}

}  // namespace foothill::ir

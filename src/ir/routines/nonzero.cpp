// Finds the elements of a mask that are set.
#include <algorithm>

#include "ir/routine.h"

namespace foothill::ir {
namespace {

// (mask). Gives coordinates as [rank, count], in row-major order.
Tensors nonzero(const RoutineArguments& arguments) {
  const Ints& shape = arguments.operands[0].shape();
  const std::span<const bool> mask = arguments.operands[0].elements<const bool>();
  const int64_t count = std::ranges::count(mask, true);
  const Tensor result(DType::kI64, {std::ssize(shape), count});
  if (result.size() == 0) return {result};

  int64_t* column = result.elements<int64_t>().data();
  Ints coordinates(shape.size());
  for (const bool is_set : mask) {
    if (is_set) {
      for (size_t axis = 0; axis < shape.size(); ++axis) column[axis * count] = coordinates[axis];
      ++column;
    }
    for (size_t axis = shape.size(); axis-- > 0 && ++coordinates[axis] == shape[axis];) {
      coordinates[axis] = 0;
    }
  }
  return {result};
}

const Routine kNonzero("nonzero", nonzero);

}  // namespace
}  // namespace foothill::ir

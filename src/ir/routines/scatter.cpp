// Routines that write updates into a copy of a tensor, in order. The operands are (x, int64
// indices, updates). The parameters are the primitive that combines an update with what is there,
// or -1 to replace it; whether a negative index counts from the end; and any axis.
#include <cstring>
#include <utility>

#include "ir/binding.h"
#include "ir/routine.h"
#include "ir/routines/elements.h"

namespace foothill::ir {
namespace {

int64_t checked_index(int64_t index, int64_t size, bool counts_from_end) {
  if (index >= size || index < (counts_from_end ? -size : 0)) {
    throw Error(ErrorKind::kInvalid, index_out_of_range(index, size));
  }
  return index < 0 ? index + size : index;
}

Ints strides_of(const Ints& shape) {
  Ints strides(shape.size(), 1);
  for (size_t axis = shape.size(); axis-- > 1;) strides[axis - 1] = strides[axis] * shape[axis];
  return strides;
}

// Each run of `width` updates goes to its offset.
Tensor updated(const RoutineArguments& arguments, const Ints& offsets, int64_t width) {
  const Tensor result = arguments.operands[0].clone();
  const Tensor& updates = arguments.operands[2];
  if (updates.size() == 0) return result;
  if (arguments.parameters[0] < 0) {
    const size_t size = size_of(result.dtype());
    for (size_t i = 0; i < offsets.size(); ++i) {
      std::memcpy(result.data() + offsets[i] * size, updates.data() + i * width * size,
                  width * size);
    }
    return result;
  }
  visit_combinable(result.dtype(), [&]<typename T>(T) {
    visit_combiner<T>(static_cast<Op>(arguments.parameters[0]), [&](auto combine) {
      const T* from = updates.elements<T>().data();
      for (const int64_t offset : offsets) {
        T* to = result.elements<T>().data() + offset;
        for (int64_t i = 0; i < width; ++i) to[i] = combine(to[i], *from++);
      }
    });
  });
  return result;
}

// The last axis of the indices holds coordinates along the leading axes of x.
Tensors scatter_nd(const RoutineArguments& arguments) {
  const Ints& shape = arguments.operands[0].shape();
  const Tensor& indices = arguments.operands[1];
  const int64_t depth = indices.shape().back();
  const Ints strides = strides_of(shape);
  Ints offsets(element_count(std::span(indices.shape()).first(indices.shape().size() - 1)));
  const int64_t* index = indices.elements<int64_t>().data();
  for (int64_t& offset : offsets) {
    for (int64_t axis = 0; axis < depth; ++axis) {
      offset += checked_index(*index++, shape[axis], arguments.parameters[1] != 0) * strides[axis];
    }
  }
  return {updated(arguments, offsets, element_count(std::span(shape).subspan(depth)))};
}

// Each update keeps its coordinates, but for the one along the axis. Its shape fits inside x's
// along the other axes.
Tensors scatter_elements(const RoutineArguments& arguments) {
  const Ints& shape = arguments.operands[0].shape();
  const Ints& extents = arguments.operands[1].shape();
  const std::span<const int64_t> indices = arguments.operands[1].elements<const int64_t>();
  const int64_t axis = arguments.parameters[2];
  Ints strides = strides_of(shape);
  const int64_t index_stride = std::exchange(strides[axis], 0);

  Ints offsets;
  offsets.reserve(indices.size());
  Ints coordinates(shape.size());
  int64_t base = 0;
  for (const int64_t index : indices) {
    offsets.push_back(base + checked_index(index, shape[axis], arguments.parameters[1] != 0) *
                                 index_stride);
    for (size_t moving = shape.size(); moving-- > 0;) {
      base += strides[moving];
      if (++coordinates[moving] < extents[moving]) break;
      base -= strides[moving] * std::exchange(coordinates[moving], 0);
    }
  }
  return {updated(arguments, offsets, 1)};
}

const Routine kScatterNd("scatter_nd", scatter_nd);
const Routine kScatterElements("scatter_elements", scatter_elements);

}  // namespace
}  // namespace foothill::ir

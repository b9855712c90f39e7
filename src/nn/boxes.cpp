#include "nn/boxes.h"

#include "nn/slice.h"

namespace foothill::nn {

using ir::Value;

Value corners_of(Value boxes) {
  const ir::Values halves = split(boxes, -1, {2, 2});
  return ir::concat({halves[0] - halves[1] / 2, halves[0] + halves[1] / 2}, -1);
}

Value box_area(Value boxes, double extra) { return common_area(boxes, boxes, extra); }

Value common_area(Value a, Value b, double extra) {
  const auto side = [&](int64_t axis) {
    const Value low = maximum(slice_at(a, -1, axis), slice_at(b, -1, axis));
    const Value high = minimum(slice_at(a, -1, 2 + axis), slice_at(b, -1, 2 + axis));
    return maximum(high - low + extra, 0);
  };
  return side(0) * side(1);
}

}  // namespace foothill::nn

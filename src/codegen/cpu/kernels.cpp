#include "codegen/cpu/kernels.h"

#include "runtime/kernel.h"

namespace foothill::codegen {

void for_each_row(Emitter& emit, const loops::Nest& nest, const Point& start, int count,
                  llvm::function_ref<void(Point, Reg, Reg)> body) {
  Reg begin = emit.range(offsetof(runtime::WorkRange, begin));
  Reg end = emit.range(offsetof(runtime::WorkRange, end));
  if (count == 1) return body(start, begin, end);

  // The range is not empty, so no extent is 0. Dividing once and then counting on like an
  // odometer keeps division out of the loop.
  const int last = count - 1;
  Point outside = start;
  Regs extents;
  for (int loop = 0; loop < count; ++loop) extents.push_back(outside.index(nest.outer[loop]));
  Regs state(count);
  Reg rest = begin;
  for (int loop = last; loop > 0; --loop) {
    state[loop] = emit.CreateURem(rest, extents[loop]);
    rest = emit.CreateUDiv(rest, extents[loop]);
  }
  state[0] = rest;
  // The points from the start of the current row to the end of the range.
  state.push_back(emit.CreateAdd(emit.CreateSub(end, begin), state[last]));

  emit.repeat(state, [&](const Regs& now) {
    Point row = outside;
    for (int loop = 0; loop < last; ++loop) row = row.at(loop, now[loop]);
    body(row, now[last], emit.smaller(now.back(), extents[last]));

    Regs next = now;
    next[last] = emit.integer(0);
    Reg carry = emit.integer(1);
    for (int loop = last - 1; loop > 0; --loop) {
      Reg advanced = emit.CreateAdd(now[loop], carry);
      Reg wraps = emit.CreateICmpEQ(advanced, extents[loop]);
      next[loop] = emit.CreateSelect(wraps, emit.integer(0), advanced);
      carry = emit.CreateZExt(wraps, emit.getInt64Ty());
    }
    next[0] = emit.CreateAdd(now[0], carry);
    next.back() = emit.CreateSub(now.back(), extents[last]);
    next.push_back(emit.CreateICmpSGT(next.back(), emit.integer(0)));
    return next;
  });
}

std::vector<Point> all_at(const std::vector<Point>& points, int loop, Reg coordinate) {
  std::vector<Point> inside;
  inside.reserve(points.size());
  for (const Point& point : points) inside.push_back(point.at(loop, coordinate));
  return inside;
}

}  // namespace foothill::codegen

// The schedules that turn a nest into the body of a kernel, and the loops that they share.
#pragma once

#include "codegen/cpu/point.h"

namespace foothill::codegen {

// Maps and reductions.
void emit_loop_kernel(Emitter& emit, const loops::Nest& nest);
// Maps that are walked by whole rows.
void emit_row_kernel(Emitter& emit, const loops::Nest& nest);
// Matmuls.
void emit_tile_kernel(Emitter& emit, const loops::Nest& nest);

// Walks the kernel's range, which counts the points of the first `count` loops. For each row it
// opens all of those but the last, and leaves that one to `body`, with bounds that are not empty.
void for_each_row(Emitter& emit, const loops::Nest& nest, const Point& start, int count,
                  llvm::function_ref<void(Point, Reg begin, Reg end)> body);

// Opens `loop` at each of `points` together.
std::vector<Point> all_at(const std::vector<Point>& points, int loop, Reg coordinate);

}  // namespace foothill::codegen

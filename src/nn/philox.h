// Philox4x32-10 (Salmon and others, 2011), and TensorFlow's ways from its bits to numbers. Each
// number depends on its position alone, so it is the same on any machine and with any threads.
#pragma once

#include "ir/ops.h"

namespace foothill::nn {

// Where a series of numbers starts. All three are uint64 scalars.
struct Philox {
  ir::Value key;
  ir::Value counter_low;
  ir::Value counter_high;

  // Scrambles two integer scalars into a start, as TensorFlow's stateless operators do.
  static Philox from_seeds(ir::Value first, ir::Value second);

  // In [0, 1).
  ir::Value uniform(const ir::Type& type) const;
  // From `low` up to but not including `high`, which are scalars of a 32 or 64-bit integer type.
  ir::Value integers(const ir::Shape& shape, ir::Value low, ir::Value high) const;
  ir::Value normal(const ir::Type& type) const;
  // Within two standard deviations.
  ir::Value truncated_normal(const ir::Type& type) const;
  // 0 to count - 1 in random order, as int64.
  ir::Value permutation(const Expr& count) const;
};

}  // namespace foothill::nn

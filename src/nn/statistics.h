// Norms, spreads and other summaries. Each keeps the type of x, and computes half types in float32
// and integers in float64. No axes means that each element stands alone.
#pragma once

#include <cstdint>

#include "ir/ops.h"

namespace foothill::nn {

// For operators whose empty list of axes means all of them.
Ints or_all_axes(const Ints& axes, ir::Value x);

// sum(abs(x)^p)^(1/p). A p of 0 counts what is not zero, and an infinite one gives an extreme.
ir::Value lp_norm(ir::Value x, double p, const Ints& axes, bool keep_dims = false);
ir::Value l2_norm(ir::Value x, const Ints& axes, bool keep_dims = false);
ir::Value log_sum(ir::Value x, const Ints& axes, bool keep_dims = false);

// The squared deviations from `mean`, summed and divided by their number less `correction`.
// The result is wide.
ir::Value variance(ir::Value x, ir::Value mean, const Ints& axes, int64_t correction,
                   bool keep_dims);

// 1 at the first largest element over `axes`, which are adjacent and in order, and 0 elsewhere.
ir::Value hardmax(ir::Value x, const Ints& axes);

}  // namespace foothill::nn

// What losses share. Half types give float32 results, for the caller to round once.
#pragma once

#include <cstdint>
#include <optional>

#include "ir/ops.h"

namespace foothill::nn {

enum class LossReduction : uint8_t { kNone, kSum, kMean };

// The class of each example, and how much the example counts.
struct Labels {
  ir::Value classes;  // int64, and 0 where the example is ignored.
  ir::Value counts;   // False where it is ignored.
  ir::Value weights;  // 0 there.
};

// Classes lie along axis 1 of `scores`, and `labels` has its other axes.
Labels weigh_labels(ir::Value scores, ir::Value labels, std::optional<ir::Value> class_weights,
                    std::optional<int64_t> ignored_label);
ir::Value total_weight(const Labels& labels);

// The weighted negative log-likelihood. Its mean divides by the total weight.
ir::Value likelihood_loss(ir::Value log_probabilities, const Labels& labels, LossReduction how);
// `values`, one for each example, at the example's class, and 0 at the other `class_count`.
ir::Value at_labels(ir::Value values, const Labels& labels, const Expr& class_count);

}  // namespace foothill::nn

// The rewrite rules. None changes a result, except where its comment says how.
#pragma once

#include "loops/tile.h"
#include "passes/rewriter.h"

namespace foothill::passes {

// Identities that hold for NaN, infinities and signed zeros too.
std::optional<ir::Value> simplify_algebra(Rewriter& rewriter, const ir::Node& node);

// Merges views and reshapes, and drops those that do nothing.
std::optional<ir::Value> simplify_views(Rewriter& rewriter, const ir::Node& node);

// Moves a transpose below the work that follows it, where it can cancel with the next. This is
// what keeps a convolutional network channels-last from its first layer to its last.
std::optional<ir::Value> sink_transposes(Rewriter& rewriter, const ir::Node& node);

// Moves light elementwise work into the two halves of a concatenation, which then needs no copy of
// its own. A rotary embedding becomes one pass.
std::optional<ir::Value> sink_concats(Rewriter& rewriter, const ir::Node& node);

// Divides the product of a softmax and a matrix by the sums, in place of the softmax's longer rows.
// The undivided product could overflow, so the results pass through `finite`.
std::optional<ir::Value> normalise_after_product(Rewriter& rewriter, const ir::Node& node);

// Reduces a long axis in two stages when there are too few results to share among threads. This
// reorders the sum, by shape alone, and makes it more accurate.
std::optional<ir::Value> split_reductions(Rewriter& rewriter, const ir::Node& node);

// Computes a 3x3 float32 convolution by Winograd's method, with up to a quarter of the
// multiplications. That stays within 2e-5 of the largest output, but would spread a NaN or an
// infinity over a whole tile, so the results pass through `finite`.
std::optional<ir::Value> use_winograd(Rewriter& rewriter, const ir::Node& node);

// Copies the right operand of each matmul into panels, or makes a matmul that is too thin for a
// register tile into a reduction. Run it after `simplify_views`, which would undo the copy.
// Products of bytes become dot matmuls. So do float32 ones with `round_to_bf16`, which costs
// accuracy.
Rule pack_matmuls(const loops::VectorUnit& unit, bool round_to_bf16 = false);

}  // namespace foothill::passes

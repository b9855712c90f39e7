// Elements ordered, searched for or chosen by their values.
#include <algorithm>

#include "nn/arithmetic.h"
#include "nn/indexing.h"
#include "nn/scatter.h"
#include "nn/selection.h"
#include "nn/sequence.h"
#include "nn/shape.h"
#include "ops/ge/common.h"

namespace foothill::ops::ge {
namespace {

using nn::Negative;

constexpr int64_t kNoAxis = 1000;

Value flat(Value x) { return reshape(x, {x.count()}); }

// As in PyTorch, a scalar counts as one element along axis 0.
Values first_k(Value x, const Expr& k, int64_t axis, bool largest) {
  const nn::TopK found = nn::top_k(x.rank() == 0 ? flat(x) : x, k, axis,
                                   largest ? nn::Extreme::kLargest : nn::Extreme::kSmallest);
  const ir::Shape shape = x.rank() == 0 && k == 1 ? ir::Shape() : found.values.shape();
  return {reshape(found.values, shape), reshape(cast(found.positions, DType::kI32), shape)};
}

OpBuilder define_top_k(OpList& ops, std::string_view type, std::string_view doc) {
  return define(ops, type, kSelectionOps, doc)
      .input("x", kNumbers)
      .input("k", kIndices)
      .output("values")
      .output("indices")
      .attr("sorted", true);
}

Value in_top_k(Value predictions, Value targets, Value k) {
  if (predictions.rank() != 2) {
    fail(format("predictions is {}", predictions), "give it the shape [batch, classes]");
  }
  targets = unsqueeze(nn::with_shape(targets, {predictions.dim(0)}, "targets"), {1});
  const Value own = nn::gather_elements(predictions, targets, 1, Negative::kIsOutside);
  const Value better = reduce_sum(cast(predictions > own, DType::kI32), {1});
  return (cast(better, DType::kI64) < cast(nn::as_scalar(k, "k"), DType::kI64)) &
         ~reduce_max(~nn::is_finite(predictions), {1});
}

Value search_sorted(Value sorted, Value values, std::optional<Value> sorter, DType dtype,
                    bool right) {
  if (sorter) {
    sorted = nn::gather_elements(sorted, nn::with_shape(*sorter, sorted.shape(), "sorter"), -1,
                                 Negative::kIsOutside);
  }
  return cast(nn::search_sorted(sorted, values, right), index_type(dtype, "dtype"));
}

Value bucketize(Value x, const graph::Floats& boundaries, DType dtype, bool right) {
  const auto is_number = [](double boundary) { return boundary == boundary; };
  if (!std::ranges::is_sorted(boundaries) || !std::ranges::all_of(boundaries, is_number)) {
    fail("boundaries is not sorted", "give numbers in ascending order");
  }
  ir::Builder& builder = x.builder();
  index_type(dtype, "dtype");
  x = is_float(x.dtype()) ? widen(x) : cast(x, DType::kF64);
  // A few comparisons run in vectors, and fuse.
  constexpr size_t kFew = 32;
  if (boundaries.size() <= kFew) {
    Value passed = builder.full(DType::kI32, x.shape(), 0);
    for (const double boundary : boundaries) {
      passed = passed + cast(~(right ? x < boundary : x <= boundary), DType::kI32);
    }
    return cast(passed, dtype);
  }
  const Tensor sorted(x.dtype(), {std::ssize(boundaries)});
  for (int64_t i = 0; i < sorted.size(); ++i) sorted.set(i, boundaries[i]);
  return cast(nn::search_sorted(builder.constant(sorted), x, right), dtype);
}

Values unique(Value x, DType dtype) {
  if (x.rank() != 1) fail(format("{} is not a vector", x), "reshape it to rank 1");
  const nn::Unique found = nn::unique(x, 0, false, nn::Nans::kDiffer);
  return {found.values, cast(found.inverse, index_type(dtype, "out_idx")),
          cast(found.counts, dtype)};
}

Values unique_consecutive(Value x, bool return_idx, bool return_counts, int64_t axis) {
  const bool is_flat = axis == kNoAxis;
  const nn::Unique found = nn::unique_consecutive(is_flat ? flat(x) : x, is_flat ? 0 : axis);
  const Value nothing = x.builder().ints({});
  const Value inverse = is_flat ? reshape(found.inverse, x.shape()) : found.inverse;
  return {found.values, return_idx ? inverse : nothing, return_counts ? found.counts : nothing};
}

Value invert_permutation(Value x) {
  if (x.rank() != 1) fail(format("{} is not a vector", x), "reshape it to rank 1");
  ir::Builder& builder = x.builder();
  const Value inverse = nn::scatter_slices(builder.full(x.dtype(), x.shape(), -1), x,
                                           cast(nn::counting(builder, x.dim(0)), x.dtype()), 0, {},
                                           Negative::kIsOutside);
  nn::require_all(inverse >= 0, [] {
    return Problem{"x holds a number twice", "give each number below its length once"};
  });
  return inverse;
}

Value masked_select(Value x, Value mask) {
  const ir::Shape shape = broadcast_shapes(x.builder(), x.shape(), mask.shape());
  return nn::compress(flat(broadcast_to(x, shape)), flat(broadcast_to(mask, shape)), 0);
}

void define_orderings(OpList& ops) {
  define(ops, "Sort", "nn_detect_ops.h",
         "x sorted along `axis`, and the int32 position of each element. NaN is above every "
         "number. The sort is always stable.")
      .input("x", kRealTypes)
      .output("y1")
      .output("y2")
      .attr("axis", -1)
      .attr("descending", false)
      .attr("stable", false)
      .lower([](Value x, int64_t axis, bool descending, bool /*stable*/) {
        return first_k(x, x.rank() == 0 ? 1 : x.dim(axis), axis, descending);
      });
  define_top_k(
      ops, "TopKV2",
      "The k largest or smallest elements along `dim`, and their int32 positions. They are "
      "always sorted, with the earlier of equal ones first. NaN is above every number.")
      .attr("dim", -1)
      .attr("largest", true)
      .lower([](Value x, Value k, bool /*sorted*/, int64_t axis, bool largest) {
        return first_k(x, as_size(k, "k"), axis, largest);
      });
  define_top_k(ops, "TopK", "The same as TopKV2.")
      .attr("largest", true)
      .attr("dim", -1)
      .lower([](Value x, Value k, bool /*sorted*/, bool largest, int64_t axis) {
        return first_k(x, as_size(k, "k"), axis, largest);
      });
  define(
      ops, "InTopKV2", "nn_ops.h",
      "Whether fewer than k of each row's predictions exceed that of its target. False for a row "
      "with NaN or infinity. A target outside the classes is an error.")
      .input("predictions", kFloats)
      .input("targets", kIndices)
      .input("k", kIndices)
      .output("precision")
      .lower(in_top_k);
  define_unary(ops, "InvertPermutation", kArrayOps, "The permutation y for which y[x[i]] is i.",
               kIndices)
      .lower(invert_permutation);
}

void define_searches(OpList& ops) {
  define(ops, "SearchSorted", kSelectionOps,
         "PyTorch's searchsorted: where each value belongs along the last axis of "
         "`sorted_sequence`, after its equals if `right`. NaN is above every number.")
      .input("sorted_sequence", kNumbers)
      .input("values", kNumbers)
      .optional_input("sorter", kIndices)
      .output("out")
      .attr("dtype", DType::kI64)
      .attr("right", false)
      .lower(search_sorted);
  define_unary(
      ops, "Bucketize", kMathOps,
      "How many of `boundaries` are below each element, or with `right` at most equal to it.",
      kNumbers)
      .required_attr<graph::Floats>("boundaries")
      .attr("dtype", DType::kI32)
      .attr("right", true)
      .lower(bucketize);
  define_unary(ops, "NonZero", kArrayOps,
               "The coordinates of the elements that are not 0, as [count, rank], or [rank, count] "
               "with `transpose`.")
      .attr("transpose", false)
      .attr("dtype", DType::kI64)
      .lower([](Value x, bool transposed, DType dtype) {
        const Value found = cast(nn::nonzero(x), index_type(dtype, "dtype"));
        return transposed ? found : nn::swap_last_axes(found);
      });
  define_unary(ops, "Where", kArrayOps,
               "The int64 coordinates of the elements that are not 0, as [count, rank].")
      .lower([](Value x) { return nn::swap_last_axes(nn::nonzero(x)); });
  define_unary(ops, "MaskedSelect", kSelectionOps,
               "The elements of x at which `mask` is set, as a vector. The two are broadcast.")
      .input("mask", kBools)
      .lower(masked_select);
}

void define_uniques(OpList& ops) {
  define_unary(ops, "Unique", kArrayOps,
               "The distinct elements of a vector in order of appearance, and the position among "
               "them of each element. As in TensorFlow, no two NaNs are equal.",
               kRealTypes)
      .output("idx")
      .attr("out_idx", DType::kI32)
      .lower([](Value x, DType dtype) {
        const Values found = unique(x, dtype);
        return Values{found[0], found[1]};
      });
  define_unary(ops, "UniqueWithCounts", kArrayOps, "Unique, and how often each element occurs.",
               kRealTypes)
      .output("idx")
      .output("count")
      .required_attr<DType>("out_idx")
      .lower(unique);
  define_unary(ops, "UniqueConsecutive", kArrayOps,
               "PyTorch's unique_consecutive. An `axis` of 1000 flattens x. `idx` and `count` are "
               "int64, and empty unless asked for.")
      .output("idx")
      .output("count")
      .attr("return_idx", false)
      .attr("return_counts", false)
      .attr("axis", kNoAxis)
      .lower(unique_consecutive);
}

const OpFamily kSorting([](OpList& ops) {
  define_orderings(ops);
  define_searches(ops);
  define_uniques(ops);
});

}  // namespace
}  // namespace foothill::ops::ge

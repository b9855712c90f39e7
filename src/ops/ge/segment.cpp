// Reductions into segments and bins.
#include "nn/segment.h"

#include <cmath>
#include <limits>

#include "nn/shape.h"
#include "ops/ge/common.h"

namespace foothill::ops::ge {
namespace {

double largest_float(DType dtype) {
  if (dtype == DType::kF16) return 65504;
  if (dtype == DType::kBF16) return 0x1.FEp127;
  if (dtype == DType::kF32) return std::numeric_limits<float>::max();
  return std::numeric_limits<double>::max();
}

// What TensorFlow starts a segment from. Its extremes are finite.
Scalar starting_value(Op combiner, DType dtype) {
  if (combiner == Op::kMax) return is_float(dtype) ? -largest_float(dtype) : Scalar::lowest(dtype);
  if (combiner == Op::kMin) return is_float(dtype) ? largest_float(dtype) : Scalar::highest(dtype);
  return combiner == Op::kMul ? 1 : 0;
}

Expr size_input(Value size, std::string_view name) {
  return nn::checked_size(size.builder(), as_size(size, name), name);
}

template <Op kCombiner>
Value unsorted_segments(Value x, Value ids, Value num_segments) {
  const Expr count = size_input(num_segments, "num_segments");
  const Expr largest = nn::largest_id(ids);
  x.builder().require(is_less(largest, count), [&] {
    return Problem{format("a segment id is {}, but num_segments is {}", largest, count),
                   "keep every id below num_segments"};
  });
  return nn::reduce_segments(kCombiner, x, ids, count, starting_value(kCombiner, x.dtype()));
}

Expr sorted_segment_count(Value ids) {
  if (ids.rank() != 1) fail(format("segment_ids is {}", ids), "give it rank 1");
  nn::require_no_negative_id(ids, "segment_ids");
  return max(nn::largest_id(ids) + 1, 0);
}

// How many times each id occurs, as int64.
Value occurrences(Value ids, const Expr& count) {
  return nn::reduce_segments(Op::kAdd, ids.builder().full(DType::kI64, ids.shape(), 1), ids, count,
                             0);
}

Value segment_max(Value x, Value ids) {
  const Expr count = sorted_segment_count(ids);
  const Value largest = nn::reduce_segments(Op::kMax, x, ids, count, Scalar::lowest(x.dtype()));
  return select(unsqueeze(occurrences(ids, count) > 0, ir::axis_range(1, x.rank())), largest, 0);
}

Value bincount(Value array, Value size, Value weights) {
  ir::Builder& builder = array.builder();
  const Expr count = size_input(size, "size");
  nn::require_no_negative_id(array, "array");
  builder.require(
      either(is_equal(weights.count(), 0), is_equal(weights.count(), array.count())), [&] {
        return Problem{format("the weights {} do not match the array {}", weights, array),
                       "give a weight for each element, or none"};
      });
  const ir::Shape flat = {array.count()};
  const Value ids = cast(reshape(array, flat), DType::kI64);
  const Value amounts = padded_view(reshape(weights, {weights.count()}), flat, coordinates_of(flat),
                                    builder.scalar(weights.dtype(), 1));
  return nn::reduce_segments(Op::kAdd, amounts, select(ids < builder.dim(count), ids, -1), count,
                             0);
}

Value histogram(Value x, int64_t bins, double min, double max) {
  if (bins < 1 || bins > kMaxElements) fail(format("bins is {}", bins), "give at least one bin");
  if (!std::isfinite(min) || !std::isfinite(max) || min > max) {
    fail(format("min is {} and max is {}", min, max), "give finite bounds, in order");
  }
  ir::Builder& builder = x.builder();
  const Value values = cast(reshape(x, {x.count()}), DType::kF64);
  // A bound is first rounded as the elements were, so that one which equals it is counted.
  const auto bound = [&](double limit) {
    return cast(builder.scalar(x.dtype() == DType::kF32 ? DType::kF32 : DType::kF64, limit),
                DType::kF64);
  };
  Value low = min == max ? reduce_min(values, {0}) : bound(min);
  Value high = min == max ? reduce_max(values, {0}) : bound(max);
  const Value margin = cast(equal(low, high), DType::kF64);
  low = low - margin;
  high = high + margin;
  const Value bin = minimum(cast((values - low) * bins / (high - low), DType::kI64), bins - 1);
  const Value counts = occurrences(select((values >= low) & (values <= high), bin, -1), bins);
  return cast(counts, is_float(x.dtype()) ? DType::kF32 : DType::kI32);
}

void define_segments(OpList& ops) {
  const auto define_unsorted = [&](std::string_view name, std::string_view what,
                                   std::string_view of_nothing, DTypeSet types,
                                   std::string_view note = "") {
    return define_unary(ops, format("UnsortedSegment{}", name), kSelectionOps,
                        format("For each id below `num_segments`, the {} of the slices of x with "
                               "that id, or {} if there are none. A negative id is left out.{}",
                               what, of_nothing, note),
                        types)
        .input("segment_ids", kIndices)
        .input("num_segments", kIndices);
  };
  define_unsorted("Sum", "sum", "0", kNumbers | kComplex, " Refuses `is_preprocessed`.")
      .attr("is_preprocessed", false)
      .lower([](Value x, Value ids, Value count, bool is_preprocessed) {
        if (is_preprocessed) {
          fail_unsupported("is_preprocessed is not supported",
                           "give plain ids, and leave it false");
        }
        return unsorted_segments<Op::kAdd>(x, ids, count);
      });
  define_unsorted("Prod", "product", "1", kNumbers | kComplex).lower(unsorted_segments<Op::kMul>);
  define_unsorted("Max", "maximum", "the lowest finite value", kNumbers)
      .lower(unsorted_segments<Op::kMax>);
  define_unsorted("Min", "minimum", "the highest finite value", kNumbers)
      .lower(unsorted_segments<Op::kMin>);

  const auto define_sorted = [&](std::string_view name, std::string_view what, DTypeSet types) {
    return define_unary(ops, format("Segment{}", name), kSelectionOps,
                        format("For each id up to the largest, the {} of the rows of x with that "
                               "id, or 0 if there are none.",
                               what),
                        types)
        .input("segment_ids", kIndices);
  };
  define_sorted("Sum", "sum", kNumbers | kComplex).lower([](Value x, Value ids) {
    return nn::reduce_segments(Op::kAdd, x, ids, sorted_segment_count(ids), 0);
  });
  define_sorted("Max", "maximum", kNumbers).lower(segment_max);
}

const OpFamily kSegments([](OpList& ops) {
  define_segments(ops);
  define(ops, "Bincount", kMathOps,
         "For each number below `size`, the sum of the weights where `array` holds it. Empty "
         "weights count as ones.")
      .input("array", kIndices)
      .input("size", kIndices)
      .input("weights", kNumbers)
      .output("bins")
      .lower(bincount);
  define_unary(ops, "Histogram", kMathOps,
               "Counts in `bins` equal bins from `min` to `max`, or over the range of x if those "
               "are equal, as in PyTorch's histc. Floats give float32 and integers int32.",
               kNumbers)
      .attr("bins", 100)
      .attr("min", 0.0)
      .attr("max", 0.0)
      .lower(histogram);
});

}  // namespace
}  // namespace foothill::ops::ge

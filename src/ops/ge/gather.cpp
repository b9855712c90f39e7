// Elements chosen by tensors of indices.
#include "nn/indexing.h"
#include "ops/ge/common.h"

namespace foothill::ops::ge {
namespace {

using nn::Negative;

Negative negative_rule(bool supported) {
  return supported ? Negative::kCountsFromEnd : Negative::kIsOutside;
}

// With no axis, it is the first after the batch axes.
Value take(Value x, Value indices, std::optional<int64_t> axis, int64_t batch_dims,
           bool is_preprocessed, bool negative_index_support) {
  if (is_preprocessed) {
    fail_unsupported("is_preprocessed is not supported", "give plain indices, and leave it false");
  }
  if (batch_dims < 0) batch_dims += indices.rank();
  return nn::take(x, indices, axis.value_or(batch_dims), negative_rule(negative_index_support),
                  batch_dims);
}

const OpFamily kGathers([](OpList& ops) {
  define_unary(ops, "Gather", kSelectionOps,
               "GatherV2 along the first axis after the batch axes. Indices are always validated. "
               "Refuses `is_preprocessed`.")
      .input("indices", kIndices)
      .attr("validate_indices", true)
      .attr("batch_dims", 0)
      .attr("is_preprocessed", false)
      .attr("negative_index_support", false)
      .lower([](Value x, Value indices, bool /*validate_indices*/, int64_t batch_dims,
                bool is_preprocessed, bool negative_index_support) {
        return take(x, indices, std::nullopt, batch_dims, is_preprocessed, negative_index_support);
      });
  define_unary(ops, "GatherV2", kSelectionOps,
               "The slices of x at `indices` along `axis`. An index outside the axis is an error. "
               "Refuses `is_preprocessed`.")
      .input("indices", kIndices)
      .input("axis", kIndices)
      .attr("batch_dims", 0)
      .attr("is_preprocessed", false)
      .attr("negative_index_support", false)
      .lower([](Value x, Value indices, Value axis, int64_t batch_dims, bool is_preprocessed,
                bool negative_index_support) {
        return take(x, indices, single_axis(axis), batch_dims, is_preprocessed,
                    negative_index_support);
      });
  define_unary(ops, "GatherV2D", kSelectionOps, "GatherV2 with the axis as an attribute.")
      .input("indices", kIndices)
      .required_attr<int64_t>("axis")
      .lower([](Value x, Value indices, int64_t axis) {
        return nn::take(x, indices, axis, Negative::kIsOutside);
      });
  define_unary(ops, "GatherElements", kSelectionOps,
               "PyTorch's gather: `index` gives each element's position along `dim`.")
      .input("index", kIndices)
      .attr("dim", 0)
      .lower([](Value x, Value index, int64_t axis) {
        return nn::gather_elements(x, index, axis, Negative::kIsOutside);
      });
  define_unary(ops, "GatherD", kSelectionOps,
               "GatherElements with the axis as an input. The attribute `dim` may only repeat it.")
      .input("dim", kIndices)
      .input("index", kIndices)
      .attr("dim", 0)
      .lower([](Value x, Value dim, Value index, int64_t repeated) {
        const int64_t axis = ir::normalize_axis(single_axis(dim), x.rank());
        if (repeated != 0 && ir::normalize_axis(repeated, x.rank()) != axis) {
          fail(format("the input dim is {}, but the attribute is {}", axis, repeated),
               "make the two agree");
        }
        return nn::gather_elements(x, index, axis, Negative::kIsOutside);
      });
  define_unary(ops, "GatherNd", kSelectionOps,
               "The slices of x at the coordinates in the last axis of `indices`.")
      .input("indices", kIndices)
      .attr("negative_index_support", false)
      .lower([](Value x, Value indices, bool negative_index_support) {
        return nn::gather_nd(x, indices, negative_rule(negative_index_support));
      });
  define_unary(ops, "OneHot", kSelectionOps,
               "Adds an axis of size `depth` that holds `on_value` at x and `off_value` elsewhere.",
               kIntegers)
      .input("depth", kIndices)
      .input("on_value")
      .input("off_value")
      .attr("axis", -1)
      .lower([](Value x, Value depth, Value on, Value off, int64_t axis) {
        return nn::one_hot(x, as_size(depth, "depth"), on, off, axis, Negative::kIsOutside);
      });
  define_unary(ops, "OneHotD", kSelectionOps, "OneHot with the depth as an attribute.", kIntegers)
      .input("on_value")
      .input("off_value")
      .required_attr<int64_t>("depth")
      .attr("axis", -1)
      .lower([](Value x, Value on, Value off, int64_t depth, int64_t axis) {
        return nn::one_hot(x, depth, on, off, axis, Negative::kIsOutside);
      });
});

}  // namespace
}  // namespace foothill::ops::ge

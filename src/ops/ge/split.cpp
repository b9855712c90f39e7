// Joining and splitting.
#include "nn/shape.h"
#include "nn/slice.h"
#include "ops/ge/common.h"

namespace foothill::ops::ge {
namespace {

Value join_parts(const Values& x, int64_t axis, int64_t count) {
  // N defaults to 1, and clients leave it there.
  if (count != 1) check_count("N", count, x.size(), "inputs");
  return concat(x, axis);
}

Value pack(const Values& x, int64_t axis, int64_t count) {
  check_count("N", count, x.size(), "inputs");
  return nn::stack(x, axis);
}

Values unpack(Value x, int64_t count, int64_t axis) {
  x.builder().require_equal(x.dim(axis), count, [&] {
    return Problem{format("num is {}, but axis {} of {} has size {}", count, axis, x, x.dim(axis)),
                   "make the two agree"};
  });
  Values parts = nn::split_evenly(x, axis, count);
  for (Value& part : parts) part = squeeze(part, {axis});
  return parts;
}

Values split_by_sizes(Value x, Exprs sizes, int64_t axis, int64_t count) {
  check_count("num_split", count, sizes.size(), "sizes");
  Expr rest = x.dim(axis);
  for (const Expr& size : sizes) rest = rest - max(size, 0);
  rest = max(rest, -1);  // One atom, or every size would repeat all the others.
  Expr inferred = 0;
  for (Expr& size : sizes) {
    const Expr is_rest = is_equal(size, -1);
    inferred = inferred + is_rest;
    size = choose(is_rest, rest, size);
  }
  x.builder().require(is_at_most(inferred, 1), [] {
    return Problem{"size_splits has more than one -1", "give every size but one"};
  });
  return nn::split(x, axis, sizes);
}

void define_joins(OpList& ops) {
  define(ops, "Concat", kSplitOps, "Joins tensors along an axis, which is the first input.")
      .input("concat_dim", kIndices)
      .dynamic_input("x")
      .output("y")
      .attr("N", 1)
      .lower([](Value axis, const Values& x, int64_t count) {
        return join_parts(x, single_axis(axis), count);
      });
  define(ops, "ConcatV2", kSplitOps, "Joins tensors along an axis, which is the last input.")
      .dynamic_input("x")
      .input("concat_dim", kIndices)
      .output("y")
      .attr("N", 1)
      .lower([](const Values& x, Value axis, int64_t count) {
        return join_parts(x, single_axis(axis), count);
      });
  for (const char* type : {"ConcatD", "ConcatV2D"}) {
    define(ops, type, kSplitOps, "Concat with the axis as an attribute.")
        .dynamic_input("x")
        .output("y")
        .required_attr<int64_t>("concat_dim")
        .attr("N", 1)
        .lower(join_parts);
  }
  define(ops, "Pack", kSplitOps, "Stacks N tensors of one shape along a new axis.")
      .dynamic_input("x")
      .output("y")
      .attr("axis", 0)
      .required_attr<int64_t>("N")
      .lower(pack);
}

void define_splits(OpList& ops) {
  define(ops, "Split", kSplitOps,
         "Splits x into `num_split` equal parts along an axis, which is the first input.")
      .input("split_dim", kIndices)
      .input("x")
      .dynamic_output("y")
      .required_attr<int64_t>("num_split")
      .lower([](Value axis, Value x, int64_t count) {
        return nn::split_evenly(x, single_axis(axis), count);
      });
  define(ops, "SplitD", kSplitOps, "Split with the axis as an attribute.")
      .input("x")
      .dynamic_output("y")
      .required_attr<int64_t>("split_dim")
      .required_attr<int64_t>("num_split")
      .lower(nn::split_evenly);
  define(ops, "SplitV", kSplitOps,
         "Splits x into parts of the given sizes. One may be -1, for the rest.")
      .input("x")
      .input("size_splits", kIndices)
      .input("split_dim", kIndices)
      .dynamic_output("y")
      .required_attr<int64_t>("num_split")
      .lower([](Value x, Value sizes, Value axis, int64_t count) {
        return split_by_sizes(x, as_sizes(sizes), single_axis(axis), count);
      });
  define(ops, "SplitVD", kSplitOps, "SplitV with the sizes and the axis as attributes.")
      .input("x")
      .dynamic_output("y")
      .required_attr<Ints>("size_splits")
      .required_attr<int64_t>("split_dim")
      .required_attr<int64_t>("num_split")
      .lower([](Value x, const Ints& sizes, int64_t axis, int64_t count) {
        return split_by_sizes(x, ir::to_shape(sizes), axis, count);
      });
  define(ops, "Unpack", kTransformationOps,
         "The `num` slices of x along an axis, without that axis.")
      .input("x")
      .dynamic_output("y")
      .required_attr<int64_t>("num")
      .attr("axis", 0)
      .lower(unpack);
}

const OpFamily kSplits([](OpList& ops) {
  define_joins(ops);
  define_splits(ops);
});

}  // namespace
}  // namespace foothill::ops::ge

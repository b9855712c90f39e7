// Reductions, and the positions of extremes.
#include "nn/reduction.h"

#include "nn/statistics.h"
#include "ops/onnx/common.h"

namespace foothill::onnx {
namespace {

using Reducer = Value (*)(Value x, const Ints& axes, bool keep_dims);

Value product_of(Value x, const Ints& axes, bool keep_dims) {
  return reduce(Op::kReduceProd, x, axes, keep_dims);
}

Value sum_of_squares(Value x, const Ints& axes, bool keep_dims) {
  return cast(reduce_sum(widen(x) * widen(x), axes, keep_dims), x.dtype());
}

Value l1_norm(Value x, const Ints& axes, bool keep_dims) {
  return reduce_sum(abs(x), axes, keep_dims);
}

// The axes were an attribute, and became an input in opset `axes_input_since`.
void define_reduction(OpList& ops, std::string_view type, Reducer reducer,
                      DTypeSet types = kNumbers, int64_t axes_input_since = 18) {
  ops.onnx(type)
      .input("data", types)
      .output("reduced")
      .attr("axes", Ints{})
      .attr("keepdims", true)
      .lower([reducer](Value x, const Ints& axes, bool keep_dims) {
        return reducer(x, nn::or_all_axes(axes, x), keep_dims);
      });
  ops.onnx(type, axes_input_since)
      .input("data", types)
      .optional_input("axes", kIndices)
      .output("reduced")
      .attr("keepdims", true)
      .attr("noop_with_empty_axes", false)
      .lower([reducer](Value x, OptionalValue given, bool keep_dims, bool empty_means_none) {
        const Ints axes = optional_ints(given).value_or(Ints());
        return reducer(x, empty_means_none ? axes : nn::or_all_axes(axes, x), keep_dims);
      });
}

void define_position(OpBuilder op, Value (*function)(Value, int64_t, bool, nn::Tie)) {
  op.input("data", kNumbers)
      .output("reduced")
      .attr("axis", 0)
      .attr("keepdims", true)
      .attr("select_last_index", false)
      .lower([function](Value x, int64_t axis, bool keep_dims, bool last) {
        return function(x, axis, keep_dims, last ? nn::Tie::kLast : nn::Tie::kFirst);
      });
}

const OpFamily kReductions([](OpList& ops) {
  define_reduction(ops, "ReduceSum", ir::reduce_sum, kNumbers, 13);
  define_reduction(ops, "ReduceMax", ir::reduce_max, kAnyType);
  define_reduction(ops, "ReduceMin", ir::reduce_min, kAnyType);
  define_reduction(ops, "ReduceProd", product_of);
  define_reduction(ops, "ReduceMean", nn::mean);
  define_reduction(ops, "ReduceSumSquare", sum_of_squares);
  define_reduction(ops, "ReduceL1", l1_norm);
  define_reduction(ops, "ReduceL2", nn::l2_norm);
  define_reduction(ops, "ReduceLogSum", nn::log_sum);
  define_reduction(ops, "ReduceLogSumExp", nn::log_sum_exp);
  define_position(ops.onnx("ArgMax"), nn::arg_max);
  define_position(ops.onnx("ArgMin"), nn::arg_min);
});

}  // namespace
}  // namespace foothill::onnx

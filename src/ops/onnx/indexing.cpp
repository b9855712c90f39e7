// Operators that choose elements by tensors of indices.
#include "nn/indexing.h"

#include "nn/slice.h"
#include "ops/onnx/common.h"

namespace foothill::onnx {
namespace {

constexpr nn::Negative kFromEnd = nn::Negative::kCountsFromEnd;

OpBuilder gather_op(OpBuilder op) {
  return op.input("data").input("indices", kIndices).output("output");
}

void define_one_hot(OpBuilder op, nn::Negative negative) {
  op.input("indices", kNumbers)
      .input("depth", kNumbers)
      .input("values")
      .output("output")
      .attr("axis", -1)
      .lower([negative](Value indices, Value depth, Value values, int64_t axis) {
        const Values off_and_on = nn::split(values, 0, {1, 1});
        return nn::one_hot(is_float(indices.dtype()) ? cast(indices, DType::kI64) : indices,
                           as_size(cast(depth, DType::kI64), "depth"), off_and_on[1], off_and_on[0],
                           axis, negative);
      });
}

Value reverse_sequence(Value x, Value lengths, int64_t batch_axis, int64_t time_axis) {
  if (x.rank() < 2 || (batch_axis != 0 && batch_axis != 1) || time_axis != 1 - batch_axis) {
    fail(format("batch_axis is {} and time_axis is {} for {}", batch_axis, time_axis, x),
         "make one of them 0 and the other 1, on a tensor of rank 2 or more");
  }
  return nn::reverse_sequences(x, lengths, batch_axis, time_axis);
}

const OpFamily kIndexing([](OpList& ops) {
  gather_op(ops.onnx("Gather")).attr("axis", 0).lower([](Value x, Value indices, int64_t axis) {
    return nn::take(x, indices, axis, kFromEnd);
  });
  gather_op(ops.onnx("GatherElements", 11))
      .attr("axis", 0)
      .lower([](Value x, Value indices, int64_t axis) {
        return nn::gather_elements(x, indices, axis, kFromEnd);
      });
  gather_op(ops.onnx("GatherND", 11))
      .attr("batch_dims", 0)
      .lower([](Value x, Value indices, int64_t batch_dims) {
        return nn::gather_nd(x, indices, kFromEnd, batch_dims);
      });
  define_one_hot(ops.onnx("OneHot", 9), nn::Negative::kIsOutside);
  define_one_hot(ops.onnx("OneHot", 11), kFromEnd);
  ops.onnx("ReverseSequence", 10)
      .input("input")
      .input("sequence_lens", kIndices)
      .output("Y")
      .attr("batch_axis", 1)
      .attr("time_axis", 0)
      .lower(reverse_sequence);
});

}  // namespace
}  // namespace foothill::onnx

// Tensors that are taken apart or put together by lists of indices.
#include "nn/scatter.h"
#include "nn/selection.h"
#include "nn/sequence.h"
#include "nn/shape.h"
#include "ops/ge/common.h"

namespace foothill::ops::ge {
namespace {

constexpr nn::Negative kOutside = nn::Negative::kIsOutside;
constexpr std::string_view kDataFlowOps = "data_flow_ops.h";

// x with the axes that it shares with `indices` merged into one.
Value as_rows(Value x, Value indices) {
  ir::Shape shape = indices.shape();
  ir::Shape rows = {indices.count()};
  for (int64_t axis = indices.rank(); axis < x.rank(); ++axis) {
    shape.push_back(x.dim(axis));
    rows.push_back(x.dim(axis));
  }
  return reshape(nn::with_shape(x, shape, "x"), rows);
}

Values partition(Value x, Value partitions, int64_t count) {
  constexpr int64_t kMostParts = int64_t{1} << 16;
  if (count < 1 || count > kMostParts) {
    fail(format("num_partitions is {}", count), format("ask for 1 to {}", kMostParts));
  }
  const Value rows = as_rows(x, partitions);
  const Value part_of = reshape(partitions, {partitions.count()});
  nn::require_all((part_of >= 0) & (part_of < count), [&] {
    return Problem{"partitions holds an index that is out of range",
                   format("keep them from 0 to {}", count - 1)};
  });
  Values parts;
  for (int64_t part = 0; part < count; ++part) {
    parts.push_back(nn::compress(rows, equal(part_of, part), 0));
  }
  return parts;
}

Value stitch(const Values& indices, const Values& parts, int64_t count) {
  check_count("N", count, indices.size(), "indices");
  check_count("N", count, parts.size(), "inputs");
  if (parts.empty()) fail("there is nothing to stitch", "give at least one input");
  Values positions;
  Values rows;
  for (size_t i = 0; i < parts.size(); ++i) {
    positions.push_back(cast(reshape(indices[i], {indices[i].count()}), DType::kI64));
    rows.push_back(as_rows(parts[i], indices[i]));
  }
  const Value all_positions = concat(positions, 0);
  const Value all_rows = concat(rows, 0);
  ir::Shape shape = all_rows.shape();
  shape[0] = max(as_size(reduce_max(all_positions, {0}), "the largest index"), -1) + 1;
  return nn::scatter_slices(all_rows.builder().full(all_rows.dtype(), shape, 0), all_positions,
                            all_rows, 0, {}, kOutside);
}

void require_ascending(Value coordinates, const ir::Shape& shape) {
  ir::Builder& builder = coordinates.builder();
  Exprs strides(shape.size(), 1);
  for (size_t axis = shape.size(); axis-- > 1;) strides[axis - 1] = strides[axis] * shape[axis];
  const Value flat = reduce_sum(cast(coordinates, DType::kI64) * builder.dims(strides), {1});
  const Expr steps = max(flat.dim(0) - 1, 0);
  nn::require_all(slice(flat, 0, 0, steps) < slice(flat, 0, 1, steps), [] {
    return Problem{"the indices are out of order, or one is repeated",
                   "sort them, or set validate_indices to false"};
  });
}

Value sparse_to_dense(Value indices, Value output_shape, Value values, Value fill, bool validate) {
  ir::Builder& builder = values.builder();
  const ir::Shape shape = nn::checked_sizes(builder, as_sizes(output_shape), "output_shape");
  if (indices.rank() < 2) indices = reshape(indices, {indices.count(), 1});
  indices = nn::with_shape(indices, {indices.dim(0), shape.size()}, "indices");
  if (values.rank() == 0) values = broadcast_to(values, {indices.dim(0)});
  if (validate) require_ascending(indices, shape);
  return nn::scatter_nd(broadcast_to(nn::as_scalar(fill, "default_value"), shape), indices, values,
                        {}, kOutside);
}

const OpFamily kPartitions([](OpList& ops) {
  define(ops, "DynamicPartition", kDataFlowOps,
         "Deals the slices of x to `num_partitions` outputs. `partitions` says where each goes.")
      .input("x")
      .input("partitions", kIndices)
      .dynamic_output("y")
      .attr("num_partitions", 1)
      .lower(partition);
  define(ops, "DynamicStitch", kDataFlowOps,
         "Puts the slices of each x at its `indices`. The later of two wins, and a gap is 0.")
      .dynamic_input("indices", kIndices)
      .dynamic_input("x")
      .output("y")
      .attr("N", 1)
      .lower(stitch);
  define(
      ops, "SparseToDense", "sparse_ops.h",
      "A tensor of `default_value`, with `values` at `indices`. `validate_indices` requires those "
      "to ascend. One outside the tensor is always an error.")
      .input("indices", kIndices)
      .input("output_shape", kIndices)
      .input("values")
      .input("default_value")
      .output("y")
      .attr("validate_indices", true)
      .lower(sparse_to_dense);
});

}  // namespace
}  // namespace foothill::ops::ge

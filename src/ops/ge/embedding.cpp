// Rows of a table of embeddings: bags of them, and their gradient.
#include "nn/scatter.h"
#include "nn/selection.h"
#include "nn/sequence.h"
#include "nn/shape.h"
#include "ops/ge/common.h"

namespace foothill::ops::ge {
namespace {

using OptionalValue = std::optional<Value>;

constexpr nn::Negative kOutside = nn::Negative::kIsOutside;

// Where each bag starts, and then where the last one ends.
Value bounds_of_bags(Value indices, OptionalValue offsets, bool has_last) {
  ir::Builder& builder = indices.builder();
  if (indices.rank() != (offsets ? 1 : 2) || (offsets && offsets->rank() != 1)) {
    fail(format("the indices are {}, {} offsets", indices, offsets ? "with" : "without"),
         "give a vector of indices and one of offsets, or a matrix with a row for each bag");
  }
  if (!offsets) return nn::counting(builder, indices.dim(0) + 1) * builder.dim(indices.dim(1));
  const Value starts = cast(*offsets, DType::kI64);
  if (!has_last) return ir::concat({starts, builder.dims({indices.count()})}, 0);
  builder.require(is_less(0, starts.dim(0)), [] {
    return Problem{"offsets is empty", "with include_last_offset, give at least one"};
  });
  return starts;
}

// `scale_grad_by_freq` and `sparse` concern only the gradient.
Values embedding_bag(Value table, Value indices, OptionalValue offsets, OptionalValue weights,
                     const std::string& mode, bool /*scale_grad_by_freq*/, bool /*sparse*/,
                     bool has_last, int64_t skipped) {
  if (mode != "sum" && mode != "mean" && mode != "max")
    fail_choice("mode", mode, "sum, mean or max");
  if (table.rank() != 2) fail(format("weight is {}", table), "give a matrix");
  if (weights && mode != "sum") {
    fail(format("per_sample_weights is given, and mode is {}", mode), "use it only with sum");
  }
  ir::Builder& builder = table.builder();
  const ir::Shape listed = {indices.count()};
  const Value bounds = bounds_of_bags(indices, offsets, has_last);
  const Expr bags = max(bounds.dim(0) - 1, 0);
  Values operands = {widen(table), cast(reshape(indices, listed), DType::kI64), bounds};
  if (weights) {
    check_same_type(table, *weights);
    operands.push_back(
        widen(reshape(nn::with_shape(*weights, indices.shape(), "per_sample_weights"), listed)));
  }
  const ir::Shape shape = {bags, table.dim(1)};
  ir::Call call{mode == "max" ? "max_bags" : "sum_bags",
                {{operands[0].dtype(), shape}, {DType::kI64, {bags}}}};
  if (mode == "max") call.results.push_back({DType::kI64, shape});
  const Values found = builder.call(call, operands, {skipped});

  Value y = found[0];
  if (mode == "mean") y = y / cast(unsqueeze(maximum(found[1], 1), {1}), y.dtype());
  const Value bag_of = nn::search_sorted(bounds, nn::counting(builder, listed[0]), true) - 1;
  const DType index = indices.dtype();
  return {cast(y, table.dtype()), cast(bag_of, index), cast(found[1], index),
          mode == "max" ? cast(found[2], index) : builder.full(index, {bags}, 0)};
}

Value embedding_gradient(Value grad, Value indices, int64_t rows, int64_t skipped,
                         bool by_frequency) {
  ir::Builder& builder = grad.builder();
  const Expr height = nn::checked_size(builder, rows, "num_weights");
  const Expr width = grad.dim(-1);
  ir::Shape shape = indices.shape();
  shape.push_back(width);
  Value terms = widen(nn::with_shape(grad, shape, "grad"));
  const auto sum_rows = [&](Value values, const ir::Shape& result) {
    return nn::scatter_slices(builder.full(values.dtype(), result, 0), indices, values, 0, Op::kAdd,
                              kOutside);
  };
  if (by_frequency) {
    const Value counts = sum_rows(builder.full(DType::kI64, indices.shape(), 1), {height});
    terms = terms / cast(unsqueeze(nn::take(counts, indices, 0, kOutside), {-1}), terms.dtype());
  }
  if (skipped >= 0)
    terms = select(unsqueeze(equal(cast(indices, DType::kI64), skipped), {-1}), 0, terms);
  return cast(sum_rows(terms, {height, width}), grad.dtype());
}

const OpFamily kEmbeddings([](OpList& ops) {
  define(ops, "EmbeddingBag", "rnn.h",
         "PyTorch's embedding_bag: the sum, mean or max of each bag of rows, leaving out "
         "`padding_idx`. Also the bag of each index, the size of each bag, and for max the row of "
         "each maximum; for the other modes that is a 0 for each bag.")
      .input("weight", kFloats)
      .input("indices", kIndices)
      .optional_input("offsets", kIndices)
      .optional_input("per_sample_weights", kFloats)
      .output("y")
      .output("offset2bag")
      .output("bag_size")
      .output("max_indices")
      .attr("mode", "mean")
      .attr("scale_grad_by_freq", false)
      .attr("sparse", false)
      .attr("include_last_offset", false)
      .attr("padding_idx", -1)
      .lower(embedding_bag);
  define(ops, "EmbeddingDenseGrad", "rnn.h",
         "The gradient of a table of `num_weights` rows that was read at `indices`. The row "
         "`padding_idx` gets 0.")
      .input("grad", kFloats)
      .input("indices", kIndices)
      .output("y")
      .required_attr<int64_t>("num_weights")
      .attr("padding_idx", -1)
      .attr("scale_grad_by_freq", false)
      .lower(embedding_gradient);
});

}  // namespace
}  // namespace foothill::ops::ge

// Operators that update some elements of a tensor.
#include "nn/scatter.h"

#include "nn/arithmetic.h"
#include "nn/sequence.h"
#include "ops/onnx/common.h"

namespace foothill::onnx {
namespace {

constexpr nn::Negative kFromEnd = nn::Negative::kCountsFromEnd;

// Scatters some updates into some tensor, at the node's indices.
using Scatter = std::function<Value(Value x, Value updates, nn::Combiner)>;

// The mean of each element and its updates, which for integers is rounded down.
Value scatter_mean(Value x, Value updates, const Scatter& scatter) {
  if (x.dtype() == DType::kBool || updates.dtype() != x.dtype()) {
    fail(format("it would take the mean of {} and {}", x, updates), "give both one numeric type");
  }
  const DType integer = is_signed_integer(x.dtype()) ? DType::kI64 : DType::kU64;
  const DType wide = is_float(x.dtype()) ? DType::kF64 : integer;
  const auto ones = [&](Value like) { return x.builder().full(wide, like.shape(), 1); };
  const Value sums = scatter(cast(x, wide), cast(updates, wide), Op::kAdd);
  const Value counts = scatter(ones(x), ones(updates), Op::kAdd);
  return cast(is_float(wide) ? sums / counts : nn::floor_divide(sums, counts), x.dtype());
}

Value reduced(const std::string& reduction, Value x, Value updates, const Scatter& scatter) {
  const auto combiner = choice<nn::Combiner>("reduction", reduction,
                                             {{"none", std::nullopt},
                                              {"add", Op::kAdd},
                                              {"mul", Op::kMul},
                                              {"max", Op::kMax},
                                              {"min", Op::kMin},
                                              {"mean", Op::kAdd}});
  return reduction == "mean" ? scatter_mean(x, updates, scatter) : scatter(x, updates, combiner);
}

OpBuilder scatter_op(OpBuilder op) {
  return op.input("data").input("indices", kIndices).input("updates").output("output");
}

Value tensor_scatter(Value cache, Value update, OptionalValue starts, int64_t axis,
                     const std::string& mode) {
  ir::Builder& builder = cache.builder();
  const bool wraps = choice<bool>("mode", mode, {{"linear", false}, {"circular", true}});
  axis = ir::normalize_axis(axis, cache.rank());
  require_rank(update, cache.rank(), "update");
  for (int64_t other = 0; other < cache.rank(); ++other) {
    builder.require(
        (other == axis ? is_at_most : is_equal)(update.dim(other), cache.dim(other)), [&] {
          return Problem{
              format("the update {} does not fit the cache {}", update, cache),
              format("give it the cache's shape, or make it shorter along axis {}", axis)};
        });
  }
  Value positions = nn::counting(builder, update.dim(axis));
  if (starts) positions = positions + reshape(cast(*starts, DType::kI64), {update.dim(0), 1});
  if (wraps) positions = nn::floor_modulo(positions, builder.dim(cache.dim(axis)));
  return nn::update_cache(cache, update, axis, nn::counting(builder, update.dim(0)), positions);
}

const OpFamily kScatter([](OpList& ops) {
  scatter_op(ops.onnx("Scatter", 9))
      .attr("axis", 0)
      .lower([](Value x, Value indices, Value updates, int64_t axis) {
        return nn::scatter_elements(x, indices, updates, axis, {}, kFromEnd);
      });
  scatter_op(ops.onnx("ScatterElements", 11))
      .attr("axis", 0)
      .attr("reduction", "none")
      .lower([](Value x, Value indices, Value updates, int64_t axis, const std::string& reduction) {
        return reduced(reduction, x, updates, [&](Value into, Value from, nn::Combiner combiner) {
          return nn::scatter_elements(into, indices, from, axis, combiner, kFromEnd);
        });
      });
  scatter_op(ops.onnx("ScatterND", 11))
      .attr("reduction", "none")
      .lower([](Value x, Value indices, Value updates, const std::string& reduction) {
        return reduced(reduction, x, updates, [&](Value into, Value from, nn::Combiner combiner) {
          return nn::scatter_nd(into, indices, from, combiner, kFromEnd);
        });
      });
  ops.onnx("TensorScatter", 24)
      .input("past_cache", kStorable)
      .input("update", kStorable)
      .optional_input("write_indices", kIndices)
      .output("present_cache")
      .attr("axis", -2)
      .attr("mode", "linear")
      .lower(tensor_scatter);
});

}  // namespace
}  // namespace foothill::onnx

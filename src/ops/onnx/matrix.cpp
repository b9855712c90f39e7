// Matrix products.
#include "nn/arithmetic.h"
#include "nn/einsum.h"
#include "nn/indexing.h"
#include "nn/shape.h"
#include "ops/onnx/common.h"

namespace foothill::onnx {
namespace {

Value gemm(const OpContext& context, Value a, Value b, OptionalValue c, double alpha, double beta,
           int64_t transpose_a, int64_t transpose_b) {
  if (context.node.version < 29) require_rank(a, 2, "A");
  require_rank(b, 2, "B");
  const DType dtype = a.dtype();
  if (transpose_a != 0 && a.rank() > 1) a = nn::swap_last_axes(a);
  if (transpose_b != 0) b = nn::swap_last_axes(b);
  // Integers stay exact unless a factor has to be applied.
  const bool needs_real = is_integer(dtype) && (alpha != 1 || (c && beta != 1 && beta != 0));
  const auto term = [&](Value x, double factor) {
    return nn::scaled(needs_real ? cast(x, DType::kF64) : widen(x), factor);
  };
  Value y = term(matmul(widen(a), widen(b)), alpha);
  if (c && beta != 0) y = y + broadcast_to(term(*c, beta), y.shape());
  return cast(y, dtype);
}

// A product and a sum fuse with the gather, where a matmul would copy a matrix for each row.
Value grouped_matmul(Value x, Value weights, Value groups, OptionalValue bias, int64_t transposed) {
  require_rank(x, 2, "input");
  require_rank(weights, 3, "weights");
  require_rank(groups, 2, "group_indices");
  if (transposed != 0) weights = nn::swap_last_axes(weights);
  const auto misfit = [&] {
    return Problem{
        format("the input {} does not fit the weights {} and group_indices {}", x, weights, groups),
        "give the shapes [M, K], [G, K, N] and [M, S]"};
  };
  x.builder().require_equal(x.dim(0), groups.dim(0), misfit);
  x.builder().require_equal(x.dim(1), weights.dim(1), misfit);
  const auto chosen = [&](Value table) {
    return widen(nn::take(table, groups, 0, nn::Negative::kIsOutside));
  };
  Value y = reduce_sum(unsqueeze(widen(x), {1, 3}) * chosen(weights), {2});
  if (bias) y = y + broadcast_to(chosen(*bias), y.shape());
  return cast(y, x.dtype());
}

const OpFamily kMatrices([](OpList& ops) {
  ops.onnx("MatMul").input("A", kNumbers).input("B", kNumbers).output("Y").lower(ir::matmul);
  ops.onnx("Gemm", 6)
      .input("A", kFloats)
      .input("B", kFloats)
      .input("C", kFloats)
      .output("Y")
      .attr("alpha", 1.0)
      .attr("beta", 1.0)
      .attr("transA", 0)
      .attr("transB", 0)
      .attr("broadcast", false)  // It only gives permission.
      .lower([](const OpContext& context, Value a, Value b, Value c, double alpha, double beta,
                int64_t transpose_a, int64_t transpose_b, bool /*broadcast*/) {
        return gemm(context, a, b, c, alpha, beta, transpose_a, transpose_b);
      });
  ops.onnx("Gemm", 7)
      .input("A", kNumbers)
      .input("B", kNumbers)
      .optional_input("C", kNumbers)
      .output("Y")
      .attr("alpha", 1.0)
      .attr("beta", 1.0)
      .attr("transA", 0)
      .attr("transB", 0)
      .lower(gemm);
  ops.onnx("GroupedMatMul", 29)
      .input("input", kFloats)
      .input("weights", kFloats)
      .input("group_indices", kIndices)
      .optional_input("bias", kFloats)
      .output("output")
      .attr("transB", 0)
      .lower(grouped_matmul);
  ops.onnx("Einsum", 12)
      .dynamic_input("Inputs", kNumbers)
      .output("Output")
      .required_attr<std::string>("equation")
      .lower([](const Values& operands, const std::string& equation) {
        return nn::einsum(equation, operands);
      });
});

}  // namespace
}  // namespace foothill::onnx

// Matrix products, and parts of matrices.
#include "nn/shape.h"
#include "nn/slice.h"
#include "ops/ge/products.h"

namespace foothill::ops::ge {
namespace {

using OptionalValue = std::optional<Value>;

Value batch_product(Value x1, Value x2, OptionalValue bias, bool transpose_x1, bool transpose_x2) {
  return rounded_product(wide_product(x1, x2, bias, transpose_x1, transpose_x2), x1.dtype());
}

Value matrix_product(Value x1, Value x2, OptionalValue bias, bool transpose_x1, bool transpose_x2) {
  if (x1.rank() != 2 || x2.rank() != 2) {
    fail(format("x1 {} and x2 {} are not both matrices", x1, x2),
         "use BatchMatMulV2, or reshape them to rank 2");
  }
  return batch_product(x1, x2, bias, transpose_x1, transpose_x2);
}

Value inner_product(Value x1, Value x2, OptionalValue bias, bool transpose_x1, bool transpose_x2) {
  if (x1.rank() == 4 && !transpose_x1)
    x1 = reshape(x1, {x1.dim(0), x1.dim(1) * x1.dim(2) * x1.dim(3)});
  return matrix_product(x1, x2, bias, transpose_x1, transpose_x2);
}

template <auto kProduct>
Value offset_product(Value x1, Value x2, OptionalValue bias, OptionalValue offset_w,
                     bool transpose_x1, bool transpose_x2, int64_t offset_x) {
  const auto [a, b] = without_offsets(x1, x2, offset_w, offset_x);
  return kProduct(a, b, bias, transpose_x1, transpose_x2);
}

OpBuilder define_product(OpList& ops, std::string_view type, std::string_view doc) {
  return define(ops, type, kMatrixOps, doc).input("x1", kNumbers).input("x2", kNumbers).output("y");
}

Value trace(Value x) {
  if (x.rank() != 2) fail(format("{} is not a matrix", x), "give a tensor of rank 2");
  DType dtype = x.dtype();
  if (!is_float(real_type(dtype)))
    dtype = kUnsignedIntegers.contains(dtype) ? DType::kU64 : DType::kI64;
  return reduce_sum(cast(nn::diagonal(x), dtype), {0});
}

const OpFamily kMatrix([](OpList& ops) {
  define_product(ops, "MatMul", "The product of two matrices, plus `bias`. int8 gives int32.")
      .optional_input("bias", kNumbers)
      .attr("transpose_x1", false)
      .attr("transpose_x2", false)
      .lower(matrix_product);
  define_product(
      ops, "MatMulV2",
      "MatMul. Each image of an `x1` of rank 4 is one row, as OpenCV expects. "
      "`offset_x` is subtracted from an integer x1, as in Conv2D. `offset_w` is reserved.")
      .optional_input("bias", kNumbers)
      .optional_input("offset_w")
      .attr("transpose_x1", false)
      .attr("transpose_x2", false)
      .attr("offset_x", 0)
      .lower(offset_product<inner_product>);
  define_product(ops, "BatchMatMul",
                 "NumPy's matmul. `adj_x1` and `adj_x2` swap the last two axes. int8 gives int32.")
      .attr("adj_x1", false)
      .attr("adj_x2", false)
      .lower([](Value x1, Value x2, bool adj_x1, bool adj_x2) {
        return batch_product(x1, x2, std::nullopt, adj_x1, adj_x2);
      });
  define_product(ops, "BatchMatMulV2",
                 "BatchMatMul, plus `bias`. The offsets are those of MatMulV2.")
      .optional_input("bias", kNumbers)
      .optional_input("offset_w")
      .attr("adj_x1", false)
      .attr("adj_x2", false)
      .attr("offset_x", 0)
      .lower(offset_product<batch_product>);

  define_unary(ops, "Trace", kMatrixOps,
               "The sum of a matrix's diagonal. Bools and integers give int64, or uint64 if "
               "unsigned, as in NumPy (unconfirmed).")
      .lower(trace);
  define_unary(ops, "Tril", kMatrixOps, "Each matrix with zeros above `diagonal`.")
      .attr("diagonal", 0)
      .lower([](Value x, int64_t diagonal) {
        return nn::triangular(x, nn::Triangle::kLower, diagonal);
      });
  define_unary(ops, "Triu", kMatrixOps, "Each matrix with zeros below `diagonal`.")
      .attr("diagonal", 0)
      .lower([](Value x, int64_t diagonal) {
        return nn::triangular(x, nn::Triangle::kUpper, diagonal);
      });
});

}  // namespace
}  // namespace foothill::ops::ge

// Matrix products with quantised operands.
#include "nn/quantization.h"
#include "nn/shape.h"
#include "ops/ge/quantized.h"

namespace foothill::ops::ge {
namespace {

using OptionalValue = std::optional<Value>;

Value oriented(Value x, bool transposed) {
  return transposed && x.rank() > 1 ? nn::swap_last_axes(x) : x;
}

Value integer_product(Value x1, Value x2, Value scale, OptionalValue offset, OptionalValue bias,
                      OptionalValue row_scale, int64_t type_number, bool transpose_x1,
                      bool transpose_x2) {
  const DType dtype = numbered_type(type_number, "dtype", kFloats | DTypeSet{DType::kI8});
  const Value sums = matmul(product_operand(oriented(x1, transpose_x1)),
                            product_operand(oriented(x2, transpose_x2)));
  const Value y = plus(rescaled(sums, unless_empty(bias), scale, unless_empty(row_scale)),
                       unless_empty(offset));
  return plain_type(dtype) == DType::kI8
             ? nn::to_codes(plus(y, packed_offset(scale)), std::nullopt, dtype)
             : cast(y, dtype);
}

Value weight_only_product(Value x, Value weight, Value scale, OptionalValue offset,
                          OptionalValue quant_scale, OptionalValue quant_offset, OptionalValue bias,
                          bool transpose_x, bool transpose_weight, int64_t run) {
  if (run < 0)
    fail(format("antiquant_group_size is {}", run), "make it positive, or 0 for no groups");
  nn::require_matrices(weight);
  offset = unless_empty(offset);
  if (offset) offset = oriented(*offset, transpose_weight);
  weight = antiquantized_weight(oriented(weight, transpose_weight),
                                oriented(scale, transpose_weight), offset, run);
  const Value wide = widen(oriented(x, transpose_x));
  const Value y = plus(matmul(wide, cast(weight, wide.dtype())), unless_empty(bias));
  quant_scale = unless_empty(quant_scale);
  quant_offset = unless_empty(quant_offset);
  if (quant_scale) {
    return quantized(y, unpacked_scale(*quant_scale),
                     quant_offset ? quant_offset : packed_offset(*quant_scale));
  }
  if (quant_offset)
    fail("quant_offset is connected without quant_scale", "connect both or neither");
  return cast(y, x.dtype());
}

const OpFamily kQuantizedProducts([](OpList& ops) {
  define(ops, "QuantBatchMatmulV3", kMatrixOps,
         "(x1 @ x2 + bias) * scale * pertoken_scale + offset, in the type that `dtype` numbers. A "
         "float bias "
         "comes after the scales. A 64-bit scale holds a float32 in its low half, and for int8 "
         "results "
         "an offset in bits 37 to 45 (unconfirmed).")
      .input("x1", kCodes)
      .input("x2", kCodes)
      .input("scale", kScales)
      .optional_input("offset", kFloats)
      .optional_input("bias", kFloats | DTypeSet{DType::kI32})
      .optional_input("pertoken_scale", kFloats)
      .output("y")
      .required_attr<int64_t>("dtype")
      .attr("transpose_x1", false)
      .attr("transpose_x2", false)
      .lower(integer_product);
  define(
      ops, "WeightQuantBatchMatmulV2", kFusionOps,
      "x @ ((weight + antiquant_offset) * antiquant_scale) + bias, quantised to int8 if there is a "
      "quant_scale. The antiquant parameters are for the tensor, each column, or each "
      "`antiquant_group_size` rows of each column, and are transposed with the weight.")
      .input("x", kFloats)
      .input("weight", kCodes)
      .input("antiquant_scale", kFloats)
      .optional_input("antiquant_offset", kFloats)
      .optional_input("quant_scale", kScales)
      .optional_input("quant_offset", kFloats)
      .optional_input("bias", kFloats)
      .output("y")
      .attr("transpose_x", false)
      .attr("transpose_weight", false)
      .attr("antiquant_group_size", 0)
      .lower(weight_only_product);
});

}  // namespace
}  // namespace foothill::ops::ge

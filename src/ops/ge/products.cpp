// Products other than the plain MatMul family.
#include "ops/ge/products.h"

#include <tuple>

#include "nn/activation.h"
#include "nn/einsum.h"
#include "nn/sequence.h"
#include "nn/shape.h"
#include "ops/ge/image_layout.h"

namespace foothill::ops::ge {
namespace {

using OptionalValue = std::optional<Value>;

Value factor(Value x, bool transposed) {
  if (transposed && x.rank() > 1) x = nn::swap_last_axes(x);
  return plain_type(x.dtype()) == DType::kI8 ? cast(x, DType::kI32) : widen(x);
}

void check_ranks(Value a, Value b, int64_t rank) {
  if (a.rank() != rank || b.rank() != rank) {
    fail(format("the inputs are {} and {}", a, b), format("give both rank {}", rank));
  }
}

Value fully_connected(Value x, Value w, OptionalValue bias, OptionalValue offset_w,
                      int64_t num_output, bool transposed, int64_t axis, int64_t offset_x) {
  std::tie(x, w) = without_offsets(x, w, offset_w, offset_x);
  axis = ir::normalize_axis(axis, x.rank());
  const Value weights = nn::flatten_to_matrix(w, 1);
  const Expr outputs = weights.dim(transposed ? 1 : 0);
  x.builder().require_equal(outputs, num_output, [&] {
    return Problem{format("num_output is {}, but w is {}", num_output, w),
                   "give w as [num_output, inputs], or the other way round with transpose"};
  });
  if (bias) bias = reshape(*bias, {bias->count()});
  const Value y = wide_product(nn::flatten_to_matrix(x, axis), weights, bias, false, !transposed);
  ir::Shape shape = x.shape();
  shape.resize(axis);
  shape.push_back(outputs);
  return reshape(rounded_product(y, x.dtype()), shape);
}

Value finished(Value product, OptionalValue x3, const std::string& operation) {
  const bool is_binary = operation == "add" || operation == "mul";
  if (is_binary != x3.has_value()) {
    fail(format("fused_op_type is {}, and x3 is {}", quote(operation), x3 ? "given" : "absent"),
         "give x3 with add and mul, and only with those");
  }
  if (x3) {
    return binary(operation == "add" ? Op::kAdd : Op::kMul, product,
                  broadcast_to(widen(*x3), product.shape()));
  }
  if (operation.empty()) return product;
  if (operation == "relu") return nn::relu(product);
  if (operation == "gelu_erf") return nn::gelu(product);
  if (operation == "gelu_tanh") return nn::gelu_tanh(product);
  fail_choice("fused_op_type", operation,
              "add, mul, relu, gelu_erf or gelu_tanh, or leave it empty");
}

Value transposed_product(Value x1, Value x2, OptionalValue bias, OptionalValue offset_w,
                         const Ints& perm_x1, const Ints& perm_x2, const Ints& perm_y,
                         int64_t offset_x, bool /*enable_hf32*/, int64_t parts) {
  std::tie(x1, x2) = without_offsets(x1, x2, offset_w, offset_x);
  check_ranks(x1, x2, 3);
  const auto permuted = [](Value x, const Ints& perm) {
    return perm.empty() ? x : transpose(x, perm);
  };
  const Value product = wide_product(permuted(x1, perm_x1), permuted(x2, perm_x2), bias);
  const Value y = permuted(rounded_product(product, x1.dtype()), perm_y);
  if (parts == 1) return y;
  const Expr row = y.dim(1) * y.dim(2);
  y.builder().require(parts < 1 ? 0 : is_equal(mod(row, parts), 0), [&] {
    return Problem{format("batch_split_factor is {}, and the product is {}", parts, y),
                   "use a divisor of the product of its last two sizes"};
  });
  return transpose(reshape(y, {y.dim(0), parts, floor_div(row, parts)}), {1, 0, 2});
}

Value general_product(Value a, Value b, Value c, Value alpha, Value beta, bool transpose_a,
                      bool transpose_b) {
  check_ranks(a, b, 2);
  const Value product = wide_product(a, b, std::nullopt, transpose_a, transpose_b);
  const DType wide =
      is_float(c.dtype()) && product.dtype() != DType::kF64 ? widen(c).dtype() : product.dtype();
  const auto scale = [&](Value v, std::string_view name) {
    return cast(nn::as_scalar(v, name), wide);
  };
  const Value sum = scale(alpha, "alpha") * cast(product, wide) +
                    scale(beta, "beta") * broadcast_to(cast(c, wide), product.shape());
  return cast(sum, c.dtype());
}

Value dot(Value a, Value b) {
  check_same_type(a, b);
  check_ranks(a, b, 1);
  b = nn::with_shape(b, a.shape(), "input_y");
  return cast(reduce_sum(factor(a, false) * factor(b, false), {0}), a.dtype());
}

const OpFamily kProducts([](OpList& ops) {
  define(ops, "FullyConnection", kMatrixOps,
         "Caffe's InnerProduct: the axes of x from `axis` become one of `num_output`. int8 gives "
         "int32, with `offset_x` subtracted from x as in Conv2D. `offset_w` is reserved.")
      .input("x", kNumbers)
      .input("w", kNumbers)
      .optional_input("b", kNumbers)
      .optional_input("offset_w")
      .output("y")
      .required_attr<int64_t>("num_output")
      .attr("transpose", false)
      .attr("axis", 1)
      .attr("offset_x", 0)
      .lower(fully_connected);
  define(ops, "FusedMatMul", kMatrixOps,
         "MatMul, and then `fused_op_type`: add or mul with x3, relu, gelu_erf or gelu_tanh. "
         "`enable_hf32` allows less accuracy, which is never used.")
      .input("x1", kFloats)
      .input("x2", kFloats)
      .optional_input("bias", kFloats)
      .optional_input("x3", kFloats)
      .output("y")
      .attr("transpose_x1", false)
      .attr("transpose_x2", false)
      .attr("enable_hf32", false)
      .attr("fused_op_type", "")
      .lower([](Value x1, Value x2, OptionalValue bias, OptionalValue x3, bool transpose_x1,
                bool transpose_x2, bool /*enable_hf32*/, const std::string& operation) {
        const Value product = wide_product(x1, x2, bias, transpose_x1, transpose_x2);
        return rounded_product(finished(product, x3, operation), x1.dtype());
      });
  define(
      ops, "TransposeBatchMatMul", kExperimentOps,
      "BatchMatMulV2 at rank 3, with its inputs and result transposed. `batch_split_factor` cuts "
      "each row of an [m, batch, n] result into parts, which become the first axis. Refuses a "
      "fourth input (`offset_w` or `scale`).")
      .input("x1", kNumbers)
      .input("x2", kNumbers)
      .optional_input("bias", kNumbers)
      .optional_input("offset_w")
      .output("y")
      .attr("perm_x1", Ints{})
      .attr("perm_x2", Ints{})
      .attr("perm_y", Ints{})
      .attr("offset_x", 0)
      .attr("enable_hf32", false)
      .attr("batch_split_factor", 1)
      .lower(transposed_product);
  define(ops, "GEMM", kMatrixOps, "alpha * a * b + beta * c, in the type of c.")
      .input("a", kNumbers)
      .input("b", kNumbers)
      .input("c", kNumbers)
      .input("alpha", kNumbers)
      .input("beta", kNumbers)
      .output("y")
      .attr("transpose_a", false)
      .attr("transpose_b", false)
      .lower(general_product);
  define(ops, "Dot", kElewiseOps, "The inner product of two vectors, at rank 0 as in PyTorch.")
      .input("input_x", kNumbers)
      .input("input_y", kNumbers)
      .output("output")
      .lower(dot);
  define(ops, "Ger", "linalg_ops.h", "The outer product of two vectors.")
      .input("x1", kNumbers)
      .input("x2", kNumbers)
      .output("y")
      .lower([](Value x1, Value x2) {
        check_ranks(x1, x2, 1);
        return unsqueeze(x1, {1}) * x2;
      });
  define(ops, "Einsum", kMatrixOps, "NumPy's einsum, of `N` operands.")
      .dynamic_input("x", kNumbers)
      .output("y")
      .required_attr<std::string>("equation")
      .required_attr<int64_t>("N")
      .lower([](const Values& operands, const std::string& equation, int64_t count) {
        check_count("N", count, operands.size(), "inputs");
        return nn::einsum(equation, operands);
      });
});

}  // namespace

Value wide_product(Value x1, Value x2, OptionalValue bias, bool transpose_x1, bool transpose_x2) {
  check_same_type(x1, x2);
  const Value product = matmul(factor(x1, transpose_x1), factor(x2, transpose_x2));
  // A half-precision product may have a float32 bias, and is rounded once, after it.
  return bias ? product + broadcast_to(widen(*bias), product.shape()) : product;
}

Value rounded_product(Value product, DType dtype) {
  return is_half(real_type(dtype)) ? cast(product, dtype) : product;
}

std::pair<Value, Value> without_offsets(Value x, Value w, const OptionalValue& offset_w,
                                        int64_t offset_x) {
  check_same_type(x, w);
  check_reserved(offset_w, "offset_w");
  if (offset_x == 0) return {x, w};
  if (is_float(real_type(x.dtype())) || size_of(x.dtype()) > sizeof(int32_t) ||
      offset_x < INT8_MIN || offset_x > INT8_MAX) {
    fail(format("offset_x is {}, and x is {}", offset_x, x),
         "use from -128 to 127 for integers of up to 32 bits, and otherwise 0");
  }
  return {cast(x, DType::kI32) - offset_x, cast(w, DType::kI32)};
}

}  // namespace foothill::ops::ge

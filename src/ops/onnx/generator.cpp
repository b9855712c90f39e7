// Operators that make a tensor from attributes or from a few numbers.
#include <numbers>

#include "nn/sequence.h"
#include "nn/shape.h"
#include "ops/onnx/common.h"

namespace foothill::onnx {
namespace {

using graph::Floats;
using graph::Strings;
using std::optional;

Tensor from_floats(const Floats& values) {
  Tensor tensor(DType::kF32, {std::ssize(values)});
  for (int64_t i = 0; i < tensor.size(); ++i) tensor.set(i, values[i]);
  return tensor;
}

// The reader has made a sparse value dense.
Value constant(const OpContext& context, const optional<Tensor>& value,
               const optional<Tensor>& sparse_value, optional<int64_t> value_int,
               const optional<Ints>& value_ints, optional<double> value_float,
               const optional<Floats>& value_floats, const optional<std::string>& value_string,
               const optional<Strings>& value_strings) {
  if (value_string || value_strings) {
    fail_unsupported("the element type string is not supported",
                     "process text outside the model, and feed it numbers");
  }
  Tensors given;
  if (value) given.push_back(*value);
  if (sparse_value) given.push_back(*sparse_value);
  if (value_int) given.push_back(Tensor::full(DType::kI64, {}, *value_int));
  if (value_ints) given.push_back(Tensor::from_ints(*value_ints));
  if (value_float) given.push_back(Tensor::full(DType::kF32, {}, *value_float));
  if (value_floats) given.push_back(from_floats(*value_floats));
  if (given.size() != 1) {
    fail(format("it has {} value attributes", given.size()), "give it exactly one");
  }
  return context.builder.constant(given[0]);
}

Value constant_of_shape(Value shape, const Tensor& value) {
  require_entries("value", value.size(), 1);
  ir::Builder& builder = shape.builder();
  return broadcast_to(builder.constant(value.reshaped({})),
                      nn::checked_sizes(builder, as_sizes(shape), "the shape"));
}

Value eye_like(Value x, optional<int64_t> dtype, int64_t k) {
  require_rank(x, 2, "input");
  const Exprs at = coordinates_of(x.shape());
  const Value on_diagonal = equal(x.builder().iota(x.shape(), at[1] - at[0]), k);
  return cast(on_diagonal, dtype ? dtype_from_onnx(*dtype) : x.dtype());
}

// The sum over k of coefficients[k] * cos(2 pi k n / period).
Value cosine_window(Value size, int64_t dtype, bool periodic, const Floats& coefficients) {
  ir::Builder& builder = size.builder();
  const Shape shape = {nn::checked_size(builder, as_size(size, "size"), "size")};
  const Value period = cast(builder.dim(periodic ? shape[0] : shape[0] - 1), DType::kF64);
  const Value position = cast(builder.iota(shape, coordinates_of(shape)[0]), DType::kF64);
  const Value angle = position * (2 * std::numbers::pi) / period;
  Value window = builder.full(DType::kF64, shape, coefficients[0]);
  for (size_t k = 1; k < coefficients.size(); ++k) {
    window = window + cos(angle * k) * coefficients[k];
  }
  return cast(window, dtype_from_onnx(dtype));
}

OpBuilder window_op(OpBuilder op) {
  return op.input("size", kIndices)
      .output("output")
      .attr("output_datatype", 1)
      .attr("periodic", true);
}

void define_window(OpBuilder op, const Floats& coefficients) {
  window_op(op).lower([coefficients](Value size, int64_t dtype, bool periodic) {
    return cosine_window(size, dtype, periodic, coefficients);
  });
}

const OpFamily kGenerators([](OpList& ops) {
  ops.onnx("Constant")
      .output("output")
      .optional_attr<Tensor>("value")
      .optional_attr<Tensor>("sparse_value")
      .optional_attr<int64_t>("value_int")
      .optional_attr<Ints>("value_ints")
      .optional_attr<double>("value_float")
      .optional_attr<Floats>("value_floats")
      .optional_attr<std::string>("value_string")
      .optional_attr<Strings>("value_strings")
      .lower(constant);
  ops.onnx("ConstantOfShape", 9)
      .input("input", kIndices)
      .output("output")
      .attr("value", Tensor::full(DType::kF32, {1}, 0))
      .lower(constant_of_shape);
  ops.onnx("EyeLike", 9)
      .input("input")
      .output("output")
      .optional_attr<int64_t>("dtype")
      .attr("k", 0)
      .lower(eye_like);
  // Elements are computed in float64, which is as good as any stash_type.
  ops.onnx("Range", 11)
      .input("start", kNumbers)
      .input("limit", kNumbers)
      .input("delta", kNumbers)
      .output("output")
      .attr("stash_type", 1)
      .lower([](Value start, Value limit, Value delta, int64_t) {
        return nn::range(start, limit, delta);
      });

  define_window(ops.onnx("HannWindow", 17), {0.5, -0.5});
  define_window(ops.onnx("BlackmanWindow", 17), {0.42, -0.5, 0.08});
  define_window(ops.onnx("HammingWindow", 17), {25.0 / 46, -21.0 / 46});
  window_op(ops.onnx("HammingWindow", 29))
      .attr("alpha", 0.54F)
      .attr("beta", 0.46F)
      .lower([](Value size, int64_t dtype, bool periodic, double alpha, double beta) {
        return cosine_window(size, dtype, periodic, {alpha, -beta});
      });
});

}  // namespace
}  // namespace foothill::onnx

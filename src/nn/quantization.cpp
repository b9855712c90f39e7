#include "nn/quantization.h"

#include "ir/narrow.h"
#include "nn/activation.h"
#include "nn/sequence.h"

namespace foothill::nn {
namespace {

using ir::Shape;
using ir::Value;
using std::optional;

// `kept` and `summed` are the two axes of the matrices.
Value per_vector(Value parameter, Value x, int64_t kept, int64_t summed, std::string_view what) {
  if (parameter.count() == 1 || x.rank() < 2) return as_scalar(parameter, what);
  if (parameter.rank() == 1) return per_axis(parameter, x, kept, what);
  Shape shape = x.shape();
  shape[x.rank() + summed] = 1;
  return broadcast_to(parameter, shape);
}

}  // namespace

Value per_axis(Value parameter, Value x, int64_t axis, std::string_view what) {
  const bool has_axis = axis >= -x.rank() && axis < x.rank();
  if (parameter.count() == 1 || (!has_axis && x.rank() < 2)) return as_scalar(parameter, what);
  axis = ir::normalize_axis(axis, x.rank());
  const Expr count = parameter.count();
  const Expr fits = either(is_equal(count, x.dim(axis)), is_equal(count, 1));
  x.builder().require(parameter.rank() == 1 ? fits : 0, [&] {
    return Problem{format("{} is {}, which does not fit axis {} of {}", what, parameter, axis, x),
                   format("give it one element, or a list of {}", x.dim(axis))};
  });
  Shape shape(x.rank() - axis, 1);
  shape[0] = x.dim(axis);
  return reshape(broadcast_to(parameter, {shape[0]}), shape);
}

Value per_block(Value parameter, Value x, int64_t axis, int64_t block, std::string_view what) {
  if (block < 1) fail(format("the block size is {}", block), "make it at least 1");
  axis = ir::normalize_axis(axis, x.rank());
  Shape blocks = x.shape();
  blocks[axis] = ceil_div(blocks[axis], block);
  const auto misfit = [&] {
    return Problem{format("{} is {}, which does not fit {} in blocks of {} along axis {}", what,
                          parameter, x, block, axis),
                   format("give it the shape {}", blocks)};
  };
  if (parameter.rank() != x.rank()) throw Error(ErrorKind::kInvalid, misfit());
  for (int64_t i = 0; i < x.rank(); ++i) {
    x.builder().require_equal(parameter.dim(i), blocks[i], misfit);
  }
  Exprs index = coordinates_of(x.shape());
  index[axis] = floor_div(index[axis], block);
  return view(parameter, x.shape(), index);
}

Value per_row(Value parameter, Value x, std::string_view what) {
  return per_vector(parameter, x, -2, -1, what);
}

Value per_column(Value parameter, Value x, std::string_view what) {
  return per_vector(parameter, x, -1, -2, what);
}

Value centred(Value q, optional<Value> zero_point) {
  const DType wide = kNarrowFloats.contains(q.dtype()) ? DType::kF32 : DType::kI32;
  if (!zero_point) return cast(q, wide);
  if (zero_point->dtype() != q.dtype()) {
    fail(format("the zero point of {} is of type {}", q, zero_point->dtype()),
         "give both the same type");
  }
  return cast(q, wide) - cast(*zero_point, wide);
}

Value dequantize(Value q, Value scale, optional<Value> zero_point) {
  return cast(centred(q, zero_point), DType::kF32) * cast(scale, DType::kF32);
}

Value to_codes(Value steps, optional<Value> zero_point, DType dtype, bool saturate) {
  const bool to_float = kNarrowFloats.contains(dtype);
  steps = to_float ? widen(steps) : round(widen(steps));
  if (zero_point) steps = steps + cast(*zero_point, steps.dtype());
  if (to_float) return convert(steps, dtype, {.saturate = saturate});
  // A cast to an ordinary integer saturates by itself.
  if (!is_narrow(dtype)) return cast(steps, dtype);
  const Range range = ir::integer_range(dtype);
  return cast(cast(clip(steps, range.low, range.high), DType::kI8), dtype);
}

Quantized quantize_dynamically(Value x) {
  const Ints axes = ir::axis_range(0, x.rank());
  const Value low = minimum(reduce_min(x, axes), 0);
  const Value high = maximum(reduce_max(x, axes), 0);
  const Value scale = select(equal(low, high), 1, (high - low) / UINT8_MAX);
  const Value zero_point = to_codes(-low / scale, std::nullopt, DType::kU8);
  return {to_codes(x / scale, zero_point, DType::kU8), scale, zero_point};
}

Value centred_matmul(Value a, optional<Value> a_zero_point, Value b, optional<Value> b_zero_point) {
  if (a_zero_point) a_zero_point = per_row(*a_zero_point, a, "a_zero_point");
  if (b_zero_point) b_zero_point = per_column(*b_zero_point, b, "b_zero_point");
  a = centred(a, a_zero_point);
  b = centred(b, b_zero_point);
  if (a.dtype() == b.dtype()) return matmul(a, b);
  return matmul(cast(a, DType::kF32), cast(b, DType::kF32));
}

}  // namespace foothill::nn

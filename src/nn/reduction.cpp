#include "nn/reduction.h"

#include "nn/arithmetic.h"

namespace foothill::nn {
namespace {

using ir::kKeepDims;
using ir::Op;
using ir::Value;

// Leaves nothing above zero, so that exp cannot overflow.
Value below_maximum(Value x, const Ints& axes) { return x - reduce_max(x, axes, kKeepDims); }

Value position_of(Op extreme, Value x, int64_t axis, bool keep_dims, Tie tie) {
  ir::Builder& builder = x.builder();
  axis = ir::normalize_axis(axis, x.rank());
  builder.require(is_less(0, x.dim(axis)), [&] {
    return Problem{format("axis {} of {} is empty, so it has no extreme element", axis, x),
                   "give that axis at least one element"};
  });
  Value is_best = equal(x, reduce(extreme, x, {axis}, kKeepDims));
  if (is_float(real_type(x.dtype()))) is_best = is_best | is_nan(x);
  const DType narrow = x.dim(axis).range().high < INT32_MAX ? DType::kI32 : DType::kI64;
  const Value position = cast(builder.iota(x.shape(), coordinates_of(x.shape())[axis]), narrow);
  const Op pick = tie == Tie::kFirst ? Op::kReduceMin : Op::kReduceMax;
  return cast(reduce(pick, select(is_best, position, identity_of(pick, narrow)), {axis}, keep_dims),
              DType::kI64);
}

}  // namespace

Value mean(Value x, const Ints& axes, bool keep_dims) {
  if (axes.empty()) return x;
  Expr count = 1;
  for (const int64_t axis : ir::normalize_axes(axes, x.rank())) count = count * x.dim(axis);
  Value wide = widen(x);
  if (!is_float(real_type(x.dtype()))) {
    wide = cast(x, is_signed_integer(x.dtype()) ? DType::kI64 : DType::kU64);
  }
  const Value divisor = cast(x.builder().dim(count), wide.dtype());
  return cast(reduce_sum(wide, axes, keep_dims) / divisor, x.dtype());
}

Value log_sum_exp(Value x, const Ints& axes, bool keep_dims) {
  const Value wide = is_float(real_type(x.dtype())) ? widen(x) : cast(x, DType::kF64);
  const Value largest = reduce_max(real_part(wide), axes, kKeepDims);
  // Subtracting an infinity from itself would turn an infinite result into NaN.
  const Value shift = select(is_finite(largest), largest, 0);
  const Value result = log(reduce_sum(exp(wide - shift), axes, kKeepDims)) + shift;
  return cast(keep_dims || axes.empty() ? result : squeeze(result, axes), x.dtype());
}

Value softmax(Value x, const Ints& axes) {
  const Value weights = exp(below_maximum(widen(x), axes));
  // One division for each row, not for each element.
  return cast(weights * (1 / reduce_sum(weights, axes, kKeepDims)), x.dtype());
}

Value log_softmax(Value x, const Ints& axes) {
  const Value shifted = below_maximum(widen(x), axes);
  // A maximum's own term is exactly 1. Kept out of the sum, it cannot round the small terms away,
  // and they are all there is to the result for a confident prediction.
  const Value is_maximum = equal(shifted, 0);
  const Value smaller = reduce_sum(select(is_maximum, 0, exp(shifted)), axes, kKeepDims);
  const Value ties = reduce_sum(cast(is_maximum, shifted.dtype()), axes, kKeepDims) - 1;
  return cast(shifted - log1p(smaller + ties), x.dtype());
}

Value arg_max(Value x, int64_t axis, bool keep_dims, Tie tie) {
  return position_of(Op::kReduceMax, x, axis, keep_dims, tie);
}

Value arg_min(Value x, int64_t axis, bool keep_dims, Tie tie) {
  return position_of(Op::kReduceMin, x, axis, keep_dims, tie);
}

}  // namespace foothill::nn

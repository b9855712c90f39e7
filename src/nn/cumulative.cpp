#include "nn/cumulative.h"

#include "nn/slice.h"

namespace foothill::nn {
namespace {

using ir::Value;

Value accumulate(const std::string& routine, Scalar identity, Value x, int64_t axis,
                 Accumulation how) {
  ir::Builder& builder = x.builder();
  axis = ir::normalize_axis(axis, x.rank());
  const auto oriented = [&](Value v) { return how.reverse ? flip(v, {axis}) : v; };
  const Value wide = oriented(widen(x));
  Value totals = builder.call({routine, {wide.type()}}, {wide}, {axis})[0];
  if (how.exclusive) {
    Exprs index = coordinates_of(x.shape());
    index[axis] = index[axis] - 1;
    totals = padded_view(totals, x.shape(), index, builder.scalar(wide.dtype(), identity));
  }
  return cast(oriented(totals), x.dtype());
}

ir::Values extremes(const std::string& routine, Value x, int64_t axis, DType position_type) {
  const Value wide = widen(x);
  const ir::Values results =
      x.builder().call({routine, {wide.type(), {position_type, x.shape()}}}, {wide},
                       {ir::normalize_axis(axis, x.rank()), position_type == DType::kI64 ? 1 : 0});
  return {cast(results[0], x.dtype()), results[1]};
}

}  // namespace

Value cumulative_sum(Value x, int64_t axis, Accumulation how) {
  return accumulate("cumulative_sum", 0, x, axis, how);
}

Value cumulative_product(Value x, int64_t axis, Accumulation how) {
  return accumulate("cumulative_product", 1, x, axis, how);
}

Value cumulative_log_sum_exp(Value x, int64_t axis, Accumulation how) {
  const Scalar nothing = Scalar::lowest(DType::kF64);
  return cast(accumulate("cumulative_log_sum_exp", nothing, cast(x, DType::kF64), axis, how),
              x.dtype());
}

ir::Values cumulative_max(Value x, int64_t axis, DType position_type) {
  return extremes("cumulative_max", x, axis, position_type);
}

ir::Values cumulative_min(Value x, int64_t axis, DType position_type) {
  return extremes("cumulative_min", x, axis, position_type);
}

}  // namespace foothill::nn

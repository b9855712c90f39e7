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

Value cumulative_max(Value x, int64_t axis) {
  return accumulate("cumulative_max", Scalar::lowest(x.dtype()), x, axis, {});
}

Value cumulative_min(Value x, int64_t axis) {
  return accumulate("cumulative_min", Scalar::highest(x.dtype()), x, axis, {});
}

}  // namespace foothill::nn

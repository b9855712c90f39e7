#include "nn/cumulative.h"

#include "nn/slice.h"

namespace foothill::nn {
namespace {

using ir::Value;

Value accumulate(const std::string& routine, int identity, Value x, int64_t axis,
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

Value cumulative_log_sum_exp(Value x, int64_t axis) {
  return cast(accumulate("cumulative_log_sum_exp", 0, cast(x, DType::kF64), axis, {}), x.dtype());
}

}  // namespace foothill::nn

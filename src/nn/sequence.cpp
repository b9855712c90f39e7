#include "nn/sequence.h"

#include "ir/known.h"
#include "nn/arithmetic.h"

namespace foothill::nn {
namespace {

using ir::Value;

// The counts below are negative if there is no such range.

Value float_count(Value start, Value limit, Value delta) {
  const Value steps = ceil((widen(limit) - widen(start)) / widen(delta));
  return cast(select(is_finite(steps), maximum(steps, 0), -1), DType::kI64);
}

// Uses only arithmetic that sizes can follow, so that range(0, seq, 1) has the size `seq`.
Value count_for_constant_step(Value start, Value limit, int64_t step) {
  const Value low = cast(step > 0 ? start : limit, DType::kI64);
  const Value high = cast(step > 0 ? limit : start, DType::kI64);
  const Value distance = maximum(high, low) - low;
  const int64_t stride = step > 0 ? step : -step;
  return stride == 1 ? distance : (distance + (stride - 1)) / stride;
}

Value integer_count(Value start, Value limit, Value delta) {
  constexpr int64_t kSmallStep = 1 << 16;
  if (delta.op() == ir::Op::kConstant && delta.dtype() != DType::kU64) {
    const int64_t step = delta.node().value.at(0).as_int();
    if (step != 0 && -kSmallStep < step && step < kSmallStep) {
      return count_for_constant_step(start, limit, step);
    }
  }
  // The distance between any two integers fits in uint64.
  const Value backwards = delta < 0;
  const Value low = select(backwards, limit, start);
  const Value high = select(backwards, start, limit);
  const Value distance = cast(high, DType::kU64) - cast(low, DType::kU64);
  const Value step = cast(delta, DType::kU64);
  const Value steps = (distance - 1) / select(backwards, 0 - step, step) + 1;
  return select(equal(delta, 0), -1, cast(select(low < high, steps, 0), DType::kI64));
}

}  // namespace

Value as_scalar(Value x, std::string_view what) {
  if (x.rank() == 0) return x;
  x.builder().require_equal(x.count(), 1, [&] {
    return Problem{format("{} is {}, but must have one element", what, x), "give a scalar"};
  });
  return reshape(x, {});
}

Value range(Value start, Value limit, Value delta) {
  ir::Builder& builder = start.builder();
  const DType dtype = start.dtype();
  if (limit.dtype() != dtype || delta.dtype() != dtype) {
    fail(format("start, limit and delta have the types {}, {} and {}", dtype, limit.dtype(),
                delta.dtype()),
         "cast them to one type");
  }
  start = as_scalar(start, "start");
  limit = as_scalar(limit, "limit");
  delta = as_scalar(delta, "delta");

  const Expr count =
      as_size((is_float(dtype) ? float_count : integer_count)(start, limit, delta), "the count");
  builder.require(is_at_most(0, count), [] {
    return Problem{"the range is endless or far too long",
                   "give finite bounds and a delta that is not 0"};
  });
  const ir::Shape shape = {max(count, 0)};
  const DType wide = is_float(dtype) ? DType::kF64 : DType::kI64;
  const Value position = cast(builder.iota(shape, coordinates_of(shape)[0]), wide);
  return cast(cast(start, wide) + position * cast(delta, wide), dtype);
}

Value counting(ir::Builder& builder, const Expr& count) {
  const ir::Shape shape = {count};
  return builder.iota(shape, coordinates_of(shape)[0]);
}

Value linear_space(Value start, Value stop, const Expr& count) {
  ir::Builder& builder = start.builder();
  const Value first = cast(as_scalar(start, "start"), DType::kF64);
  const Value last = cast(as_scalar(stop, "stop"), DType::kF64);
  const Value steps = builder.dim(max(count - 1, 1), DType::kF64);
  const Value position = cast(counting(builder, count), DType::kF64);
  const Value inner = first + position * ((last - first) / steps);
  return cast(select(equal(position, steps), last, inner), start.dtype());
}

}  // namespace foothill::nn

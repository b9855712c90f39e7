#include "ops/ge/quantized.h"

#include "graph/ge_types.h"
#include "ir/narrow.h"
#include "nn/quantization.h"

namespace foothill::ops::ge {
namespace {

using OptionalValue = std::optional<Value>;

Value fitted(Value parameter, Value x) {
  return broadcast_to(cast(parameter, x.dtype()), x.shape());
}

double largest_code(DType dtype) {
  if (dtype == DType::kF8E4M3FN) return 448;
  if (dtype == DType::kF8E5M2) return 57344;
  return static_cast<double>(ir::integer_range(dtype).high);
}

DType type_of_number(int64_t number) {
  // Tensors of these types do not cross the C++ interface, but may pass between operators.
  if (number == 29) return DType::kI4;
  if (number == 35) return DType::kF8E5M2;
  if (number == 36) return DType::kF8E4M3FN;
  return graph::require_dtype_from_ge(number);
}

}  // namespace

OptionalValue unless_empty(OptionalValue x) {
  return x && x->rank() == 1 && x->dim(0) == 0 ? std::nullopt : x;
}

DType numbered_type(int64_t number, std::string_view name, DTypeSet allowed) {
  const DType dtype = type_of_number(number);
  if (!allowed.contains(dtype)) {
    fail(format("{} is {}, which stands for {}", name, number, dtype),
         format("give the number of one of {}", join(allowed.members())));
  }
  return dtype;
}

Value unpacked_scale(Value scale) {
  return is_float(scale.dtype()) ? widen(scale) : bitcast(cast(scale, DType::kU32), DType::kF32);
}

OptionalValue packed_offset(Value scale) {
  if (is_float(scale.dtype())) return std::nullopt;
  // A signed number in bits 37 to 45.
  return (cast(scale, DType::kI64) << 18) >> 55;
}

Value times(Value x, OptionalValue factor) { return factor ? x * fitted(*factor, x) : x; }

Value plus(Value x, OptionalValue term) { return term ? x + fitted(*term, x) : x; }

Value quantized(Value x, Value scale, OptionalValue offset, DType dtype) {
  return nn::to_codes(plus(times(widen(x), scale), offset), std::nullopt, dtype);
}

Value antiquantized(Value codes, Value scale, OptionalValue offset) {
  return times(plus(cast(codes, DType::kF32), offset), scale);
}

Value antiquantized_weight(Value weight, Value scale, OptionalValue offset, int64_t run) {
  const auto spread = [&](Value parameter) {
    if (run > 0) {
      ir::Shape shape = weight.shape();
      shape[shape.size() - 2] = ceil_div(weight.dim(-2), run);
      return nn::per_block(broadcast_to(parameter, shape), weight, -2, run,
                           "an antiquant parameter");
    }
    return parameter.rank() > 0 && parameter.rank() < weight.rank() ? unsqueeze(parameter, {-2})
                                                                    : parameter;
  };
  if (run == 0 && scale.rank() == weight.rank()) {
    const int64_t runs = require_static(weight.builder(), scale.dim(-2));
    if (runs > 1) run = require_static(weight.builder(), ceil_div(weight.dim(-2), runs));
  }
  return antiquantized(weight, spread(scale),
                       offset ? OptionalValue(spread(*offset)) : std::nullopt);
}

Value product_operand(Value x) { return is_float(x.dtype()) ? widen(x) : cast(x, DType::kI32); }

Value rescaled(Value sums, OptionalValue bias, Value scale, OptionalValue row_scale) {
  const bool bias_comes_last = bias && is_float(bias->dtype());
  if (!bias_comes_last) sums = plus(sums, bias);
  Value result = times(cast(sums, DType::kF32), unpacked_scale(scale));
  if (row_scale) result = times(result, unsqueeze(*row_scale, {-1}));
  return bias_comes_last ? plus(result, bias) : result;
}

DynamicCodes quantize_to_fit(Value x, const Ints& axes, DType dtype, bool symmetric,
                             std::optional<double> largest) {
  const double top = largest.value_or(largest_code(dtype));
  x = cast(x, DType::kF32);
  if (symmetric) {
    const Value scale = reduce_max(abs(x), axes, ir::kKeepDims) / top;
    return {nn::to_codes(x / select(equal(scale, 0), 1, scale), std::nullopt, dtype), scale,
            x.builder().full(DType::kF32, scale.shape(), 0)};
  }
  const Value high = reduce_max(x, axes, ir::kKeepDims);
  const Value span = high - reduce_min(x, axes, ir::kKeepDims);
  // Integers reach one further down than up.
  const Value scale =
      select(equal(span, 0), 1, span / (2 * top + (kCodes.contains(dtype) ? 1 : 0)));
  const Value offset = top - high / scale;
  return {nn::to_codes(x / scale + offset, std::nullopt, dtype), scale, offset};
}

}  // namespace foothill::ops::ge

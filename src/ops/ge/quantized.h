// What GE's operators on quantised tensors share. Their convention differs from ONNX's: an offset
// is added both on the way in and on the way out.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "ops/ge/common.h"

namespace foothill::ops::ge {

inline constexpr std::string_view kFusionOps = "fusion_ops.h";
inline constexpr std::string_view kQuantizeOps = "quantize_ops.h";

inline constexpr DTypeSet kCodes{DType::kI8, DType::kI4};
// A float, or a 64-bit word with a float32 in its low half.
inline constexpr DTypeSet kScales = kFloats | DTypeSet{DType::kI64, DType::kU64};

// Clients fill the ports that they do not use with empty tensors.
std::optional<Value> unless_empty(std::optional<Value> x);

// The type that the Int attribute `name` numbers, which must be one of `allowed`.
DType numbered_type(int64_t number, std::string_view name, DTypeSet allowed);

// One of kScales, as float32 or better.
Value unpacked_scale(Value scale);
// The offset that a 64-bit scale holds beside its float, for results that are int8. Otherwise none.
std::optional<Value> packed_offset(Value scale);

// x * factor and x + term, in the type of x. The parameter, if present, broadcasts to x.
Value times(Value x, std::optional<Value> factor);
Value plus(Value x, std::optional<Value> term);

// x * scale + offset, rounded to even and saturated.
Value quantized(Value x, Value scale, std::optional<Value> offset, DType dtype = DType::kI8);
// (codes + offset) * scale, as float32.
Value antiquantized(Value codes, Value scale, std::optional<Value> offset);

// The same for matrices [..., k, n]. The parameters are [..., n], or [..., runs, n] for runs of
// `run` rows. If that is 0, the runs are as short as their number allows.
Value antiquantized_weight(Value weight, Value scale, std::optional<Value> offset, int64_t run = 0);

// Integers as int32 and floats widened, as products take them.
Value product_operand(Value x);

// Sums of integer products as float32. An integer bias is added before the scales, a float one
// after.
Value rescaled(Value sums, std::optional<Value> bias, Value scale,
               std::optional<Value> row_scale = {});

struct DynamicCodes {
  Value codes;
  Value scale;  // These keep the axes that they span.
  Value offset;
};

// x = (codes - offset) * scale, with the least scale that spans the elements along `axes`. The
// codes reach `largest`, or else the limit of their type.
DynamicCodes quantize_to_fit(Value x, const Ints& axes, DType dtype, bool symmetric,
                             std::optional<double> largest = {});

}  // namespace foothill::ops::ge

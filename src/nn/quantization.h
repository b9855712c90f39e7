// Linear quantisation: the code q stands for the number (q - zero_point) * scale.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "ir/ops.h"

namespace foothill::nn {

// These give a scale or a zero point a shape that broadcasts to that of x. `what` names it in
// errors. It has one element, or one for each place along `axis`:
ir::Value per_axis(ir::Value parameter, ir::Value x, int64_t axis, std::string_view what);
// It has the shape of x, but with one element for each run of `block` along `axis`:
ir::Value per_block(ir::Value parameter, ir::Value x, int64_t axis, int64_t block,
                    std::string_view what);
// It has one element, one for each row or column of the matrices x, or the shape of x with 1 along
// the axis that a product sums over:
ir::Value per_row(ir::Value parameter, ir::Value x, std::string_view what);
ir::Value per_column(ir::Value parameter, ir::Value x, std::string_view what);

// q - zero_point, as int32, or as float32 if q is a narrow float.
ir::Value centred(ir::Value q, std::optional<ir::Value> zero_point);
// The result is float32.
ir::Value dequantize(ir::Value q, ir::Value scale, std::optional<ir::Value> zero_point);

// The codes for numbers that are already divided by their scale. Ties go to even before the zero
// point is added. Integers always saturate; `saturate` is for narrow floats.
ir::Value to_codes(ir::Value steps, std::optional<ir::Value> zero_point, DType dtype,
                   bool saturate = true);

struct Quantized {
  ir::Value codes;
  ir::Value scale;
  ir::Value zero_point;
};

// To uint8, with the one scale and zero point that span x and zero.
Quantized quantize_dynamically(ir::Value x);

// The product of the centred matrices. Zero points are as for `per_row` and `per_column`.
ir::Value centred_matmul(ir::Value a, std::optional<ir::Value> a_zero_point, ir::Value b,
                         std::optional<ir::Value> b_zero_point);

}  // namespace foothill::nn

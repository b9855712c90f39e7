// Conversions between floats and quantised codes.
#include "nn/quantization.h"

#include "ir/narrow.h"
#include "nn/activation.h"
#include "nn/checks.h"
#include "nn/groups.h"
#include "nn/scatter.h"
#include "nn/sequence.h"
#include "nn/shape.h"
#include "nn/slice.h"
#include "ops/ge/quantized.h"

namespace foothill::ops::ge {
namespace {

using ir::Shape;
using OptionalValue = std::optional<Value>;

constexpr DTypeSet kDynamicCodes = kCodes | DTypeSet{DType::kF8E4M3FN, DType::kF8E5M2};

// With `sqrt_mode`, what is given is the square root of the scale.
Value whole_scale(Value scale, bool sqrt_mode) {
  scale = unpacked_scale(scale);
  return sqrt_mode ? scale * scale : scale;
}

// A vector goes along `axis` of x, and anything else is left to broadcast.
Value along(Value parameter, Value x, int64_t axis, std::string_view name) {
  return parameter.rank() == 1 ? nn::per_axis(parameter, x, axis, name) : parameter;
}

Value rounded(Value x, const std::string& mode) {
  if (mode == "Round" || mode == "round") return round(x);
  if (mode == "Floor" || mode == "floor") return floor(x);
  if (mode == "Ceil" || mode == "ceil") return ceil(x);
  if (mode == "Trunc" || mode == "trunc") return trunc(x);
  fail_choice("round_mode", mode, "Round, Floor, Ceil or Trunc");
}

Value ascend_quant(Value x, Value scale, OptionalValue offset, bool sqrt_mode,
                   const std::string& round_mode, int64_t dst_type, int64_t axis) {
  if (offset) offset = along(*offset, x, axis, "offset");
  const Value steps =
      plus(times(widen(x), along(whole_scale(scale, sqrt_mode), x, axis, "scale")), offset);
  return nn::to_codes(rounded(steps, round_mode), std::nullopt,
                      numbered_type(dst_type, "dst_type", kCodes));
}

Value ascend_antiquant(Value x, Value scale, OptionalValue offset, int64_t dst_type,
                       bool sqrt_mode) {
  return cast(antiquantized(x, whole_scale(scale, sqrt_mode), offset),
              numbered_type(dst_type, "the result's type", kFloats));
}

Value ascend_dequant(const OpContext& context, Value x, Value scale, bool sqrt_mode, bool relu,
                     int64_t dtype) {
  const std::string layout = context.input_format("x");
  const int64_t axis = layout == "NCHW" || layout == "NCDHW" ? 1 : -1;
  const Value y =
      times(cast(x, DType::kF32), along(whole_scale(scale, sqrt_mode), x, axis, "deq_scale"));
  return cast(relu ? nn::relu(y) : y, numbered_type(dtype, "dtype", kFloats));
}

Value codes_by_division(Value x, Value scales, OptionalValue zero_points, DType dtype,
                        int64_t axis) {
  const auto fitted = [&](Value v, std::string_view name) {
    return broadcast_to(cast(along(v, x, axis, name), widen(x).dtype()), x.shape());
  };
  const Value steps = widen(x) / fitted(scales, "the scale");
  if (!zero_points) return nn::to_codes(steps, std::nullopt, dtype);
  const Value zero = fitted(*zero_points, "the zero point");
  // A zero point that may not be whole has to come before the rounding.
  return is_float(zero_points->dtype()) ? nn::to_codes(steps + zero, std::nullopt, dtype)
                                        : nn::to_codes(steps, zero, dtype);
}

DType torch_type(const std::string& name) {
  if (name == "torch.qint8") return DType::kI8;
  if (name == "torch.quint8") return DType::kU8;
  if (name == "torch.qint32") return DType::kI32;
  fail_choice("dtype", name, "torch.qint8, torch.quint8 or torch.qint32");
}

Value quantize_into(Value var, Value indices, Value updates, Value scales,
                    OptionalValue zero_points, const std::string& reduce, int64_t axis,
                    int64_t quant_axis) {
  if (reduce != "update" && reduce != "none") fail_choice("reduce", reduce, "update");
  axis = ir::normalize_axis(axis, var.rank());
  if (axis == 0)
    fail("axis is 0, which is the batch axis", "set it to the axis of the positions, usually -2");
  nn::require_rank(updates, var.rank(), "updates");
  ir::Builder& builder = var.builder();
  Shape leading = updates.shape();
  for (int64_t i = 1; i < axis; ++i) leading[i] = var.dim(i);
  leading.resize(axis + 1);
  Values coordinates;
  for (const Expr& coordinate : coordinates_of(leading))
    coordinates.push_back(builder.iota(leading, coordinate));
  const auto column = [&](Value v) {
    return broadcast_to(unsqueeze(cast(v, DType::kI64), ir::axis_range(1, axis + 1)), leading);
  };
  if (indices.rank() == 2) {
    indices = nn::with_shape(indices, {leading[0], 2}, "indices");
    coordinates[0] = column(nn::slice_at(indices, 1, 0));
    indices = nn::slice_at(indices, 1, 1);
  }
  coordinates[axis] = coordinates[axis] + column(nn::with_shape(indices, {leading[0]}, "indices"));
  return nn::scatter_nd(var, nn::stack(coordinates, -1),
                        codes_by_division(updates, scales, zero_points, var.dtype(), quant_axis),
                        std::nullopt, nn::Negative::kIsOutside);
}

Values dynamic_quant(Value x, OptionalValue smooth, OptionalValue group_index, int64_t dst_type,
                     bool symmetric, const std::string& mode, double largest) {
  if (group_index) {
    if (!smooth) fail("group_index is connected without smooth_scales", "connect both or neither");
    const Expr rows = nn::flatten_to_matrix(x, x.rank() - 1).dim(0);
    smooth = nn::with_shape(*smooth, {group_index->count(), x.dim(-1)}, "smooth_scales");
    smooth = reshape(nn::RowGroups::from_ends(*group_index, rows, "group_index").spread(*smooth),
                     x.shape());
  }
  if (largest < 0)
    fail(format("dst_type_max is {}", largest), "make it positive, or 0 for the type's limit");
  const bool is_whole = mode == "pertensor";
  if (!is_whole && mode != "pertoken" && mode != "perchannel") {
    fail_choice("quant_mode", mode, "pertoken, perchannel or pertensor");
  }
  const Ints axes = is_whole ? ir::axis_range(0, x.rank()) : Ints{mode == "pertoken" ? -1 : -2};
  const DynamicCodes result = quantize_to_fit(
      times(widen(x), smooth), axes, numbered_type(dst_type, "dst_type", kDynamicCodes), symmetric,
      largest > 0 ? std::optional(largest) : std::nullopt);
  const auto parameter = [&](Value v) { return is_whole ? reshape(v, {1}) : squeeze(v, axes); };
  return {result.codes, parameter(result.scale), parameter(result.offset)};
}

Value dequantize_range(Value x, Value low, Value high, const std::string& mode) {
  const Range codes = ir::integer_range(x.dtype());
  const DType wide = plain_type(x.dtype()) == DType::kI32 ? DType::kF64 : DType::kF32;
  x = cast(x, wide);
  low = cast(nn::as_scalar(low, "min_range"), wide);
  high = cast(nn::as_scalar(high, "max_range"), wide);
  if (mode == "SCALED") {
    return cast(
        x * (codes.low == 0 ? high / codes.high : maximum(low / codes.low, high / codes.high)),
        DType::kF32);
  }
  const Value step = (high - low) / (codes.high - codes.low);
  if (mode == "MIN_FIRST") {
    const Value size = floor(abs(low) / step + 0.5) * step;
    low = select(equal(step, 0), low, select(low < 0, -size, size));
  } else if (mode != "MIN_COMBINED") {
    fail_choice("mode", mode, "MIN_COMBINED, MIN_FIRST or SCALED");
  }
  return cast((x - codes.low) * step + low, DType::kF32);
}

Value fake_quantize(Value x, Value low, Value high, int64_t bits, bool narrow_range) {
  if (bits < 2 || bits > 16) fail(format("num_bits is {}", bits), "keep it from 2 to 16");
  const int64_t steps = (int64_t{1} << bits) - (narrow_range ? 2 : 1);
  low = nn::as_scalar(low, "min");
  high = nn::as_scalar(high, "max");
  const Value step = (high - low) / steps;
  // The range shifts so that zero has a code.
  const Value zero = floor(nn::clip(-low / step, 0, steps) + 0.5);
  const Value least = -zero * step;
  const Value code = floor((nn::clip(x, least, (steps - zero) * step) - least) * (1 / step) + 0.5);
  return select(equal(low, 0) & equal(high, 0), 0, code * step + least);
}

OpBuilder define_dynamic(OpList& ops, std::string_view type, std::string_view doc) {
  return define_unary(ops, type, kExperimentOps, doc, kFloats)
      .optional_input("smooth_scales", kFloats)
      .optional_input("group_index", kIndices)
      .output("scale")
      .attr("dst_type", 2);
}

const OpFamily kQuantization([](OpList& ops) {
  constexpr DTypeSet kZeroPoints = kFloats | DTypeSet{DType::kI8, DType::kU8, DType::kI32};
  define_unary(
      ops, "AscendQuant", kQuantizeOps,
      "x * scale + offset, rounded and saturated. With `sqrt_mode`, here and in the other Ascend "
      "operators, the scale is applied twice (unconfirmed).",
      kFloats)
      .required_attr<double>("scale")
      .required_attr<double>("offset")
      .attr("sqrt_mode", false)
      .attr("round_mode", "Round")
      .attr("dst_type", 2)
      .lower([](Value x, double scale, double offset, bool sqrt_mode, const std::string& round_mode,
                int64_t dst_type) {
        return ascend_quant(x, x.builder().scalar(DType::kF32, scale),
                            x.builder().scalar(DType::kF32, offset), sqrt_mode, round_mode,
                            dst_type, -1);
      });
  define_unary(ops, "AscendQuantV2", kExperimentOps,
               "AscendQuant, with a scale and an offset for each place along `axis`.", kFloats)
      .input("scale", kFloats)
      .optional_input("offset", kFloats)
      .attr("sqrt_mode", false)
      .attr("round_mode", "round")
      .attr("dst_type", 2)
      .attr("axis", -1)
      .lower(ascend_quant);
  define_unary(ops, "AscendAntiQuant", kQuantizeOps, "(x + offset) * scale.", kCodes)
      .required_attr<double>("scale")
      .required_attr<double>("offset")
      .attr("dtype", 0)
      .attr("sqrt_mode", false)
      .lower([](Value x, double scale, double offset, int64_t dtype, bool sqrt_mode) {
        return ascend_antiquant(x, x.builder().scalar(DType::kF32, scale),
                                x.builder().scalar(DType::kF32, offset), dtype, sqrt_mode);
      });
  define_unary(ops, "AscendAntiQuantV2", kQuantizeOps,
               "(x + offset) * scale, where both broadcast to x.", kCodes)
      .input("scale", kFloats)
      .optional_input("offset", kFloats)
      .attr("dst_type", 1)
      .attr("sqrt_mode", false)
      .lower(ascend_antiquant);
  define_unary(
      ops, "AscendDequant", kQuantizeOps,
      "x * deq_scale. A 64-bit scale holds a float32 in its low half. A vector goes along axis 1 "
      "if the format of x's TensorDesc is NCHW or NCDHW, and otherwise along the last.",
      {DType::kI32})
      .input("deq_scale", kScales)
      .attr("sqrt_mode", false)
      .attr("relu_flag", false)
      .attr("dtype", 0)
      .lower(ascend_dequant);

  define_unary(ops, "Quantize", kQuantizeOps,
               "x / scales + zero_points, rounded and saturated as in PyTorch.", kFloats)
      .input("scales", kFloats)
      .optional_input("zero_points", kZeroPoints)
      .required_attr<std::string>("dtype")
      .attr("axis", 1)
      .lower([](Value x, Value scales, OptionalValue zero_points, const std::string& dtype,
                int64_t axis) {
        return codes_by_division(x, scales, zero_points, torch_type(dtype), axis);
      });
  define(ops, "QuantUpdateScatter", kMatrixOps,
         "Quantizes updates along `quant_axis`, and writes each batch of them into var from a "
         "position "
         "along `axis`. indices lists the positions, or pairs of a batch of var and a position.")
      .input("var", {DType::kI8, DType::kU8, DType::kI32})
      .input("indices", kIndices)
      .input("updates", kFloats)
      .input("quant_scales", kFloats)
      .optional_input("quant_zero_points", kZeroPoints)
      .output("var")
      .required_attr<std::string>("reduce")
      .attr("axis", 0)
      .attr("quant_axis", 1)
      .lower(quantize_into);

  define_dynamic(ops, "DynamicQuant",
                 "Quantises each row of x * smooth_scales, with the scale that takes its largest "
                 "magnitude to the "
                 "largest code. group_index lists where each group of rows ends, for a row of "
                 "smooth_scales each.")
      .lower([](Value x, OptionalValue smooth, OptionalValue group_index, int64_t dst_type) {
        const Values results = dynamic_quant(x, smooth, group_index, dst_type, true, "pertoken", 0);
        return Values{results[0], results[1]};
      });
  define_dynamic(ops, "DynamicQuantV2",
                 "DynamicQuant for each row, each column or the whole of x. Unless "
                 "`is_symmetrical`, its extremes "
                 "become the extreme codes, and x is (y - offset) * scale. A positive "
                 "`dst_type_max` is the largest "
                 "code (unconfirmed).")
      .output("offset")
      .attr("is_symmetrical", false)
      .attr("quant_mode", "pertoken")
      .attr("dst_type_max", 0.0)
      .lower(dynamic_quant);

  define_unary(ops, "Dequantize", kQuantizeOps,
               "TensorFlow's Dequantize. The plain integer types stand for its quantised ones.",
               {DType::kI8, DType::kU8, DType::kI16, DType::kU16, DType::kI32})
      .input("min_range", kFloats)
      .input("max_range", kFloats)
      .attr("mode", "MIN_COMBINED")
      .lower(dequantize_range);
  define_unary(ops, "FakeQuantWithMinMaxVars", kElewiseOps,
               "Rounds x to evenly spaced levels from min to max, shifted so that zero is one, as "
               "in TensorFlow.",
               {DType::kF32})
      .input("min", {DType::kF32})
      .input("max", {DType::kF32})
      .attr("num_bits", 8)
      .attr("narrow_range", false)
      .lower(fake_quantize);
});

}  // namespace
}  // namespace foothill::ops::ge

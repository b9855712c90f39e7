// Changes of element type.
#include "ir/narrow.h"
#include "ops/onnx/common.h"

namespace foothill::onnx {
namespace {

using ir::PowerRounding;

Value convert(Value x, DType dtype, bool saturate, const std::string& round_mode) {
  const auto rounding = choice<PowerRounding>("round_mode", round_mode,
                                              {{"up", PowerRounding::kUp},
                                               {"down", PowerRounding::kDown},
                                               {"nearest", PowerRounding::kNearest}});
  return ir::convert(x, dtype, {saturate, rounding});
}

Value reinterpret(Value x, int64_t to) {
  const DType dtype = dtype_from_onnx(to);
  if (bit_width(dtype) != bit_width(x.dtype())) {
    fail(format("the bits of {} cannot be read as {}", x, dtype),
         format("choose a type of {} bits", bit_width(x.dtype())));
  }
  // A bool holds only 0 or 1, so as a byte it is the same number.
  if (x.dtype() == DType::kBool) x = cast(x, DType::kU8);
  return dtype == DType::kBool ? cast(bitcast(x, DType::kU8), dtype) : bitcast(x, dtype);
}

const OpFamily kCasts([](OpList& ops) {
  ops.onnx("Cast", 6)
      .input("input", kStorable)
      .output("output")
      .required_attr<int64_t>("to")
      .attr("saturate", true)
      .attr("round_mode", "up")
      .lower([](Value x, int64_t to, bool saturate, const std::string& round_mode) {
        return convert(x, dtype_from_onnx(to), saturate, round_mode);
      });
  ops.onnx("CastLike", 15)
      .input("input", kStorable)
      .input("target_type", kStorable)
      .output("output")
      .attr("saturate", true)
      .attr("round_mode", "up")
      .lower([](Value x, Value like, bool saturate, const std::string& round_mode) {
        return convert(x, like.dtype(), saturate, round_mode);
      });
  ops.onnx("BitCast", 26)
      .input("input", kStorable)
      .output("output")
      .required_attr<int64_t>("to")
      .lower(reinterpret);
});

}  // namespace
}  // namespace foothill::onnx

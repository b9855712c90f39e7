// Normalisation by statistics of the input itself.
#include "nn/normalization.h"

#include "nn/channel_norm.h"
#include "ops/onnx/common.h"

namespace foothill::onnx {
namespace {

constexpr float kDefaultEpsilon = 1e-5F;

// `stash_type` is the least precision to compute in, and float32 is used anyway.
Value at_least(int64_t stash_type, Value x) {
  return dtype_from_onnx(stash_type) == DType::kF64 ? cast(x, DType::kF64) : widen(x);
}

Ints axes_from(int64_t axis, Value x) {
  return ir::axis_range(ir::normalize_axis(axis, x.rank()), x.rank());
}

Values layer_norm(Value x, Value scale, OptionalValue bias, int64_t axis, double epsilon,
                  int64_t stash_type) {
  const nn::Normalized result =
      nn::layer_norm(at_least(stash_type, x), axes_from(axis, x), epsilon, scale, bias);
  const DType stash = dtype_from_onnx(stash_type);
  return {cast(result.y, x.dtype()), cast(result.mean, stash), cast(result.rstd, stash)};
}

Value rms_norm(Value x, Value scale, int64_t axis, double epsilon, int64_t stash_type) {
  return cast(nn::rms_norm(at_least(stash_type, x), axes_from(axis, x), epsilon, scale).y,
              scale.dtype());
}

// Scale and bias have an entry for each group before opset 21, and for each channel since.
Value group_norm(const OpContext& context, Value x, Value scale, Value bias, int64_t groups,
                 double epsilon, int64_t stash_type) {
  const Shape grouped = nn::grouped_channels(x, groups);
  Shape parameters(grouped.size(), 1);
  parameters[1] = groups;
  if (context.node.version >= 21) parameters[2] = grouped[2];
  const nn::Normalized result =
      nn::layer_norm(reshape(at_least(stash_type, x), grouped), ir::axis_range(2, x.rank() + 1),
                     epsilon, reshape(scale, parameters), reshape(bias, parameters));
  return cast(reshape(result.y, x.shape()), x.dtype());
}

Value lp_norm(Value x, int64_t axis, int64_t p) {
  if (p != 1 && p != 2) fail(format("p is {}", p), "use 1 or 2");
  const Value wide = widen(x);
  const Value norm = p == 1 ? reduce_sum(abs(wide), {axis}, kKeepDims)
                            : sqrt(reduce_sum(wide * wide, {axis}, kKeepDims));
  return cast(select(equal(norm, 0), 0, wide / norm), x.dtype());
}

const OpFamily kNormalizations([](OpList& ops) {
  // Exporters wrote it before it became standard in opset 17.
  ops.onnx("LayerNormalization")
      .input("X", kFloats)
      .input("Scale", kFloats)
      .optional_input("B", kFloats)
      .output("Y")
      .optional_output("Mean")
      .optional_output("InvStdDev")
      .attr("axis", -1)
      .attr("epsilon", kDefaultEpsilon)
      .attr("stash_type", 1)
      .lower(layer_norm);
  ops.onnx("RMSNormalization", 23)
      .input("X", kFloats)
      .input("scale", kFloats)
      .output("Y")
      .attr("axis", -1)
      .attr("epsilon", kDefaultEpsilon)
      .attr("stash_type", 1)
      .lower(rms_norm);
  ops.onnx("GroupNormalization", 18)
      .input("X", kFloats)
      .input("scale", kFloats)
      .input("bias", kFloats)
      .output("Y")
      .required_attr<int64_t>("num_groups")
      .attr("epsilon", kDefaultEpsilon)
      .attr("stash_type", 1)
      .lower(group_norm);
  ops.onnx("MeanVarianceNormalization", 9)
      .input("X", kFloats)
      .output("Y")
      .attr("axes", Ints{0, 2, 3})
      .attr("epsilon", 1e-9F)
      .lower(nn::mean_variance_norm);
  ops.onnx("LpNormalization")
      .input("input", kFloats)
      .output("output")
      .attr("axis", -1)
      .attr("p", 2)
      .lower(lp_norm);
});

}  // namespace
}  // namespace foothill::onnx

// The fused activations, normalisations and products that ONNX Runtime's optimisers write.
#include <algorithm>

#include "nn/activation.h"
#include "nn/arithmetic.h"
#include "nn/indexing.h"
#include "nn/normalization.h"
#include "nn/quantization.h"
#include "nn/sequence.h"
#include "nn/shape.h"
#include "ops/onnx/microsoft/common.h"
#include "ops/onnx/quantized_types.h"

namespace foothill::onnx {
namespace {

constexpr float kFusedEpsilon = 1e-12F;

Values skip_results(const nn::Normalized& normalized, Value sum, DType dtype) {
  return {cast(normalized.y, dtype), normalized.mean, normalized.rstd, cast(sum, dtype)};
}

Values skip_layer_norm(Value x, Value skip, Value gamma, OptionalValue beta, OptionalValue bias,
                       double epsilon) {
  const Value sum = biased(biased(x, skip), bias);
  return skip_results(nn::layer_norm(sum, {-1}, epsilon, gamma, beta), sum, x.dtype());
}

Values skip_rms_norm(Value x, Value skip, Value gamma, OptionalValue bias, double epsilon) {
  const Value sum = biased(biased(x, skip), bias);
  return skip_results(nn::rms_norm(sum, {-1}, epsilon, gamma), sum, x.dtype());
}

Values simplified_layer_norm(Value x, Value scale, int64_t axis, double epsilon,
                             int64_t stash_type) {
  const DType stash = dtype_from_onnx(stash_type);
  const nn::Normalized result =
      nn::rms_norm(stash == DType::kF64 ? cast(x, stash) : widen(x),
                   ir::axis_range(ir::normalize_axis(axis, x.rank()), x.rank()), epsilon, scale);
  return {cast(result.y, scale.dtype()), cast(result.rstd, stash)};
}

Value look_up(Value table, Value ids, std::string_view name) {
  require_rank(table, 2, name);
  return nn::take(table, ids, 0, nn::Negative::kIsOutside);
}

// `mask_index_type` only tells shape inference whether the second output is there.
Values embed_layer_norm(Value ids, OptionalValue segment_ids, Value words, Value places,
                        OptionalValue segments, Value gamma, Value beta, OptionalValue mask,
                        OptionalValue position_ids, double epsilon,
                        std::optional<int64_t> /*mask_index_type*/) {
  ir::Builder& builder = ids.builder();
  require_rank(ids, 2, "input_ids");
  require_together(segment_ids, segments, "segment_ids and segment_embedding");
  const Value at = position_ids ? *position_ids : positions(builder, ids.dim(1));
  Value sum =
      biased(look_up(words, ids, "word_embedding"), look_up(places, at, "position_embedding"));
  if (segment_ids && segments) {
    sum = biased(sum, look_up(*segments, *segment_ids, "segment_embedding"));
  }
  const Value lengths =
      mask ? reduce_sum(cast(equal(broadcast_to(*mask, ids.shape()), 1), DType::kI32), {1})
           : builder.full(DType::kI32, {ids.dim(0)}, 0);
  return {cast(nn::layer_norm(sum, {-1}, epsilon, gamma, beta).y, words.dtype()), lengths,
          cast(sum, words.dtype())};
}

Values quantized_embed_layer_norm(Value ids, OptionalValue segment_ids, Value words, Value places,
                                  OptionalValue segments, Value gamma, Value beta,
                                  OptionalValue mask, Value word_scale, Value place_scale,
                                  OptionalValue segment_scale, Value gamma_scale, Value beta_scale,
                                  Value word_zero, Value place_zero, OptionalValue segment_zero,
                                  Value gamma_zero, Value beta_zero, double epsilon,
                                  std::optional<int64_t> mask_index_type) {
  const auto real = [](Value codes, Value scale, OptionalValue zero) {
    if (zero) zero = nn::as_scalar(*zero, "a zero point");
    return nn::dequantize(codes, nn::as_scalar(scale, "a scale"), zero);
  };
  require_together(segments, segment_scale, "segment_embedding and segment_embedding_scale");
  if (segments && segment_scale) segments = real(*segments, *segment_scale, segment_zero);
  return embed_layer_norm(ids, segment_ids, real(words, word_scale, word_zero),
                          real(places, place_scale, place_zero), segments,
                          real(gamma, gamma_scale, gamma_zero), real(beta, beta_scale, beta_zero),
                          mask, std::nullopt, epsilon, mask_index_type);
}

// With `batch_is_inside`, the first axis holds the rows and the batch axes follow it.
Value arranged(Value x, bool transposed, bool batch_is_inside) {
  if (x.rank() < 2) return x;
  if (batch_is_inside) {
    Ints order = ir::axis_range(0, x.rank());
    std::rotate(order.begin(), order.begin() + 1, order.end() - 1);
    x = transpose(x, order);
  }
  return transposed ? nn::swap_last_axes(x) : x;
}

Value fused_matmul(Value a, Value b, double alpha, bool transpose_a, bool transpose_b,
                   bool batch_inside_a, bool batch_inside_b) {
  const Value product = matmul(arranged(widen(a), transpose_a, batch_inside_a),
                               arranged(widen(b), transpose_b, batch_inside_b));
  return cast(nn::scaled(product, alpha), a.dtype());
}

void define_activations(OpList& ops) {
  ops.add(kMicrosoftDomain, "Gelu").input("X", kFloats).output("Y").lower(nn::gelu);
  ops.add(kMicrosoftDomain, "BiasGelu")
      .input("A", kFloats)
      .input("B", kFloats)
      .output("C")
      .lower([](Value x, Value bias) { return cast(nn::gelu(biased(x, bias)), x.dtype()); });
  ops.add(kMicrosoftDomain, "FastGelu")
      .input("X", kFloats)
      .optional_input("bias", kFloats)
      .output("Y")
      .lower([](Value x, OptionalValue bias) {
        return cast(nn::gelu_tanh(biased(x, bias)), x.dtype());
      });
  ops.add(kMicrosoftDomain, "QuickGelu")
      .input("X", kFloats)
      .output("Y")
      .attr("alpha", 1.702F)
      .lower(nn::swish);
}

OpBuilder skip_op(OpBuilder op) {
  return op.input("input", kFloats)
      .input("skip", kFloats)
      .input("gamma", kFloats)
      .output("output")
      .optional_output("mean")
      .optional_output("inv_std_var")
      .optional_output("input_skip_bias_sum")
      .attr("epsilon", kFusedEpsilon);
}

void define_normalizations(OpList& ops) {
  skip_op(ops.add(kMicrosoftDomain, "SkipLayerNormalization"))
      .optional_input("beta", kFloats)
      .optional_input("bias", kFloats)
      .lower(skip_layer_norm);
  skip_op(ops.add(kMicrosoftDomain, "SkipSimplifiedLayerNormalization"))
      .optional_input("bias", kFloats)
      .lower(skip_rms_norm);
  // ONNX Runtime puts this one in the default domain.
  ops.onnx("SimplifiedLayerNormalization")
      .input("X", kFloats)
      .input("scale", kFloats)
      .output("Y")
      .optional_output("inv_std_var")
      .attr("axis", -1)
      .attr("epsilon", 1e-5F)
      .attr("stash_type", 1)
      .lower(simplified_layer_norm);
}

void define_embeddings(OpList& ops) {
  ops.add(kMicrosoftDomain, "EmbedLayerNormalization")
      .input("input_ids", kIndices)
      .optional_input("segment_ids", kIndices)
      .input("word_embedding", kFloats)
      .input("position_embedding", kFloats)
      .optional_input("segment_embedding", kFloats)
      .input("gamma", kFloats)
      .input("beta", kFloats)
      .optional_input("mask", kIndices)
      .optional_input("position_ids", kIndices)
      .output("output")
      .optional_output("mask_index")
      .optional_output("embedding_sum")
      .attr("epsilon", kFusedEpsilon)
      .optional_attr<int64_t>("mask_index_type")
      .lower(embed_layer_norm);
  ops.add(kMicrosoftDomain, "QEmbedLayerNormalization")
      .input("input_ids", kIndices)
      .optional_input("segment_ids", kIndices)
      .input("word_embedding_quant", kBytes)
      .input("position_embedding_quant", kBytes)
      .optional_input("segment_embedding", kBytes)
      .input("gamma_quant", kBytes)
      .input("beta_quant", kBytes)
      .optional_input("mask", kIndices)
      .input("word_embedding_scale", kSingleOrLess)
      .input("position_embedding_scale", kSingleOrLess)
      .optional_input("segment_embedding_scale", kSingleOrLess)
      .input("gamma_scale", kSingleOrLess)
      .input("beta_scale", kSingleOrLess)
      .input("word_embedding_zero_point", kBytes)
      .input("position_embedding_zero_point", kBytes)
      .optional_input("segment_embedding_zero_point", kBytes)
      .input("gamma_zero_point", kBytes)
      .input("beta_zero_point", kBytes)
      .output("layernorm_out")
      .output("mask_index_out")
      .attr("epsilon", kFusedEpsilon)
      .optional_attr<int64_t>("mask_index_type")
      .lower(quantized_embed_layer_norm);
}

const OpFamily kLayers([](OpList& ops) {
  define_activations(ops);
  define_normalizations(ops);
  define_embeddings(ops);
  ops.add(kMicrosoftDomain, "FusedMatMul")
      .input("A", kFloats)
      .input("B", kFloats)
      .output("Y")
      .attr("alpha", 1.0)
      .attr("transA", false)
      .attr("transB", false)
      .attr("transBatchA", false)
      .attr("transBatchB", false)
      .lower(fused_matmul);
});

}  // namespace
}  // namespace foothill::onnx

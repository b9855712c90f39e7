// What the operators of ONNX Runtime's own domain share.
#pragma once

#include <string_view>

#include "nn/attention.h"
#include "nn/indexing.h"
#include "ops/onnx/common.h"

namespace foothill::onnx {

inline constexpr std::string_view kMicrosoftDomain = "com.microsoft";

// For an input or a setting of an attribute that is not implemented.
inline void refuse_if(bool is_used, std::string_view what) {
  if (is_used) fail_unsupported(format("{} is not supported", what), "export the model without it");
}

inline void require_together(OptionalValue a, OptionalValue b, std::string_view names) {
  if (a.has_value() != b.has_value())
    fail(format("it has only one of {}", names), "give both or neither");
}

// 0, 1, ..., count - 1.
inline Value positions(ir::Builder& builder, const Expr& count, DType dtype = DType::kI64) {
  return cast(builder.iota({count}, Expr::coordinate(0, count)), dtype);
}

// In this domain an attention's scale of 0 asks for the default.
inline std::optional<double> given_scale(double scale) {
  return scale == 0 ? std::nullopt : std::optional(scale);
}

// Rotates x, [batch, heads, sequence, size], by the rows `at`, [batch, sequence], of two tables.
inline Value rotate_at(Value x, Value at, Value cos, Value sin, const Expr& size,
                       bool interleaved) {
  const auto for_each_head = [&](Value table) {
    require_rank(table, 2, "cos_cache or sin_cache");
    return unsqueeze(nn::take(table, at, 0, nn::Negative::kIsOutside), {-3});
  };
  return nn::rotate_pairs(x, for_each_head(cos), for_each_head(sin), size,
                          interleaved ? nn::Pairing::kAdjacent : nn::Pairing::kHalves);
}

// x + bias, in float32 for half types. The bias may not make the result larger than x.
inline Value biased(Value x, OptionalValue bias) {
  x = widen(x);
  return bias ? x + broadcast_to(cast(*bias, x.dtype()), x.shape()) : x;
}

}  // namespace foothill::onnx

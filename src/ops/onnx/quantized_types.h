// What the definitions of quantised operators share.
#pragma once

#include <string_view>

#include "ops/onnx/common.h"

namespace foothill::onnx {

inline constexpr DTypeSet kBytes{DType::kI8, DType::kU8};
inline constexpr DTypeSet kSingleOrLess{DType::kF16, DType::kBF16, DType::kF32};

// The element type that an attribute names by its number.
inline DType dtype_among(DTypeSet allowed, std::string_view attribute, int64_t code) {
  const DType dtype = dtype_from_onnx(code);
  if (!allowed.contains(dtype)) {
    fail(format("{} is {}", attribute, dtype), format("use one of {}", join(allowed.members())));
  }
  return dtype;
}

}  // namespace foothill::onnx

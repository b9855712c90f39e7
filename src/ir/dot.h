// A matmul whose operands differ in type is a dot matmul. Each element of its right operand is a
// word that holds a group of consecutive rows of one column, the first in the lowest bits:
// [batch..., m, k] by [batch..., ceil(k / group), n]. This is what dot-product instructions take.
// Rows from k on must be zeros.
#pragma once

#include <optional>

#include "support/tensor.h"

namespace foothill::ir {

struct Dot {
  DType left;
  DType word;
  DType right;  // What a word holds.
  DType result;

  // A group of the left operand is always 32 bits.
  int group() const { return static_cast<int>(size_of(word) / size_of(right)); }
  bool operator==(const Dot&) const = default;
};

inline constexpr Dot kByteQuads{DType::kU8, DType::kU32, DType::kI8, DType::kI32};
inline constexpr Dot kBytePairs{DType::kI16, DType::kU16, DType::kI8, DType::kI32};
// Generated code takes subnormal operands and sums of this one for zero.
inline constexpr Dot kBf16Pairs{DType::kBF16, DType::kU32, DType::kBF16, DType::kF32};
inline constexpr Dot kBf16Singles{DType::kF32, DType::kU16, DType::kBF16, DType::kF32};

// The kind of dot matmul that has operands of these types.
std::optional<Dot> find_dot(DType left, DType word);

// The first `rows` rows of the matrices that `words` hold.
Tensor unpack_words(const Dot& dot, const Tensor& words, int64_t rows);

}  // namespace foothill::ir

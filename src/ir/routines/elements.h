// What routines share for looping over elements of any type.
#pragma once

#include <algorithm>
#include <complex>
#include <cstdint>
#include <type_traits>
#include <vector>

#include "ir/primitive.h"
#include "support/error.h"
#include "support/tensor.h"

namespace foothill::ir {

// `visit_dtype` for the types that C++ computes in. Lowerings widen the others first.
template <typename Visitor>
void visit_arithmetic(DType dtype, Visitor visitor) {
  visit_dtype(dtype, [&]<typename T>(T zero) {
    if constexpr (std::is_arithmetic_v<T>) {
      visitor(zero);
    } else {
      fail_internal(format("a routine is given {}", dtype));
    }
  });
}

// The same, and `std::complex` for complex64 and complex128.
template <typename Visitor>
void visit_combinable(DType dtype, Visitor visitor) {
  if (dtype == DType::kC64) return visitor(std::complex<float>());
  if (dtype == DType::kC128) return visitor(std::complex<double>());
  visit_arithmetic(dtype, visitor);
}

template <typename T>
bool precedes(T a, T b) {
  if constexpr (std::is_arithmetic_v<T>) {
    return a < b;
  } else {
    return a == a && (a.real() < b.real() || (a.real() == b.real() && a.imag() < b.imag()));
  }
}

// Calls `visitor(combine)`, where `combine(a, b)` means what the primitive `op` does: add, mul,
// max or min.
template <typename T, typename Visitor>
void visit_combiner(Op op, Visitor visitor) {
  // Integers wrap.
  using Wide = std::conditional_t<std::is_integral_v<T>, uint64_t, T>;
  switch (op) {
    case Op::kAdd:
      return visitor([](T a, T b) { return static_cast<T>(Wide(a) + Wide(b)); });
    case Op::kMul:
      return visitor([](T a, T b) {
        const Wide product = Wide(a) * Wide(b);
        return static_cast<T>(product);
      });
    case Op::kMax:
      return visitor([](T a, T b) { return precedes(a, b) || b != b ? b : a; });
    case Op::kMin:
      return visitor([](T a, T b) { return (a == a && precedes(b, a)) || b != b ? b : a; });
    default:
      fail_internal(format("{} does not combine elements", op));
  }
}

// A fresh int64 tensor.
inline Tensor index_tensor(Ints shape, const Ints& values) {
  return Tensor::copy_of(DType::kI64, std::move(shape), values.data());
}

}  // namespace foothill::ir

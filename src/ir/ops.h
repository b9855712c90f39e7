// The functions that build primitives. They check what a user could get wrong, and fail with the
// cause and the fix. Axes may be negative.
#pragma once

#include <concepts>
#include <optional>

#include "ir/builder.h"

namespace foothill::ir {

// ---- Axes and shapes ---------------------------------------------------------------------------

int64_t normalize_axis(int64_t axis, int64_t rank);
// Sorted. Fails on a repeated axis.
Ints normalize_axes(const Ints& axes, int64_t rank);
// first, first + 1, ..., last - 1.
Ints axis_range(int64_t first, int64_t last);
// NumPy's rule. Sizes that cannot be compared now are checked at run time.
Shape broadcast_shapes(Builder& builder, const Shape& a, const Shape& b);

// ---- Data movement -----------------------------------------------------------------------------

// `shape` is literal: no 0 or -1 has a special meaning.
Value reshape(Value x, const Shape& shape);
// result[i] = x[index(i)], with `index` written over `coordinates_of(shape)`. The caller makes
// sure that it stays inside x. Slices, flips, tiles, windows and diagonals are all views.
Value view(Value x, const Shape& shape, const Exprs& index);
// The same, giving the scalar `fill` wherever `index` falls outside x.
Value padded_view(Value x, const Shape& shape, const Exprs& index, Value fill);
// A view in which the coordinate along `axes[k]` of x comes from `indices[k]`, which is broadcast
// to `shape`; the entries of `index` for those axes are ignored. An index outside [0, size) is an
// error at run time.
Value gather(Value x, const Shape& shape, const Exprs& index, const Ints& axes,
             const Values& indices);
Value transpose(Value x, const Ints& permutation);
Value broadcast_to(Value x, const Shape& shape);
// `count` elements along `axis`, from `start`, `step` apart. The caller keeps them inside x.
Value slice(Value x, int64_t axis, const Expr& start, const Expr& count, const Expr& step = 1);
// Inserts or removes dimensions of size 1. For `unsqueeze` the axes are those of the result.
Value unsqueeze(Value x, const Ints& axes);
Value squeeze(Value x, const Ints& axes);
Value concat(const Values& parts, int64_t axis);

// ---- Elementwise -------------------------------------------------------------------------------

// A value, or a number that takes the type of the values beside it.
class Operand {
 public:
  Operand(Value value) : value_(value) {}
  Operand(Scalar number) : number_(number) {}
  template <typename T>
    requires std::is_arithmetic_v<T>
  Operand(T number) : number_(number) {}

  const std::optional<Value>& value() const { return value_; }
  Value or_scalar(Builder& builder, DType dtype) const {
    return value_ ? *value_ : builder.scalar(dtype, number_);
  }

 private:
  std::optional<Value> value_;
  Scalar number_;
};

// Operands broadcast against each other, and must have one type. But a complex value may meet one
// of the type of its parts, and a quantised one its plain integer.
Value unary(Op op, Value x);
Value binary(Op op, Operand a, Operand b);
Value select(Value condition, Operand if_true, Operand if_false);
Value cast(Value x, DType dtype);
// Reads the same bits as another type of the same size.
Value bitcast(Value x, DType dtype);
// Half types become float32, and complex32 becomes complex64; others stay.
Value widen(Value x);

// Every function of this file that has a meaning for complex numbers takes them, with NumPy's
// branch cuts. `abs` gives a real type, `cast` to one drops the imaginary part, and the order is
// NumPy's: by the real part, then the imaginary one.
Value make_complex(Value real, Value imaginary);
// These three take real values too.
Value real_part(Value x);
Value imaginary_part(Value x);
Value conjugate(Value x);

inline Value operator-(Value x) { return unary(Op::kNeg, x); }
inline Value operator~(Value x) { return unary(Op::kNot, x); }
inline Value abs(Value x) { return unary(Op::kAbs, x); }
inline Value floor(Value x) { return unary(Op::kFloor, x); }
inline Value ceil(Value x) { return unary(Op::kCeil, x); }
inline Value round(Value x) { return unary(Op::kRound, x); }  // Ties go to even.
inline Value trunc(Value x) { return unary(Op::kTrunc, x); }
inline Value sqrt(Value x) { return unary(Op::kSqrt, x); }
inline Value exp(Value x) { return unary(Op::kExp, x); }
inline Value expm1(Value x) { return unary(Op::kExpm1, x); }
inline Value log(Value x) { return unary(Op::kLog, x); }
inline Value log1p(Value x) { return unary(Op::kLog1p, x); }
inline Value tanh(Value x) { return unary(Op::kTanh, x); }
inline Value erf(Value x) { return unary(Op::kErf, x); }
inline Value sin(Value x) { return unary(Op::kSin, x); }
inline Value cos(Value x) { return unary(Op::kCos, x); }

inline Value operator+(Operand a, Operand b) { return binary(Op::kAdd, a, b); }
inline Value operator-(Operand a, Operand b) { return binary(Op::kSub, a, b); }
inline Value operator*(Operand a, Operand b) { return binary(Op::kMul, a, b); }
// Integer division truncates, and a remainder has the sign of the dividend.
inline Value operator/(Operand a, Operand b) { return binary(Op::kDiv, a, b); }
inline Value operator%(Operand a, Operand b) { return binary(Op::kRem, a, b); }
inline Value operator&(Operand a, Operand b) { return binary(Op::kAnd, a, b); }
inline Value operator|(Operand a, Operand b) { return binary(Op::kOr, a, b); }
inline Value operator^(Operand a, Operand b) { return binary(Op::kXor, a, b); }
inline Value operator<<(Operand a, Operand b) { return binary(Op::kShiftLeft, a, b); }
inline Value operator>>(Operand a, Operand b) { return binary(Op::kShiftRight, a, b); }
inline Value pow(Operand a, Operand b) { return binary(Op::kPow, a, b); }
// NaN wins.
inline Value maximum(Operand a, Operand b) { return binary(Op::kMax, a, b); }
inline Value minimum(Operand a, Operand b) { return binary(Op::kMin, a, b); }

inline Value equal(Operand a, Operand b) { return binary(Op::kEqual, a, b); }
inline Value not_equal(Operand a, Operand b) { return ~equal(a, b); }
inline Value operator<(Operand a, Operand b) { return binary(Op::kLess, a, b); }
inline Value operator<=(Operand a, Operand b) { return binary(Op::kLessEqual, a, b); }
inline Value operator>(Operand a, Operand b) { return binary(Op::kLess, b, a); }
inline Value operator>=(Operand a, Operand b) { return binary(Op::kLessEqual, b, a); }

// ---- Reductions and products -------------------------------------------------------------------

inline constexpr bool kKeepDims = true;

// No axes means no reduction. Half types accumulate in float32.
Value reduce(Op op, Value x, const Ints& axes, bool keep_dims = false);
inline Value reduce_sum(Value x, const Ints& axes, bool keep_dims = false) {
  return reduce(Op::kReduceSum, x, axes, keep_dims);
}
inline Value reduce_max(Value x, const Ints& axes, bool keep_dims = false) {
  return reduce(Op::kReduceMax, x, axes, keep_dims);
}
inline Value reduce_min(Value x, const Ints& axes, bool keep_dims = false) {
  return reduce(Op::kReduceMin, x, axes, keep_dims);
}

// NumPy's matmul: batch axes broadcast, and a vector stands for a row or a column.
Value matmul(Value a, Value b);

}  // namespace foothill::ir

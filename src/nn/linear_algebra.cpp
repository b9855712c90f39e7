#include "nn/linear_algebra.h"

#include <limits>

#include "ir/known.h"
#include "nn/sequence.h"
#include "nn/shape.h"

namespace foothill::nn {
namespace {

using ir::Shape;
using ir::Type;
using ir::Value;
using ir::Values;

Value in_double(Value x) { return cast(x, is_complex(x.dtype()) ? DType::kC128 : DType::kF64); }

Values rounded(Values values, DType dtype) {
  for (Value& value : values) value = cast(value, dtype);
  return values;
}

// The batch axes of x, and then `sizes`.
Shape batch_of(Value x, const Shape& sizes = {}) {
  Shape shape = x.shape();
  shape.resize(shape.size() - 2);
  shape.insert(shape.end(), sizes.begin(), sizes.end());
  return shape;
}

// Both in double precision.
Value matrices(Value x) {
  require_matrices(x);
  return in_double(x);
}

Value square_matrices(Value x) {
  require_matrices(x);
  const Expr size = x.builder().require_equal(x.dim(-2), x.dim(-1), [&] {
    return Problem{format("the matrices of {} are not square", x),
                   "give the last two axes the same size"};
  });
  return reshape(in_double(x), batch_of(x, {size, size}));
}

Value identity_like(Value x) {
  const Shape shape = {x.dim(-1), x.dim(-1)};
  const Exprs at = coordinates_of(shape);
  return cast(equal(x.builder().iota(shape, at[0] - at[1]), 0), x.dtype());
}

void check_system(Value matrix, Value right) {
  require_matrices(matrix);
  require_matrices(right);
  const auto problem = [&] {
    return Problem{format("the right-hand side {} does not fit the matrix {}", right, matrix),
                   "give the two the same element type and the same number of rows"};
  };
  if (matrix.dtype() != right.dtype()) throw Error(ErrorKind::kInvalid, problem());
  matrix.builder().require_equal(matrix.dim(-2), right.dim(-2), problem);
}

Value call_solver(const std::string& routine, Value matrix, Value right, const Ints& parameters) {
  check_system(matrix, right);
  ir::Builder& builder = matrix.builder();
  const Shape batch = broadcast_shapes(builder, batch_of(matrix), batch_of(right));
  Values operands = {square_matrices(matrix), in_double(right)};
  for (Value& operand : operands) {
    Shape shape = batch;
    shape.insert(shape.end(), {operand.dim(-2), operand.dim(-1)});
    operand = broadcast_to(operand, shape);
  }
  return cast(builder.call({routine, {operands[1].type()}}, operands, parameters)[0],
              right.dtype());
}

Value inverse_above(Value x, ir::Operand cutoff) {
  const Values factors = singular_values(x, Basis::kThin);
  const Value sizes = real_part(factors[0]);
  const Value is_zero = sizes <= reduce_max(sizes, {-1}, ir::kKeepDims) * cutoff;
  const Value inverses = unsqueeze(select(is_zero, 0, 1 / sizes), {-2});
  return matmul(factors[2] * inverses, adjoint(factors[1]));
}

}  // namespace

Value adjoint(Value x) {
  require_matrices(x);
  return conjugate(swap_last_axes(x));
}

Value determinant(Value x) {
  const Value a = square_matrices(x);
  return cast(x.builder().call({"determinant", {{a.dtype(), batch_of(a)}}}, {a})[0], x.dtype());
}

Values log_determinant(Value x) {
  const Value a = square_matrices(x);
  const std::vector<Type> types = {{a.dtype(), batch_of(a)}, {DType::kF64, batch_of(a)}};
  return rounded(x.builder().call({"log_determinant", types}, {a}), x.dtype());
}

Value inverse(Value x) {
  const Value a = square_matrices(x);
  return cast(solve(a, identity_like(a)), x.dtype());
}

Value solve(Value matrix, Value right) { return call_solver("solve", matrix, right, {}); }

Value solve_triangular(Value matrix, Value right, Triangle triangle) {
  return call_solver("solve_triangular", matrix, right, {triangle == Triangle::kLower ? 1 : 0});
}

Value pseudo_inverse(Value x, double cutoff) {
  return cast(inverse_above(matrices(x), cutoff), x.dtype());
}

Value least_squares(Value matrix, Value right) {
  check_system(matrix, right);
  // What is smaller may be no more than the rounding of the elements.
  const double epsilon = real_type(matrix.dtype()) == DType::kF64
                             ? std::numeric_limits<double>::epsilon()
                             : std::numeric_limits<float>::epsilon();
  const Value longer = cast(matrix.builder().dim(max(matrix.dim(-2), matrix.dim(-1))), DType::kF64);
  return cast(matmul(inverse_above(in_double(matrix), longer * epsilon), in_double(right)),
              right.dtype());
}

Value ridge_regression(Value matrix, Value right, Value ridge) {
  check_system(matrix, right);
  const Value a = in_double(matrix);
  const Value b = in_double(right);
  const Value weight = cast(as_scalar(ridge, "the regulariser"), DType::kF64);
  const auto damped = [&](Value gram) { return gram + identity_like(gram) * weight; };
  // Only the smaller of the two products is invertible without a ridge.
  const bool is_wide = require_static(a.builder(), is_less(a.dim(-2), a.dim(-1))) != 0;
  return cast(is_wide ? matmul(adjoint(a), solve(damped(matmul(a, adjoint(a))), b))
                      : solve(damped(matmul(adjoint(a), a)), matmul(adjoint(a), b)),
              right.dtype());
}

Value cholesky(Value x) {
  const Value a = square_matrices(x);
  return cast(x.builder().call({"cholesky", {a.type()}}, {a})[0], x.dtype());
}

Values lu(Value x) {
  const Value a = square_matrices(x);
  const Values results =
      x.builder().call({"lu", {a.type(), {DType::kI64, batch_of(a, {a.dim(-1)})}}}, {a});
  return {cast(results[0], x.dtype()), results[1]};
}

Values qr(Value x, bool is_full) {
  const Value a = matrices(x);
  const Expr inner = is_full ? a.dim(-2) : min(a.dim(-2), a.dim(-1));
  const std::vector<Type> types = {{a.dtype(), batch_of(a, {a.dim(-2), inner})},
                                   {a.dtype(), batch_of(a, {inner, a.dim(-1)})}};
  return rounded(x.builder().call({"qr", types}, {a}, {is_full ? 1 : 0}), x.dtype());
}

Values hermitian_eigen(Value x, bool with_vectors) {
  const Value a = square_matrices(x);
  std::vector<Type> types = {{DType::kF64, batch_of(a, {a.dim(-1)})}};
  if (with_vectors) types.push_back(a.type());
  return rounded(x.builder().call({"hermitian_eigen", types}, {a}, {with_vectors ? 1 : 0}),
                 x.dtype());
}

Values singular_values(Value x, Basis basis) {
  const Value a = matrices(x);
  const Expr count = min(a.dim(-2), a.dim(-1));
  std::vector<Type> types = {{DType::kF64, batch_of(a, {count})}};
  for (const Expr& size : {a.dim(-2), a.dim(-1)}) {
    if (basis == Basis::kNone) break;
    types.push_back({a.dtype(), batch_of(a, {size, basis == Basis::kFull ? size : count})});
  }
  const Ints parameters = {basis != Basis::kNone ? 1 : 0, basis == Basis::kFull ? 1 : 0};
  return rounded(x.builder().call({"singular_values", types}, {a}, parameters), x.dtype());
}

}  // namespace foothill::nn

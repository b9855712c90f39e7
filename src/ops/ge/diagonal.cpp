// Diagonals and bands of matrices.
#include "graph/ge_types.h"
#include "nn/sequence.h"
#include "nn/shape.h"
#include "nn/slice.h"
#include "ops/ge/common.h"

namespace foothill::ops::ge {
namespace {

using ir::Shape;

// How far each element of a matrix is above the diagonal.
Value height_above_diagonal(ir::Builder& builder, const Expr& rows, const Expr& columns) {
  const Shape shape = {rows, columns};
  const Exprs at = coordinates_of(shape);
  return builder.iota(shape, at[1] - at[0]);
}

Value matrix_diag(Value x) {
  const Value on_diagonal = equal(height_above_diagonal(x.builder(), x.dim(-1), x.dim(-1)), 0);
  return select(on_diagonal, unsqueeze(x, {-1}), 0);
}

Value diag(Value x) {
  const Shape half = x.shape();
  Shape shape = half;
  shape.insert(shape.end(), half.begin(), half.end());
  return reshape(matrix_diag(reshape(x, {x.count()})), shape);
}

Value diag_part(Value x) {
  if (x.rank() % 2 != 0) fail(format("{} has an odd rank", x), "give it a shape that occurs twice");
  Shape half = x.shape();
  half.resize(half.size() / 2);
  Shape shape = half;
  shape.insert(shape.end(), half.begin(), half.end());
  const Exprs at = coordinates_of(half);
  Exprs index = at;
  index.insert(index.end(), at.begin(), at.end());
  return view(nn::with_shape(x, shape, "x"), half, index);
}

Value set_diagonal(Value x, Value diagonal) {
  check_same_type(x, diagonal);
  diagonal = nn::with_shape(diagonal, nn::diagonal(x).shape(), "diagonal");
  Exprs index = coordinates_of(x.shape());
  index.pop_back();
  const Value by_row = padded_view(diagonal, x.shape(), index, x.builder().scalar(x.dtype(), 0));
  return select(equal(height_above_diagonal(x.builder(), x.dim(-2), x.dim(-1)), 0), by_row, x);
}

Value band_part(Value x, Value num_lower, Value num_upper) {
  nn::require_matrices(x);
  const Value height = height_above_diagonal(x.builder(), x.dim(-2), x.dim(-1));
  const Value lower = cast(nn::as_scalar(num_lower, "num_lower"), DType::kI64);
  const Value upper = cast(nn::as_scalar(num_upper, "num_upper"), DType::kI64);
  return select(((lower < 0) | (-height <= lower)) & ((upper < 0) | (height <= upper)), x, 0);
}

Value eye(const OpContext& context, int64_t rows, int64_t columns, const Ints& batch,
          int64_t dtype) {
  Shape shape = ir::to_shape(batch);
  shape.insert(shape.end(), {rows, columns == 0 ? rows : columns});
  shape = nn::checked_sizes(context.builder, shape, "the shape");
  const Value height = height_above_diagonal(context.builder, shape[batch.size()], shape.back());
  return broadcast_to(cast(equal(height, 0), graph::require_dtype_from_ge(dtype)), shape);
}

const OpFamily kDiagonals([](OpList& ops) {
  define_unary(ops, "Diag", kPadOps,
               "A tensor of x's shape twice over, with y[i, i] = x[i] and 0 elsewhere.")
      .lower(diag);
  define_unary(ops, "DiagPart", kMatrixOps, "The inverse of Diag.").lower(diag_part);
  define_unary(ops, "MatrixDiag", kMatrixOps,
               "A diagonal matrix for each vector along the last axis.")
      .lower(matrix_diag);
  define_unary(ops, "MatrixDiagPart", kMatrixOps, "The diagonal of each matrix.")
      .lower([](Value x) { return nn::diagonal(x); });
  define_unary(ops, "MatrixSetDiag", kMatrixOps, "Each matrix with a new diagonal.")
      .input("diagonal")
      .lower(set_diagonal);
  define_unary(ops, "MatrixBandPart", kArrayOps,
               "Each matrix with zeros outside a band of `num_lower` diagonals below the main one "
               "and `num_upper` above it. A negative number keeps that whole triangle.")
      .input("num_lower", kIndices)
      .input("num_upper", kIndices)
      .lower(band_part);
  define(ops, "Eye", kMatrixOps, "Identity matrices. They are square if `num_columns` is 0.")
      .output("y")
      .required_attr<int64_t>("num_rows")
      .attr("num_columns", 0)
      .attr("batch_shape", Ints{})
      .attr("dtype", 0)
      .lower(eye);
});

}  // namespace
}  // namespace foothill::ops::ge

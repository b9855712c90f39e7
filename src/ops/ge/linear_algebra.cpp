// Decompositions, linear systems, and products and distances of vectors.
#include "nn/linear_algebra.h"

#include <cmath>

#include "nn/shape.h"
#include "ops/ge/common.h"

namespace foothill::ops::ge {
namespace {

constexpr std::string_view kLinalgOps = "linalg_ops.h";
constexpr DTypeSet kFields = kFloats | kComplex;
// Cross's `dim` when none is given.
constexpr int64_t kFirstAxisOfThree = -65530;

// An output that was not asked for is an empty vector, as in TensorFlow.
Values with_absent(Values results, size_t count) {
  results.resize(count, results[0].builder().full(results[0].dtype(), {0}, 0));
  return results;
}

Value adjoint_if(bool wanted, Value x) { return wanted ? nn::adjoint(x) : x; }

Value cross(Value x1, Value x2, int64_t axis) {
  check_same_type(x1, x2);
  ir::Builder& builder = x1.builder();
  const ir::Shape shape = broadcast_shapes(builder, x1.shape(), x2.shape());
  if (axis == kFirstAxisOfThree) {
    axis = 0;
    while (axis + 1 < std::ssize(shape) && require_static(builder, shape[axis]) != 3) ++axis;
  }
  axis = ir::normalize_axis(axis, std::ssize(shape));
  builder.require_equal(shape[axis], 3, [&] {
    return Problem{format("axis {} of {} does not hold vectors of 3 elements", axis, x1),
                   "set dim to an axis of size 3"};
  });
  const auto rolled = [&](Value x, int64_t by) {
    Exprs index = coordinates_of(shape);
    index[axis] = mod(index[axis] + by, 3);
    return view(broadcast_to(widen(x), shape), shape, index);
  };
  return cast(rolled(x1, 1) * rolled(x2, 2) - rolled(x1, 2) * rolled(x2, 1), x1.dtype());
}

// Of vectors along the last axis.
Value norm(Value x, double p) {
  if (p == 0) return reduce_sum(cast(not_equal(x, 0), x.dtype()), {-1});
  if (p == 1) return reduce_sum(abs(x), {-1});
  if (p == 2) return sqrt(reduce_sum(x * x, {-1}));
  if (std::isinf(p)) return maximum(reduce_max(abs(x), {-1}), 0);
  return pow(reduce_sum(pow(abs(x), p), {-1}), 1 / p);
}

Value distances(Value x1, Value x2, double p) {
  check_same_type(x1, x2);
  nn::require_matrices(x1);
  nn::require_matrices(x2);
  if (!std::isgreaterequal(p, 0)) fail(format("p is {}", p), "make it 0 or more");
  x1.builder().require_equal(x1.dim(-1), x2.dim(-1), [&] {
    return Problem{format("the rows of {} and {} differ in length", x1, x2),
                   "give the last axes the same size"};
  });
  return cast(norm(unsqueeze(widen(x1), {-2}) - unsqueeze(widen(x2), {-3}), p), x1.dtype());
}

Value cosine_similarity(Value x1, Value x2, int64_t axis, double eps) {
  check_same_type(x1, x2);
  const ir::Shape shape = broadcast_shapes(x1.builder(), x1.shape(), x2.shape());
  const Value a = broadcast_to(widen(x1), shape);
  const Value b = broadcast_to(widen(x2), shape);
  const auto length = [&](Value x) { return maximum(sqrt(reduce_sum(x * x, {axis})), eps); };
  return cast(reduce_sum(a * b, {axis}) / length(a) / length(b), x1.dtype());
}

void define_decompositions(OpList& ops) {
  define_unary(ops, "Cholesky", kLinalgOps,
               "The lower triangle L with x = L * adjoint(L), from the lower triangle of x. A "
               "matrix that is not positive definite is an error.",
               kFields)
      .lower(nn::cholesky);
  define(ops, "Lu", kLinalgOps,
         "L below the diagonal of `lu` and U from it on, such that L * U is the rows `p` of the "
         "input. The diagonal of L is ones.")
      .input("input", kFields)
      .output("lu")
      .output("p")
      .required_attr<DType>("output_idx_type")
      .lower([](Value x, DType dtype) {
        const Values results = nn::lu(x);
        return Values{results[0], cast(results[1], index_type(dtype, "output_idx_type"))};
      });
  define(ops, "Qr", kLinalgOps,
         "x = q * r, with orthonormal columns in q and r upper triangular. `full_matrices` makes "
         "q square.")
      .input("x", kFields)
      .output("q")
      .output("r")
      .attr("full_matrices", false)
      .lower(nn::qr);
  define(ops, "SelfAdjointEig", kLinalgOps,
         "The rising eigenvalues of a Hermitian matrix, from its lower triangle, and their vectors "
         "as columns. Without `compute_v` the second output is empty.")
      .input("x", kFields)
      .output("eigen_value")
      .output("eigen_vector")
      .attr("compute_v", true)
      .lower([](Value x, bool vectors) { return with_absent(nn::hermitian_eigen(x, vectors), 2); });
  define(ops, "Svd", kLinalgOps,
         "x = u * diag(sigma) * adjoint(v), with sigma falling. `full_matrices` makes u and v "
         "square. Without `compute_uv` they are empty.")
      .input("x", kFields)
      .output("sigma")
      .output("u")
      .output("v")
      .attr("compute_uv", true)
      .attr("full_matrices", false)
      .lower([](Value x, bool vectors, bool is_full) {
        const nn::Basis basis = is_full ? nn::Basis::kFull : nn::Basis::kThin;
        return with_absent(nn::singular_values(x, vectors ? basis : nn::Basis::kNone), 3);
      });
}

OpBuilder define_solver(OpList& ops, std::string_view type, std::string_view doc) {
  return define(ops, type, kLinalgOps, doc)
      .input("matrix", kFields)
      .input("rhs", kFields)
      .output("y");
}

void define_systems(OpList& ops) {
  define_unary(ops, "MatrixDeterminant", kLinalgOps, "The determinant of each matrix.", kFields)
      .lower(nn::determinant);
  define(ops, "LogMatrixDeterminant", kLinalgOps,
         "The sign of each determinant, and the logarithm of its magnitude.")
      .input("x", kFields)
      .output("sign")
      .output("y")
      .lower(nn::log_determinant);
  define_unary(ops, "MatrixInverse", kLinalgOps,
               "The inverse of each matrix, or of its adjoint. A singular one is an error.",
               kFields)
      .attr("adjoint", false)
      .lower([](Value x, bool adjoint) { return nn::inverse(adjoint_if(adjoint, x)); });
  define_unary(ops, "Pinverse", kMatrixOps,
               "The Moore-Penrose inverse. Singular values up to `rcond` times the largest count "
               "as zero, as in PyTorch (unconfirmed).",
               kFields)
      .attr("rcond", 1e-15)
      .lower(nn::pseudo_inverse);
  define_solver(ops, "MatrixSolve",
                "y with matrix * y = rhs, or the same for the matrix's adjoint. A singular matrix "
                "is an error.")
      .attr("adjoint", false)
      .lower([](Value matrix, Value right, bool adjoint) {
        return nn::solve(adjoint_if(adjoint, matrix), right);
      });
  define_solver(ops, "MatrixTriangularSolve", "MatrixSolve for one triangle of the matrix.")
      .attr("lower", true)
      .attr("adjoint", false)
      .lower([](Value matrix, Value right, bool lower, bool adjoint) {
        return nn::solve_triangular(adjoint_if(adjoint, matrix), right,
                                    lower != adjoint ? nn::Triangle::kLower : nn::Triangle::kUpper);
      });
  define_solver(ops, "MatrixSolveLs",
                "The least-squares solution. `fast` solves the normal equations with `l2` added to "
                "their diagonal. Otherwise `l2` is unused, the matrix may have any rank, and the "
                "solution is the shortest.")
      .input("l2", kFloats)
      .attr("fast", true)
      .lower([](Value matrix, Value right, Value l2, bool fast) {
        return fast ? nn::ridge_regression(matrix, right, l2) : nn::least_squares(matrix, right);
      });
}

void define_vector_functions(OpList& ops) {
  define(ops, "Cross", kMathOps,
         "The cross product along `dim`, which by default is the first axis of size 3.")
      .input("x1", kNumbers | kComplex)
      .input("x2", kNumbers | kComplex)
      .output("y")
      .attr("dim", kFirstAxisOfThree)
      .lower(cross);
  define(ops, "Cdist", kMathOps, "The p-norm of each row of x1 minus each row of x2.")
      .input("x1", kFloats)
      .input("x2", kFloats)
      .output("y")
      .attr("p", 2.0)
      .lower(distances);
  define(ops, "CosineSimilarity", kElewiseOps,
         "The dot product along `dim`, divided by both lengths. Each counts as at least `eps`.")
      .input("input_x1", kFloats)
      .input("input_x2", kFloats)
      .output("output_y")
      .attr("dim", 1)
      .attr("eps", 1e-8)
      .lower(cosine_similarity);
}

const OpFamily kLinearAlgebra([](OpList& ops) {
  define_decompositions(ops);
  define_systems(ops);
  define_vector_functions(ops);
});

}  // namespace
}  // namespace foothill::ops::ge

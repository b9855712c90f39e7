#include "nn/linear_algebra.h"

#include "nn/shape.h"

namespace foothill::nn {

ir::Value determinant(ir::Value x) {
  require_matrices(x);
  x.builder().require_equal(x.dim(-2), x.dim(-1), [&] {
    return Problem{format("the matrices of {} are not square", x),
                   "give the last two axes the same size"};
  });
  ir::Type type{DType::kF64, x.shape()};
  type.shape.resize(x.rank() - 2);
  return cast(x.builder().call({"determinant", {type}}, {cast(x, DType::kF64)})[0], x.dtype());
}

}  // namespace foothill::nn

// The constant behind `x + 1` in a graph builder. A session's input can change its type, so the
// constant's own type has to wait for compilation.
#include "graph/op_def.h"
#include "ir/ops.h"

namespace foothill::ops {
namespace {

ir::Value const_like(ir::Value x, const Tensor& value) {
  const DType dtype = x.dtype();
  if (is_complex(value.dtype()) && !is_complex(dtype)) {
    fail(format("the constant is complex, but the other operand is {}", dtype),
         "cast that operand to a complex type");
  }
  if (dtype != value.dtype() && !is_float(real_type(dtype))) {
    for (int64_t i = 0; i < value.size(); ++i) {
      const Scalar given = value.at(i);
      const Scalar held = given.converted(dtype);
      if (held.as_double() != given.as_double()) {
        fail(format("the constant {} does not fit {}, the type of the other operand", given, dtype),
             "cast that operand to a type that holds the constant");
      }
    }
  }
  return ir::cast(x.builder().constant(value), dtype);
}

const graph::OpFamily kConstLike([](graph::OpList& ops) {
  ops.ge("ConstLike")
      .header("array_ops.h")
      .doc("`value` in the element type of x. Floats may round; other types must hold it exactly.")
      .input("x")
      .output("y")
      .required_attr<Tensor>("value")
      .lower(const_like);
});

}  // namespace
}  // namespace foothill::ops

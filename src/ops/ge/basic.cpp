// Constants, copies, casts, and tensors made from a few numbers.
#include "graph/ge_types.h"
#include "nn/sequence.h"
#include "nn/shape.h"
#include "ops/ge/common.h"

namespace foothill::ops::ge {
namespace {

Value constant(const OpContext& context, const Tensor& value) {
  if (!value.present())
    fail("the constant has no value", "set its attribute \"value\" to a tensor");
  return context.builder.constant(value);
}

Value identity(Value x) { return x; }

Value fill(const Exprs& sizes, Value value) {
  return broadcast_to(nn::as_scalar(value, "value"),
                      nn::checked_sizes(value.builder(), sizes, "dims"));
}

const OpFamily kBasic([](OpList& ops) {
  for (const char* type : {"Const", "Constant"}) {
    define(ops, type, kArrayOps, "The tensor `value`.")
        .output("y")
        .attr("value", Tensor())
        .lower(constant);
  }
  define_unary(ops, "Identity", kArrayOps, "x, unchanged.").lower(identity);
  define_unary(ops, "StopGradient", kArrayOps,
               "x, unchanged. It marks where differentiation stops.")
      .lower(identity);

  define_unary(
      ops, "Cast", kElewiseOps,
      "x as the type whose DataType number is `dst_type`. A float is truncated to an integer.")
      .required_attr<int64_t>("dst_type")
      .lower([](Value x, int64_t type) { return cast(x, graph::require_dtype_from_ge(type)); });

  define_unary(ops, "ZerosLike", kElewiseOps, "Zeros with the type and shape of x.")
      .lower([](Value x) { return x.builder().full(x.dtype(), x.shape(), 0); });
  define_unary(ops, "OnesLike", kElewiseOps, "Ones with the type and shape of x.")
      .lower([](Value x) { return x.builder().full(x.dtype(), x.shape(), 1); });
  define(ops, "Fill", kPadOps, "A tensor of shape `dims` in which every element is `value`.")
      .input("dims", kIntegers)
      .input("value")
      .output("y")
      .lower([](Value dims, Value value) { return fill(as_sizes(dims), value); });
  define(ops, "FillD", kPadOps, "Fill with the shape as an attribute.")
      .input("value")
      .output("y")
      .required_attr<Ints>("dims")
      .lower([](Value value, const Ints& dims) { return fill(ir::to_shape(dims), value); });
  define(ops, "Range", kSelectionOps, "start, start + delta, ... up to but not including limit.")
      .input("start", kNumbers)
      .input("limit", kNumbers)
      .input("delta", kNumbers)
      .output("y")
      .lower(nn::range);
});

}  // namespace
}  // namespace foothill::ops::ge

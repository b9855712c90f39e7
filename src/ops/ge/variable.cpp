// Variables, and their simplest updates. graph/pure_graph.h takes the Variables themselves out of
// a graph before it is lowered, so an update here only computes the new value.
#include "graph/ge_types.h"
#include "nn/shape.h"
#include "ops/ge/common.h"

namespace foothill::ops::ge {
namespace {

constexpr std::string_view kStateOps = "state_ops.h";
constexpr std::string_view kResourceOps = "resource_variable_ops.h";

Values fail_in_custom_body() {
  fail_unsupported("it is in the body of a custom operator", "move it to the graph itself");
}

Value like_variable(Value value, Value variable) {
  check_same_type(variable, value);
  return nn::with_shape(value, variable.shape(), "value");
}

template <Op kOp>
Value combine(Value variable, Value value, bool /*use_locking*/) {
  const Op logical = kOp == Op::kAdd ? Op::kOr : Op::kXor;
  const Op op = variable.dtype() == DType::kBool ? logical : kOp;
  return binary(op, variable, like_variable(value, variable));
}

void check_dtype(Value variable, DType dtype) {
  if (variable.dtype() == dtype) return;
  fail(format("its attribute dtype is {}, but the variable is {}", dtype, variable),
       "set dtype to the variable's type");
}

// An update that no output shows would otherwise be lost in silence.
void check_resource(const OpContext& context, Value resource, DType dtype) {
  if (context.node.outputs.empty()) {
    fail("its input resource is not a variable", "link it to a VarHandleOp");
  }
  check_dtype(resource, dtype);
}

template <Op kOp>
Value combine_resource(const OpContext& context, Value resource, Value value, DType dtype) {
  check_resource(context, resource, dtype);
  return combine<kOp>(resource, value, false);
}

OpBuilder define_update(OpList& ops, std::string_view type, std::string_view port,
                        std::string_view doc, DTypeSet types) {
  return define(ops, type, kElewiseOps, doc).input(port, types).input("value", types).output(port);
}

OpBuilder define_resource_update(OpList& ops, std::string_view type, std::string_view doc) {
  return define(ops, type, kResourceOps, doc)
      .input("resource")
      .input("value")
      .updates("resource")
      .required_attr<DType>("dtype");
}

const OpFamily kVariables([](OpList& ops) {
  define(ops, "Variable", kStateOps,
         "A tensor that lasts between runs. A session's graphs share it by the node's name and "
         "type, whatever `container` and `shared_name` are. The description of y gives its type "
         "and shape, and `value` what it holds until it is assigned. x is not linked.")
      .unlinked_input("x")
      .output("y")
      .attr("index", 0)
      .attr("value", Tensor())
      .attr("container", "")
      .attr("shared_name", "")
      .lower([](Value, int64_t, const Tensor&, const std::string&, const std::string&) {
        return fail_in_custom_body();
      });
  define(ops, "VarHandleOp", kResourceOps,
         "A handle to the variable called `shared_name`, or else after the node, with any "
         "`container` and a slash in front. The default `shape` allows any.")
      .output("y")
      .attr("container", "")
      .attr("shared_name", "")
      .required_attr<DType>("dtype")
      .attr("shape", Ints{-1})
      .lower([](const std::string&, const std::string&, DType, const Ints&) {
        return fail_in_custom_body();
      });
  define(ops, "Save", "save_ops.h",
         "Adds the tensors to the outputs of the run, and gives them by name to the session's "
         "callback for \"Save\".")
      .dynamic_input("tensors")
      .lower([](const Values&) { return fail_in_custom_body(); });

  define_update(ops, "Assign", "ref", "Stores `value` in the Variable `ref`.", kAnyType)
      .attr("validate_shape", true)
      .attr("use_locking", false)
      .lower([](Value variable, Value value, bool validate_shape, bool) {
        check_same_type(variable, value);
        return validate_shape ? like_variable(value, variable) : value;
      });
  define_update(ops, "AssignAdd", "ref", "Adds `value` to the Variable `ref`.", kNumbers | kComplex)
      .attr("use_locking", false)
      .lower(combine<Op::kAdd>);
  define_update(ops, "AssignSub", "var", "Subtracts `value` from the Variable `var`.",
                kNumbers | kComplex)
      .attr("use_locking", false)
      .lower(combine<Op::kSub>);

  define_resource_update(ops, "AssignVariableOp", "Stores `value` in the variable.")
      .lower([](const OpContext& context, Value resource, Value value, DType dtype) {
        check_resource(context, resource, dtype);
        check_same_type(resource, value);
        return value;
      });
  define_resource_update(ops, "AssignAddVariableOp",
                         "Adds `value` to the variable. For bools that is or.")
      .lower(combine_resource<Op::kAdd>);
  define_resource_update(ops, "AssignSubVariableOp",
                         "Subtracts `value` from the variable. For bools that is exclusive or.")
      .lower(combine_resource<Op::kSub>);
  define_unary(ops, "ReadVariableOp", kArrayOps,
               "What the variable x holds. `dtype` is the number of its DataType, or the default.")
      .attr("dtype", graph::to_ge(DType::kI32))
      .lower([](Value x, int64_t number) {
        const DType dtype = graph::require_dtype_from_ge(number);
        if (dtype != DType::kI32) check_dtype(x, dtype);
        return x;
      });
  for (const char* type : {"IsVariableInitialized", "VarIsInitializedOp"}) {
    define_unary(ops, type, kStateOps, "False if x is a variable that has no value yet.")
        .lower([](Value x) { return x.builder().scalar(DType::kBool, true); });
  }
});

}  // namespace
}  // namespace foothill::ops::ge

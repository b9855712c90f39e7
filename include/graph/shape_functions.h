// What Operator::InferShapeAndType calls for an operator that the engine does not have:
//
//   IMPLEMT_INFERFUNC(Scale, InferScale) { return op.update_output_desc_y(op.get_input_desc_x()); }
//   INFER_FUNC_REG(Scale, InferScale);
//
// Compiling calls them only for kernels (ge/custom_op.h): other shapes follow from computations.
#pragma once

#include "operator.h"

namespace ge {

// Registers a function for as long as it lives. Of several for one type, the first is called.
class ShapeFunctionRegistrar {
 public:
  enum Kind : uint8_t { kInfer, kVerify };
  using Function = graphStatus (*)(Operator&);

  ShapeFunctionRegistrar(Kind kind, const char* type, Function function) noexcept;
  ~ShapeFunctionRegistrar();
  ShapeFunctionRegistrar(const ShapeFunctionRegistrar&) = delete;
  ShapeFunctionRegistrar& operator=(const ShapeFunctionRegistrar&) = delete;
};

namespace detail {

// Another handle to `op`, with the members of its class.
template <typename Class>
Class WithClass(const Operator& op) {
  Class typed("");
  static_cast<Operator&>(typed) = op;
  return typed;
}

inline graphStatus CopyShapeAndType(Operator op, StringRef input, StringRef output) {
  TensorDesc source;
  if (op.TryGetInputDesc(input, source) != GRAPH_SUCCESS) return GRAPH_FAILED;
  TensorDesc desc = op.GetOutputDesc(output);
  desc.SetShape(source.GetShape());
  desc.SetOriginShape(source.GetShape());
  desc.SetDataType(source.GetDataType());
  return op.UpdateOutputDesc(output, desc);
}

}  // namespace detail
}  // namespace ge

// clang-format off

#define IMPLEMT_INFERFUNC(Type, name) \
  static ::ge::graphStatus name(::ge::op::Type& op __attribute__((unused)))
#define IMPLEMT_COMMON_INFERFUNC(name) \
  static ::ge::graphStatus name(::ge::Operator& op __attribute__((unused)))
#define IMPLEMT_VERIFIER(Type, name) IMPLEMT_INFERFUNC(Type, name)

#define FOOTHILL_REGISTER_FUNCTION(kind, Type, Class, ...)            \
  static const ::ge::ShapeFunctionRegistrar kind##Registrar##Type(    \
      ::ge::ShapeFunctionRegistrar::kind, #Type,                      \
      [](::ge::Operator& untyped) -> ::ge::graphStatus {              \
        Class typed = ::ge::detail::WithClass<Class>(untyped);        \
        return (__VA_ARGS__)(typed);                                  \
      })

#define INFER_FUNC_REG(Type, ...) \
  FOOTHILL_REGISTER_FUNCTION(kInfer, Type, ::ge::op::Type, __VA_ARGS__)
#define COMMON_INFER_FUNC_REG(Type, ...) \
  FOOTHILL_REGISTER_FUNCTION(kInfer, Type, ::ge::Operator, __VA_ARGS__)
#define VERIFY_FUNC_REG(Type, ...) \
  FOOTHILL_REGISTER_FUNCTION(kVerify, Type, ::ge::op::Type, __VA_ARGS__)

// A function that gives an output the shape and type of an input.
#define ELMTWISE_INFER_SHAPEANDTYPE(input, output) \
  [](const ::ge::Operator& op) { return ::ge::detail::CopyShapeAndType(op, input, output); }

// clang-format on

// REG_OP declares an operator's prototype, and defines the class ge::op::<Type> for it:
//
//   namespace ge {
//   REG_OP(Scale)
//       .INPUT(x, TensorType({DT_FLOAT}))
//       .OUTPUT(y, TensorType({DT_FLOAT}))
//       .ATTR(factor, Float, 1.0)
//       .OP_END_FACTORY_REG(Scale)
//   }
//
// The types of ports are not compiled: the engine's definition decides what an operator accepts.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "graph.h"
#include "operator.h"
#include "operator_factory.h"
#include "shape_functions.h"
#include "tensor.h"
#include "types.h"

namespace ge {

// GE's header has these, and clients lean on them.
using std::function;
using std::string;
using std::vector;

namespace detail {

// What the dot in front of a clause applies to.
struct Clause {
  void Begin() const {}
};

// What the setter of an attribute takes.
template <typename T>
struct AttrParameter {
  using Type = T;
};
template <>
struct AttrParameter<std::string> {
  using Type = StringRef;
};
template <>
struct AttrParameter<std::vector<std::string>> {
  using Type = StringList;
};

// Remembers the type, which a custom operator's definition needs.
void RegisterRequiredAttr(Operator& op, StringRef name, const AttrValue& sample);

template <typename T>
T AttrOrDefault(const Operator& op, const char* name) {
  T value{};
  op.GetAttr(name, value);
  return value;
}

}  // namespace detail
}  // namespace ge

// Each clause finishes the function that the one before it left open, adds members to the class,
// and opens a function for the next. The constructor runs that chain. Names from namespace ge are
// written in full, because an operator may have the same name: op::Shape does.
// clang-format off

#define FOOTHILL_CLAUSE(step, registration, ...) \
    Begin();                                     \
    registration;                                \
    step();                                      \
  }                                              \
 public:                                         \
  __VA_ARGS__                                    \
 private:                                        \
  void step() {                                  \
    ::ge::detail::Clause()

#define REG_OP(Type)                                                                 \
  namespace op {                                                                     \
  class Type : public ::ge::Operator {                                               \
    using Self = Type;                                                               \
   public:                                                                           \
    Type() : ::ge::Operator(#Type) { Declare(); }                                    \
    explicit Type(::ge::StringRef name) : ::ge::Operator(name, #Type) { Declare(); } \
   private:                                                                          \
    void Declare() {                                                                 \
      ::ge::detail::Clause()

#define OP_END_FACTORY_REG(Type)                                      \
      Begin();                                                        \
    }                                                                 \
  };                                                                  \
  static const ::ge::OperatorRegistrar kRegistrar##Type{Type(#Type)}; \
  }

// The members for each kind of clause. The built-in operators' classes have them too, in base
// classes. A name arrives both quoted and with "_" in front, so that it may be that of a macro.
#define FOOTHILL_SELF static_cast<Self&>(*this)
#define FOOTHILL_CONST_SELF static_cast<const Self&>(*this)
#define FOOTHILL_CHAIN(call) { FOOTHILL_SELF.call; return FOOTHILL_SELF; }

#define FOOTHILL_INPUT_MEMBERS(text, _x)                                                         \
  static ::std::string name_in##_x() { return text; }                                            \
  Self& set_input##_x(const ::ge::Operator& source, ::ge::StringRef output = "")                 \
    FOOTHILL_CHAIN(SetInput(text, source, output))                                               \
  Self& set_input##_x(const ::ge::Operator& source, uint32_t output)                             \
    FOOTHILL_CHAIN(SetInput(text, source, output))                                               \
  Self& set_input##_x##_by_name(const ::ge::Operator& source, ::ge::StringRef output)            \
    FOOTHILL_CHAIN(SetInput(text, source, output))                                               \
  ::ge::TensorDesc get_input_desc##_x() const { return FOOTHILL_CONST_SELF.GetInputDesc(text); } \
  ::ge::graphStatus update_input_desc##_x(const ::ge::TensorDesc& desc) {                        \
    return FOOTHILL_SELF.UpdateInputDesc(text, desc);                                            \
  }

#define FOOTHILL_DYNAMIC_INPUT_MEMBERS(text, _x)                                                  \
  Self& create_dynamic_input##_x(uint32_t count, bool push_back = true)                           \
    FOOTHILL_CHAIN(DynamicInputRegister(text, count, push_back))                                  \
  Self& create_dynamic_input_byindex##_x(uint32_t count, size_t position)                         \
    FOOTHILL_CHAIN(DynamicInputRegisterByIndex(text, count, position))                            \
  Self& set_dynamic_input##_x(uint32_t index, const ::ge::Operator& source,                       \
                              ::ge::StringRef output = "")                                        \
    FOOTHILL_CHAIN(SetDynamicInput(text, index, source, output))                                  \
  Self& set_dynamic_input##_x(uint32_t index, const ::ge::Operator& source, uint32_t output)      \
    FOOTHILL_CHAIN(SetDynamicInput(text, index, source, output))                                  \
  ::ge::TensorDesc get_dynamic_input_desc##_x(uint32_t index) const {                             \
    return FOOTHILL_CONST_SELF.GetDynamicInputDesc(text, index);                                  \
  }                                                                                               \
  ::ge::graphStatus update_dynamic_input_desc##_x(uint32_t index, const ::ge::TensorDesc& desc) { \
    return FOOTHILL_SELF.UpdateDynamicInputDesc(text, index, desc);                               \
  }

#define FOOTHILL_OUTPUT_MEMBERS(text, _y)                                                          \
  static ::std::string name_out##_y() { return text; }                                             \
  ::ge::TensorDesc get_output_desc##_y() const { return FOOTHILL_CONST_SELF.GetOutputDesc(text); } \
  ::ge::graphStatus update_output_desc##_y(const ::ge::TensorDesc& desc) {                         \
    return FOOTHILL_SELF.UpdateOutputDesc(text, desc);                                             \
  }

#define FOOTHILL_DYNAMIC_OUTPUT_MEMBERS(text, _y)                                                  \
  Self& create_dynamic_output##_y(uint32_t count, bool push_back = true)                           \
    FOOTHILL_CHAIN(DynamicOutputRegister(text, count, push_back))                                  \
  ::ge::TensorDesc get_dynamic_output_desc##_y(uint32_t index) const {                             \
    return FOOTHILL_CONST_SELF.GetDynamicOutputDesc(text, index);                                  \
  }                                                                                                \
  ::ge::graphStatus update_dynamic_output_desc##_y(uint32_t index, const ::ge::TensorDesc& desc) { \
    return FOOTHILL_SELF.UpdateDynamicOutputDesc(text, index, desc);                               \
  }

#define FOOTHILL_ATTR_MEMBERS(text, _a, Value)                                              \
  static ::std::string name_attr##_a() { return text; }                                     \
  Self& set_attr##_a(const ::ge::detail::AttrParameter<::ge::Operator::Value>::Type& value) \
    FOOTHILL_CHAIN(SetAttr(text, value))                                                    \
  ::ge::Operator::Value get_attr##_a() const {                                              \
    return ::ge::detail::AttrOrDefault<::ge::Operator::Value>(FOOTHILL_CONST_SELF, text);   \
  }                                                                                         \
  template <typename Target>                                                                \
  ::ge::graphStatus get_attr##_a(Target& value) const {                                     \
    return FOOTHILL_CONST_SELF.GetAttr(text, value);                                        \
  }

#define FOOTHILL_GRAPH_MEMBERS(text, _g)                               \
  static ::std::string name_graph##_g() { return text; }               \
  Self& set_subgraph_builder##_g(const ::ge::SubgraphBuilder& builder) \
    FOOTHILL_CHAIN(SetSubgraphBuilder(text, 0, builder))               \
  ::ge::SubgraphBuilder get_subgraph_builder##_g() const {             \
    return FOOTHILL_CONST_SELF.GetSubgraphBuilder(text);               \
  }

#define FOOTHILL_DYNAMIC_GRAPH_MEMBERS(text, _g)                                               \
  static ::std::string name_graph##_g() { return text; }                                       \
  Self& create_dynamic_subgraph##_g(uint32_t count)                                            \
    FOOTHILL_CHAIN(SubgraphCountRegister(text, count))                                         \
  Self& set_dynamic_subgraph_builder##_g(uint32_t index, const ::ge::SubgraphBuilder& builder) \
    FOOTHILL_CHAIN(SetSubgraphBuilder(text, index, builder))                                   \
  ::ge::SubgraphBuilder get_dynamic_subgraph_builder##_g(uint32_t index) const {               \
    return FOOTHILL_CONST_SELF.GetDynamicSubgraphBuilder(text, index);                         \
  }

#define INPUT(x, ...)                                \
  FOOTHILL_CLAUSE(AfterInput_##x, InputRegister(#x), \
                  FOOTHILL_INPUT_MEMBERS(#x, _##x))

#define OPTIONAL_INPUT(x, ...)                               \
  FOOTHILL_CLAUSE(AfterInput_##x, OptionalInputRegister(#x), \
                  FOOTHILL_INPUT_MEMBERS(#x, _##x))

#define DYNAMIC_INPUT(x, ...)                                  \
  FOOTHILL_CLAUSE(AfterInput_##x, DynamicInputRegister(#x, 0), \
                  FOOTHILL_DYNAMIC_INPUT_MEMBERS(#x, _##x))

#define OUTPUT(y, ...)                                 \
  FOOTHILL_CLAUSE(AfterOutput_##y, OutputRegister(#y), \
                  FOOTHILL_OUTPUT_MEMBERS(#y, _##y))

#define DYNAMIC_OUTPUT(y, ...)                                   \
  FOOTHILL_CLAUSE(AfterOutput_##y, DynamicOutputRegister(#y, 0), \
                  FOOTHILL_DYNAMIC_OUTPUT_MEMBERS(#y, _##y))

#define ATTR(a, Kind, ...)                                                \
  FOOTHILL_CLAUSE(AfterAttr_##a, AttrRegister(#a, Op##Kind(__VA_ARGS__)), \
                  FOOTHILL_ATTR_MEMBERS(#a, _##a, Op##Kind))

#define REQUIRED_ATTR(a, Kind)                                                              \
  FOOTHILL_CLAUSE(AfterAttr_##a, ::ge::detail::RegisterRequiredAttr(*this, #a, Op##Kind()), \
                  FOOTHILL_ATTR_MEMBERS(#a, _##a, Op##Kind))

#define GRAPH(g)                                               \
  FOOTHILL_CLAUSE(AfterGraph_##g, SubgraphRegister(#g, false), \
                  FOOTHILL_GRAPH_MEMBERS(#g, _##g))

#define DYNAMIC_GRAPH(g)                                      \
  FOOTHILL_CLAUSE(AfterGraph_##g, SubgraphRegister(#g, true), \
                  FOOTHILL_DYNAMIC_GRAPH_MEMBERS(#g, _##g))

#define DATATYPE(...) \
  Begin();            \
  ::ge::detail::Clause()

// clang-format on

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

// The factory already knows the engine's operators. Without a registrar, a class that the client
// does not use costs it no code.
#define FOOTHILL_END_BUILT_IN_OP() \
      Begin();                     \
    }                              \
  };                               \
  }

// The names arrive here already pasted or quoted, so that a port may share its name with a macro.
#define FOOTHILL_INPUT_MEMBERS(text, name_in, set_input, set_by_name, get_desc, update_desc) \
  static ::std::string name_in() { return text; }                                            \
  Self& set_input(const ::ge::Operator& source) {                                            \
    SetInput(text, source);                                                                  \
    return *this;                                                                            \
  }                                                                                          \
  Self& set_input(const ::ge::Operator& source, uint32_t output) {                           \
    SetInput(text, source, output);                                                          \
    return *this;                                                                            \
  }                                                                                          \
  Self& set_input(const ::ge::Operator& source, ::ge::StringRef output) {                    \
    SetInput(text, source, output);                                                          \
    return *this;                                                                            \
  }                                                                                          \
  Self& set_by_name(const ::ge::Operator& source, ::ge::StringRef output) {                  \
    SetInput(text, source, output);                                                          \
    return *this;                                                                            \
  }                                                                                          \
  ::ge::TensorDesc get_desc() const { return GetInputDesc(text); }                           \
  ::ge::graphStatus update_desc(const ::ge::TensorDesc& desc) {                              \
    return UpdateInputDesc(text, desc);                                                      \
  }

#define INPUT(x, ...)                                                               \
  FOOTHILL_CLAUSE(AfterInput_##x, InputRegister(#x),                                \
    FOOTHILL_INPUT_MEMBERS(#x, name_in_##x, set_input_##x, set_input_##x##_by_name, \
                           get_input_desc_##x, update_input_desc_##x))

#define OPTIONAL_INPUT(x, ...)                                                      \
  FOOTHILL_CLAUSE(AfterInput_##x, OptionalInputRegister(#x),                        \
    FOOTHILL_INPUT_MEMBERS(#x, name_in_##x, set_input_##x, set_input_##x##_by_name, \
                           get_input_desc_##x, update_input_desc_##x))

#define DYNAMIC_INPUT(x, ...)                                                       \
  FOOTHILL_CLAUSE(AfterInput_##x, DynamicInputRegister(#x, 0),                      \
    Self& create_dynamic_input_##x(uint32_t count, bool push_back = true) {         \
      DynamicInputRegister(#x, count, push_back);                                   \
      return *this;                                                                 \
    }                                                                               \
    Self& create_dynamic_input_byindex_##x(uint32_t count, size_t position) {       \
      DynamicInputRegisterByIndex(#x, count, position);                             \
      return *this;                                                                 \
    }                                                                               \
    Self& set_dynamic_input_##x(uint32_t index, const ::ge::Operator& source,       \
                                ::ge::StringRef output = "") {                      \
      SetDynamicInput(#x, index, source, output);                                   \
      return *this;                                                                 \
    }                                                                               \
    Self& set_dynamic_input_##x(uint32_t index, const ::ge::Operator& source,       \
                                uint32_t output) {                                  \
      SetDynamicInput(#x, index, source, output);                                   \
      return *this;                                                                 \
    }                                                                               \
    ::ge::TensorDesc get_dynamic_input_desc_##x(uint32_t index) const {             \
      return GetDynamicInputDesc(#x, index);                                        \
    }                                                                               \
    ::ge::graphStatus update_dynamic_input_desc_##x(uint32_t index,                 \
                                                    const ::ge::TensorDesc& desc) { \
      return UpdateDynamicInputDesc(#x, index, desc);                               \
    })

#define OUTPUT(y, ...)                                                         \
  FOOTHILL_CLAUSE(AfterOutput_##y, OutputRegister(#y),                         \
    static ::std::string name_out_##y() { return #y; }                         \
    ::ge::TensorDesc get_output_desc_##y() const { return GetOutputDesc(#y); } \
    ::ge::graphStatus update_output_desc_##y(const ::ge::TensorDesc& desc) {   \
      return UpdateOutputDesc(#y, desc);                                       \
    })

#define DYNAMIC_OUTPUT(y, ...)                                                       \
  FOOTHILL_CLAUSE(AfterOutput_##y, DynamicOutputRegister(#y, 0),                     \
    Self& create_dynamic_output_##y(uint32_t count, bool push_back = true) {         \
      DynamicOutputRegister(#y, count, push_back);                                   \
      return *this;                                                                  \
    }                                                                                \
    ::ge::TensorDesc get_dynamic_output_desc_##y(uint32_t index) const {             \
      return GetDynamicOutputDesc(#y, index);                                        \
    }                                                                                \
    ::ge::graphStatus update_dynamic_output_desc_##y(uint32_t index,                 \
                                                     const ::ge::TensorDesc& desc) { \
      return UpdateDynamicOutputDesc(#y, index, desc);                               \
    })

#define FOOTHILL_ATTR_MEMBERS(text, Value, name_attr, set_attr, get_attr)            \
  static ::std::string name_attr() { return text; }                                  \
  Self& set_attr(const ::ge::detail::AttrParameter<Value>::Type& value) {            \
    SetAttr(text, value);                                                            \
    return *this;                                                                    \
  }                                                                                  \
  Value get_attr() const { return ::ge::detail::AttrOrDefault<Value>(*this, text); } \
  template <typename Target>                                                         \
  ::ge::graphStatus get_attr(Target& value) const { return GetAttr(text, value); }

#define ATTR(a, Kind, ...)                                                \
  FOOTHILL_CLAUSE(AfterAttr_##a, AttrRegister(#a, Op##Kind(__VA_ARGS__)), \
    FOOTHILL_ATTR_MEMBERS(#a, Op##Kind, name_attr_##a, set_attr_##a, get_attr_##a))

#define REQUIRED_ATTR(a, Kind)                             \
  FOOTHILL_CLAUSE(AfterAttr_##a, RequiredAttrRegister(#a), \
    FOOTHILL_ATTR_MEMBERS(#a, Op##Kind, name_attr_##a, set_attr_##a, get_attr_##a))

// An attribute that has no default and may be left out.
#define FOOTHILL_OPTIONAL_ATTR(a, Kind)                               \
  FOOTHILL_CLAUSE(AfterAttr_##a, AttrRegister(#a, ::ge::AttrValue()), \
    FOOTHILL_ATTR_MEMBERS(#a, Op##Kind, name_attr_##a, set_attr_##a, get_attr_##a))

#define GRAPH(g)                                                           \
  FOOTHILL_CLAUSE(AfterGraph_##g, SubgraphRegister(#g, false),             \
    static ::std::string name_graph_##g() { return #g; }                   \
    Self& set_subgraph_builder_##g(const ::ge::SubgraphBuilder& builder) { \
      SetSubgraphBuilder(#g, 0, builder);                                  \
      return *this;                                                        \
    }                                                                      \
    ::ge::SubgraphBuilder get_subgraph_builder_##g() const { return GetSubgraphBuilder(#g); })

#define DYNAMIC_GRAPH(g)                                                           \
  FOOTHILL_CLAUSE(AfterGraph_##g, SubgraphRegister(#g, true),                      \
    static ::std::string name_graph_##g() { return #g; }                           \
    Self& create_dynamic_subgraph_##g(uint32_t count) {                            \
      SubgraphCountRegister(#g, count);                                            \
      return *this;                                                                \
    }                                                                              \
    Self& set_dynamic_subgraph_builder_##g(uint32_t index,                         \
                                           const ::ge::SubgraphBuilder& builder) { \
      SetSubgraphBuilder(#g, index, builder);                                      \
      return *this;                                                                \
    }                                                                              \
    ::ge::SubgraphBuilder get_dynamic_subgraph_builder_##g(uint32_t index) const { \
      return GetDynamicSubgraphBuilder(#g, index);                                 \
    })

#define DATATYPE(...) \
  Begin();            \
  ::ge::detail::Clause()

// clang-format on

// An operator is defined once: its prototype, and a function that builds its primitives. Shapes,
// folding, the C++ class and the Python builder all follow from that.
//
//   const OpFamily kSoftmax([](OpList& ops) {
//     ops.ge("SoftmaxV2").header("nn_norm_ops.h").doc("Normalised exponentials.")
//         .input("x", kFloats).output("y").attr("axes", Ints{-1})
//         .lower([](Value x, const Ints& axes) { return nn::softmax(x, axes); });
//   });
//
// The function takes every input and then every attribute, in the order declared, so none can be
// forgotten. An input is a Value, an optional<Value> or Values. An attribute has its own type, or
// an optional of it when declared with `optional_attr`. A first `const OpContext&` is allowed.
// It returns a Value or Values.
//
// Updates in place. A function never changes a value: it returns the new one, and the engine stores
// that if the input is a Variable. A GE output with the name of an input, as in
// `.input("var").output("var")`, is such an update, with nothing more to declare. For an input that
// has no such output, add `.updates("accum")`, and return its new value after all the outputs.
//
// Layouts. `context.input_format("filter")` gives the format of a port's TensorDesc.
#pragma once

#include <deque>
#include <functional>
#include <optional>
#include <string>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "graph/graph.h"
#include "ir/builder.h"

namespace foothill::graph {

enum class PortKind : uint8_t { kRequired, kOptional, kDynamic };

struct PortDef {
  std::string name;
  PortKind kind = PortKind::kRequired;
  DTypeSet types = kAnyType;
  bool updated = false;   // An input that the operator updates in place.
  bool unlinked = false;  // An input that is only there to be described, as a Variable's is.
};

struct AttrDef {
  std::string name;
  Attribute value;  // Gives the type, and the default if there is one.
  bool has_default = false;
  bool required = false;
};

class Scope;

struct OpContext {
  ir::Builder& builder;
  const Node& node;
  Scope& scope;  // For lowering subgraphs: see graph/lowering.h.

  // GE's name of the layout: "NCHW", "HWCN", ..., and "ND" if none was given. An input that has
  // none of its own has that of the output that feeds it. Clients put NCHW on tensors of any rank.
  std::string input_format(std::string_view port) const;
  std::string output_format(std::string_view port) const;
};

// What a lowering receives, after defaults and type checks.
struct OpArguments {
  OpContext context;
  std::vector<ir::Values> inputs;                    // For each port.
  std::vector<std::optional<Attribute>> attributes;  // For each declared attribute.
};

// A user's operator: gives a graph that computes the node from its present inputs. The attributes
// include the defaults. It is called with no lock held, on the thread that compiles.
using CompileCallback =
    std::function<Graph(const std::vector<TensorSpec>& inputs, const Attributes& attributes)>;

struct OpDef {
  std::string domain;
  std::string type;
  int64_t since = 1;
  std::string header;  // The C++ header that declares a GE operator.
  std::string doc;
  std::vector<PortDef> inputs;
  std::vector<PortDef> outputs;
  std::vector<AttrDef> attributes;
  // GE's GRAPH and DYNAMIC_GRAPH. A node holds them as attributes: see `subgraphs_at`.
  std::vector<PortDef> subgraphs;
  // One of the two is set.
  std::function<ir::Values(const OpArguments&)> lowering;
  CompileCallback compile;
};

namespace detail {

template <typename T>
struct Unwrapped {
  using Type = T;
};
template <typename T>
struct Unwrapped<std::optional<T>> {
  using Type = T;
};

// How a lowering function takes one input or attribute.
struct Parameter {
  bool is_input;
  PortKind kind;
  size_t attribute_type;
};

template <typename T>
Parameter parameter() {
  using Bare = typename Unwrapped<T>::Type;
  const PortKind kind = std::is_same_v<T, Bare> ? PortKind::kRequired : PortKind::kOptional;
  if constexpr (std::is_same_v<Bare, ir::Values>) {
    return {true, PortKind::kDynamic, 0};
  } else if constexpr (std::is_same_v<Bare, ir::Value>) {
    return {true, kind, 0};
  } else {
    return {false, kind, Attribute(std::in_place_type<Bare>).index()};
  }
}

template <typename T>
T argument(const OpArguments& arguments, size_t position) {
  using Bare = typename Unwrapped<T>::Type;
  if constexpr (std::is_same_v<Bare, ir::Values>) {
    return arguments.inputs[position];
  } else if constexpr (std::is_same_v<Bare, ir::Value>) {
    return arguments.inputs[position].empty() ? T() : T(arguments.inputs[position][0]);
  } else {
    const auto& attribute = arguments.attributes[position - arguments.inputs.size()];
    return attribute ? T(std::get<Bare>(*attribute)) : T();
  }
}

}  // namespace detail

class OpBuilder {
 public:
  explicit OpBuilder(OpDef& def) : def_(def) {}

  OpBuilder& header(std::string_view name);
  OpBuilder& doc(std::string_view text);
  OpBuilder& input(std::string_view name, DTypeSet types = kAnyType);
  OpBuilder& optional_input(std::string_view name, DTypeSet types = kAnyType);
  OpBuilder& dynamic_input(std::string_view name, DTypeSet types = kAnyType);
  OpBuilder& output(std::string_view name);
  OpBuilder& optional_output(std::string_view name);
  OpBuilder& dynamic_output(std::string_view name);
  // The lowering is given an empty Value for it.
  OpBuilder& unlinked_input(std::string_view name, DTypeSet types = kAnyType);
  // Names an input that has been declared.
  OpBuilder& updates(std::string_view input);
  // These are not passed to the lowering.
  OpBuilder& subgraph(std::string_view name);
  OpBuilder& dynamic_subgraph(std::string_view name);

  // An int or a string literal stands for int64_t or std::string.
  template <typename T>
  OpBuilder& attr(std::string_view name, const T& default_value) {
    return add_attr(name, Attribute(default_value), true, false);
  }
  template <typename T>
  OpBuilder& required_attr(std::string_view name) {
    return add_attr(name, Attribute(std::in_place_type<T>), false, true);
  }
  template <typename T>
  OpBuilder& optional_attr(std::string_view name) {
    return add_attr(name, Attribute(std::in_place_type<T>), false, false);
  }

  template <typename Function>
  void lower(Function function) {
    bind(std::move(function), &Function::operator());
  }
  template <typename Result, typename... Parameters>
  void lower(Result (*function)(Parameters...)) {
    bind_plain<Parameters...>(function);
  }
  template <typename Result, typename... Parameters>
  void lower(Result (*function)(const OpContext&, Parameters...)) {
    bind_with_context<Parameters...>(function);
  }

 private:
  // A lambda without captures becomes a function pointer, so that operators with the same
  // signature share one instantiation. That keeps a family's file quick to compile.
  template <typename Function, typename Result, typename... Parameters>
  void bind(Function function, Result (Function::*)(Parameters...) const) {
    if constexpr (std::is_convertible_v<Function, Result (*)(Parameters...)>) {
      lower(+function);
    } else {
      bind_closure(std::function<Result(Parameters...)>(std::move(function)));
    }
  }
  template <typename Result, typename... Parameters>
  void bind_closure(std::function<Result(Parameters...)> function) {
    bind_plain<Parameters...>(std::move(function));
  }
  template <typename Result, typename... Parameters>
  void bind_closure(std::function<Result(const OpContext&, Parameters...)> function) {
    bind_with_context<Parameters...>(std::move(function));
  }

  template <typename... Parameters, typename Function>
  void bind_plain(Function function) {
    bind_with_context<Parameters...>(
        [function = std::move(function)](const OpContext&, const auto&... arguments) {
          return function(arguments...);
        });
  }
  template <typename... Parameters, typename Function>
  void bind_with_context(Function function) {
    check_parameters({detail::parameter<std::remove_cvref_t<Parameters>>()...});
    def_.lowering = [function = std::move(function)](const OpArguments& arguments) {
      return [&]<size_t... kPositions>(std::index_sequence<kPositions...>) {
        return ir::Values{
            function(arguments.context,
                     detail::argument<std::remove_cvref_t<Parameters>>(arguments, kPositions)...)};
      }(std::index_sequence_for<Parameters...>());
    };
  }

  OpBuilder& add_output(std::string_view name, PortKind kind);
  OpBuilder& add_attr(std::string_view name, Attribute value, bool has_default, bool required);
  void check_parameters(std::initializer_list<detail::Parameter> parameters) const;

  OpDef& def_;
};

class OpList {
 public:
  OpBuilder add(std::string_view domain, std::string_view type, int64_t since = 1);
  OpBuilder ge(std::string_view type) { return add(kGeDomain, type); }
  // The definition holds from opset `since` until the next definition of the type.
  OpBuilder onnx(std::string_view type, int64_t since = 1) { return add(kOnnxDomain, type, since); }

  std::deque<OpDef> take() { return std::move(defs_); }

 private:
  std::deque<OpDef> defs_;
};

// Define one at namespace scope for each file of operators. It runs when the registry is first
// used.
class OpFamily {
 public:
  explicit OpFamily(void (*define)(OpList&)) noexcept;

  static void define_all(OpList& ops);

 private:
  void (*define_)(OpList&);
  const OpFamily* next_;
};

}  // namespace foothill::graph

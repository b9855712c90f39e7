// Your own operators. REG_OP gives the prototype, and one of the Register functions what it does:
//
//   static const auto kScale = RegisterComputation<op::Scale>(
//       [](const op::Scale& op, const es::Values& x) { return x[0] * op.get_attr_factor(); });
//
// A callback's operator has the node's attributes, and the descriptions of its inputs. Callbacks
// may run on any thread, and several at once. An exception becomes the error of the call that ran
// it. Registering a type again replaces it, for graphs that are compiled from then on.
#pragma once

#include <functional>
#include <utility>
#include <vector>

#include "../graph/operator_reg.h"
#include "es_builder.h"

namespace ge {
namespace es {

// What the last statement of `text` defines: see docs/formulas.md.
//
//   es::Formula("y[i] = sum(k: a[i, k] * b[k])", {{"a", a}, {"b", b}})
Value Formula(StringRef text, const std::vector<std::pair<AscendString, Value>>& inputs);

}  // namespace es

// Takes the inputs that are present, in the order of the prototype.
using Computation = std::function<es::Values(const Operator& op, const es::Values& inputs)>;
// The inputs are read-only, and last only for the call. The outputs have their memory. One whose
// size the shape function leaves at -1 has none: assign a tensor to it.
using Kernel =
    std::function<graphStatus(const std::vector<Tensor>& inputs, std::vector<Tensor>& outputs)>;
// Called once for each set of input shapes. The outputs are described too.
using KernelCompiler = std::function<Kernel(const Operator& op)>;

// `onnx` also binds ONNX nodes: "com.example" those of the same type, or "com.example::Type".
graphStatus RegisterComputation(StringRef type, const Computation& computation,
                                StringRef onnx = "") noexcept;
// The type needs a shape function: see graph/shape_functions.h.
graphStatus RegisterKernelCompiler(StringRef type, const KernelCompiler& compiler,
                                   StringRef onnx = "") noexcept;

// Loads a shared library, whose static constructors register its operators and passes.
graphStatus LoadOpLibrary(StringRef path) noexcept;

// The same, with the operator as the class that REG_OP made.
template <typename Class, typename Function>
graphStatus RegisterComputation(Function computation, StringRef onnx = "") noexcept {
  return RegisterComputation(
      Class("").GetOpType(),
      [computation](const Operator& op, const es::Values& inputs) -> es::Values {
        return computation(detail::WithClass<Class>(op), inputs);
      },
      onnx);
}

template <typename Class, typename Function>
graphStatus RegisterKernelCompiler(Function compiler, StringRef onnx = "") noexcept {
  return RegisterKernelCompiler(
      Class("").GetOpType(),
      [compiler](const Operator& op) -> Kernel { return compiler(detail::WithClass<Class>(op)); },
      onnx);
}

// One function for all shapes, called as `kernel(op, inputs, outputs)`.
template <typename Class, typename Function>
graphStatus RegisterKernel(Function kernel, StringRef onnx = "") noexcept {
  return RegisterKernelCompiler<Class>(
      [kernel](const Class& op) -> Kernel {
        return [kernel, op](const std::vector<Tensor>& inputs, std::vector<Tensor>& outputs) {
          return kernel(op, inputs, outputs);
        };
      },
      onnx);
}

}  // namespace ge

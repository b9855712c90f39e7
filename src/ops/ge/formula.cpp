// The operator that holds a computation written over indices. Its version is the language's.
#include "nn/formula.h"

#include "graph/op_def.h"

namespace foothill::ops {
namespace {

const graph::OpFamily kFormula([](graph::OpList& ops) {
  ops.ge("Formula")
      .header("math_ops.h")
      .doc(
          "What the last statement of `text` defines, as in `y[i] = sum(k: a[i, k] * b[k])`. "
          "`names` has a name for each input. See docs/formulas.md.")
      .dynamic_input("x")
      .output("y")
      .required_attr<std::string>("text")
      .required_attr<graph::Strings>("names")
      .lower([](const graph::OpContext& context, const ir::Values& inputs, const std::string& text,
                const graph::Strings& names) {
        return nn::evaluate_formula(context.builder, text, names, inputs);
      });
});

}  // namespace
}  // namespace foothill::ops

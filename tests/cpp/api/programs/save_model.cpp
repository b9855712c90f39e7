// Builds negate.om for acl_client.c. Its includes are flat, as in the offline build's usual
// clients.
#include <typeinfo>

#include "array_ops.h"
#include "elewise_calculation_ops.h"
#include "ge_ir_build.h"

int main() {
  ge::op::Data x("x");
  x.update_input_desc_x(ge::TensorDesc(ge::Shape({3})));
  const ge::Operator y = ge::op::Neg("y").set_input_x(x);
  ge::Graph graph("negate");
  graph.SetInputs({x}).SetOutputs({y});
  const std::map<ge::AscendString, ge::AscendString> options;
  ge::ModelBufferData model{};
  // Type information is data, which has to come from the real library too.
  const bool succeeded = std::string(typeid(y).name()) == "N2ge8OperatorE" &&
                         ge::aclgrphBuildModel(graph, options, model) == ge::GRAPH_SUCCESS &&
                         ge::aclgrphSaveModel("negate", model) == ge::GRAPH_SUCCESS;
  return succeeded ? 0 : 1;
}

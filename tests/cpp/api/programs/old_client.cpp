// A C++11 client in the older style: flat headers, std::string everywhere, and macros of its own
// for SUCCESS and FAILED. It is built for both string ABIs.
#include <cstdio>
#include <cstdlib>

#include "attr_value.h"
#include "ge_api.h"
#include "ge_error_codes.h"
#include "ge_ir_build.h"
#include "graph.h"

#define SUCCESS 0
#define FAILED (-1)

#include "op_proto/built-in/inc/all_ops.h"
#include "ops_proto_math.h"
#include "selection.h"

// Clients declare the classes to keep all_ops.h out of their own headers.
namespace ge {
namespace op {
class Const;
}  // namespace op
}  // namespace ge

using namespace ge;

namespace {

void check(bool holds, const char* what) {
  if (holds) return;
  std::fprintf(stderr, "failed: %s\n%s\n", what, GEGetErrorMsg().c_str());
  std::_Exit(FAILED);
}

// Thread-local objects are already gone when this runs.
void fail_in_exit_handler() {
  check(Graph().AddOp(Operator()) == GRAPH_FAILED, "a failure in an exit handler");
  check(!GEGetErrorMsg().empty(), "its message");
}

}  // namespace

int main() {
  const string name = "a name too long for the small-string buffer";
  op::Data x(name);
  x.update_input_desc_x(TensorDesc(Shape({1}), FORMAT_NCHW, DT_INT32));
  auto pad = op::MirrorPad().set_attr_mode(string("REFLECT"));
  auto y = op::Neg(string("y")).set_input_x(x, string("y"));
  check(x.GetName() == name && pad.get_attr_mode() == "REFLECT", "strings come back");

  vector<string> words;
  y.SetAttr(string("words"), vector<string>{"a", name});
  check(y.GetAttr("words", words) == GRAPH_SUCCESS && words.at(1) == name, "lists come back");

  Graph graph(name);
  graph.SetInputs({x}).SetOutputs(vector<pair<Operator, string>>{{y, "y"}});

  check(y.InferShapeAndType() == GRAPH_SUCCESS, "InferShapeAndType");
  check(graph.SaveToFile(name) == GRAPH_SUCCESS, "SaveToFile");
  check(graph.LoadFromFile(name) == GRAPH_SUCCESS, "LoadFromFile");
  check(Tensor().SetData(words) == GRAPH_SUCCESS, "strings in a tensor");

  map<string, string> options = {{ir_option::SOC_VERSION, "Ascend310"}};
  ModelBufferData model;
  check(aclgrphBuildInitialize(options) == GRAPH_SUCCESS, "aclgrphBuildInitialize");
  check(aclgrphBuildModel(graph, options, model) == GRAPH_SUCCESS, "aclgrphBuildModel");
  check(aclgrphSaveModel(name, model) == GRAPH_SUCCESS, "aclgrphSaveModel");

  check(GEInitialize(options) == SUCCESS, "GEInitialize");
  auto session = Session(options);
  const int32_t value = 7;
  const Tensor input(x.get_input_desc_x(), reinterpret_cast<const uint8_t*>(&value), sizeof(value));
  vector<Tensor> outputs;
  check(session.AddGraph(1, graph, options) == SUCCESS, "AddGraph");
  check(session.RunGraph(1, {input}, outputs) == SUCCESS, "RunGraph");
  check(*reinterpret_cast<const int32_t*>(outputs.at(0).GetData()) == -7, "the result");
  check(session.RunGraph(2, {input}, outputs) != SUCCESS, "a wrong id");
  std::atexit(fail_in_exit_handler);
  return SUCCESS;  // With no GEFinalize.
}

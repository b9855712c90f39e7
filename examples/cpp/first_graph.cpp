// Builds relu(x * w), runs it and checks the result.
//
//   c++ $(foothill config --cflags) first_graph.cpp $(foothill config --libs) && ./a.out
#include <cstdio>
#include <vector>

#include "all_ops.h"
#include "ge/ge_api.h"

namespace {

ge::Tensor matrix(int64_t rows, int64_t columns, const std::vector<float>& values) {
  const ge::TensorDesc desc(ge::Shape({rows, columns}), ge::FORMAT_ND, ge::DT_FLOAT);
  return {desc, reinterpret_cast<const uint8_t*>(values.data()), values.size() * sizeof(float)};
}

int report_failure() {
  std::fprintf(stderr, "%s\n", ge::GEGetErrorMsgV2().GetString());
  return 1;
}

}  // namespace

int main() {
  ge::op::Data x("x");
  x.update_input_desc_x(ge::TensorDesc(ge::Shape({-1, 3})));  // Any number of rows.
  auto w = ge::op::Const("w").set_attr_value(matrix(3, 2, {1, -1, 2, -2, 3, 1}));
  auto product = ge::op::MatMul("product").set_input_x1(x).set_input_x2(w);
  auto y = ge::op::Relu("y").set_input_x(product);

  ge::Graph graph("first");
  graph.SetInputs({x}).SetOutputs({y});

  if (ge::GEInitialize({}) != ge::SUCCESS) return report_failure();
  const std::map<ge::AscendString, ge::AscendString> options;
  ge::Session session(options);
  std::vector<ge::Tensor> outputs;
  if (session.AddGraph(0, graph) != ge::SUCCESS ||
      session.RunGraph(0, {matrix(2, 3, {1, 2, 3, 1, 0, 5})}, outputs) != ge::SUCCESS) {
    return report_failure();
  }
  ge::GEFinalize();

  const auto* data = reinterpret_cast<const float*>(outputs[0].GetData());
  const std::vector<float> result(data, data + outputs[0].GetSize() / sizeof(float));
  const bool right = result == std::vector<float>{14, 0, 16, 4};
  std::printf("relu(x * w) =");
  for (const float value : result) std::printf(" %g", value);
  std::printf(" (%s)\n", right ? "correct" : "WRONG");
  return right ? 0 : 1;
}

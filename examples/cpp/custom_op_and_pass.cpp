// Defines an operator over indices, and a pass that puts it where a graph spells it out.
#include <cmath>
#include <cstdio>
#include <map>
#include <vector>

#include "ge/custom_op.h"
#include "ge/custom_pass.h"
#include "ge/ge_api.h"

namespace ge {
REG_OP(SquaredDistance)
    .INPUT(a, TensorType({DT_FLOAT}))
    .INPUT(b, TensorType({DT_FLOAT}))
    .OUTPUT(y, TensorType({DT_FLOAT}))
    .OP_END_FACTORY_REG(SquaredDistance)
}  // namespace ge

namespace {

using namespace ge;

es::Value spelled_out(const es::Value& a, const es::Value& b) {
  const es::Value difference = a - b;
  return es::Call("ReduceSumD", {difference * difference}, {{"axes", AttrValue({-1})}})[0];
}

Tensor row(const std::vector<float>& values) {
  return {TensorDesc(Shape({1, static_cast<int64_t>(values.size())})),
          reinterpret_cast<const uint8_t*>(values.data()), values.size() * sizeof(float)};
}

}  // namespace

int main() {
  RegisterComputation<op::SquaredDistance>([](const op::SquaredDistance&, const es::Values& x) {
    return es::Formula("y[...] = sum(k: (a[..., k] - b[..., k]) ** 2)", {{"a", x[0]}, {"b", x[1]}});
  });
  int matches = 0;
  RegisterPatternPass(
      "use_squared_distance", 2, [](const es::Values& x) { return spelled_out(x[0], x[1]); },
      [&](const es::Values& x, const PatternMatch&) {
        ++matches;
        return es::Call("SquaredDistance", {x[0], x[1]});
      });

  es::GraphBuilder builder;
  const es::Value a = builder.CreateInput("a", DT_FLOAT, {-1, 2});
  const es::Value b = builder.CreateInput("b", DT_FLOAT, {-1, 2});

  const std::map<AscendString, AscendString> options;
  GEInitialize(options);
  Session session(options);
  std::vector<Tensor> outputs;
  if (session.AddGraph(0, builder.Build(spelled_out(a, b))) != SUCCESS ||
      session.RunGraph(0, {row({1, 2}), row({4, 6})}, outputs) != SUCCESS) {
    std::fprintf(stderr, "%s\n", GEGetErrorMsg().c_str());
    return 1;
  }
  const float distance = std::sqrt(*reinterpret_cast<const float*>(outputs[0].GetData()));
  std::printf("the distance is %g\n", distance);
  GEFinalize();
  return matches > 0 && distance == 5 ? 0 : 1;
}

// The expression-style builder.
#include "client.h"
#include "es_ops.h"

namespace ge::test {
namespace {

using es::Value;
using es::Values;
using testing::ElementsAre;

class Expressions : public SessionTest {
 protected:
  void expect_mistake(const Values& outputs, const std::vector<std::string>& parts) {
    expect_failure(session.AddGraph(0, builder.Build(outputs)), parts);
  }

  es::GraphBuilder builder{"test"};
  Value x = builder.CreateInput("x", DT_FLOAT, {-1});
};

TEST_F(Expressions, OperatorsTakeNumbersOnEitherSide) {
  Value y = 1 + 2 * x - x / 4.0;
  y += -x;
  const Value inside = (x > 0 && !(x >= 8)) || x == -8;
  const auto outputs =
      run(builder.Build({y, es::SelectV2(inside, x, 0), x % 3}), {floats({-4, 4, 8})});
  EXPECT_THAT(elements(outputs[0]), ElementsAre(-2, 4, 7));
  EXPECT_THAT(elements(outputs[1]), ElementsAre(0, 4, 0));
  EXPECT_THAT(elements(outputs[2]), ElementsAre(-1, 1, 2));
}

TEST_F(Expressions, NumbersFollowTheTypeThatIsFed) {
  const Graph graph = builder.Build(x * 0.1);
  EXPECT_THAT(elements<double>(run(graph, {tensor<double>(DT_DOUBLE, {1}, {1})})[0]),
              ElementsAre(0.1));
  std::vector<Tensor> outputs;
  expect_failure(session.RunGraph(last_id, {tensor<int32_t>(DT_INT32, {1}, {1})}, outputs),
                 {"0.1 does not fit"});
}

TEST_F(Expressions, FunctionsTakeListsAttributesAndConstants) {
  const Value weights = builder.CreateConst(Floats{1, 0, 1, 1}, {2, 2});
  const Value square = es::Reshape(x, {2, -1});
  const Values rows = es::Split(0, square, 2);
  const es::TopKOutputs best = es::TopK(x, 1);
  const auto outputs =
      run(builder.Build({es::MatMul(square, weights).SetAttr("transpose_x2", true),
                         es::MatMul(square, weights, {}, true), es::ConcatV2({rows[1], rows[0]}, 1),
                         best.values, es::Cast(best.indices, DT_FLOAT), x + floats({10})}),
          {floats({1, 2, 4, 3})});
  EXPECT_THAT(elements(outputs[0]), ElementsAre(1, 3, 4, 7));
  EXPECT_THAT(elements(outputs[1]), ElementsAre(5, 4, 5, 3));
  EXPECT_THAT(elements(outputs[2]), ElementsAre(4, 3, 1, 2));
  EXPECT_THAT(elements(outputs[3]), ElementsAre(4));
  EXPECT_THAT(elements(outputs[4]), ElementsAre(2));
  EXPECT_THAT(elements(outputs[5]), ElementsAre(11, 12, 14, 13));
}

TEST_F(Expressions, AGraphIsOrdinaryAndHoldsOnlyWhatItsOutputsNeed) {
  const Value unused = es::Exp(x);
  const Graph graph = builder.Build(es::Relu(es::Neg(x).SetName("flip")));
  std::vector<std::string> names;
  for (const GNode& node : graph.GetDirectNode()) {
    AscendString name;
    node.GetName(name);
    names.emplace_back(name.GetString());
  }
  EXPECT_THAT(names, ElementsAre("x", "flip", "Relu_0"));
  EXPECT_THAT(elements(run(builder.Build(unused), {floats({0})})[0]), ElementsAre(1));
}

TEST_F(Expressions, LoopsAndBranchesNestAndUseOuterValues) {
  const Value step = x * 2;
  const Values results = es::While(
      {0, x}, [](const Values& v) { return v[0] < 3; },
      [&](const Values& v) -> Values {
        return {v[0] + 1,
                es::If(v[0] == 1, [&] { return v[1] * 10; }, [&] { return v[1] + step; })[0]};
      });
  ASSERT_EQ(results.size(), 2U);
  const Graph graph = builder.Build(results);
  const auto outputs = run(graph, {floats({1, 2})});
  EXPECT_THAT(elements<int64_t>(outputs[0]), ElementsAre(3));
  EXPECT_THAT(elements(outputs[1]), ElementsAre(32, 64));

  const std::string path = testing::TempDir() + "expressions.air";
  Graph loaded;
  ASSERT_EQ(graph.SaveToFile(path), GRAPH_SUCCESS) << GEGetErrorMsg();
  ASSERT_EQ(loaded.LoadFromFile(path), GRAPH_SUCCESS) << GEGetErrorMsg();
  std::remove(path.c_str());
  EXPECT_THAT(elements(run(loaded, {floats({1})})[1]), ElementsAre(32));
}

TEST_F(Expressions, ForAndCaseTakeFunctions) {
  const auto add_counter = [&](const Values& v) { return v[1] + es::Cast(v[0], DT_FLOAT) * x; };
  const Values sum = es::For(0, 4, 1, x, add_counter);
  const Values chosen = es::Case(
      1, sum, {[](const Values& v) { return v[0]; }, [&](const Values& v) { return v[0] - x; }});
  EXPECT_THAT(elements(run(builder.Build(chosen), {floats({2})})[0]), ElementsAre(12));
}

TEST_F(Expressions, VariablesLastBetweenRuns) {
  const Value total = builder.CreateVariable("total", DT_FLOAT, {1});
  EXPECT_TRUE(run(builder.Build({}, es::Assign(total, x)), {floats({5})}).empty());
  run(builder.Build(es::AssignAdd(total, x)), {floats({1})});
  EXPECT_THAT(elements(run(last_id, {floats({2})})[0]), ElementsAre(8));
}

TEST_F(Expressions, FormatsReachOperators) {
  const Value image = es::Reshape(x, {1, 1, 2, 2}).SetFormat(FORMAT_NHWC);
  const Value filter = builder.CreateConst(Floats{1, 10}, {1, 1, 2, 1}).SetFormat(FORMAT_HWCN);
  const Value y = es::Conv2D(image, filter, {}, {}, {1, 1, 1, 1}, {0, 0, 0, 0});
  EXPECT_THAT(elements(run(builder.Build(y), {floats({1, 2, 3, 4})})[0]), ElementsAre(21, 43));
}

TEST_F(Expressions, MistakesWaitForTheGraphAndNameTheirNode) {
  expect_mistake(es::Relu(x).SetName("r").SetAttr("axis", 1) + 1,
                 {"\"r\"", "no attribute \"axis\""});
  expect_mistake(es::Call("Rleu", {x})[0] + 1, {"\"Rleu\" is unknown"});
  expect_mistake(x + Value(), {"Add", "input \"x2\" is empty"});
  expect_mistake(es::Split(0, x, 2)[2], {"value 2", "list of 2"});
  expect_mistake(es::Split(0, x, 0)[1], {"Split", "number of its outputs"});
  expect_mistake(builder.CreateConst(Floats{1, 2, 3}, {2}), {"3 elements"});
  expect_mistake(es::ReduceSum(x, 0.5), {"0.5 does not fit"});
  expect_mistake(x + es::GraphBuilder().CreateInput("other"), {"\"other\"", "another graph"});
  expect_mistake(es::If(true, [&] { return x + Value(); }, [&] { return x; }), {"then_branch"});
  expect_mistake({}, {"no outputs"});
}

TEST_F(Expressions, ALongChainIsBuiltAndFreedWithoutRecursion) {
  Value y = x;
  for (int i = 0; i < 50000; ++i) y = -y;
  EXPECT_EQ(builder.Build(y).GetDirectNode().size(), 50001U);
}

}  // namespace
}  // namespace ge::test

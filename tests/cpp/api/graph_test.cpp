// How a graph is collected and edited, and the mistakes that are caught.
#include "client.h"
#include "elewise_calculation_ops.h"
#include "split_combination_ops.h"

namespace ge::test {
namespace {

using Graphs = SessionTest;

op::SplitD halves(const Operator& x) {
  return op::SplitD("split")
      .set_input_x(x)
      .set_attr_split_dim(0)
      .set_attr_num_split(2)
      .create_dynamic_output_y(2);
}

GNode node_named(const Graph& graph, const AscendString& wanted) {
  for (const GNode& node : graph.GetAllNodes()) {
    AscendString name;
    if (node.GetName(name) == GRAPH_SUCCESS && name == wanted) return node;
  }
  return {};
}

TEST_F(Graphs, DataIndicesCountOnlyIfTheyAreAPermutation) {
  auto a = input("a");
  auto b = input("b");
  const auto y = op::Sub().set_input_x1(a).set_input_x2(b);
  const auto difference = [&](const std::vector<Operator>& inputs) {
    return elements(run(graph_of(inputs, {y}), {floats({5}), floats({3})})[0]).at(0);
  };
  EXPECT_EQ(difference({a, b}), 2);
  EXPECT_EQ(difference({b, a}), -2);
  EXPECT_EQ(difference({b}), -2);  // The other is found backwards from the Sub.
  b.set_attr_index(1);
  EXPECT_EQ(difference({b, a}), 2);
}

TEST_F(Graphs, AnUnusedDataNodeStaysAnInput) {
  auto unused = input("unused");
  auto x = input("x");
  EXPECT_EQ(elements(run(graph_of({unused, x}, {x}), {floats({1}), floats({2})})[0]), Floats{2});
}

TEST_F(Graphs, OutputsAreChosenWholeByIndexOrByName) {
  auto x = input("x");
  const op::SplitD split = halves(x);
  Graph graph = graph_of({x}, {split});
  const auto results = [&] {
    Floats values;
    for (const Tensor& output : run(graph, {floats({1, 2})})) values.push_back(elements(output)[0]);
    return values;
  };
  EXPECT_EQ(results(), (Floats{1, 2}));
  graph.SetOutputs({{split, {1, 0}}});
  EXPECT_EQ(results(), (Floats{2, 1}));
  graph.SetOutputs({{split, {0}}});
  EXPECT_EQ(results(), Floats{1});
  graph.SetOutputs({{split, "y1"}});
  EXPECT_EQ(results(), Floats{2});
  graph.SetInputs({x});  // With no outputs named, the ends of the graph are taken.
  EXPECT_EQ(results(), (Floats{1, 2}));
}

TEST_F(Graphs, DynamicInputsReachTheirPortWhereverTheyStand) {
  auto x = input("x");
  const op::SplitD split = halves(x);
  const auto axis = op::Const().set_attr_value(tensor<int32_t>(DT_INT32, {}, {0}));
  auto y = op::ConcatV2().create_dynamic_input_x(3).set_attr_N(3).set_input_concat_dim(axis);
  y.set_dynamic_input_x(0, split, "y1").set_dynamic_input_x(1, split, 0).SetInput("x2", x);
  EXPECT_EQ(elements(run(graph_of({x}, {y}), {floats({1, 2})})[0]), (Floats{2, 1, 1, 2}));
}

TEST_F(Graphs, ADataNodeMayBeNamedLikeAnotherNodesOutput) {
  auto x = input("y:0");
  const auto y = op::Neg("y").set_input_x(x);
  EXPECT_EQ(elements(run(graph_of({x}, {y}), {floats({1})})[0]), Floats{-1});
}

TEST_F(Graphs, LaterAttributesAreSeenButLaterLinksAreNot) {
  auto x = input("x");
  auto c = op::Const().set_attr_value(floats({1}));
  auto y = op::Add().set_input_x1(x).set_input_x2(c);
  const Graph graph = graph_of({x}, {y});
  ASSERT_EQ(session.AddGraph(0, graph), SUCCESS);
  ASSERT_EQ(session.AddGraphWithCopy(1, graph), SUCCESS);
  c.set_attr_value(floats({2}));
  y.set_input_x2(x);
  EXPECT_EQ(elements(run(0, {floats({10})})[0]), Floats{12});
  EXPECT_EQ(elements(run(1, {floats({10})})[0]), Floats{11});
  c.set_attr_value(floats({3}));
  EXPECT_EQ(elements(run(0, {floats({10})})[0]), Floats{12});
}

TEST_F(Graphs, AddOpFillsOnlyTheTableOfNames) {
  Graph graph("table");
  Operator found;
  EXPECT_EQ(graph.AddOp(op::Neg("n")), GRAPH_SUCCESS);
  expect_failure(graph.AddOp(op::Abs("n")), {"\"n\""});
  ASSERT_EQ(graph.FindOpByName("n", found), GRAPH_SUCCESS);
  EXPECT_EQ(found.GetOpType(), "Neg");
  EXPECT_TRUE(graph.GetAllNodes().empty());
}

TEST_F(Graphs, NodesCanBeInsertedAndRemovedWithoutTouchingACopy) {
  auto x = input("x");
  Graph graph = graph_of({x}, {op::Neg("y").set_input_x(x)});
  Graph copy;
  ASSERT_EQ(copy.CopyFrom(graph), GRAPH_SUCCESS);
  GNode first = node_named(graph, "x");
  GNode last = node_named(graph, "y");
  GNode middle = graph.AddNodeByOp(op::Square("square"));
  expect_failure(graph.AddDataEdge(middle, 0, last, 0), {"\"y\"", "RemoveEdge"});
  expect_failure(copy.AddDataEdge(first, 0, middle, 0), {"another graph"});
  ASSERT_EQ(graph.RemoveEdge(first, 0, last, 0), GRAPH_SUCCESS);
  ASSERT_EQ(graph.AddDataEdge(first, 0, middle, 0), GRAPH_SUCCESS);
  ASSERT_EQ(graph.AddDataEdge(middle, 0, last, 0), GRAPH_SUCCESS);

  AscendString name;
  last.GetInDataNodesAndPortIndexs(0).first->GetName(name);
  EXPECT_EQ(name, "square");
  EXPECT_EQ(first.GetOutDataNodesAndPortIndexs(0).size(), 1U);
  EXPECT_EQ(elements(run(graph, {floats({3})})[0]), Floats{-9});
  EXPECT_EQ(elements(run(copy, {floats({3})})[0]), Floats{-3});

  ASSERT_EQ(graph.RemoveNode(middle), GRAPH_SUCCESS);
  expect_failure(graph.RemoveNode(middle), {"removed"});
  expect_failure(session.AddGraph(0, graph), {"\"y\" (Neg)", "not connected"});
}

TEST_F(Graphs, AnUnconnectedInputIsNamed) {
  auto x = input("x");
  expect_failure(session.AddGraph(0, graph_of({x}, {op::Add("sum").set_input_x1(x)})),
                 {"\"sum\" (Add)", "\"x2\" is not connected", "set_input_x2"});
}

TEST_F(Graphs, AFailedLinkIsReportedUnlessItIsMadeAgain) {
  auto x = input("x");
  const op::SplitD split = halves(x);
  auto y = op::Neg("y").set_input_x(split);
  expect_failure(session.AddGraph(0, graph_of({x}, {y})),
                 {"\"y\" (Neg)", "\"split\"", "2 outputs"});
  y.set_input_x(split, 2);
  expect_failure(session.AddGraph(0, graph_of({x}, {y})), {"\"y\" (Neg)", "no output 2"});
  y.set_input_x(split, 1);
  EXPECT_EQ(elements(run(graph_of({x}, {y}), {floats({1, 2})})[0]), Floats{-2});
}

TEST_F(Graphs, AWrongPortNameIsReported) {
  auto x = input("x");
  expect_failure(session.AddGraph(0, graph_of({x}, {op::Neg("y").SetInput("input", x)})),
                 {"\"y\" (Neg)", "no input \"input\"", "inputs: x"});
}

TEST_F(Graphs, AnUnknownOperatorIsNamed) {
  auto x = input("x");
  Operator y("mine", "NoSuchOp");
  y.InputRegister("x");
  y.OutputRegister("y");
  expect_failure(session.AddGraph(0, graph_of({x}, {y.SetInput("x", x)})), {"mine", "NoSuchOp"});
}

TEST_F(Graphs, ACycleIsNamed) {
  auto x = input("x");
  auto a = op::Add("loop").set_input_x1(x);
  a.set_input_x2(a);
  expect_failure(session.AddGraph(0, graph_of({x}, {a})), {"\"loop\"", "cycle"});

  auto z = input("z");
  auto first = op::Neg("loop1").set_input_x(z);
  const auto second = op::Neg("loop2").set_input_x(first);
  first.AddControlInput(second);
  expect_failure(session.AddGraph(0, graph_of({z}, {second})), {"\"loop", "cycle"});
}

TEST_F(Graphs, MistakesInSetInputsAndSetOutputsAreReported) {
  auto x = input("x");
  const auto y = op::Neg("y").set_input_x(x);
  expect_failure(session.AddGraph(0, Graph()), {"empty handle"});
  expect_failure(session.AddGraph(0, Graph("bare")), {"SetInputs"});
  expect_failure(session.AddGraph(0, graph_of({y}, {y})), {"\"y\" (Neg)", "Data"});
  expect_failure(session.AddGraph(0, graph_of({x}, {op::Neg("stray")})), {"\"stray\"", "not in"});
  expect_failure(session.AddGraph(0, graph_of({x}, {}).SetOutputs({{y, {1}}})), {"no output 1"});
  op::Abs("y").set_input_x(x);
  expect_failure(session.AddGraph(0, graph_of({x}, {y})), {"\"y\"", "same name"});
}

TEST_F(Graphs, AConstantWithTooFewBytesIsNamed) {
  const auto c = op::Const("weights").set_attr_value(tensor<float>(DT_FLOAT, {3}, {1, 2}));
  expect_failure(session.AddGraph(0, graph_of({c}, {c})), {"\"weights\"", "12 bytes", "holds 8"});
}

}  // namespace
}  // namespace ge::test

// Control flow and Variables through the C++ interface.
#include "client.h"
#include "control_flow_ops.h"
#include "elewise_calculation_ops.h"
#include "functional_ops.h"
#include "ge/ge_ir_build.h"
#include "save_ops.h"
#include "state_ops.h"

namespace ge::test {
namespace {

using testing::ElementsAre;
using State = SessionTest;

Tensor scalar(float value) { return tensor<float>(DT_FLOAT, {}, {value}); }
Tensor integer(int32_t value) { return tensor<int32_t>(DT_INT32, {}, {value}); }
op::Const constant(const Tensor& value) { return op::Const().set_attr_value(value); }
op::Data argument(int64_t index) { return op::Data().set_attr_index(index); }

op::Variable variable(const char* name) {
  op::Variable result(name);
  result.update_output_desc_y(TensorDesc(Shape({2})));
  return result;
}

Graph assignment(const char* name) {
  const auto x = input("x");
  op::Assign().set_input_ref(variable(name)).set_input_value(x);
  return graph_of({x}, {x});
}

// Gives the argument with that index, times `factor`.
SubgraphBuilder scaling(const char* name, int64_t index, float factor) {
  return [=] {
    const auto x = argument(index);
    const auto y = op::Mul().set_input_x1(x).set_input_x2(constant(scalar(factor)));
    return Graph(name).SetInputs({x}).SetOutputs({y});
  };
}

TEST_F(State, ABranchTakesArgumentsByIndexAndMayLeaveSomeOut) {
  const op::Data condition("condition");
  const auto a = input("a");
  const auto b = input("b");
  auto choice = op::If("choice").set_input_cond(condition);
  choice.create_dynamic_input_input(2).set_dynamic_input_input(0, a).set_dynamic_input_input(1, b);
  choice.create_dynamic_output_output(1);
  choice.set_subgraph_builder_then_branch(scaling("then", 0, 2));
  choice.set_subgraph_builder_else_branch(scaling("else", 1, 3));
  const Graph graph = graph_of({condition, a, b}, {choice});
  EXPECT_THAT(elements(run(graph, {integer(1), floats({1}), floats({5, 6})})[0]), ElementsAre(2));
  EXPECT_THAT(elements(run(last_id, {integer(0), floats({1}), floats({5, 6})})[0]),
              ElementsAre(15, 18));
}

TEST_F(State, CaseHasDynamicSubgraphs) {
  const op::Data index("index");
  auto choice = op::Case("choice").set_input_branch_index(index);
  choice.create_dynamic_input_input(1).set_dynamic_input_input(0, constant(scalar(1)));
  choice.create_dynamic_output_output(1).create_dynamic_subgraph_branches(2);
  choice.set_dynamic_subgraph_builder_branches(0, scaling("first", 0, 2));
  choice.set_dynamic_subgraph_builder_branches(1, scaling("last", 0, 3));
  EXPECT_THAT(elements(run(graph_of({index}, {choice}), {integer(0)})[0]), ElementsAre(2));
  EXPECT_THAT(elements(run(last_id, {integer(9)})[0]), ElementsAre(3));
}

TEST_F(State, WhileRunsFromAnOfflineModel) {
  const auto x = input("x", {});
  auto loop = op::While("loop").create_dynamic_input_input(1).set_dynamic_input_input(0, x);
  loop.create_dynamic_output_output(1).set_subgraph_builder_body(scaling("body", 0, 3));
  loop.set_subgraph_builder_cond([] {
    const auto current = argument(0);
    const auto is_small = op::Less().set_input_x1(current).set_input_x2(constant(scalar(100)));
    return Graph("cond").SetInputs({current}).SetOutputs({is_small});
  });
  const Graph graph = graph_of({x}, {loop});
  EXPECT_THAT(elements(run(graph, {scalar(2)})[0]), ElementsAre(162));
  ModelBufferData model;
  EXPECT_EQ(aclgrphBuildModel(graph, Options(), model), GRAPH_SUCCESS) << GEGetErrorMsg();
}

TEST_F(State, ADataflowLoopHasACycle) {
  const auto x = input("x", {});
  const auto enter =
      op::Enter().set_input_x(x).set_attr_frame_name("loop").set_attr_is_constant(false);
  auto merge = op::Merge().create_dynamic_input_x(2).set_dynamic_input_x(0, enter);
  const auto limit = constant(scalar(100)).AddControlInput(merge);
  const auto is_small = op::Less().set_input_x1(merge, "y").set_input_x2(limit);
  const auto sides =
      op::Switch().set_input_data(merge, "y").set_input_pred(op::LoopCond().set_input_x(is_small));
  const auto square = op::Square().set_input_x(sides, "output_true");
  merge.set_dynamic_input_x(1, op::NextIteration().set_input_x(square));
  const auto result = op::Exit().set_input_x(sides, "output_false");
  EXPECT_THAT(elements(run(graph_of({x}, {result}), {scalar(2)})[0]), ElementsAre(256));
}

TEST_F(State, AnUpdateWithNoConsumerRunsUnlessOutputsAreNamed) {
  run(assignment("total"), {floats({1, 2})});
  const auto x = input("x", {2});
  const auto total = variable("total");
  const auto add = op::AssignAdd("add").set_input_ref(total).set_input_value(x);
  const auto before = op::Identity("before").set_input_x(total);
  const auto after = op::Identity("after").set_input_x(total).AddControlInput(add);
  run(graph_of({x}, {before}), {floats({10, 10})});
  // Later runs of a small graph take a quicker way.
  for (const float expected : {11, 21, 31}) {
    EXPECT_EQ(elements(run(last_id, {floats({10, 10})})[0])[0], expected);
  }
  const Graph graph = graph_of({x}, {before, after});
  run(graph, {floats({100, 100})}, {{"ge.outputNodeName", "before:0"}});
  EXPECT_THAT(elements(run(graph, {floats({1, 1})}, {{"ge.outputNodeName", "after:0"}})[0]),
              ElementsAre(42, 43));
}

TEST_F(State, GetVariablesGivesTheNamedOnesOrAll) {
  run(assignment("b"), {floats({1, 2})});
  run(assignment("a"), {floats({3, 4})});
  std::vector<Tensor> values;
  ASSERT_EQ(session.GetVariables(std::vector<std::string>{"b", "a"}, values), SUCCESS);
  ASSERT_EQ(values.size(), 2);
  EXPECT_THAT(elements(values[0]), ElementsAre(1, 2));
  ASSERT_EQ(session.GetVariables({}, values), SUCCESS);
  ASSERT_EQ(values.size(), 2);
  EXPECT_THAT(elements(values[0]), ElementsAre(3, 4));
  expect_failure(session.GetVariables({"c"}, values), {"no variable \"c\""});
}

uint32_t refuse_to_save(uint32_t, const std::map<AscendString, Tensor>&) { return 17; }

TEST_F(State, SaveCallsBack) {
  run(assignment("w"), {floats({1, 2})});
  const auto w = variable("w");
  const auto save = op::Save().create_dynamic_input_tensors(1).set_dynamic_input_tensors(0, w);
  ASSERT_EQ(session.AddGraph(7, graph_of({w}, {save})), SUCCESS);
  std::vector<Tensor> outputs;
  expect_failure(session.RunGraph(7, {}, outputs), {"no callback"});
  expect_failure(session.RegisterCallBackFunc("save", refuse_to_save), {"\"Save\""});
  ASSERT_EQ(session.RegisterCallBackFunc("Save", refuse_to_save), SUCCESS);
  expect_failure(session.RunGraph(7, {}, outputs), {"returned 17"});

  int calls = 0;
  session.RegisterCallBackFunc("Save",
                               [&](uint32_t id, const std::map<std::string, Tensor>& saved) {
                                 EXPECT_EQ(id, 7);
                                 EXPECT_THAT(elements(saved.at("w")), ElementsAre(1, 2));
                                 ++calls;
                                 return SUCCESS;
                               });
  for (int i = 0; i < 4; ++i) EXPECT_THAT(elements(run(7, {}).at(0)), ElementsAre(1, 2));
  EXPECT_EQ(calls, 4);
}

TEST_F(State, RefDataIsUpdatedInTheCallersTensorAndDataIsNot) {
  op::RefData cache("cache");
  cache.update_input_desc_x(TensorDesc(Shape({2})));
  const auto x = input("x");
  op::AssignAdd().set_input_ref(cache).set_input_value(x);
  const Graph graph = graph_of({cache, x}, {op::AssignAdd().set_input_ref(x).set_input_value(x)});
  const std::vector<Tensor> inputs = {floats({1, 2}), floats({10, 20})};
  EXPECT_THAT(elements(run(graph, inputs)[0]), ElementsAre(20, 40));
  run(last_id, inputs);
  EXPECT_THAT(elements(inputs[0]), ElementsAre(21, 42));
  EXPECT_THAT(elements(inputs[1]), ElementsAre(10, 20));
  ModelBufferData model;
  expect_failure(aclgrphBuildModel(graph, Options(), model), {"cannot update its input \"cache\""});
}

TEST_F(State, NetOutputNamesTheOutputs) {
  const auto x = input("x");
  op::Square().set_input_x(x);
  auto outputs = op::NetOutput().create_dynamic_input_input(2);
  outputs.set_dynamic_input_input(0, op::Neg().set_input_x(x)).set_dynamic_input_input(1, x);
  const std::vector<Tensor> results = run(Graph("test").SetInputs({x}), {floats({3})});
  ASSERT_EQ(results.size(), 2);
  EXPECT_THAT(elements(results[0]), ElementsAre(-3));
}

TEST_F(State, AVariableNeedsADescription) {
  const op::Variable bare("bare");
  expect_failure(session.AddGraph(0, graph_of({bare}, {bare})),
                 {"\"bare\"", "update_output_desc_y"});
}

}  // namespace
}  // namespace ge::test

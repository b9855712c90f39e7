#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <cstring>
#include <thread>

#include "client.h"
#include "elewise_calculation_ops.h"
#include "ge/ge_ir_build.h"

namespace ge::test {
namespace {

using Sessions = SessionTest;

Graph sum_graph() {
  auto a = input("a");
  auto b = input("b");
  return graph_of({a, b}, {op::Add("sum").set_input_x1(a).set_input_x2(b)});
}

TEST(Engine, SessionsWorkOnlyBetweenInitializeAndFinalize) {
  EXPECT_EQ(GEFinalize(), SUCCESS);
  Session early{Options()};
  EXPECT_EQ(GEInitialize({}), SUCCESS);
  EXPECT_EQ(GEInitialize({{OPTION_EXEC_DEVICE_ID, "0"}}), SUCCESS);
  EXPECT_EQ(early.AddGraph(0, sum_graph()), status::kNotInitialized);
  EXPECT_THAT(GEGetErrorMsg(), testing::HasSubstr("GEInitialize"));
  EXPECT_EQ(GEGetErrorMsg(), "");

  Session session{Options()};
  EXPECT_EQ(session.AddGraph(0, sum_graph()), SUCCESS);
  EXPECT_EQ(GEFinalize(), SUCCESS);
  EXPECT_EQ(session.CompileGraph(0), status::kNotInitialized);
}

TEST_F(Sessions, GraphIdsAreChecked) {
  const Graph graph = sum_graph();
  std::vector<Tensor> outputs;
  EXPECT_EQ(session.RunGraph(7, {}, outputs), status::kNoSuchGraph);
  expect_failure(session.RemoveGraph(7), {"id 7"});
  ASSERT_EQ(session.AddGraph(7, graph), SUCCESS);
  EXPECT_EQ(session.AddGraph(7, sum_graph()), status::kGraphAlreadyAdded);
  expect_failure(session.AddGraph(8, graph), {"id 7", "AddGraphWithCopy"});
  EXPECT_EQ(session.RemoveGraph(7), SUCCESS);
  EXPECT_EQ(session.CompileGraph(7), status::kNoSuchGraph);
  EXPECT_EQ(session.AddGraph(8, graph), SUCCESS);
}

TEST_F(Sessions, AFedTensorReplacesTheDeclaredTypeAndShape) {
  const Tensor x = tensor<int64_t>(DT_INT64, {1, 2}, {1, int64_t{1} << 60});
  const Tensor y = run(sum_graph(), {x, x})[0];
  EXPECT_EQ(y.GetDataType(), DT_INT64);
  EXPECT_EQ(y.GetTensorDesc().GetShape().GetDims(), (Ints{1, 2}));
  EXPECT_EQ(elements<int64_t>(y), (Ints{2, int64_t{1} << 61}));
}

TEST_F(Sessions, BadInputsAreExplainedAndTheSessionGoesOn) {
  ASSERT_EQ(session.AddGraph(0, sum_graph()), SUCCESS);
  const Tensor good = floats({1, 2});
  std::vector<Tensor> outputs = {good};
  const auto attempt = [&](const Tensor& b) { return session.RunGraph(0, {good, b}, outputs); };
  expect_failure(session.RunGraph(0, {good}, outputs), {"2 inputs"});
  expect_failure(session.RunGraph(0, {good, good, good}, outputs), {"2 inputs"});
  expect_failure(attempt(floats({1, 2, 3})), {"\"sum\" (Add)"});
  expect_failure(attempt(tensor<int32_t>(DT_INT32, {2}, {1, 2})), {"\"sum\" (Add)", "i32"});
  expect_failure(attempt(tensor<float>(DT_FLOAT, {2}, {1})), {"input 1 (\"b\")", "holds 4"});
  expect_failure(attempt(tensor<float>(DT_FLOAT, {-1}, {1})), {"input 1", "negative"});
  expect_failure(attempt(tensor<float>(DT_STRING, {1}, {1})), {"input 1", "13"});
  expect_failure(attempt(Tensor()), {"input 1", "holds 0"});
  Tensor tiled = floats({1, 2});
  tiled.SetFormat(FORMAT_FRACTAL_NZ);
  expect_failure(attempt(tiled), {"input 1", "layout"});

  EXPECT_EQ(elements(outputs.at(0)), (Floats{1, 2}));
  EXPECT_EQ(elements(run(0, {good, good})[0]), (Floats{2, 4}));
}

TEST_F(Sessions, EmptyPaddedAndMisalignedInputsWork) {
  const Tensor empty(TensorDesc(Shape({0})));
  EXPECT_EQ(run(sum_graph(), {empty, empty})[0].GetTensorDesc().GetShape().GetDims(), Ints{0});

  alignas(float) uint8_t bytes[16] = {};
  const float value = 3;
  std::memcpy(bytes + 1, &value, sizeof(value));
  Tensor odd(TensorDesc(Shape({1})));
  odd.SetData(bytes + 1, 15, nullptr);
  GEGetWarningMsg();
  EXPECT_EQ(elements(run(sum_graph(), {odd, odd})[0]), Floats{6});
  EXPECT_THAT(GEGetWarningMsg(), testing::HasSubstr("holds 15"));
}

TEST_F(Sessions, OutputsOutliveLaterRunsAndMayReplaceTheInputs) {
  auto x = input("x");
  ASSERT_EQ(session.AddGraph(0, graph_of({x}, {op::Square().set_input_x(x)})), SUCCESS);
  std::vector<Tensor> values = {floats({2})};
  ASSERT_EQ(session.RunGraph(0, values, values), SUCCESS);
  const Tensor first = values[0];
  ASSERT_EQ(session.RunGraph(0, values, values), SUCCESS);
  session.RemoveGraph(0);
  EXPECT_EQ(elements(first), Floats{4});
  EXPECT_EQ(elements(values[0]), Floats{16});
}

TEST_F(Sessions, ATensorThatIsChangedBetweenRunsIsReadAnew) {
  Tensor x = floats({1, 2});
  ASSERT_EQ(session.AddGraph(0, sum_graph()), SUCCESS);
  Tensor first = run(0, {x, x})[0];
  first.SetFormat(FORMAT_NHWC);
  EXPECT_EQ(run(0, {x, x})[0].GetFormat(), FORMAT_ND);

  x.SetTensorDesc(TensorDesc(Shape({2, 1})));
  EXPECT_EQ(run(0, {x, x})[0].GetTensorDesc().GetShape().GetDims(), (Ints{2, 1}));
  x.SetDataType(DT_INT32);
  EXPECT_EQ(run(0, {x, x})[0].GetDataType(), DT_INT32);
  x.SetFormat(FORMAT_NC1HWC0);
  std::vector<Tensor> outputs;
  expect_failure(session.RunGraph(0, {x, x}, outputs), {"tiled"});
}

TEST_F(Sessions, ARunKeepsNoneOfTheClientsBytes) {
  float value = 1;
  bool released = false;
  {
    Tensor x(TensorDesc(Shape({1})));
    x.SetData(reinterpret_cast<uint8_t*>(&value), sizeof(value),
              [&](uint8_t*) { released = true; });
    EXPECT_EQ(elements(run(sum_graph(), {x, x})[0]), Floats{2});
  }
  EXPECT_TRUE(released);
}

Graph negation_of_two() {
  const op::Data x = input("x", {2});
  return graph_of({x}, {op::Neg().set_input_x(x)});
}

TEST_F(Sessions, SmallResultsAreUsedAgainOnlyWhenNothingHoldsThem) {
  ASSERT_EQ(session.AddGraph(0, negation_of_two()), SUCCESS);
  std::vector<Tensor> held;
  std::vector<std::unique_ptr<uint8_t[], Tensor::DeleteFunc>> taken;
  std::vector<Tensor> outputs;
  for (int i = 0; i < 40; ++i) {
    const auto value = static_cast<float>(i);
    ASSERT_EQ(session.RunGraph(0, {floats({value, 1})}, outputs), SUCCESS);
    ASSERT_EQ(elements(outputs[0]), (Floats{-value, -1}));
    ASSERT_EQ(outputs[0].GetDataType(), DT_FLOAT);
    if (i % 8 == 0) held.push_back(outputs[0]);
    if (i % 8 == 2) taken.push_back(outputs[0].ResetData());
    if (i % 8 == 4) outputs[0].SetDataType(DT_INT32);
    if (i % 8 == 6) outputs[0].SetData(std::vector<uint8_t>(8));
  }
  for (size_t i = 0; i < held.size(); ++i) {
    EXPECT_EQ(elements(held[i])[0], -8.0F * i);
    EXPECT_EQ(*reinterpret_cast<const float*>(taken[i].get()), -8.0F * i - 2);
  }
  EXPECT_EQ(elements(run(0, {floats({1, 2, 3})})[0]), (Floats{-1, -2, -3}));
  for (int i = 0; i < 4; ++i) ASSERT_EQ(session.RunGraph(0, outputs, outputs), SUCCESS);
  EXPECT_EQ(elements(outputs[0]), (Floats{-39, -1}));
}

TEST_F(Sessions, AnIdThatIsUsedAgainRunsTheNewGraph) {
  ASSERT_EQ(session.AddGraph(0, negation_of_two()), SUCCESS);
  for (int i = 0; i < 4; ++i) run(0, {floats({1, 2})});
  ASSERT_EQ(session.RemoveGraph(0), SUCCESS);
  std::vector<Tensor> outputs;
  EXPECT_EQ(session.RunGraph(0, {floats({1, 2})}, outputs), status::kNoSuchGraph);
  const op::Data x = input("x", {2});
  ASSERT_EQ(session.AddGraphWithCopy(0, graph_of({x}, {op::Square().set_input_x(x)})), SUCCESS);
  EXPECT_EQ(elements(run(0, {floats({1, 2})})[0]), (Floats{1, 4}));
}

TEST_F(Sessions, BuildGraphFindsErrorsWithoutData) {
  ASSERT_EQ(session.AddGraph(0, sum_graph()), SUCCESS);
  const Tensor two(TensorDesc(Shape({2})));
  const Tensor three(TensorDesc(Shape({3})));
  expect_failure(session.BuildGraph(0, {two, three}), {"\"sum\" (Add)"});
  expect_failure(session.BuildGraph(0, {two}), {"2 inputs"});
  EXPECT_EQ(session.CompileGraph(0), SUCCESS);
  EXPECT_EQ(session.BuildGraph(0, {two, two}), SUCCESS);
  EXPECT_EQ(elements(run(0, {floats({1}), floats({2})})[0]), Floats{3});
}

TEST_F(Sessions, ThreadsShareASessionButNotTheirMessages) {
  ASSERT_EQ(session.AddGraph(0, sum_graph()), SUCCESS);
  std::vector<std::thread> threads;
  for (uint32_t id = 1; id <= 4; ++id) {
    threads.emplace_back([this, id] {
      for (size_t size = 1; size <= 25; ++size) {
        const Tensor x = floats(Floats(size, id));
        EXPECT_EQ(elements(run(0, {x, x})[0]), Floats(size, 2 * id));
        EXPECT_EQ(session.AddGraph(id, sum_graph()), SUCCESS);
        EXPECT_EQ(session.RemoveGraph(id), SUCCESS);
        expect_failure(session.RemoveGraph(id), {"id " + std::to_string(id)});
      }
    });
  }
  for (std::thread& thread : threads) thread.join();
}

TEST_F(Sessions, AForkedChildRunsAndBuildsWhileTheParentIsBusy) {
  ASSERT_EQ(session.AddGraph(0, sum_graph()), SUCCESS);
  const Tensor ones = floats(Floats(100000, 1));
  run(0, {ones, ones});
  std::atomic<bool> done = false;
  std::thread busy([&] {
    while (!done) run(0, {ones, ones});
  });
  for (int i = 0; i < 5; ++i) {
    std::fflush(nullptr);
    const pid_t child = fork();
    if (child == 0) {
      alarm(60);
      ModelBufferData model;
      const bool right = elements(run(0, {ones, ones})[0]) == Floats(100000, 2) &&
                         aclgrphBuildModel(sum_graph(), {}, model) == GRAPH_SUCCESS;
      std::exit(right ? 0 : 1);
    }
    int status = -1;
    waitpid(child, &status, 0);
    EXPECT_EQ(status, 0);
  }
  done = true;
  busy.join();
}

}  // namespace
}  // namespace ge::test

// Options and the offline build.
#include <unistd.h>

#include <cstdio>

#include "client.h"
#include "elewise_calculation_ops.h"
#include "ge/ge_ir_build.h"

namespace ge::test {
namespace {

using namespace ir_option;
using Builds = SessionTest;

// y = -(x * x)
Graph small_graph(const Ints& shape = {-1}) {
  auto x = input("in:0", shape);
  return graph_of({x}, {op::Neg("y").set_input_x(op::Square("square").set_input_x(x))});
}

graphStatus build(const Graph& graph, const Options& options) {
  ModelBufferData model;
  return aclgrphBuildModel(graph, options, model);
}

std::string bytes_of(const Graph& graph, const Options& options) {
  ModelBufferData model{};
  EXPECT_EQ(aclgrphBuildModel(graph, options, model), GRAPH_SUCCESS) << GEGetErrorMsg();
  return {reinterpret_cast<const char*>(model.data.get()), model.length};
}

// What another process prints when it runs the saved model on 1, 2 and 3.
std::string run_elsewhere(const Graph& graph, const Options& options) {
  const std::string path = testing::TempDir() + "foothill model " + std::to_string(getpid());
  ModelBufferData model;
  if (aclgrphBuildModel(graph, options, model) != GRAPH_SUCCESS ||
      aclgrphSaveModel(path, model) != GRAPH_SUCCESS) {
    return GEGetErrorMsg();
  }
  return run_model_file(path + ".om", "1 2 3");
}

TEST(Offline, AModelRunsInAnotherProcess) {
  EXPECT_EQ(run_elsewhere(small_graph(), {}), "in:0 f32[?]\ny:0 f32[3] -1 -4 -9\n");
  EXPECT_THAT(run_elsewhere(small_graph(UNKNOWN_RANK), {}), testing::EndsWith(" -1 -4 -9\n"));

  auto x = input("x", {3});
  const auto y =
      op::Mul("y").set_input_x1(x).set_input_x2(op::Const().set_attr_value(floats({2, 3, 4})));
  EXPECT_EQ(run_elsewhere(graph_of({x}, {y}), {}), "x f32[3]\ny:0 f32[3] 2 6 12\n");
}

TEST(Offline, OptionsChangeInputsAndOutputs) {
  const Options options = {{INPUT_SHAPE, "in:0:3"},
                           {INPUT_FP16_NODES, "in:0"},
                           {OUT_NODES, "square:0;y:0"},
                           {OUTPUT_TYPE, "square:0:UINT8"}};
  EXPECT_EQ(run_elsewhere(small_graph({5, 5}), options),
            "in:0 f16[3]\nsquare:0 u8[3] 1 4 9\ny:0 f32[3] -1 -4 -9\n");
  EXPECT_EQ(run_elsewhere(small_graph(), {{OUTPUT_TYPE, "FP16"}}),
            "in:0 f32[?]\ny:0 f16[3] -1 -4 -9\n");
}

TEST(Offline, OptionsMayBeWrittenLoosely) {
  const Options options = {{" GE.inputShape", " \"in:0 : [ 3 ] ;\"\r\n"},
                           {"out_nodes", "square : 0;"},
                           {OUTPUT_TYPE, "dt_int32"},
                           {INSERT_OP_FILE, ""}};
  EXPECT_EQ(run_elsewhere(small_graph(), options), "in:0 f32[3]\nsquare:0 i32[3] 1 4 9\n");
}

TEST(Offline, RangesByNameAndByPositionAgree) {
  EXPECT_EQ(build(small_graph({2, 3}), {{INPUT_SHAPE_RANGE, "[1~8,3]"}}), GRAPH_SUCCESS);
  for (const char* range : {"in:0:[1~8]", "[1~8]"}) {
    EXPECT_THAT(run_elsewhere(small_graph({2}), {{INPUT_SHAPE_RANGE, range}}),
                testing::EndsWith(" -1 -4 -9\n"));
  }
}

TEST(Offline, GearsMustFitTheUnknownDimensions) {
  const Graph graph = small_graph({1, -1, -1});
  EXPECT_EQ(build(graph, {{DYNAMIC_IMAGE_SIZE, "2,3;4,5"}}), GRAPH_SUCCESS);
  EXPECT_EQ(build(graph, {{DYNAMIC_DIMS, "2,3;4,5;"}}), GRAPH_SUCCESS);
  EXPECT_EQ(build(graph, {{DYNAMIC_BATCH_SIZE, "1,2"}, {INPUT_SHAPE, "in:0:-1,4"}}), GRAPH_SUCCESS);
  expect_failure(build(graph, {{DYNAMIC_BATCH_SIZE, "1,2"}}), {"2 are unknown"});
  expect_failure(build(graph, {{DYNAMIC_DIMS, "2,3"}}), {"from 2 to 100"});
  expect_failure(build(graph, {{DYNAMIC_DIMS, "2,3;2,3"}}), {"repeated"});
  expect_failure(build(graph, {{DYNAMIC_DIMS, "2,3;4"}}), {"[4]"});
  expect_failure(build(graph, {{DYNAMIC_DIMS, "2,3;4,5"}, {DYNAMIC_BATCH_SIZE, "1,2"}}), {"kind"});
}

TEST(Offline, BadOptionsAreNamed) {
  const Graph graph = small_graph();
  EXPECT_EQ(build(graph, {{"ge.noSuchOption", "1"}}), GRAPH_PARAM_INVALID);
  expect_failure(build(graph, {{INSERT_OP_FILE, "aipp.cfg"}}), {"ge.insertOpFile", "aipp.cfg"});
  expect_failure(build(graph, {{INPUT_SHAPE, "x:1"}}), {"input_shape", "\"x\"", "\"in:0\""});
  expect_failure(build(graph, {{INPUT_SHAPE, "in:0:1,,3"}}), {"input_shape", "number"});
  expect_failure(build(graph, {{INPUT_SHAPE_RANGE, "[8~1]"}}), {"8~1"});
  expect_failure(build(graph, {{INPUT_SHAPE_RANGE, "[1,2]"}}), {"rank"});
  expect_failure(build(graph, {{INPUT_FORMAT, "NC1HWC0"}}), {"NC1HWC0"});
  expect_failure(build(graph, {{OUT_NODES, "y:1"}}), {"\"y:1\""});
  expect_failure(build(graph, {{OUTPUT_TYPE, "FP7"}}), {"\"FP7\""});
  expect_failure(build(graph, {{OUTPUT_TYPE, "square:0:FP16"}}), {"not an output"});
}

TEST(Offline, NodesThatFeedNothingAreCheckedUnlessOutNodesCutsThem) {
  auto x = input("x", {2});
  const auto y = op::Neg("y").set_input_x(x);
  op::Add("broken").set_input_x1(x).set_input_x2(op::Const().set_attr_value(floats({1, 2, 3})));
  expect_failure(build(graph_of({x}, {y}), {}), {"\"broken\" (Add)"});
  EXPECT_EQ(build(graph_of({x}, {y}), {{OUT_NODES, "y:0"}}), GRAPH_SUCCESS);
}

TEST(Offline, DefaultsHoldFromInitializeToFinalize) {
  const std::string plain = bytes_of(small_graph(), {});
  const std::string half = bytes_of(small_graph(), {{OUTPUT_TYPE, "FP16"}});
  ASSERT_NE(plain, half);
  ASSERT_EQ(aclgrphBuildInitialize({{OUTPUT_TYPE, "FP16"}}), GRAPH_SUCCESS);
  EXPECT_EQ(bytes_of(small_graph(), {}), half);
  aclgrphBuildFinalize();
  EXPECT_EQ(bytes_of(small_graph(), {}), plain);
}

TEST(Offline, SavingFailsClearly) {
  ModelBufferData model{};
  EXPECT_EQ(aclgrphSaveModel("empty", model), GRAPH_PARAM_INVALID);
  ASSERT_EQ(aclgrphBuildModel(small_graph(), {}, model), GRAPH_SUCCESS);
  const std::string path = testing::TempDir() + "foothill has no such folder/model";
  expect_failure(aclgrphSaveModel(path, model), {path + ".om"});
}

TEST_F(Builds, AGraphsOptionsOverrideItsSessions) {
  session = Session(Options{{OUTPUT_TYPE, "INT32"}, {"foothill.threads", "1"}});
  EXPECT_EQ(run(small_graph(), {floats({2})})[0].GetDataType(), DT_INT32);
  EXPECT_EQ(run(small_graph(), {floats({2})}, {{"output_type", "FP16"}})[0].GetDataType(),
            DT_FLOAT16);
}

TEST_F(Builds, ASessionWarnsOfUnknownOptionsAndReadsTheAippFile) {
  GEGetWarningMsg();
  EXPECT_EQ(elements(run(small_graph(), {floats({2})}, {{"ge.tuneIt", "1"}})[0]), Floats{-4});
  EXPECT_THAT(GEGetWarningMsg(), testing::HasSubstr("ge.tuneIt"));
  expect_failure(Session(Options{{INSERT_OP_FILE, "a.cfg"}}).AddGraph(0, small_graph()), {"a.cfg"});
}

}  // namespace
}  // namespace ge::test

#include <cmath>
#include <cstdio>
#include <fstream>

#include "client.h"
#include "elewise_calculation_ops.h"
#include "ge/ge_ir_build.h"
#include "onnx_parser.h"
#include "onnx_writer.h"

namespace ge::test {
namespace {

using onnx::attribute;
using onnx::initializer;
using onnx::node;
using onnx::output;
using testing::ElementsAre;
using Parser = SessionTest;

graphStatus try_parse(const std::string& model, const Options& options, Graph& graph) {
  return aclgrphParseONNXFromMem(model.data(), model.size(), options, graph);
}

Graph parse(const std::string& model, const Options& options = {}) {
  Graph graph;
  if (try_parse(model, options, graph) != GRAPH_SUCCESS) throw std::runtime_error(GEGetErrorMsg());
  return graph;
}

GNode find(const Graph& graph, const char* name) {
  for (const GNode& candidate : graph.GetAllNodes()) {
    AscendString found;
    candidate.GetName(found);
    if (found == name) return candidate;
  }
  throw std::runtime_error(name);
}

// y = x * [2] + [1]
std::string affine() {
  return onnx::model(onnx::input("x") + initializer("w", {2}) + initializer("b", {1}) +
                     node("scale", "Mul", {"x", "w"}, {"t"}) +
                     node("shift", "Add", {"t", "b"}, {"y"}) + output("y"));
}

// y = c ? (c ? -x : x) * x : x, with both branches taking x from the graph around them.
std::string nested_branches() {
  const auto branches = [](const std::string& taken, const std::string& other) {
    return onnx::subgraph("then_branch", taken) + onnx::subgraph("else_branch", other);
  };
  const std::string inner = branches(node("neg", "Neg", {"x"}, {"n"}) + output("n"), output("x"));
  const std::string taken = node("inner", "If", {"c"}, {"i"}, inner) +
                            node("mul", "Mul", {"i", "x"}, {"m"}) + output("m");
  return onnx::model(onnx::input("c", {}, onnx::kBool) + onnx::input("x") +
                     node("outer", "If", {"c"}, {"y"}, branches(taken, output("x"))) + output("y"));
}

Tensor flag(bool value) { return tensor<uint8_t>(DT_BOOL, {}, {static_cast<uint8_t>(value)}); }

TEST_F(Parser, ReadsAFileAndRunsIt) {
  const std::string path = testing::TempDir() + "foothill_parser_test.onnx";
  std::ofstream(path, std::ios::binary) << affine();
  Graph graph;
  ASSERT_EQ(aclgrphParseONNX(path.c_str(), {{ir_option::OUTPUT, "named"}}, graph), GRAPH_SUCCESS);
  std::remove(path.c_str());
  AscendString name;
  graph.GetName(name);
  EXPECT_STREQ(name.GetString(), "named");
  EXPECT_THAT(elements(run(graph, {floats({1, 2})})[0]), ElementsAre(3, 5));
}

TEST_F(Parser, ShowsNodesEdgesAndWeights) {
  const Graph graph = parse(affine());
  EXPECT_EQ(graph.GetAllNodes().size(), 5U);
  AscendString text;
  find(graph, "shift").GetInDataNodesAndPortIndexs(0).first->GetType(text);
  EXPECT_STREQ(text.GetString(), "Mul");
  Tensor weight;
  ASSERT_EQ(find(graph, "scale").GetInputConstData(1, weight), GRAPH_SUCCESS);
  EXPECT_THAT(elements(weight), ElementsAre(2));
  TensorDesc desc;
  find(graph, "x").GetOutputDesc(0, desc);
  EXPECT_EQ(desc.GetShape().GetDims(), Ints{-1});
}

TEST_F(Parser, TakesEditsAndGeOperators) {
  Graph graph = parse(affine());
  GNode scale = find(graph, "scale");
  GNode shift = find(graph, "shift");
  GNode square = graph.AddNodeByOp(op::Square("square"));
  ASSERT_EQ(graph.RemoveEdge(scale, 0, shift, 0), GRAPH_SUCCESS);
  graph.AddDataEdge(scale, 0, square, 0);
  graph.AddDataEdge(square, 0, shift, 0);
  find(graph, "b").SetAttr("value", AttrValue(floats({10})));
  EXPECT_THAT(elements(run(graph, {floats({1, 2})})[0]), ElementsAre(14, 26));
}

TEST_F(Parser, OperatorsCanBeLinkedAndCollectedAgain) {
  Graph graph = parse(nested_branches());
  Operator c;
  Operator outer;
  graph.FindOpByName("c", c);
  graph.FindOpByName("outer", outer);
  const auto doubled = op::Add("doubled").set_input_x1(outer).set_input_x2(outer);
  graph.SetInputs({c}).SetOutputs({doubled});
  EXPECT_THAT(elements(run(graph, {flag(true), floats({3})})[0]), ElementsAre(-18));
}

TEST_F(Parser, SubgraphsFollowAnEditOfWhatTheyCapture) {
  Graph graph;
  graph.CopyFrom(parse(nested_branches()));
  EXPECT_THAT(elements(run(graph, {flag(true), floats({3})})[0]), ElementsAre(-9));
  GNode x = find(graph, "x");
  GNode outer = find(graph, "outer");
  GNode square = graph.AddNodeByOp(op::Square("square"));
  ASSERT_EQ(graph.RemoveEdge(x, 0, outer, 2), GRAPH_SUCCESS);  // After cond and the captured c.
  graph.AddDataEdge(x, 0, square, 0);
  graph.AddDataEdge(square, 0, outer, 2);
  EXPECT_THAT(elements(run(graph, {flag(true), floats({3})})[0]), ElementsAre(-81));
  EXPECT_THAT(elements(run(graph, {flag(false), floats({3})})[0]), ElementsAre(9));
}

TEST_F(Parser, AParsedGraphCanBeSavedAndLoaded) {
  const std::string path = testing::TempDir() + "parsed.graph";
  ASSERT_EQ(parse(nested_branches()).SaveToFile(path), GRAPH_SUCCESS);
  Graph loaded;
  ASSERT_EQ(loaded.LoadFromFile(path), GRAPH_SUCCESS);
  std::remove(path.c_str());
  EXPECT_THAT(elements(run(loaded, {flag(true), floats({3})})[0]), ElementsAre(-9));
}

TEST_F(Parser, KeepsOpsetsDomainsAndAttributes) {
  const std::string body = onnx::input("x", {"A", "B", "C"}) + output("y");
  const std::string softmax = body + node("", "Softmax", {"x"}, {"y"});
  const Tensor zeros = tensor(DT_FLOAT, {1, 2, 2}, Floats(4));
  EXPECT_FLOAT_EQ(elements(run(parse(onnx::model(softmax, 11)), {zeros})[0])[0], 0.25F);
  const Graph newer = parse(onnx::model(softmax, 13));
  EXPECT_FLOAT_EQ(elements(run(newer, {zeros})[0])[0], 0.5F);
  int64_t axis = 0;
  find(newer, "y").GetAttr("axis", axis);
  EXPECT_EQ(axis, -1);
  find(newer, "y").SetAttr("axis", AttrValue(int64_t{0}));
  EXPECT_FLOAT_EQ(elements(run(newer, {zeros})[0])[0], 1);

  const Graph gelu = parse(onnx::model(
      onnx::input("x") + node("g", "QuickGelu", {"x"}, {"y"}, onnx::domain("com.microsoft")) +
      output("y")));
  EXPECT_NEAR(elements(run(gelu, {floats({1})})[0])[0], 1 / (1 + std::exp(-1.702)), 1e-6);
}

TEST_F(Parser, KeepsDefaultsAbsentInputsAndRepeatedNames) {
  const Graph graph = parse(onnx::model(
      onnx::input("top") + initializer("top", {2}) + onnx::input("x") +
      node("x", "Clip", {"x", "", "top"}, {"t"}) + node("x", "Neg", {"t"}, {"y"}) + output("y")));
  EXPECT_THAT(elements(run(graph, {floats({-5, 5})})[0]), ElementsAre(5, -2));
  EXPECT_THAT(elements(run(graph, {floats({3}), floats({-5, 5})})[0]), ElementsAre(5, -3));
}

// What the engine reads from the model file that is built from `graph`, and gives for [1, 2].
std::string run_built(const Graph& graph) {
  const std::string path = testing::TempDir() + "foothill_parser_test";
  ModelBufferData model;
  if (aclgrphBuildModel(graph, Options(), model) != GRAPH_SUCCESS) return GEGetErrorMsg();
  aclgrphSaveModel(path, model);
  return run_model_file(path + ".om", "1 2");
}

TEST_F(Parser, AModelFileKeepsNamesAndNarrowTypes) {
  EXPECT_EQ(run_built(parse(affine())), "x f32[N]\ny f32[2] 3 5\n");
  const std::string narrow =
      onnx::input("x", {"N"}, onnx::kFloat8E4M3FN) + initializer("w", onnx::kInt4, 2, "\x7F") +
      node("", "Cast", {"w"}, {"y"}, attribute("to", onnx::kFloat)) + output("y") + output("x");
  EXPECT_EQ(run_built(parse(onnx::model(narrow))),
            "x f8e4m3fn[N]\ny f32[2] -1 7\nx f8e4m3fn[2] 1 2\n");
}

TEST_F(Parser, AChangedDescriptionChangesTheInput) {
  const Graph graph = parse(affine());
  find(graph, "x").UpdateOutputDesc(0, TensorDesc(Shape({2})));
  EXPECT_EQ(run_built(graph), "x f32[2]\ny f32[2] 3 5\n");
}

TEST_F(Parser, TakesItsOptions) {
  const Options options = {{ir_option::INPUT_SHAPE, "x:2"},
                           {ir_option::INPUT_FP16_NODES, "x"},
                           {ir_option::OUT_NODES, "scale:0"}};
  EXPECT_EQ(run_built(parse(affine(), options)), "x f16[2]\nscale:0 f32[2] 2 4\n");
  const Graph reordered = parse(nested_branches(), {{ir_option::INPUT_DATA_NAMES, "x, c"}});
  EXPECT_THAT(elements(run(reordered, {floats({3}), flag(true)})[0]), ElementsAre(-9));
}

TEST_F(Parser, AFailureNamesItsCauseAndLeavesTheGraph) {
  Graph graph = parse(affine());
  expect_failure(aclgrphParseONNX("/no/such.onnx", {}, graph), {"/no/such.onnx"});
  expect_failure(aclgrphParseONNX(nullptr, {}, graph), {"null"});
  expect_failure(try_parse(affine().substr(0, 20), {}, graph), {"truncated"});
  expect_failure(try_parse(affine(), {{"inptu_shape", "x:1"}}, graph), {"inptu_shape"});
  expect_failure(try_parse(affine(), {{"input_data_names", "z"}}, graph), {"\"z\""});
  const std::string unknown = node("a", "Foo", {}, {"t"}) + node("b", "Bar", {"t"}, {"y"});
  expect_failure(try_parse(onnx::model(unknown + output("y")), {}, graph), {"Foo", "Bar"});
  EXPECT_THAT(elements(run(graph, {floats({1})})[0]), ElementsAre(3));
}

}  // namespace
}  // namespace ge::test

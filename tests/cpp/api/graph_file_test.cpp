// Graphs in files, and the tools of ge_ir_build.h.
#include <fstream>
#include <random>
#include <sstream>

#include "client.h"
#include "elewise_calculation_ops.h"
#include "ge/ge_ir_build.h"
#include "nonlinear_fuc_ops.h"
#include "onnx_writer.h"
#include "split_combination_ops.h"

namespace ge::test {
namespace {

using onnx::bytes;
using onnx::each;
using onnx::number;
using onnx::Strings;
using testing::ElementsAre;
using testing::HasSubstr;

class GraphFiles : public SessionTest {
 protected:
  void TearDown() override {
    std::remove(path.c_str());
    SessionTest::TearDown();
  }

  Graph saved_and_loaded(const Graph& graph) const {
    Graph loaded;
    if (graph.SaveToFile(path) != GRAPH_SUCCESS || loaded.LoadFromFile(path) != GRAPH_SUCCESS) {
      throw std::runtime_error(GEGetErrorMsg());
    }
    return loaded;
  }

  std::string contents() const {
    return (std::ostringstream() << std::ifstream(path).rdbuf()).str();
  }

  std::string stem = testing::TempDir() + "graph" + std::to_string(getpid());
  std::string path = stem + ".txt";
};

Operator find(const Graph& graph, const char* name) {
  Operator op;
  EXPECT_EQ(graph.FindOpByName(name, op), GRAPH_SUCCESS);
  return op;
}

// The second half of concat(b, a * [2]), and then its first half.
Graph halves() {
  op::Data a = input("a").set_attr_index(1);
  const op::Data b = input("b");
  auto two = op::Const("two").set_attr_value(floats({2}));
  auto scaled = op::Mul("scale:d").set_input_x1(a).set_input_x2(two);
  auto axis = op::Const("axis").set_attr_value(tensor<int32_t>(DT_INT32, {}, {0}));
  auto joined = op::ConcatV2("join").set_input_concat_dim(axis).create_dynamic_input_x(2);
  joined.set_dynamic_input_x(0, b).set_dynamic_input_x(1, scaled).set_attr_N(2);
  auto split = op::SplitD("split").set_input_x(joined).create_dynamic_output_y(2);
  split.set_attr_split_dim(0).set_attr_num_split(2).AddControlInput(two);
  return Graph("halves").SetInputs({a, b}).SetOutputs({{split, std::vector<size_t>{1, 0}}});
}

TEST_F(GraphFiles, ALoadedGraphComputesTheSame) {
  const Graph loaded = saved_and_loaded(halves());
  EXPECT_EQ(loaded.GetName(), "halves");
  const std::vector<Tensor> outputs = run(loaded, {floats({1, 2}), floats({3, 4})});
  EXPECT_THAT(elements(outputs.at(0)), ElementsAre(6, 8));
  EXPECT_THAT(elements(outputs.at(1)), ElementsAre(1, 2));

  const std::string first = contents();
  saved_and_loaded(loaded);
  EXPECT_EQ(contents(), first);

  const Graph again = graph_of({find(loaded, "b")}, {find(loaded, "scale:d")});
  EXPECT_THAT(elements(run(again, {floats({1}), floats({3})})[0]), ElementsAre(6));
}

TEST_F(GraphFiles, AttributesAndDescriptionsComeBack) {
  TensorDesc desc(Shape({-1, 3}), FORMAT_NHWC, DT_INT16);
  const std::vector<std::pair<int64_t, int64_t>> range{{1, 8}, {3, 3}};
  desc.SetShapeRange(range);
  op::Data x("x");
  x.update_output_desc_y(desc);
  NamedAttrs group;
  group.SetAttr("depth", 7);
  Operator unknown("u", "NotImplemented");
  unknown.InputRegister("in");
  unknown.SetInput("in", x).SetAttr("rows", std::vector<Ints>{{}, {-1, 2}}).SetAttr("group", group);
  unknown.SetAttr("none", Floats{}).SetAttr("off", false).SetAttr("text", "");
  unknown.SetAttr("types", std::vector<DataType>{DT_FLOAT, DT_BOOL}).SetAttr("names", {"a", ""});
  const Graph loaded = saved_and_loaded(Graph("g").SetInputs({x}));

  desc = find(loaded, "x").GetOutputDesc(0U);
  EXPECT_EQ(desc.GetShape().GetDims(), (Ints{-1, 3}));
  EXPECT_EQ(desc.GetFormat(), FORMAT_NHWC);
  EXPECT_EQ(desc.GetDataType(), DT_INT16);
  std::vector<std::pair<int64_t, int64_t>> loaded_range;
  desc.GetShapeRange(loaded_range);
  EXPECT_EQ(loaded_range, range);

  const auto attribute = [&](const char* name, auto value) {
    EXPECT_EQ(find(loaded, "u").GetAttr(name, value), GRAPH_SUCCESS) << name;
    return value;
  };
  EXPECT_THAT(attribute("rows", std::vector<Ints>()), ElementsAre(Ints{}, Ints{-1, 2}));
  EXPECT_EQ(attribute("none", Floats{1}), Floats{});
  EXPECT_FALSE(attribute("off", true));
  EXPECT_EQ(attribute("text", std::string("?")), "");
  EXPECT_THAT(attribute("types", std::vector<DataType>()), ElementsAre(DT_FLOAT, DT_BOOL));
  EXPECT_THAT(attribute("names", Strings()), ElementsAre("a", ""));
  int64_t depth = 0;
  attribute("group", NamedAttrs()).GetItem("depth").GetValue(depth);
  EXPECT_EQ(depth, 7);
  expect_failure(session.AddGraph(0, loaded), {"NotImplemented", "\"u\""});
}

TEST_F(GraphFiles, ADoubleAndAnUnknownRankSurvive) {
  const op::Data x("x");
  auto scaled = op::LeakyRelu().set_input_x(x);
  scaled.SetAttr("negative_slope", 0.1);
  const Graph loaded = saved_and_loaded(graph_of({x}, {scaled}));
  EXPECT_THAT(elements<double>(run(loaded, {tensor<double>(DT_DOUBLE, {1, 1}, {-1})})[0]),
              ElementsAre(-0.1));
  std::vector<Shape> shapes;
  expect_failure(session.GetCompiledGraphSummary(last_id)->GetOutputShapes(shapes), {"rank"});
}

TEST_F(GraphFiles, SubgraphsComeBackInOrder) {
  const op::Data x = input("x");
  Operator owner("owner", "NotImplemented");
  owner.AddControlInput(x).SubgraphRegister("branches", /*dynamic=*/true);
  owner.SubgraphCountRegister("branches", 2);
  owner.SetSubgraphBuilder("branches", 0, halves);
  owner.SetSubgraphBuilder("branches", 1, [] {  // It has the name of the graph around it.
    const op::Data y = input("y");
    return graph_of({y}, {op::Neg().set_input_x(y)});
  });
  std::vector<GraphPtr> branches;
  saved_and_loaded(graph_of({x}, {x})).GetDirectNode().at(1).GetALLSubgraphs(branches);
  ASSERT_EQ(branches.size(), 2);
  EXPECT_EQ(branches[0]->GetName(), "halves");
  EXPECT_THAT(elements(run(*branches[1], {floats({1})})[0]), ElementsAre(-1));
}

TEST_F(GraphFiles, AMistakeIsNotLostBySaving) {
  const op::Data x = input("x");
  auto negated = op::Neg("n").set_input_x(x, "z");
  expect_failure(graph_of({x}, {negated}).SaveToFile(path), {"\"n\"", "\"z\""});
  expect_failure(Graph("empty").SaveToFile(path), {"no nodes"});

  negated.set_input_x(x).AttrRegister("twice", false);
  negated.SetAttr("twice", true);
  std::vector<Tensor> outputs;
  const Status status = session.AddGraph(0, saved_and_loaded(graph_of({x}, {negated})));
  expect_failure(status != SUCCESS ? status : session.RunGraph(0, {floats({1})}, outputs),
                 {"twice"});
}

// These write what torchair does, with the field numbers of ge_ir.proto.
std::string ports(uint32_t field, const Strings& names, const std::string& more = "") {
  std::string message;
  for (const std::string& name : names) message += bytes(field, bytes(1, name) + more);
  return message;
}

std::string attribute(const std::string& name, const std::string& value) {
  return bytes(10, bytes(1, name) + bytes(2, value));
}

std::string node(const std::string& name, const std::string& type, const Strings& sources,
                 const Strings& inputs, const std::string& more) {
  return bytes(6, bytes(1, name) + bytes(2, type) + each(5, sources) + ports(33, inputs) + more);
}

// y = concat(x, x) @ w', then cast to int32.
std::string exported(const std::string& bias = "bias") {
  const std::string matrix = number(2, 1) + bytes(3, bytes(1, "\x01\x02")) + bytes(4, "ND");
  const Floats w{10, 1};
  const std::string y = ports(34, {"y"});
  const std::string weights =
      bytes(1, matrix) + bytes(2, {reinterpret_cast<const char*>(w.data()), 8});
  const std::string axis = bytes(1, number(2, 7)) + bytes(2, std::string(4, '\0'));
  return bytes(
      7,
      bytes(1, "graph_1") + node("out", "NetOutput", {"w:-1", "cast:0"}, {"input0"}, "") +
          node("x", "Data", {}, {}, ports(33, {"x"}, matrix) + ports(34, {"y"}, matrix)) +
          node("w", "Const", {}, {}, y + attribute("value", bytes(12, weights))) +
          node("axis", "Const", {}, {}, y + attribute("value", bytes(12, axis))) +
          node("join", "ConcatV2", {"w:-1", "x:0", "x:0", "axis:0"}, {"x0", "x1", "concat_dim"},
               y + attribute("N", number(3, 2))) +
          node("mm", "MatMulV2", {"join:0", "w:0", bias == "bias" ? "" : "w:0"}, {"x1", "x2", bias},
               y + attribute("transpose_x2", number(5, 1)) + attribute("_note", bytes(2, "any"))) +
          node("cast", "Cast", {"mm:0"}, {"x"}, y + attribute("dst_type", number(3, DT_INT32))));
}

graphStatus load(Graph& graph, const std::string& model) {
  return graph.LoadFromSerializedModelArray(model.data(), model.size());
}

TEST_F(GraphFiles, LoadsWhatTorchairWrites) {
  Graph graph;
  ASSERT_EQ(load(graph, exported()), GRAPH_SUCCESS) << GEGetErrorMsg();
  const std::vector<Tensor> outputs = run(graph, {tensor<float>(DT_FLOAT, {1, 2}, {3, 4})});
  ASSERT_EQ(outputs.size(), 1);
  EXPECT_THAT(elements<int32_t>(outputs[0]), ElementsAre(34, 34));
  std::vector<Shape> shapes;
  session.GetCompiledGraphSummary(last_id)->GetOutputShapes(shapes);
  EXPECT_EQ(shapes.at(0).GetDims(), (Ints{2, 1}));
}

TEST_F(GraphFiles, ABadFileIsExplainedAndLeavesTheGraph) {
  Graph graph("kept");
  expect_failure(load(graph, exported("gain")), {"\"mm\"", "\"gain\""});
  expect_failure(load(graph, exported().substr(0, 100)), {"truncated"});
  expect_failure(load(graph, ""), {"no graph"});
  expect_failure(load(graph, bytes(7, node("n", "Neg", {"gone:0"}, {"x"}, ""))), {"\"gone\""});
  expect_failure(load(graph, bytes(7, node("n", "Neg", {}, {}, bytes(35, "")) +
                                          node("m", "Neg", {}, {}, bytes(35, "inner")))),
                 {"\"m\"", "\"inner\""});
  expect_failure(graph.LoadFromSerializedModelArray(nullptr, 4), {"null"});
  expect_failure(graph.LoadFromFile(path), {path});
  EXPECT_EQ(graph.GetName(), "kept");
}

TEST_F(GraphFiles, DamagedBytesGiveAGraphOrAnError) {
  const std::string whole = exported();
  std::mt19937 random(1);
  for (size_t position = 0; position < whole.size(); ++position) {
    std::string damaged = whole;
    damaged[position] = static_cast<char>(random());
    Graph graph;
    if (load(graph, damaged) == GRAPH_SUCCESS && session.AddGraph(position, graph) == SUCCESS)
      continue;
    EXPECT_THAT(GEGetErrorMsg(), testing::AllOf(HasSubstr("fix: "), Not(HasSubstr("a bug"))));
  }
}

TEST_F(GraphFiles, ADumpShowsEdgesAndAttributes) {
  ASSERT_EQ(aclgrphDumpGraph(halves(), (stem + "ignored").c_str(), stem.size()), GRAPH_SUCCESS);
  for (const char* line :
       {"node \"join\" (ConcatV2)\n", "input x1 from \"scale:d\":y\n", "after \"two\"\n",
        "attribute \"value\" = f32[1]\n", "input x: f32[-1]\n", "result \"split\":y1\n"}) {
    EXPECT_THAT(contents(), HasSubstr(line));
  }
  expect_failure(aclgrphDumpGraph(halves(), nullptr, 3), {"path"});
}

TEST_F(GraphFiles, AGraphCanBeMadeForOneOperator) {
  const TensorDesc vector(Shape({1}));
  const TensorDesc axis(Shape(), FORMAT_ND, DT_INT32);
  Graph graph;
  ASSERT_EQ(aclgrphGenerateForOp("ConcatV2", {vector, vector, axis}, {vector}, graph),
            GRAPH_SUCCESS);
  find(graph, "ConcatV2").SetAttr("N", 2);
  EXPECT_THAT(
      elements(run(graph, {floats({1}), floats({2}), tensor<int32_t>(DT_INT32, {}, {0})})[0]),
      ElementsAre(1, 2));
  expect_failure(aclgrphGenerateForOp("Nope", {vector}, {vector}, graph), {"\"Nope\""});
  expect_failure(aclgrphGenerateForOp("Neg", {vector, vector}, {}, graph), {"no input 1"});
}

TEST_F(GraphFiles, ListedNodesAreAnnotated) {
  std::ofstream(path) << "\xEF\xBB\xBFjoin \r\n\r\nOpType::Const;gone";
  Graph graph = halves();
  ASSERT_EQ(aclgrphSetOpAttr(graph, ATTR_TYPE_KEEP_DTYPE, path.c_str()), GRAPH_SUCCESS);
  Strings marked;
  for (const GNode& node : graph.GetAllNodes()) {
    AscendString name;
    node.GetName(name);
    if (node.HasAttr("_keep_dtype")) marked.emplace_back(name.GetString());
  }
  EXPECT_THAT(marked, testing::UnorderedElementsAre("join", "two", "axis"));
  EXPECT_THAT(GEGetWarningMsg(), HasSubstr("\"gone\""));
}

}  // namespace
}  // namespace ge::test

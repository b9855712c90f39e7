// REG_OP, links and the factory.
#include <malloc.h>

#include "client.h"

namespace ge {

// A port's types are text, so they need not even be C++.
REG_OP(EveryClause)
    .INPUT(x, TensorType({DT_FLOAT, DT_NO_SUCH_TYPE}))
    .DYNAMIC_INPUT(more, "T")
    .OPTIONAL_INPUT(bias, TensorType::NumberType())
    .DYNAMIC_OUTPUT(parts, "T")
    .OUTPUT(y, "T")
    .DATATYPE(T, TensorType({DT_FLOAT, DT_INT32}))
    .ATTR(count, Int, 3)
    .ATTR(scale, Float, 0.5)
    .ATTR(flag, Bool, true)
    .ATTR(mode, String, "NHWC")
    .ATTR(value, Tensor, Tensor())
    .ATTR(dtype, Type, DT_INT32)
    .ATTR(blob, Bytes, {})
    .ATTR(group, NamedAttrs, NamedAttrs())
    .ATTR(strides, ListInt, {1, 2, 3})
    .ATTR(weights, ListFloat, {0.5, 1.5})
    .ATTR(flags, ListBool, {false})
    .ATTR(words, ListString, {"a", "b"})
    .ATTR(values, ListTensor, {})
    .ATTR(dtypes, ListType, {DT_FLOAT})
    .ATTR(blobs, ListBytes, {})
    .ATTR(groups, ListNamedAttrs, {})
    .ATTR(pads, ListListInt, {{1, 2}, {3, 4}})
    .REQUIRED_ATTR(N, Int)
    .GRAPH(body)
    .DYNAMIC_GRAPH(branches)
    .OP_END_FACTORY_REG(EveryClause)

    // As a later release might declare a built-in operator.
    REG_OP(Softsign)
    .INPUT(x, TensorType::ALL())
    .OUTPUT(y, TensorType::ALL())
    .ATTR(newer, Int, 0)
    .OP_END_FACTORY_REG(Softsign)

}  // namespace ge

namespace ge::test {
namespace {

using testing::StartsWith;
using Operators = SessionTest;

TEST(RegOp, GivesDefaultsAndAccessors) {
  op::EveryClause op;
  EXPECT_THAT(op.GetName(), StartsWith("EveryClause_"));
  EXPECT_NE(op.GetName(), op::EveryClause().GetName());
  EXPECT_EQ(op.get_attr_count(), 3);
  EXPECT_EQ(op.get_attr_mode(), "NHWC");
  EXPECT_EQ(op.get_attr_dtype(), DT_INT32);
  EXPECT_EQ(op.get_attr_weights(), (Floats{0.5, 1.5}));
  EXPECT_EQ(op.get_attr_pads(), (std::vector<Ints>{{1, 2}, {3, 4}}));
  EXPECT_EQ(op::EveryClause::name_in_bias() + op.name_out_y() + op.name_attr_N(), "biasyN");

  op.set_attr_N(2).set_attr_mode(AscendString("NCHW")).set_attr_words({"c", "de"});
  op.set_attr_strides({}).set_attr_blob({1, 2});
  AscendString mode;
  EXPECT_EQ(op.get_attr_mode(mode), GRAPH_SUCCESS);
  EXPECT_EQ(mode, "NCHW");
  EXPECT_EQ(op.get_attr_N(), 2);
  EXPECT_EQ(op.get_attr_words(), (std::vector<std::string>{"c", "de"}));
  EXPECT_EQ(op.get_attr_strides(), Ints());
  EXPECT_EQ(op.get_attr_blob(), (std::vector<uint8_t>{1, 2}));
}

int32_t input_position(const Operator& op, const char* name) {
  int32_t position = -1;
  Graph("scratch").AddNodeByOp(op).GetInputIndexByName(name, position);
  return position;
}

TEST(RegOp, PutsDynamicPortsWhereTheyAreCreated) {
  EXPECT_EQ(input_position(op::EveryClause().create_dynamic_input_more(2), "more1"), 3);
  EXPECT_EQ(input_position(op::EveryClause().create_dynamic_input_more(2, false), "x"), 2);
  EXPECT_EQ(input_position(op::EveryClause().create_dynamic_input_byindex_more(2, 1), "bias"), 3);

  auto op = op::EveryClause().create_dynamic_output_parts(2);
  op.update_dynamic_output_desc_parts(1, TensorDesc(Shape({7})));
  EXPECT_EQ(op.GetDynamicOutputNum("parts"), 2);
  EXPECT_EQ(op.GetOutputDesc("parts1").GetShape().GetDims(), Ints{7});
  EXPECT_EQ(op.GetOutputDesc(2).GetShape().GetDims(), Ints{7});
}

TEST(RegOp, BuildsSubgraphsDuringSetInputs) {
  const auto builder = [](const char* name) {
    return [name] { return Graph(name).SetInputs({input("inner")}); };
  };
  auto x = input("x");
  auto op = op::EveryClause("parent").set_input_x(x).create_dynamic_subgraph_branches(1);
  op.set_subgraph_builder_body(builder("one"))
      .set_dynamic_subgraph_builder_branches(0, builder("two"));
  const Graph graph = graph_of({x}, {op});
  EXPECT_EQ(graph.GetDirectNode().size(), 2U);
  EXPECT_EQ(graph.GetAllNodes().size(), 4U);

  op.set_subgraph_builder_body(builder("two"));
  EXPECT_FALSE(graph_of({x}, {op}).IsValid());
  EXPECT_THAT(GEGetErrorMsg(), testing::HasSubstr("two subgraphs are named \"two\""));
}

TEST_F(Operators, AnExceptionFromASubgraphBuilderBecomesAnError) {
  auto x = input("x");
  auto op = op::EveryClause("parent").set_input_x(x);
  op.set_subgraph_builder_body([]() -> Graph { throw std::runtime_error("no body today"); });
  expect_failure(session.AddGraph(0, graph_of({x}, {op})), {"\"parent\"", "no body today"});
}

TEST(Links, CarryDescriptionsButKeepTheInputsFormat) {
  op::Data x;
  x.update_output_desc_y(TensorDesc(Shape({2}), FORMAT_NHWC, DT_INT8));
  op::Identity y;
  y.update_input_desc_x(TensorDesc(Shape(), FORMAT_NCHW));
  y.set_input_x(x);
  EXPECT_EQ(y.get_input_desc_x().GetDataType(), DT_INT8);
  EXPECT_EQ(y.get_input_desc_x().GetFormat(), FORMAT_NCHW);

  x.update_output_desc_y(TensorDesc(Shape({3})));
  EXPECT_EQ(y.get_input_desc_x().GetShape().GetDims(), Ints{3});
}

TEST(Links, GiveTheValueOfAConstant) {
  Tensor value;
  const auto y = op::Identity().set_input_x(op::Const().set_attr_value(floats({4})));
  ASSERT_EQ(y.GetInputConstData("x", value), GRAPH_SUCCESS);
  EXPECT_EQ(elements(value), Floats{4});
  expect_failure(op::Identity().set_input_x(input("x")).GetInputConstData("x", value),
                 {"constant"});
}

TEST(Links, ALongChainIsFreedWhole) {
  const size_t before = mallinfo2().uordblks;
  {
    const op::Data x;
    Operator last = x;
    for (int i = 0; i < 100000; ++i) last = op::Identity().set_input_x(last);
    last = Operator();
    EXPECT_EQ(Graph("chain").SetInputs({x}).GetAllNodes().size(), 100001U);
  }
  EXPECT_LT(mallinfo2().uordblks, before + 100000);  // Less than a byte for each operator.
}

TEST_F(Operators, AnUnknownTypeIsNamedWhereverItsEmptyOperatorIsUsed) {
  Operator unknown = OperatorFactory::CreateOperator("typo", "Rellu");
  expect_failure(GRAPH_FAILED, {"typo", "Rellu"});
  const op::Data x = input("x");
  unknown.SetInput("x", x);
  expect_failure(session.AddGraph(0, graph_of({x}, {unknown})), {"typo", "Rellu"});
  Operator sum = OperatorFactory::CreateOperator("sum", "Add");
  sum.SetInput("x1", x).SetInput("x2", unknown);
  expect_failure(session.AddGraph(1, graph_of({x}, {sum})), {"sum", "typo", "Rellu"});
}

TEST_F(Operators, TheFactoryKnowsBuiltInAndDeclaredTypes) {
  EXPECT_TRUE(OperatorFactory::CreateOperator("a", "NoSuchOp").IsEmpty());
  EXPECT_TRUE(OperatorFactory::IsExistOp("EveryClause"));
  int64_t count = 0;
  OperatorFactory::CreateOperator("a", "EveryClause").SetAttr("count", 9);
  OperatorFactory::CreateOperator("b", "EveryClause").GetAttr("count", count);
  EXPECT_EQ(count, 3);
  EXPECT_NE(OperatorFactory::CreateOperator("c", "Softsign").GetAttr("newer", count), SUCCESS);

  const Operator x = OperatorFactory::CreateOperator("x", "Data");
  Operator y = OperatorFactory::CreateOperator("y", "LeakyRelu");
  y.SetInput("x", x).SetAttr("negative_slope", 0.5F);
  EXPECT_EQ(elements(run(graph_of({x}, {y}), {floats({-4, 4})})[0]), (Floats{-2, 4}));
}

TEST_F(Operators, EveryListedTypeCanBeCreated) {
  std::vector<std::string> types;
  ASSERT_EQ(OperatorFactory::GetOpsTypeList(types), GRAPH_SUCCESS);
  EXPECT_THAT(types, testing::IsSupersetOf({"Add", "Data", "EveryClause"}));
  for (const std::string& type : types) {
    EXPECT_EQ(OperatorFactory::CreateOperator("op", type).GetOpType(), type);
  }
}

TEST_F(Operators, OnlyDeclaredAttributesThatAreSetReachTheEngine) {
  auto x = input("x");
  auto y = op::Softsign("y").set_input_x(x);
  y.SetAttr("_my_note", "anything").SetAttr("_my_type", DT_STRING);
  EXPECT_EQ(elements(run(graph_of({x}, {y}), {floats({1})})[0]), Floats{0.5});

  y.set_attr_newer(1);
  expect_failure(session.AddGraph(0, graph_of({x}, {y})), {"\"y\" (Softsign)", "newer"});
}

}  // namespace
}  // namespace ge::test

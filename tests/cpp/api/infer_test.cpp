// InferShapeAndType, and clients' shape functions.
#include "client.h"
#include "elewise_calculation_ops.h"
#include "graph/inference_context.h"
#include "matrix_calculation_ops.h"
#include "reduce_ops.h"
#include "split_combination_ops.h"

// clang-format off
namespace ge {

REG_OP(Repeated)
    .INPUT(x, TensorType::ALL())
    .OUTPUT(y, TensorType::ALL())
    .REQUIRED_ATTR(times, Int)
    .OP_END_FACTORY_REG(Repeated)

REG_OP(Blurred)
    .INPUT(x, TensorType::ALL())
    .OUTPUT(y, TensorType::ALL())
    .OP_END_FACTORY_REG(Blurred)

IMPLEMT_INFERFUNC(Repeated, InferRepeated) {
  const TensorDesc x = op.get_input_desc_x();
  return op.update_output_desc_y(TensorDesc(Shape({op.get_attr_times(), x.GetShape().GetDim(0)})));
}
IMPLEMT_VERIFIER(Repeated, VerifyRepeated) {
  return op.get_attr_times() > 0 ? GRAPH_SUCCESS : GRAPH_PARAM_INVALID;
}
IMPLEMT_COMMON_INFERFUNC(InferNothing) { return GRAPH_FAILED; }

INFER_FUNC_REG(Repeated, InferRepeated);
VERIFY_FUNC_REG(Repeated, VerifyRepeated);
COMMON_INFER_FUNC_REG(Blurred, ELMTWISE_INFER_SHAPEANDTYPE("x", "y"));
COMMON_INFER_FUNC_REG(MatMul, InferNothing);

}  // namespace ge
// clang-format on

namespace ge::test {
namespace {

using Inference = SessionTest;

Ints inferred_dims(Operator op, uint32_t output = 0) {
  if (op.InferShapeAndType() != GRAPH_SUCCESS) throw std::runtime_error(GEGetErrorMsg());
  return op.GetOutputDesc(output).GetShape().GetDims();
}

TEST_F(Inference, GoesAlongLinksAndKeepsFormats) {
  auto product = op::MatMul().set_input_x1(input("a", {-1, 3})).set_input_x2(input("b", {4, 3}));
  product.set_attr_transpose_x2(true);
  auto cast = op::Cast("cast").set_input_x(product).set_attr_dst_type(DT_INT8);
  expect_failure(cast.InferShapeAndType(), {"\"cast\"", "call InferShapeAndType on", "MatMul"});

  cast.update_input_desc_x(TensorDesc(Shape(), FORMAT_NHWC));
  EXPECT_EQ(inferred_dims(product), (Ints{-1, 4}));  // The client's function is not called.
  EXPECT_EQ(inferred_dims(cast), (Ints{-1, 4}));
  EXPECT_EQ(cast.get_output_desc_y().GetDataType(), DT_INT8);
  EXPECT_EQ(cast.get_input_desc_x().GetFormat(), FORMAT_NHWC);
}

TEST_F(Inference, ReadsConstantsAndDescribesEveryOutput) {
  auto sizes = op::Const().set_attr_value(tensor<int32_t>(DT_INT32, {2}, {1, 4}));
  auto axis = op::Const().set_attr_value(tensor<int32_t>(DT_INT32, {}, {1}));
  auto split = op::SplitV().set_input_x(input("x", {2, 5})).set_attr_num_split(2);
  split.set_input_size_splits(sizes).set_input_split_dim(axis).create_dynamic_output_y(2);
  EXPECT_EQ(inferred_dims(split, 0), (Ints{2, 1}));
  EXPECT_EQ(inferred_dims(split, 1), (Ints{2, 4}));
  EXPECT_EQ(inferred_dims(sizes), (Ints{2}));
  EXPECT_EQ(inferred_dims(input("x", {7})), (Ints{7}));
}

TEST_F(Inference, TakesDescriptionsWithoutLinksAndExplainsFailures) {
  op::Add sum("sum");
  sum.update_input_desc_x1(TensorDesc(Shape({2, 1})));
  expect_failure(sum.InferShapeAndType(), {"\"sum\"", "x2"});
  sum.update_input_desc_x2(TensorDesc(Shape({3})));
  EXPECT_EQ(inferred_dims(sum), (Ints{2, 3}));
  sum.update_input_desc_x2(TensorDesc(Shape({3, 3})));
  expect_failure(sum.InferShapeAndType(), {"\"sum\"", "broadcast"});
  sum.update_input_desc_x2(TensorDesc(Shape(UNKNOWN_RANK)));
  expect_failure(sum.InferShapeAndType(), {"\"sum\"", "unknown rank"});

  auto total = op::ReduceSum("total").set_input_x(input("x", {2, 3}));
  total.update_input_desc_axes(TensorDesc(Shape({1}), FORMAT_ND, DT_INT32));
  expect_failure(total.InferShapeAndType(), {"\"total\"", "not known yet"});
}

TEST_F(Inference, CallsTheFunctionsOfDeclaredOperators) {
  op::Repeated repeated("r");
  repeated.update_input_desc_x(TensorDesc(Shape({5})));
  expect_failure(repeated.VerifyAllAttr(), {"\"r\"", "\"times\" is not set"});
  expect_failure(repeated.set_attr_times(0).VerifyAllAttr(), {"\"r\"", "verifier returned"});
  EXPECT_EQ(repeated.set_attr_times(3).VerifyAllAttr(), GRAPH_SUCCESS);
  auto blurred = op::Blurred().set_input_x(repeated);
  EXPECT_EQ(inferred_dims(repeated), (Ints{3, 5}));
  EXPECT_EQ(inferred_dims(blurred), (Ints{3, 5}));
}

TEST_F(Inference, AFunctionEndsWithItsRegistrar) {
  Operator op("n", "Fleeting");
  {
    const ShapeFunctionRegistrar registrar(ShapeFunctionRegistrar::kInfer, "Fleeting",
                                           [](Operator&) { return GRAPH_SUCCESS; });
    EXPECT_EQ(op.InferShapeAndType(), GRAPH_SUCCESS);
  }
  expect_failure(op.InferShapeAndType(), {"Fleeting", "no shape function"});
}

TEST_F(Inference, AShapeFunctionDoesNotMakeAnOperatorRun) {
  const op::Data x = input("x");
  expect_failure(session.AddGraph(0, graph_of({x}, {op::Blurred("soft").set_input_x(x)})),
                 {"does not implement", "Blurred", "\"soft\""});
}

}  // namespace
}  // namespace ge::test

// Complex and quantised tensors through a Session.
#include <complex>

#include "client.h"
#include "elewise_calculation_ops.h"

namespace ge::test {
namespace {

using ElementTypes = SessionTest;

Graph square_graph() {
  auto x = input("x");
  return graph_of({x}, {op::Mul("square").set_input_x1(x).set_input_x2(x)});
}

TEST_F(ElementTypes, ComplexElementsAreLaidOutAsInCpp) {
  using Numbers = std::vector<std::complex<double>>;
  const Tensor y = run(square_graph(), {tensor(DT_COMPLEX128, {2}, Numbers{{0, 1}, {2, -3}})})[0];
  EXPECT_EQ(y.GetDataType(), DT_COMPLEX128);
  EXPECT_EQ(y.GetTensorDesc().GetShape().GetDims(), Ints{2});
  EXPECT_EQ(elements<std::complex<double>>(y), (Numbers{{-1, 0}, {-5, -12}}));
}

TEST_F(ElementTypes, AQuantisedTensorKeepsItsType) {
  const Tensor y = run(square_graph(), {tensor<int16_t>(DT_QINT16, {2}, {-3, 100})})[0];
  EXPECT_EQ(y.GetDataType(), DT_QINT16);
  EXPECT_EQ(elements<int16_t>(y), (std::vector<int16_t>{9, 10000}));
}

}  // namespace
}  // namespace ge::test

// A library of operators. It has the native kernel of MovingAverage:
//
//   c++ -shared -fPIC $(foothill config --cflags) kernels.cpp -o kernels.so $(foothill config
//   --libs)
#include <stdexcept>

#include "custom_ops.h"
#include "ge/custom_op.h"

namespace ge {
namespace {

IMPLEMT_INFERFUNC(MovingAverage, infer_moving_average) {
  const TensorDesc x = op.get_input_desc_x();
  if (x.GetDataType() != DT_FLOAT || x.GetShape().GetDimNum() != 1) {
    throw std::invalid_argument("x must be a vector of float32");
  }
  return op.update_output_desc_y(x);
}
INFER_FUNC_REG(MovingAverage, infer_moving_average);

// Each element needs the one before it, which no formula over indices can say.
graphStatus moving_average(const op::MovingAverage& op, const std::vector<Tensor>& inputs,
                           std::vector<Tensor>& outputs) {
  const float decay = op.get_attr_decay();
  const auto* x = reinterpret_cast<const float*>(inputs[0].GetData());
  auto* y = reinterpret_cast<float*>(outputs[0].GetData());
  const int64_t count = inputs[0].GetShapeDim(0);
  for (int64_t i = 0; i < count; ++i) y[i] = i == 0 ? x[0] : decay * y[i - 1] + (1 - decay) * x[i];
  return GRAPH_SUCCESS;
}

const graphStatus kRegistered = RegisterKernel<op::MovingAverage>(moving_average, "com.example");

}  // namespace
}  // namespace ge

// Functions of whole matrices.
#include "nn/linear_algebra.h"

#include "ops/onnx/common.h"

namespace foothill::onnx {
namespace {

const OpFamily kLinearAlgebra([](OpList& ops) {
  ops.onnx("Det", 11).input("X", kFloats).output("Y").lower(nn::determinant);
});

}  // namespace
}  // namespace foothill::onnx

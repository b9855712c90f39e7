// The operators whose broadcasting opset 7 replaced with NumPy's.
#include "nn/activation.h"
#include "nn/arithmetic.h"
#include "nn/elementwise.h"
#include "ops/onnx/common.h"

namespace foothill::onnx {
namespace {

template <typename Function>
void define_binary(OpBuilder op, DTypeSet types, Function function) {
  op.input("A", types)
      .input("B", types)
      .output("C")
      .attr("broadcast", false)
      .optional_attr<int64_t>("axis")
      .lower([function](Value a, Value b, bool broadcast, std::optional<int64_t> axis) {
        if (!broadcast) require_rank(b, a.rank(), "B, without broadcast,");
        const bool from_axis = broadcast && axis && b.rank() > 0;
        const int64_t first = from_axis ? ir::normalize_axis(*axis, a.rank()) : a.rank() - b.rank();
        return function(a, nn::broadcast_from_axis(b, a, first));
      });
}

void define_primitive(OpBuilder op, DTypeSet types, Op primitive) {
  define_binary(op, types, [primitive](Value a, Value b) { return binary(primitive, a, b); });
}

const OpFamily kOpset6([](OpList& ops) {
  define_primitive(ops.onnx("Add", 6), kNumbers, Op::kAdd);
  define_primitive(ops.onnx("Sub", 6), kNumbers, Op::kSub);
  define_primitive(ops.onnx("Mul", 6), kNumbers, Op::kMul);
  define_primitive(ops.onnx("Div", 6), kNumbers, Op::kDiv);
  define_primitive(ops.onnx("And"), kBools, Op::kAnd);
  define_primitive(ops.onnx("Or"), kBools, Op::kOr);
  define_primitive(ops.onnx("Xor"), kBools, Op::kXor);
  define_primitive(ops.onnx("Equal"), kAnyType, Op::kEqual);
  define_primitive(ops.onnx("Less"), kNumbers, Op::kLess);
  define_binary(ops.onnx("Greater"), kNumbers, [](Value a, Value b) { return a > b; });
  define_binary(ops.onnx("Pow"), kFloats, nn::power);

  // A vector of slopes has one for each channel.
  ops.onnx("PRelu", 6)
      .input("X", kFloats)
      .input("slope", kFloats)
      .output("Y")
      .lower([](Value x, Value slope) {
        const bool by_channel = slope.rank() == 1 && x.rank() > 1;
        return nn::leaky_relu(
            x, nn::broadcast_from_axis(slope, x, by_channel ? 1 : x.rank() - slope.rank()));
      });
});

}  // namespace
}  // namespace foothill::onnx

// Running sums and products.
#include "nn/cumulative.h"

#include "ops/onnx/common.h"

namespace foothill::onnx {
namespace {

void define_cumulative(OpBuilder op, Value (*accumulate)(Value, int64_t, nn::Accumulation)) {
  op.input("x", kNumbers)
      .input("axis", kIndices)
      .output("y")
      .attr("exclusive", false)
      .attr("reverse", false)
      .lower([accumulate](Value x, Value axis, bool exclusive, bool reverse) {
        const Ints axes = require_ints(axis);
        require_entries("axis", axes.size(), 1);
        return accumulate(x, axes[0], {exclusive, reverse});
      });
}

const OpFamily kCumulative([](OpList& ops) {
  define_cumulative(ops.onnx("CumSum", 11), nn::cumulative_sum);
  define_cumulative(ops.onnx("CumProd", 26), nn::cumulative_product);
  ops.onnx("LogCumSumExp", 29)
      .input("X", kFloats)
      .output("Y")
      .attr("axis", 0)
      .lower([](Value x, int64_t axis) { return nn::cumulative_log_sum_exp(x, axis); });
});

}  // namespace
}  // namespace foothill::onnx

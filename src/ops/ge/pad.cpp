// Padding.
#include "nn/pad.h"

#include "ops/ge/common.h"

namespace foothill::ops::ge {
namespace {

using nn::PadMode;

// Paired sizes go before0, after0, before1, ...; otherwise all those before come first.
Value pad(Value x, Value paddings, PadMode mode, std::optional<Value> fill = {},
          bool paired = true) {
  const Exprs sizes = as_sizes(paddings);
  Exprs before;
  Exprs after;
  for (size_t i = 0; i < sizes.size(); ++i) {
    const bool is_before = paired ? i % 2 == 0 : i < sizes.size() / 2;
    (is_before ? before : after).push_back(sizes[i]);
  }
  return nn::pad(x, before, after, mode, fill);
}

PadMode pad_mode(const std::string& mode) {
  if (mode == "constant") return PadMode::kConstant;
  if (mode == "reflect") return PadMode::kReflect;
  if (mode == "edge") return PadMode::kEdge;
  fail_choice("mode", mode, "constant, reflect or edge");
}

PadMode mirror_mode(const std::string& mode) {
  if (mode == "REFLECT") return PadMode::kReflect;
  if (mode == "SYMMETRIC") return PadMode::kSymmetric;
  fail_choice("mode", mode, "REFLECT or SYMMETRIC");
}

const OpFamily kPads([](OpList& ops) {
  define_unary(ops, "Pad", kPadOps,
               "Pads with zeros. `paddings` has a row for each axis: before, after.")
      .input("paddings", kIndices)
      .lower([](Value x, Value paddings) { return pad(x, paddings, PadMode::kConstant); });
  define_unary(ops, "PadV2", kPadOps, "Pad with `constant_values` in place of zero.")
      .input("paddings", kIndices)
      .input("constant_values")
      .lower([](Value x, Value paddings, Value fill) {
        return pad(x, paddings, PadMode::kConstant, fill);
      });
  define_unary(ops, "PadV3", kPadOps,
               "Pads with a constant, a reflection or the edge. A negative size removes elements.")
      .input("paddings", kIndices)
      .optional_input("constant_values")
      .attr("mode", "constant")
      .attr("paddings_contiguous", true)
      .lower([](Value x, Value paddings, std::optional<Value> fill, const std::string& mode,
                bool paired) { return pad(x, paddings, pad_mode(mode), fill, paired); });
  define_unary(ops, "MirrorPad", kArrayOps,
               "Pads with a reflection, which repeats the edge if `mode` is SYMMETRIC.")
      .input("paddings", kIndices)
      .required_attr<std::string>("mode")
      .lower([](Value x, Value paddings, const std::string& mode) {
        return pad(x, paddings, mirror_mode(mode));
      });
});

}  // namespace
}  // namespace foothill::ops::ge

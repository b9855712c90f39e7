// Padding.
#include "nn/pad.h"

#include "ops/ge/common.h"

namespace foothill::ops::ge {
namespace {

using nn::PadMode;

struct Widths {
  Exprs before;
  Exprs after;
};

// Paired sizes go before0, after0, before1, ...; otherwise all those before come first.
Widths widths_of(const Exprs& sizes, bool paired = true) {
  Widths widths;
  for (size_t i = 0; i < sizes.size(); ++i) {
    const bool is_before = paired ? i % 2 == 0 : i < sizes.size() / 2;
    (is_before ? widths.before : widths.after).push_back(sizes[i]);
  }
  return widths;
}

Value pad(Value x, Value paddings, PadMode mode, std::optional<Value> fill = {},
          bool paired = true) {
  const Widths widths = widths_of(as_sizes(paddings), paired);
  return nn::pad(x, widths.before, widths.after, mode, fill);
}

Value pad_by_rows(Value x, const std::vector<Ints>& rows) {
  Widths widths;
  for (const Ints& row : rows) {
    if (row.size() != 2) fail(format("paddings has the row {}", row), "give each row two sizes");
    widths.before.emplace_back(row[0]);
    widths.after.emplace_back(row[1]);
  }
  return nn::pad(x, widths.before, widths.after, PadMode::kConstant);
}

Value pad_gradient(Value dy, Value paddings, PadMode mode, bool paired = true) {
  if (mode == PadMode::kConstant) fail_choice("mode", "constant", "reflect or edge");
  const Widths widths = widths_of(as_sizes(paddings), paired);
  return nn::fold_padding(dy, widths.before, widths.after, mode);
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
  define_unary(ops, "PadD", kPadOps, "Pad with the paddings as an attribute.")
      .required_attr<std::vector<Ints>>("paddings")
      .lower(pad_by_rows);

  define_unary(
      ops, "PadV3Grad", kPadOps,
      "The gradient of PadV3 with a reflection or the edge, where x is that of its result.",
      kNumbers | kComplex)
      .input("paddings", kIndices)
      .attr("mode", "reflect")
      .attr("paddings_contiguous", true)
      .lower([](Value x, Value paddings, const std::string& mode, bool paired) {
        return pad_gradient(x, paddings, pad_mode(mode), paired);
      });
  define_unary(ops, "MirrorPadGrad", kArrayOps,
               "The gradient of MirrorPad, where x is that of its result.", kNumbers | kComplex)
      .input("paddings", kIndices)
      .required_attr<std::string>("mode")
      .lower([](Value x, Value paddings, const std::string& mode) {
        return pad_gradient(x, paddings, mirror_mode(mode));
      });
});

}  // namespace
}  // namespace foothill::ops::ge

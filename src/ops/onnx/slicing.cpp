// Operators that cut and pad along axes.

#include "nn/pad.h"
#include "nn/shape.h"
#include "nn/slice.h"
#include "ops/onnx/common.h"

namespace foothill::onnx {
namespace {

// Going backwards from before the first element, ONNX starts at it where Python takes nothing.
Expr start_inside(const Expr& start, const Expr& size, const Expr& step) {
  if (step.range().low >= 0 || start.range().low >= 0) return start;
  return start.range().high < -kMaxElements ? -size : max(start, -size);
}

Value slice_axes(Value x, const Exprs& starts, const Exprs& ends,
                 const std::optional<Ints>& given_axes, const Exprs& steps) {
  const Ints axes =
      listed_axes(given_axes.value_or(ir::axis_range(0, std::ssize(starts))), x.rank());
  require_entries("ends", ends.size(), starts.size());
  require_entries("axes", axes.size(), starts.size());
  require_entries("steps", steps.size(), starts.size());
  for (size_t i = 0; i < axes.size(); ++i) {
    const Expr start = start_inside(starts[i], x.dim(axes[i]), steps[i]);
    x = nn::strided_slice(x, axes[i], start, ends[i], steps[i]);
  }
  return x;
}

void define_slice(OpList& ops) {
  ops.onnx("Slice")
      .input("data")
      .output("output")
      .required_attr<Ints>("starts")
      .required_attr<Ints>("ends")
      .optional_attr<Ints>("axes")
      .lower([](Value x, const Ints& starts, const Ints& ends, const std::optional<Ints>& axes) {
        return slice_axes(x, ir::to_shape(starts), ir::to_shape(ends), axes,
                          Exprs(starts.size(), 1));
      });
  ops.onnx("Slice", 10)
      .input("data")
      .input("starts", kIndices)
      .input("ends", kIndices)
      .optional_input("axes", kIndices)
      .optional_input("steps", kIndices)
      .output("output")
      .lower([](Value x, Value starts, Value ends, OptionalValue axes, OptionalValue steps) {
        const Exprs firsts = as_sizes(starts);
        const Exprs lasts = as_sizes(ends);
        return slice_axes(x, firsts, lasts, optional_ints(axes),
                          steps ? as_sizes(*steps) : Exprs(firsts.size(), 1));
      });
}

// With no sizes the parts are equal.
Values split(const OpContext& context, Value x, int64_t axis, const Exprs& sizes) {
  const int64_t parts = std::ssize(context.node.outputs);
  if (sizes.empty()) return nn::split_evenly(x, axis, parts);
  require_entries("split", sizes.size(), parts);
  return nn::split(x, axis, sizes);
}

// All parts but the last have the rounded-up size.
Exprs nearly_equal_sizes(const Expr& total, int64_t parts) {
  Exprs sizes(parts - 1, ceil_div(total, parts));
  sizes.push_back(total - ceil_div(total, parts) * (parts - 1));
  return sizes;
}

void define_split(OpList& ops) {
  ops.onnx("Split", 2)
      .input("input")
      .dynamic_output("outputs")
      .attr("axis", 0)
      .attr("split", Ints{})
      .lower([](const OpContext& context, Value x, int64_t axis, const Ints& sizes) {
        return split(context, x, axis, ir::to_shape(sizes));
      });
  ops.onnx("Split", 13)
      .input("input")
      .optional_input("split", kIndices)
      .dynamic_output("outputs")
      .attr("axis", 0)
      .optional_attr<int64_t>("num_outputs")
      .lower([](const OpContext& context, Value x, OptionalValue sizes, int64_t axis,
                std::optional<int64_t> parts) {
        if (!parts) return split(context, x, axis, sizes ? as_sizes(*sizes) : Exprs());
        if (sizes) fail("it has both split and num_outputs", "give one of them");
        if (*parts < 1 || *parts != std::ssize(context.node.outputs)) {
          fail(format("num_outputs is {}, but it has {} outputs", *parts,
                      context.node.outputs.size()),
               "make them agree");
        }
        return split(context, x, axis, nearly_equal_sizes(x.dim(axis), *parts));
      });
}

Ints axes_or_all(const std::optional<Ints>& axes, Value x) {
  return listed_axes(axes.value_or(ir::axis_range(0, x.rank())), x.rank());
}

// `pads` holds the amounts before each of `axes`, then those after.
Value pad_axes(Value x, const Exprs& pads, const Ints& axes, const std::string& mode,
               OptionalValue fill) {
  require_entries("pads", pads.size(), 2 * axes.size());
  Exprs before(x.rank());
  Exprs after(x.rank());
  for (size_t i = 0; i < axes.size(); ++i) {
    before[axes[i]] = pads[i];
    after[axes[i]] = pads[axes.size() + i];
  }
  using nn::PadMode;
  const auto how = choice<PadMode>("mode", mode,
                                   {{"constant", PadMode::kConstant},
                                    {"reflect", PadMode::kReflect},
                                    {"edge", PadMode::kEdge},
                                    {"wrap", PadMode::kWrap}});
  return nn::pad(x, before, after, how, fill);
}

Value center_crop_pad(Value x, Value shape, const std::optional<Ints>& given_axes) {
  const Ints axes = axes_or_all(given_axes, x);
  const Shape sizes = nn::checked_sizes(x.builder(), as_sizes(shape), "the shape");
  require_entries("shape", sizes.size(), axes.size());
  Shape result = x.shape();
  for (size_t i = 0; i < axes.size(); ++i) result[axes[i]] = sizes[i];
  Exprs index = coordinates_of(result);
  for (const int64_t axis : axes) {
    // Whether cropping or padding, an odd element goes at the end.
    const Expr excess = x.dim(axis) - result[axis];
    index[axis] = index[axis] + floor_div(max(excess, 0), 2) - floor_div(max(-excess, 0), 2);
  }
  return padded_view(x, result, index, x.builder().scalar(x.dtype(), 0));
}

void define_pad(OpList& ops) {
  ops.onnx("Pad", 2)
      .input("data", kFloats)
      .output("output")
      .required_attr<Ints>("pads")
      .attr("mode", "constant")
      .attr("value", 0.0)
      .lower([](Value x, const Ints& pads, const std::string& mode, double value) {
        return pad_axes(x, ir::to_shape(pads), ir::axis_range(0, x.rank()), mode,
                        x.builder().scalar(x.dtype(), value));
      });
  ops.onnx("Pad", 11)
      .input("data", kStorable)
      .input("pads", kIndices)
      .optional_input("constant_value", kStorable)
      .optional_input("axes", kIndices)
      .output("output")
      .attr("mode", "constant")
      .lower(
          [](Value x, Value pads, OptionalValue fill, OptionalValue axes, const std::string& mode) {
            return pad_axes(x, as_sizes(pads), axes_or_all(optional_ints(axes), x), mode, fill);
          });
  ops.onnx("CenterCropPad", 18)
      .input("input_data")
      .input("shape", kIndices)
      .output("output_data")
      .optional_attr<Ints>("axes")
      .lower(center_crop_pad);
}

const OpFamily kSlicing([](OpList& ops) {
  define_slice(ops);
  define_split(ops);
  define_pad(ops);
  ops.onnx("Trilu", 14)
      .input("input")
      .optional_input("k", kIndices)
      .output("output")
      .attr("upper", true)
      .lower([](Value x, OptionalValue k, bool upper) {
        return nn::triangular(x, upper ? nn::Triangle::kUpper : nn::Triangle::kLower,
                              k ? as_size(*k, "k") : 0);
      });
});

}  // namespace
}  // namespace foothill::onnx

// Conversions between memory layouts. The blocked ones cut an axis into pieces of C0 elements, and
// pad the last piece with zeros.
#include <algorithm>
#include <array>

#include "nn/pad.h"
#include "nn/shape.h"
#include "ops/ge/common.h"

namespace foothill::ops::ge {
namespace {

using ir::Shape;

constexpr std::string_view kFractal = "FRACTAL_NZ";
constexpr int64_t kFractalRows = 16;
// Each names its axes by letters.
constexpr std::array<std::string_view, 8> kPlainLayouts = {"NCHW",  "NHWC",  "HWCN",  "CHWN",
                                                           "NCDHW", "NDHWC", "DHWCN", "DHWNC"};

// The order of a layout's axes, with the blocks of channels at C. Empty if it has no such blocks.
std::string_view blocked_axes(std::string_view layout) {
  return layout == "NC1HWC0" ? "NCHW" : layout == "NDC1HWC0" ? "NDCHW" : "";
}

void check_layout(std::string_view name, std::string_view layout) {
  if (layout != graph::kPlainFormat && layout != kFractal && blocked_axes(layout).empty() &&
      std::ranges::count(kPlainLayouts, layout) == 0) {
    fail_unsupported(
        format("{} is {}", name, quote(layout)),
        "use ND, NCHW, NHWC, HWCN, CHWN, NCDHW, NDHWC, DHWCN, DHWNC, NC1HWC0, NDC1HWC0 "
        "or FRACTAL_NZ");
  }
}

Value reorder(Value x, std::string_view from, std::string_view to) {
  if (from == to || from == graph::kPlainFormat || to == graph::kPlainFormat) return x;
  if (from.size() != to.size() || x.rank() != std::ssize(from)) {
    fail(format("{} cannot go from the axes {} to {}", x, from, to),
         "give formats with the rank of the tensor");
  }
  Ints order;
  for (const char axis : to) order.push_back(static_cast<int64_t>(from.find(axis)));
  return transpose(x, order);
}

// The axis becomes two: the blocks, and the elements of one.
Value cut(Value x, int64_t axis, int64_t block) {
  Shape shape = x.shape();
  shape[axis] = ceil_div(shape[axis], block);
  Exprs after(x.rank(), 0);
  after[axis] = shape[axis] * block - x.dim(axis);
  shape.insert(shape.begin() + axis + 1, block);
  return reshape(nn::pad(x, Exprs(x.rank(), 0), after, nn::PadMode::kConstant), shape);
}

// [..., rows, columns] to [..., column blocks, row blocks, 16, C0]. A vector is one row.
Value to_fractal(Value x, int64_t block) {
  if (x.rank() < 2) x = reshape(x, {1, x.count()});
  const int64_t rows = x.rank() - 2;
  return nn::move_axis(cut(cut(x, rows + 1, block), rows, kFractalRows), -2, rows);
}

Value from_fractal(Value x) {
  if (x.rank() < 4) fail(format("{} is not in FRACTAL_NZ", x), "give a tensor of rank 4 or more");
  return nn::merge_axes(nn::merge_axes(nn::move_axis(x, -4, -2), -2, -1), -3, -2);
}

Value to_blocked(Value x, std::string_view from, std::string_view axes, int64_t block) {
  if (from == graph::kPlainFormat) from = axes.size() == 4 ? "NCHW" : "NCDHW";
  if (x.rank() != std::ssize(axes)) {
    fail(format("{} cannot be cut into blocks of channels", x),
         format("give it rank {}", axes.size()));
  }
  const auto channels = static_cast<int64_t>(axes.find('C'));
  return nn::move_axis(cut(reorder(x, from, axes), channels, block), channels + 1, -1);
}

Value from_blocked(Value x, std::string_view axes, std::string_view to) {
  if (to == graph::kPlainFormat) to = axes.size() == 4 ? "NCHW" : "NCDHW";
  if (x.rank() != std::ssize(axes) + 1) {
    fail(format("{} is not in blocks of channels", x), format("give it rank {}", axes.size() + 1));
  }
  const auto channels = static_cast<int64_t>(axes.find('C'));
  return reorder(nn::merge_axes(nn::move_axis(x, -1, channels + 1), channels, channels + 1), axes,
                 to);
}

// Only the output's description can say how much of the last blocks is padding.
Value without_padding(Value y, Ints sizes, const Ints& padded_axes, const Exprs& blocks) {
  if (sizes.empty() || sizes[0] < graph::kUnknownSize) return y;
  const bool is_vector = sizes.size() == 1 && y.rank() == 2;
  if (is_vector) sizes.insert(sizes.begin(), 1);
  const auto problem = [&] {
    return Problem{format("dst is described as {}, but src holds {} with its padding", sizes, y),
                   "describe dst with the shape that the data had before it was cut into blocks"};
  };
  y.builder().require(std::ssize(sizes) == y.rank() ? 1 : 0, problem);
  for (size_t i = 0; i < padded_axes.size(); ++i) {
    const int64_t axis = ir::normalize_axis(padded_axes[i], y.rank());
    if (sizes[axis] == graph::kUnknownSize) continue;
    y.builder().require_equal(ceil_div(sizes[axis], blocks[i]) * blocks[i], y.dim(axis), problem);
    y = slice(y, axis, 0, sizes[axis]);
  }
  return is_vector ? squeeze(y, {0}) : y;
}

Value convert(const OpContext& context, Value x, const std::string& from, const std::string& to,
              int64_t src_subformat, int64_t dst_subformat, int64_t groups) {
  check_layout("src_format", from);
  check_layout("dst_format", to);
  // These count the groups of a FRACTAL_Z filter.
  if (std::max({src_subformat, dst_subformat, groups}) > 1) {
    fail_unsupported("layouts with several groups are not supported",
                     "leave groups, src_subformat and dst_subformat at their defaults");
  }
  if (from == to) return x;
  const auto is_blocked = [](std::string_view layout) {
    return layout == kFractal || !blocked_axes(layout).empty();
  };
  if (is_blocked(from) && is_blocked(to)) {
    fail_unsupported(format("{} cannot become {} in one step", from, to),
                     "go through a plain format");
  }
  const Ints described = context.node.declared ? context.node.declared->sizes() : Ints{};
  if (from == kFractal) {
    const Value y = from_fractal(x);
    return without_padding(y, described, {-2, -1}, {x.dim(-2), x.dim(-1)});
  }
  if (is_blocked(from)) {
    const Value y = from_blocked(x, blocked_axes(from), to);
    const int64_t channels = to == graph::kPlainFormat ? 1 : static_cast<int64_t>(to.find('C'));
    return without_padding(y, described, {channels}, {x.dim(-1)});
  }
  if (!is_blocked(to)) return reorder(x, from, to);

  int64_t block = size_of(x.dtype()) == 1 ? 32 : 16;
  // Some devices cut four-byte types into eights.
  if (size_of(x.dtype()) == 4 && described.size() > x.rank() && described.back() == 8) block = 8;
  return to == kFractal ? to_fractal(x, block) : to_blocked(x, from, blocked_axes(to), block);
}

const OpFamily kTransData([](OpList& ops) {
  define(ops, "TransData", kTransformationOps,
         "Converts between plain layouts (ND, NCHW, NHWC, HWCN, CHWN, NCDHW, NDHWC, DHWCN, DHWNC), "
         "and between those and NC1HWC0, NDC1HWC0 or FRACTAL_NZ. C0 is 32 for one-byte types and "
         "otherwise 16, or 8 if a four-byte dst is so described. On the way back, the padding is "
         "dropped as far as the shape in dst's description says, and stays if it has none. "
         "Refuses other layouts, groups, and going from one blocked layout straight to another.")
      .input("src")
      .output("dst")
      .required_attr<std::string>("src_format")
      .required_attr<std::string>("dst_format")
      .attr("src_subformat", 0)
      .attr("dst_subformat", 0)
      .attr("groups", 1)
      .lower(convert);
});

}  // namespace
}  // namespace foothill::ops::ge

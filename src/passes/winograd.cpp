// F(m x m, 3 x 3): each tile of (m + 2)^2 pixels is transformed, multiplied by the transformed
// filters point by point, and transformed back into m^2 outputs. All of it is ordinary primitives:
// fusion makes each transform one kernel, and runs the three stages a block of tiles at a time.
#include <array>
#include <cmath>
#include <utility>

#include "ir/ops.h"
#include "passes/rules.h"

namespace foothill::passes {
namespace {

using ir::Node;
using ir::Op;
using ir::Shape;
using ir::Value;
using ir::Values;

constexpr int64_t kFewestChannels = 16;

// The points of interpolation are 0, infinity and plus and minus these. They are exact in binary,
// and give a third of the error of the usual 1 and 2.
constexpr double kNear = 0.625;
constexpr double kFar = 1.5;

Values input_transform(const Values& d) {
  if (d.size() == 4) return {d[2] - d[0], d[2] + d[1], d[2] - d[1], d[3] - d[1]};
  constexpr double kSum = kNear * kNear + kFar * kFar;
  constexpr double kProduct = kNear * kNear * kFar * kFar;
  Values result{d[0] * kProduct - d[2] * kSum + d[4]};
  for (const auto& [point, other] : {std::pair(kNear, kFar), std::pair(kFar, kNear)}) {
    const Value even = d[4] - d[2] * (other * other);
    const Value odd = (d[3] - d[1] * (other * other)) * point;
    result.insert(result.end(), {even + odd, even - odd});
  }
  result.push_back(d[1] * kProduct - d[3] * kSum + d[5]);
  return result;
}

Values output_transform(const Values& p) {
  if (p.size() == 4) return {p[0] + p[1] + p[2], p[1] - p[2] + p[3]};
  const std::array even{p[1] + p[2], p[3] + p[4]};
  const std::array odd{p[1] - p[2], p[3] - p[4]};
  const auto scaled = [](const std::array<Value, 2>& pair, int power) {
    return pair[0] * std::pow(kNear, power) + pair[1] * std::pow(kFar, power);
  };
  return {p[0] + even[0] + even[1], scaled(odd, 1), scaled(even, 2), scaled(odd, 3) + p[5]};
}

// Row i is the filter's polynomial at point i, over the Lagrange denominator there.
std::vector<std::array<double, 3>> filter_transform(int64_t side) {
  const std::vector<double> points =
      side == 4 ? std::vector{0.0, 1.0, -1.0} : std::vector{0.0, kNear, -kNear, kFar, -kFar};
  std::vector<std::array<double, 3>> rows;
  for (const double point : points) {
    double scale = 1;
    for (const double other : points) scale /= other == point ? 1 : point - other;
    rows.push_back({scale, scale * point, scale * point * point});
  }
  rows.push_back({0, 0, 1});
  return rows;
}

// Applies a transform along both axes of a row-major square.
Values on_both_axes(Values square, int64_t side, Values (*transform)(const Values&)) {
  for (int pass = 0; pass < 2; ++pass) {
    // Transforming rows and writing them as columns, twice, leaves the square the right way round.
    const int64_t rows = std::ssize(square) / side;
    Values turned;
    for (int64_t row = 0; row < rows; ++row) {
      const Values line =
          transform({square.begin() + row * side, square.begin() + (row + 1) * side});
      turned.resize(line.size() * rows);
      for (size_t i = 0; i < line.size(); ++i) turned[i * rows + row] = line[i];
    }
    square = turned;
  }
  return square;
}

struct Convolution {
  Shape output;  // Batch, height, width.
  int64_t inputs;
  int64_t outputs;
  Value filters;  // [3 * 3 * inputs, outputs]
  // Pixel (batch, y, x, channel) of the padded image is `image[index]`, or 0 outside it.
  Value image;
  Exprs index;
};

// Convolution lowers to a matmul whose left operand is a view of sliding windows.
std::optional<Convolution> match(Rewriter& rewriter, const Node& node) {
  if (node.op != Op::kMatMul || node.type.dtype != DType::kF32 || node.type.rank() != 2) {
    return std::nullopt;
  }
  const Value left = rewriter.operand(node, 0);
  const Value filters = rewriter.operand(node, 1);
  if (left.op() != Op::kReshape || left.operand(0).op() != Op::kView ||
      rewriter.is_constant(left) || !rewriter.is_constant(filters)) {
    return std::nullopt;
  }
  const Value windows = left.operand(0);
  const Shape shape = windows.shape();
  if (shape.size() != 6 || shape[3] != 3 || shape[4] != 3 || left.dim(1) != shape[5] * 9 ||
      shape[1].range().high < 2 || shape[2].range().high < 2) {
    return std::nullopt;
  }
  Convolution conv{{shape[0], shape[1], shape[2]},
                   shape[5].offset(),
                   filters.dim(1).offset(),
                   filters,
                   windows.operand(0)};
  const Exprs at = coordinates_of(shape);
  const Exprs pixel = coordinates_of(Shape{shape[0], shape[1] + 2, shape[2] + 2, shape[5]});
  for (const Expr& e : windows.node().exprs) {
    conv.index.push_back(
        substitute_coordinates(e, Exprs{pixel[0], pixel[1], pixel[2], 0, 0, pixel[3]}));
    const Exprs sliding{at[0], at[1] + at[3], at[2] + at[4], at[5]};
    const bool is_linear = stride_along(e, 1).has_value() && stride_along(e, 2).has_value();
    if (!is_linear || substitute_coordinates(conv.index.back(), sliding) != e) return std::nullopt;
  }
  if (conv.image.op() == Op::kPad) {
    const auto fill = literal_of(rewriter.builder().program(), conv.image.operand(1).id());
    const Exprs inner = conv.image.node().exprs;
    if (!fill || fill->as_double() != 0) return conv;
    const Exprs outer = std::exchange(conv.index, {});
    for (const Expr& e : inner) conv.index.push_back(substitute_coordinates(e, outer));
    conv.image = conv.image.operand(0);
  }
  return conv;
}

struct Layout {
  int64_t step;  // The side of a tile of outputs.
  Shape tiles;   // Batch, rows, columns.
  Expr block;    // Tiles that go through the three stages together.
};

// The size that a dimension is taken to have when choosing a method.
double typical(const Expr& size, int64_t guess) {
  return static_cast<double>(size.constant().value_or(guess));
}

// Larger tiles save more arithmetic, but make the filters larger, and a small image uses each
// filter too few times to hide the wait for it.
std::optional<Layout> choose_layout(const Convolution& conv) {
  constexpr double kRowsToHideMemory = 9;
  constexpr double kTransformCost = 24;
  constexpr int64_t kLargestCachedFilters = int64_t{3} << 20;
  const auto channels = static_cast<double>(conv.inputs * conv.outputs);
  // Networks halve the image as they double the channels.
  const auto guess = std::max<int64_t>(3584 / std::max(conv.inputs, conv.outputs), 7);
  const auto cost = [&](int64_t step) {
    const auto along = [&](const Expr& size) {
      return std::ceil(typical(size, guess) / static_cast<double>(step));
    };
    const double tiles = typical(conv.output[0], 1) * along(conv.output[1]) * along(conv.output[2]);
    const double transforms =
        step == 1 ? 0 : kTransformCost * static_cast<double>(conv.inputs + conv.outputs);
    const auto points = static_cast<double>((step + 2) * (step + 2));
    return points * (std::max(tiles, kRowsToHideMemory) * channels + tiles * transforms);
  };
  const int64_t step = cost(4) < cost(2) ? 4 : 2;
  if (std::min(conv.inputs, conv.outputs) < kFewestChannels || cost(step) > 0.85 * cost(1)) {
    return std::nullopt;
  }
  const Shape tiles{conv.output[0], ceil_div(conv.output[1], step), ceil_div(conv.output[2], step)};
  const int64_t filter_bytes = (step + 2) * (step + 2) * conv.inputs * conv.outputs * 4;
  // Whole register tiles, of 8 rows or of 6. Fewer leave more of the cache to larger filters.
  const int64_t block = conv.outputs % 64 != 0 || conv.inputs < 64 ? 24 : 18;
  const bool in_blocks = filter_bytes <= kLargestCachedFilters &&
                         typical(tiles[0], 1) * typical(tiles[1] * tiles[2], guess * guess / 16) >=
                             5.0 * static_cast<double>(block);
  return Layout{step, tiles, in_blocks ? Expr(block) : product(tiles)};
}

// [side * side, inputs, outputs]
Value transformed_filters(const Convolution& conv, int64_t side) {
  const auto rows = filter_transform(side);
  const Tensor both_axes(DType::kF32, {side * side, 9});
  for (int64_t i = 0; i < both_axes.size(); ++i) {
    both_axes.set(i, rows[i / 9 / side][i % 9 / 3] * rows[i / 9 % side][i % 3]);
  }
  const Value product = matmul(conv.filters.builder().constant(both_axes),
                               reshape(conv.filters, {9, conv.inputs * conv.outputs}));
  return reshape(product, {side * side, conv.inputs, conv.outputs});
}

Value convolve(const Convolution& conv, const Layout& layout) {
  ir::Builder& builder = conv.image.builder();
  const int64_t side = layout.step + 2;
  const bool is_one_block = layout.block == product(layout.tiles);
  const Expr blocks = is_one_block ? 1 : ceil_div(product(layout.tiles), layout.block);

  const Shape point_shape = builder.settle({blocks, 1, layout.block, conv.inputs});
  const Exprs at = coordinates_of(point_shape);
  const Exprs tile = unflatten(at[0] * layout.block + at[2], layout.tiles);
  Values pixels;
  for (int64_t i = 0; i < side * side; ++i) {
    const Exprs pixel{tile[0], tile[1] * layout.step + i / side, tile[2] * layout.step + i % side,
                      at[3]};
    Exprs index;
    for (const Expr& e : conv.index) index.push_back(substitute_coordinates(e, pixel));
    pixels.push_back(padded_view(conv.image, point_shape, index, builder.scalar(DType::kF32, 0)));
  }
  const Value products = matmul(concat(on_both_axes(pixels, side, input_transform), 1),
                                transformed_filters(conv, side));

  Values points;
  for (int64_t i = 0; i < side * side; ++i) points.push_back(slice(products, 1, i, 1));
  Values results = on_both_axes(points, side, output_transform);
  for (Value& result : results) result = unary(Op::kFinite, result);

  Shape shape = conv.output;
  shape.emplace_back(conv.outputs);
  const Exprs out = coordinates_of(shape);
  const Expr number = flatten(
      Exprs{out[0], floor_div(out[1], layout.step), floor_div(out[2], layout.step)}, layout.tiles);
  const Exprs place = unflatten(number, Shape{blocks, layout.block});
  const Expr within = mod(out[1], layout.step) * layout.step + mod(out[2], layout.step);
  return view(concat(results, 1), shape, {place[0], within, place[1], out[3]});
}

}  // namespace

std::optional<Value> use_winograd(Rewriter& rewriter, const Node& node) {
  const auto conv = match(rewriter, node);
  const auto layout = conv ? choose_layout(*conv) : std::nullopt;
  if (!layout) return std::nullopt;
  const Value result = convolve(*conv, *layout);
  return rewriter.emit({.op = Op::kReshape, .type = node.type, .operands = {result.id()}});
}

}  // namespace foothill::passes

#include "passes/dot_matmuls.h"

#include <algorithm>
#include <ranges>

#include "ir/ops.h"
#include "passes/panels.h"

namespace foothill::passes {
namespace {

using ir::Node;
using ir::Op;
using ir::Shape;
using ir::Value;
using Conversion = std::function<Value(Value)>;

// A value, as the reshapes, views and pads that make it from a source. Converting the source in
// place of the value spares a convolution from copying its windows.
class Moved {
 public:
  explicit Moved(Value value, bool through_pads = true) : source_(value) {
    constexpr size_t kMostMoves = 8;
    while (moves_.size() < kMostMoves &&
           (source_.op() == Op::kReshape || source_.op() == Op::kView ||
            (through_pads && source_.op() == Op::kPad))) {
      moves_.push_back(source_);
      source_ = source_.operand(0);
    }
  }

  Value source() const { return source_; }

  ir::Values fills() const {
    ir::Values found;
    for (const Value move : moves_) {
      if (move.op() == Op::kPad) found.push_back(move.operand(1));
    }
    return found;
  }

  // The same moves, starting from `x`.
  Value replay(Value x, const Conversion& convert_fill = {}) const {
    for (const Value move : moves_ | std::views::reverse) {
      Node node = move.node();
      node.type.dtype = x.dtype();
      node.operands[0] = x.id();
      if (node.op == Op::kPad) node.operands[1] = convert_fill(move.operand(1)).id();
      x = x.builder().add(node);
    }
    return x;
  }

  // Where in the source the element at `coordinates` lies, if no pad intervenes.
  Expr position(Exprs coordinates) const {
    Shape shape = (moves_.empty() ? source_ : moves_[0]).shape();
    for (const Value move : moves_) {
      if (move.op() == Op::kReshape) continue;
      if (move.shape() != shape) coordinates = unflatten(flatten(coordinates, shape), move.shape());
      Exprs index = move.node().exprs;
      for (Expr& e : index) e = substitute_coordinates(e, coordinates);
      coordinates = index;
      shape = move.operand(0).shape();
    }
    return flatten(coordinates, shape);
  }

 private:
  Value source_;
  ir::Values moves_;  // The last comes first.
};

// True if the elements of each group are next to each other in memory.
bool lies_in_groups(Value a, int group) {
  const Moved moved(a, false);
  const auto last_axis = static_cast<int>(a.rank() - 1);
  if (stride_along(moved.position(coordinates_of(a.shape())), last_axis) == Expr(1)) return true;
  const auto groups = exact_div(a.dim(-1), group);
  if (!groups) return false;
  Shape shape = a.shape();
  shape.back() = *groups;
  Exprs at = coordinates_of(shape);
  at.back() = at.back() * group;
  const Expr first = moved.position(at);
  for (int i = 1; i < group; ++i) {
    at.back() = at.back() + 1;
    if (moved.position(at) != first + i) return false;
  }
  return true;
}

// Gathering `a` into groups, as for the three channels of an image, takes many columns to repay.
bool repays(Value a, Value b, int group) {
  constexpr int64_t kEnoughColumns = 256;
  return b.dim(-1).range().high >= kEnoughColumns || lies_in_groups(a, group);
}

// `a` has the left type of `dot`.
Value multiply(const ir::Dot& dot, Value a, Value b, int64_t width) {
  ir::Builder& builder = a.builder();
  const Value words = through_panels(b, width, dot);
  Shape shape = a.shape();
  if (!lies_in_groups(a, dot.group())) {
    shape.back() = words.dim(-2) * dot.group();
    a = builder.add({.op = Op::kPad,
                     .type = {a.dtype(), shape},
                     .operands = {a.id(), builder.scalar(a.dtype(), 0).id()},
                     .exprs = coordinates_of(shape)});
  }
  shape.back() = b.dim(-1);
  return builder.add(
      {.op = Op::kMatMul, .type = {dot.result, shape}, .operands = {a.id(), words.id()}});
}

bool is_byte(DType dtype) { return dtype == DType::kU8 || dtype == DType::kI8; }
bool widens_bytes(Value x) { return x.op() == Op::kCast && is_byte(x.operand(0).dtype()); }

// True if `x` is a stored list, perhaps widened, of numbers from `low` to `high`.
bool is_stored_within(Value x, double low, double high) {
  if (widens_bytes(x)) x = Moved(x.operand(0), false).source();
  if (x.op() != Op::kConstant) return false;
  const Tensor& values = x.node().value;
  for (int64_t i = 0; i < values.size(); ++i) {
    const double number = values.at(i).as_double();
    if (!(number >= low && number <= high)) return false;
  }
  return true;
}

bool are_codes(Value points, DType byte) {
  return (widens_bytes(points) && points.operand(0).dtype() == byte) ||
         is_stored_within(points, Scalar::lowest(byte).as_double(),
                          Scalar::highest(byte).as_double());
}

bool pads_with_zeros(const Moved& moved) {
  return std::ranges::all_of(moved.fills(), [](Value x) { return is_stored_within(x, 0, 0); });
}

// `parameter` has an element for each of the source of `moved`, which makes the matrix `x`. If it
// is the same all along the summed axis of `x`, gives it with one element along that axis.
std::optional<Value> for_each_line(Value parameter, const Moved& moved, Value x,
                                   int64_t summed_axis) {
  const Value list = Moved(parameter, false).source();
  const auto axis = static_cast<int>(x.rank() + summed_axis);
  Expr position = 0;
  if (list.count() != 1) {
    if (!moved.fills().empty()) return std::nullopt;
    const Moved spread(moved.replay(parameter), false);
    position = spread.position(coordinates_of(x.shape()));
    if (!spread.source().same_as(list) || uses_coordinate(position, axis)) return std::nullopt;
  }
  Shape shape = x.shape();
  shape[axis] = 1;
  return view(reshape(list, {list.count()}), shape, {position});
}

// A matrix that equals `codes - zero`.
struct Centred {
  Value codes;
  std::optional<Value> zero;  // Int32, with one element along the summed axis. None means 0.
  bool is_small;              // Within 255 of 0.
};

// Gives codes of type `dtype`, which stand for the same numbers as bytes of type `byte`.
std::optional<Centred> split_centred(Value x, int64_t summed_axis, DType byte, DType dtype) {
  ir::Builder& builder = x.builder();
  const Moved moved(x);
  const bool subtracts = moved.source().op() == Op::kSub;
  const Moved minuend(subtracts ? moved.source().operand(0) : moved.source(), false);
  if (!widens_bytes(minuend.source())) return std::nullopt;
  const Value bytes = minuend.source().operand(0);
  const Value zeros = subtracts ? moved.source().operand(1) : builder.scalar(DType::kI32, 0);
  const Value points = Moved(zeros, false).source();

  const auto zero = for_each_line(zeros, moved, x, summed_axis);
  // Padding stands for 0, so its code is the zero point, which has to be a byte too.
  const bool fits = are_codes(points, bytes.dtype());
  if (!zero || !pads_with_zeros(moved) || !(fits || moved.fills().empty())) return std::nullopt;

  // Flipping the top bit changes the signedness, and adds or takes away 128.
  const int64_t shift = bytes.dtype() == byte ? 0 : byte == DType::kU8 ? 128 : -128;
  const auto recode = [&](Value codes) {
    return cast(shift == 0 ? codes : bitcast(bitcast(codes, DType::kU8) ^ 128, byte), dtype);
  };
  const Value codes = moved.replay(minuend.replay(recode(bytes)), [&](Value) {
    return recode(cast(reshape(points, {}), bytes.dtype()));
  });
  const auto cancelling = static_cast<double>(-shift);
  if (is_stored_within(points, cancelling, cancelling)) return Centred{codes, std::nullopt, fits};
  return Centred{codes, shift == 0 ? *zero : *zero + shift, fits};
}

// Declines if the sums must not wrap, and might.
std::optional<Value> multiply_centred(Value a, Value b, const loops::VectorUnit& unit,
                                      int64_t width, bool may_wrap) {
  constexpr int64_t kLongestSum = INT32_MAX / (UINT8_MAX * UINT8_MAX);
  const ir::Dot& dot = unit.has_byte_dot ? ir::kByteQuads : ir::kBytePairs;
  const auto left = split_centred(a, -1, DType::kU8, dot.left);
  const auto right = split_centred(b, -2, DType::kI8, dot.right);
  if (!left || !right || !repays(a, b, ir::kByteQuads.group())) return std::nullopt;
  if (!may_wrap && !(left->is_small && right->is_small && a.dim(-1).range().high <= kLongestSum)) {
    return std::nullopt;
  }
  // (A - za)(B - zb) = A B - za (B - zb) - A zb. The last two terms need only sums along k, which
  // come first so that the subtractions can join the matmul's loops.
  ir::Values excesses;
  if (left->zero) excesses.push_back(*left->zero * reduce_sum(b, {-2}, ir::kKeepDims));
  if (right->zero) {
    excesses.push_back(reduce_sum(cast(left->codes, DType::kI32), {-1}, ir::kKeepDims) *
                       *right->zero);
  }
  Value result = multiply(dot, left->codes, right->codes, width);
  for (const Value excess : excesses) result = result - excess;
  return result;
}

// A float32 matrix that equals `steps * scale`.
struct Scaled {
  Value steps;  // Int32.
  Value scale;  // With one element along the summed axis.
};

std::optional<Scaled> split_scaled(Value x, int64_t summed_axis) {
  // Within these, no order of multiplying can overflow or underflow.
  constexpr double kLeastScale = 1e-15;
  constexpr double kGreatestScale = 1e12;
  const Moved moved(x);
  if (moved.source().op() != Op::kMul || !pads_with_zeros(moved)) return std::nullopt;
  const Value floats = moved.source().operand(0);
  const Value scales = moved.source().operand(1);
  if (floats.op() != Op::kCast ||
      !(widens_bytes(floats) || floats.operand(0).dtype() == DType::kI32) ||
      !is_stored_within(Moved(scales, false).source(), kLeastScale, kGreatestScale)) {
    return std::nullopt;
  }
  const auto scale = for_each_line(scales, moved, x, summed_axis);
  if (!scale) return std::nullopt;
  const auto as_int32 = [](Value value) { return cast(value, DType::kI32); };
  return Scaled{moved.replay(as_int32(floats.operand(0)), as_int32), *scale};
}

}  // namespace

std::optional<Value> multiply_bytes(Value a, Value b, const loops::VectorUnit& unit,
                                    int64_t width) {
  if (!unit.has_short_dot) return std::nullopt;
  if (a.dtype() == DType::kI32) return multiply_centred(a, b, unit, width, true);
  if (a.dtype() != DType::kF32) return std::nullopt;
  const auto left = split_scaled(a, -1);
  const auto right = left ? split_scaled(b, -2) : std::nullopt;
  if (!left || !right) return std::nullopt;
  const auto sums = multiply_centred(left->steps, right->steps, unit, width, false);
  if (!sums) return std::nullopt;
  return cast(*sums, DType::kF32) * (left->scale * right->scale);
}

std::optional<Value> multiply_as_bf16(Value a, Value b, const loops::VectorUnit& unit,
                                      int64_t width) {
  if (a.dtype() != DType::kF32 || !repays(a, b, ir::kBf16Pairs.group())) return std::nullopt;
  const ir::Dot& dot = unit.has_bf16_dot ? ir::kBf16Pairs : ir::kBf16Singles;
  const auto rounded = [&](Value x) { return cast(cast(x, DType::kBF16), dot.left); };
  const Moved moved(a);
  return multiply(dot, moved.replay(rounded(moved.source()), rounded), b, width);
}

}  // namespace foothill::passes

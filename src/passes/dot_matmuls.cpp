#include "passes/dot_matmuls.h"

#include <algorithm>
#include <ranges>

#include "ir/ops.h"
#include "passes/panels.h"
#include "passes/rewriter.h"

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

std::optional<int64_t> number_of(Value x) {
  const auto literal = literal_of(x.builder().program(), x.id());
  return literal ? std::optional(literal->as_int()) : std::nullopt;
}

// Lists of zero points are often all the same, and too long to count as literals.
bool is_always(Value x, int64_t number) {
  if (widens_bytes(x)) x = Moved(x.operand(0), false).source();
  if (x.op() != Op::kConstant) return false;
  const Tensor& values = x.node().value;
  return std::ranges::all_of(std::views::iota(int64_t{0}, values.size()),
                             [&](int64_t i) { return values.at(i).as_int() == number; });
}

// A matrix that equals `codes - zero`.
struct Centred {
  Value codes;
  std::optional<Value> zero;  // Int32, with one element along the summed axis. None means 0.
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

  Shape shape = x.shape();
  shape[x.rank() + summed_axis] = 1;
  Expr position = 0;
  if (points.count() != 1) {
    if (!moved.fills().empty()) return std::nullopt;
    const Moved spread(moved.replay(zeros), false);
    position = spread.position(coordinates_of(x.shape()));
    if (!spread.source().same_as(points) ||
        uses_coordinate(position, static_cast<int>(x.rank() + summed_axis))) {
      return std::nullopt;
    }
  }
  // Padding stands for 0, so its code is the zero point, which has to be a byte too.
  const auto number = number_of(points);
  const bool point_is_code =
      number ? Scalar(*number).converted(bytes.dtype()).as_int() == *number
             : widens_bytes(points) && points.operand(0).dtype() == bytes.dtype();
  for (const Value fill : moved.fills()) {
    if (number_of(fill) != 0 || !point_is_code) return std::nullopt;
  }

  // Flipping the top bit changes the signedness, and adds or takes away 128.
  const int64_t shift = bytes.dtype() == byte ? 0 : byte == DType::kU8 ? 128 : -128;
  const auto recode = [&](Value codes) {
    return cast(shift == 0 ? codes : bitcast(bitcast(codes, DType::kU8) ^ 128, byte), dtype);
  };
  const Value codes = moved.replay(minuend.replay(recode(bytes)), [&](Value) {
    return recode(cast(reshape(points, {}), bytes.dtype()));
  });
  if (is_always(points, -shift)) return Centred{codes, std::nullopt};
  const Value list = reshape(shift == 0 ? points : points + shift, {points.count()});
  return Centred{codes, view(list, shape, {position})};
}

}  // namespace

std::optional<Value> multiply_bytes(Value a, Value b, const loops::VectorUnit& unit,
                                    int64_t width) {
  if (a.dtype() != DType::kI32 || !unit.has_short_dot) return std::nullopt;
  const ir::Dot& dot = unit.has_byte_dot ? ir::kByteQuads : ir::kBytePairs;
  const auto left = split_centred(a, -1, DType::kU8, dot.left);
  const auto right = split_centred(b, -2, DType::kI8, dot.right);
  if (!left || !right) return std::nullopt;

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

Value multiply_as_bf16(Value a, Value b, const loops::VectorUnit& unit, int64_t width) {
  const ir::Dot& dot = unit.has_bf16_dot ? ir::kBf16Pairs : ir::kBf16Singles;
  const auto rounded = [&](Value x) { return cast(cast(x, DType::kBF16), dot.left); };
  const Moved moved(a);
  return multiply(dot, moved.replay(rounded(moved.source()), rounded), b, width);
}

}  // namespace foothill::passes

#include "nn/packing.h"

#include <bit>
#include <utility>

namespace foothill::nn {
namespace {

using ir::Shape;
using ir::Value;

Value typed_iota(ir::Builder& builder, const Shape& shape, const Expr& element, DType dtype) {
  return cast(builder.iota(shape, element), dtype);
}

// `shape` with 1 on every axis outside [first, last].
Shape only_axes(Shape shape, int64_t first, int64_t last) {
  for (int64_t axis = 0; axis < std::ssize(shape); ++axis) {
    if (axis < first || axis > last) shape[axis] = 1;
  }
  return shape;
}

// How many neighbouring pieces of `size` bits a run of `length` bits may touch, if runs and pieces
// are both laid end to end.
int64_t pieces_touched(int64_t length, int64_t size) {
  if (size % length == 0) return 1;
  return (length + size - 1) / size + (length % size == 0 ? 0 : 1);
}

// Replaces `axis` by two, [count, run], in which element [i, j] is `x[start(i) + j]`, or zero past
// the end. The result is uint64.
template <typename Start>
Value runs_of(Value x, int64_t axis, const Expr& count, int64_t run, Start start) {
  Shape shape = x.shape();
  shape[axis] = count;
  shape.insert(shape.begin() + axis + 1, run);
  Exprs index = coordinates_of(shape);
  index[axis] = start(index[axis]) + index[axis + 1];
  index.erase(index.begin() + axis + 1);
  return cast(padded_view(x, shape, index, x.builder().scalar(x.dtype(), 0)), DType::kU64);
}

// Reads `axis` as a stream of pieces of `size` bits, and cuts it into `count` of `length` bits.
// Bits above `length` are left for the caller to drop.
Value recut(Value x, int64_t axis, int64_t size, int64_t length, const Expr& count) {
  const auto first = [&](const Expr& i) { return floor_div(i * length, size); };
  const Value pieces = runs_of(x, axis, count, pieces_touched(length, size), first);
  const Shape shape = only_axes(pieces.shape(), axis, axis + 1);
  const Exprs at = coordinates_of(shape);
  const Expr offset = at[axis + 1] * size - mod(at[axis] * length, size);
  const Value up = typed_iota(x.builder(), shape, max(offset, 0), DType::kU64);
  const Value down = typed_iota(x.builder(), shape, max(-offset, 0), DType::kU64);
  return reduce_sum((pieces >> down) << up, {axis + 1});
}

// result[i] = x[i / times] along `axis`, and beside it i % times.
std::pair<Value, Value> repeated(Value x, int64_t axis, int64_t times, const Expr& count) {
  Shape shape = x.shape();
  shape[axis] = count;
  Exprs index = coordinates_of(shape);
  const Expr place = mod(index[axis], times);
  index[axis] = floor_div(index[axis], times);
  return {view(x, shape, index),
          typed_iota(x.builder(), only_axes(shape, axis, axis), place, x.dtype())};
}

}  // namespace

Packing::Packing(int64_t radix, int64_t group) : radix_(radix), group_(group) {
  bool valid = radix >= 2 && radix <= 256 && group >= 1;
  int64_t numbers = 1;
  for (int64_t i = 0; valid && i < group; ++i) {
    valid = !__builtin_mul_overflow(numbers, radix, &numbers);
  }
  if (!valid) {
    fail(format("groups of {} codes in radix {} cannot be packed", group, radix),
         "use a radix from 2 to 256, and a group of 1 or more that stays below 2^63");
  }
  group_bits_ = static_cast<int64_t>(std::bit_width(static_cast<uint64_t>(numbers - 1)));
}

Packing Packing::of_bits(int64_t bits) {
  if (bits < 1 || bits > 8) fail(format("bits is {}", bits), "use 1 to 8");
  return {int64_t{1} << bits, 1};
}

Expr Packing::words_for(const Expr& count, DType word) const {
  return ceil_div(ceil_div(count, group_) * group_bits_, bit_width(word));
}

Value pack(Value codes, int64_t axis, const Packing& packing, DType word) {
  axis = ir::normalize_axis(axis, codes.rank());
  const int64_t group = packing.group();
  const Value digits = runs_of(codes, axis, ceil_div(codes.dim(axis), group), group,
                               [&](const Expr& i) { return i * group; });
  const Shape shape = only_axes(digits.shape(), axis + 1, axis + 1);
  const Value place =
      typed_iota(codes.builder(), shape, coordinates_of(shape)[axis + 1], DType::kU64);
  const Value numbers = reduce_sum(digits * pow(packing.radix(), place), {axis + 1});
  const Expr count = packing.words_for(codes.dim(axis), word);
  return cast(recut(numbers, axis, packing.group_bits(), bit_width(word), count), word);
}

Value unpack(Value words, int64_t axis, const Packing& packing, const Expr& count) {
  axis = ir::normalize_axis(axis, words.rank());
  const Expr needed = packing.words_for(count, words.dtype());
  words.builder().require_equal(words.dim(axis), needed, [&] {
    return Problem{format("axis {} of {} does not hold {} packed codes", axis, words, count),
                   format("make it {} long", needed)};
  });
  const int64_t size = bit_width(words.dtype());
  const int64_t length = packing.group_bits();
  const Expr groups = ceil_div(count, packing.group());
  Value numbers;
  if (size % length == 0) {
    // The usual case needs no wider type, and no second word.
    const auto [word, place] = repeated(words, axis, size / length, groups);
    numbers = word >> (place * length);
  } else {
    numbers = recut(words, axis, size, length, groups);
  }
  numbers = numbers & ((uint64_t{1} << length) - 1);
  if (packing.group() == 1) return cast(numbers, DType::kU8);
  const auto [number, place] = repeated(numbers, axis, packing.group(), count);
  return cast(number / pow(packing.radix(), place) % packing.radix(), DType::kU8);
}

}  // namespace foothill::nn

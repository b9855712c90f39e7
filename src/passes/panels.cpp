#include "passes/panels.h"

#include "ir/ops.h"
#include "passes/views.h"

namespace foothill::passes {
namespace {

using ir::Op;
using ir::Shape;
using ir::Value;

Value join_into_words(const ir::Dot& dot, const std::function<Value(int)>& member) {
  const DType bits = size_of(dot.right) == 1 ? DType::kU8 : DType::kU16;
  const auto widened = [&](int i) {
    return cast(bitcast(cast(member(i), dot.right), bits), dot.word);
  };
  Value words = widened(0);
  for (int i = 1; i < dot.group(); ++i) words = words | (widened(i) << 8 * size_of(bits) * i);
  return words;
}

}  // namespace

Value through_panels(Value b, int64_t width, const std::optional<ir::Dot>& dot) {
  const int64_t rank = b.rank();
  const int group = dot ? dot->group() : 1;
  ir::Type type{dot ? dot->word : b.dtype(), b.shape()};
  type.shape[rank - 2] = ceil_div(b.dim(-2), group);
  Shape shape = type.shape;
  // A matrix that the batch shares is packed once.
  const Ints shared = b.op() == Op::kView ? broadcast_axes(b.node()) : Ints();
  for (const int64_t axis : shared) {
    if (axis < rank - 2) shape[axis] = min(shape[axis], 1);
  }
  shape.back() = width;
  shape.insert(shape.end() - 2, ceil_div(b.dim(-1), width));

  Exprs source = coordinates_of(shape);
  source.back() = source[rank - 2] * width + source.back();
  source.erase(source.begin() + rank - 2);
  Exprs packed = coordinates_of(type.shape);
  for (const int64_t axis : shared) {
    if (axis < rank - 2) source[axis] = packed[axis] = 0;
  }
  packed.insert(packed.end() - 2, floor_div(packed.back(), width));
  packed.back() = mod(packed.back(), width);

  ir::Builder& builder = b.builder();
  const auto member = [&](int i) {
    Exprs index = source;
    index[rank - 2] = index[rank - 2] * group + i;
    return builder.add({.op = Op::kPad,
                        .type = {b.dtype(), shape},
                        .operands = {b.id(), builder.scalar(b.dtype(), 0).id()},
                        .exprs = index});
  };
  const Value panels = dot ? join_into_words(*dot, member) : member(0);
  return builder.add({.op = Op::kView, .type = type, .operands = {panels.id()}, .exprs = packed});
}

}  // namespace foothill::passes

#include "nn/tensor_list.h"

#include <algorithm>

#include "ir/known.h"
#include "nn/cumulative.h"
#include "nn/indexing.h"
#include "nn/selection.h"
#include "nn/shape.h"
#include "nn/slice.h"

namespace foothill::nn {
namespace {

using ir::Shape;
using ir::Tuple;
using ir::Value;
using ir::Values;

Value make_stack(const Values& parts, const Ints& ragged_axes = {}) {
  return parts[0].builder().tuple({Tuple::Kind::kStack, parts, ragged_axes});
}

Value padded_to(Value x, const Shape& shape) {
  if (x.shape() == shape) return x;
  return padded_view(x, shape, coordinates_of(shape), x.builder().scalar(x.dtype(), 0));
}

// The size of each element of a stack along one of its axes.
Value sizes_along(const Tuple& stack, int64_t axis) {
  const auto found = std::ranges::find(stack.axes, axis);
  if (found != stack.axes.end()) return stack.parts[1 + (found - stack.axes.begin())];
  const Value data = stack.parts[0];
  return broadcast_to(data.builder().dim(data.dim(axis + 1)), {data.dim(0)});
}

// One stack of the elements of several, which have one rank.
Value join_stacks(const std::vector<Tuple>& stacks, const Ints& ragged_axes) {
  Shape room = stacks[0].parts[0].shape();
  Ints ragged;
  for (int64_t axis = 0; axis + 1 < std::ssize(room); ++axis) {
    bool differs = std::ranges::count(ragged_axes, axis) > 0;
    for (const Tuple& stack : stacks) {
      const Expr size = stack.parts[0].dim(axis + 1);
      differs = differs || size != room[axis + 1] || std::ranges::count(stack.axes, axis) > 0;
      room[axis + 1] = stack.parts[0].builder().settle({max(room[axis + 1], size)})[0];
    }
    if (differs) ragged.push_back(axis);
  }
  std::vector<Values> pieces(1 + ragged.size());
  for (const Tuple& stack : stacks) {
    room[0] = stack.parts[0].dim(0);
    pieces[0].push_back(padded_to(stack.parts[0], room));
    for (size_t i = 0; i < ragged.size(); ++i)
      pieces[1 + i].push_back(sizes_along(stack, ragged[i]));
  }
  Values parts;
  for (const Values& piece : pieces) parts.push_back(concat(piece, 0));
  return make_stack(parts, ragged);
}

Tuple stack_of_one(Value element) { return {Tuple::Kind::kStack, {unsqueeze(element, {0})}}; }

// The stack with its elements rearranged: element i is the old element `source(i)`.
Value reordered(Value stack, const Expr& length, const std::function<Expr(const Expr&)>& source) {
  Values parts;
  for (const Value part : stack.tuple()->parts) {
    Shape shape = part.shape();
    shape[0] = length;
    Exprs index = coordinates_of(shape);
    index[0] = source(index[0]);
    parts.push_back(view(part, shape, index));
  }
  return make_stack(parts, stack.tuple()->axes);
}

// Counted from the start. `slack` is 1 if the position after the last element is allowed.
Expr checked_position(Value sequence, Value position, int64_t slack) {
  const Expr length = sequence_length(sequence);
  const Expr given = as_size(position, "the position");
  sequence.builder().require(is_at_most(-length, given) * is_less(given, length + slack), [&] {
    return Problem{format("the position {} is outside a sequence of length {}", given, length),
                   "keep the position within the sequence"};
  });
  return given + is_less(given, 0) * length;
}

// The sequence in a form that can be indexed at `position`, which for a list is then a constant.
Value indexable(Value sequence, Expr& position) {
  const Values* elements = listed_elements(sequence);
  if (elements == nullptr || position.is_constant()) return sequence;
  if (elements->empty()) {
    position = 0;
    return sequence;
  }
  if (const std::optional<Value> stack = as_stack(sequence)) return *stack;
  position = require_static(sequence.builder(), position);
  // The check on the position has yet to run, and reports one that is outside.
  position = clamp(position, 0, elements->size());
  return sequence;
}

Value element_at(const Tuple& stack, const Expr& position) {
  const auto row_of = [&](Value part) { return squeeze(slice(part, 0, position, 1), {0}); };
  Value element = row_of(stack.parts[0]);
  for (size_t i = 0; i < stack.axes.size(); ++i) {
    const Expr size = as_sizes(row_of(stack.parts[1 + i]))[0];
    element = slice(element, stack.axes[i], 0, clamp(size, 0, element.dim(stack.axes[i])));
  }
  return element;
}

Values all_elements(Value sequence, int64_t length) {
  if (const Values* elements = listed_elements(sequence)) return *elements;
  Values elements;
  for (int64_t i = 0; i < length; ++i) elements.push_back(element_at(*sequence.tuple(), i));
  return elements;
}

void require_same_type(Value a, Value b) {
  if (a.dtype() != b.dtype()) {
    fail(format("a sequence would hold both {} and {}", a.dtype(), b.dtype()),
         "cast its tensors to one type");
  }
}

// Pieces that start at `starts` and have `sizes`, of which none is above `largest`.
Value ragged_pieces(Value x, int64_t axis, Value starts, Value sizes, const Expr& largest) {
  ir::Builder& builder = x.builder();
  const Value offsets = builder.iota({largest}, coordinates_of(Shape{largest})[0]);
  // Padding repeats the last element.
  const Value positions = minimum(unsqueeze(starts, {1}) + offsets, builder.dim(x.dim(axis) - 1));
  const Value pieces = take(x, positions, axis, Negative::kIsOutside);
  return make_stack({move_axis(pieces, axis, 0), sizes}, {axis});
}

Value split_by_list(Value x, int64_t axis, Value sizes) {
  ir::Builder& builder = x.builder();
  if (sizes.count().is_constant()) return make_sequence(builder, split(x, axis, as_sizes(sizes)));
  const Exprs facts =
      as_sizes(stack({reduce_sum(sizes, {0}), reduce_min(sizes, {0}), reduce_max(sizes, {0})}, 0));
  builder.require(
      is_equal(facts[0], x.dim(axis)) * is_at_most(0, facts[1]) * is_at_most(facts[2], x.dim(axis)),
      [&] {
        return Problem{format("the sizes do not split axis {} of {}", axis, x),
                       "give sizes of 0 or more that add up to that of the axis"};
      });
  const Value starts = cumulative_sum(sizes, 0, {.exclusive = true});
  return ragged_pieces(x, axis, starts, sizes, clamp(facts[2], 0, x.dim(axis)));
}

Value split_by_size(Value x, int64_t axis, const Expr& requested) {
  ir::Builder& builder = x.builder();
  builder.require(is_less(0, requested), [&] {
    return Problem{format("the size of each piece is {}", requested), "use a size of 1 or more"};
  });
  const Expr size = clamp(requested, 1, kMaxElements);
  const Expr total = x.dim(axis);
  const Expr count = ceil_div(total, size);
  if (count * size == total) {
    Shape shape = x.shape();
    shape[axis] = size;
    shape.insert(shape.begin() + axis, count);
    return unstack(reshape(x, shape), axis);
  }
  const Exprs starts = {coordinates_of(Shape{count})[0] * size};
  return ragged_pieces(x, axis, builder.iota({count}, starts[0]),
                       builder.iota({count}, min(size, total - starts[0])), min(size, total));
}

// The elements of a stack, without padding along the ragged axes other than `kept`.
Value trimmed(const Tuple& stack, int64_t kept) {
  Value data = stack.parts[0];
  for (const int64_t axis : stack.axes) {
    if (axis == kept) continue;
    const Value sizes = sizes_along(stack, axis);
    const Exprs extremes = as_sizes(nn::stack({reduce_min(sizes, {0}), reduce_max(sizes, {0})}, 0));
    data.builder().require_equal(extremes[0], extremes[1], [&] {
      return Problem{format("the tensors of the sequence differ in size along axis {}", axis),
                     "give them the same size on every axis that they are not joined along"};
    });
    data = slice(data, axis + 1, 0, clamp(extremes[0], 0, data.dim(axis + 1)));
  }
  return data;
}

}  // namespace

bool is_sequence(Value x) {
  return x.tuple() != nullptr && x.tuple()->kind != Tuple::Kind::kOptional;
}

const Values* listed_elements(Value sequence) {
  if (!is_sequence(sequence)) {
    fail(format("it is given {} where it needs a sequence", sequence), "connect a sequence");
  }
  return sequence.tuple()->kind == Tuple::Kind::kList ? &sequence.tuple()->parts : nullptr;
}

Value make_sequence(ir::Builder& builder, const Values& elements) {
  for (const Value element : elements) require_same_type(elements[0], element);
  return builder.tuple({Tuple::Kind::kList, elements});
}

Value unstack(Value x, int64_t axis) { return make_stack({move_axis(x, axis, 0)}); }

Value split_to_sequence(Value x, int64_t axis, Value sizes) {
  axis = ir::normalize_axis(axis, x.rank());
  if (sizes.rank() > 1) fail(format("the sizes are {}", sizes), "give a scalar or a vector");
  return sizes.rank() == 0 ? split_by_size(x, axis, as_sizes(sizes)[0])
                           : split_by_list(x, axis, cast(sizes, DType::kI64));
}

Expr sequence_length(Value sequence) {
  const Values* elements = listed_elements(sequence);
  return elements != nullptr ? Expr(elements->size()) : sequence.tuple()->parts[0].dim(0);
}

Value sequence_at(Value sequence, Value position) {
  sequence.builder().require(is_less(0, sequence_length(sequence)), [] {
    return Problem{"the sequence is empty", "take an element only where it has one"};
  });
  Expr at = checked_position(sequence, position, 0);
  sequence = indexable(sequence, at);
  const Values* elements = listed_elements(sequence);
  if (elements == nullptr) return element_at(*sequence.tuple(), at);
  return (*elements)[std::min(at.offset(), std::ssize(*elements) - 1)];
}

Value sequence_insert(Value sequence, Value element, std::optional<Value> position) {
  ir::Builder& builder = sequence.builder();
  const Expr length = sequence_length(sequence);
  Expr at = position ? checked_position(sequence, *position, 1) : length;
  sequence = indexable(sequence, at);
  if (listed_elements(sequence) == nullptr) {
    const Value data = sequence.tuple()->parts[0];
    require_same_type(data, element);
    if (data.rank() == element.rank() + 1) {
      const Value appended = join_stacks({*sequence.tuple(), stack_of_one(element)}, {});
      if (at == length) return appended;
      return reordered(appended, length + 1, [&](const Expr& i) {
        return choose(is_equal(i, at), length, i - is_less(at, i));
      });
    }
    if (!length.is_constant() || !at.is_constant()) {
      fail_unsupported(format("{} would join a sequence of rank-{} tensors whose length or order "
                              "is not fixed",
                              element, data.rank() - 1),
                       "give the tensors of such a sequence one rank");
    }
  }
  Values elements = all_elements(sequence, length.offset());
  elements.insert(elements.begin() + at.offset(), element);
  return make_sequence(builder, elements);
}

Value sequence_erase(Value sequence, std::optional<Value> position) {
  ir::Builder& builder = sequence.builder();
  const Expr length = sequence_length(sequence);
  builder.require(is_less(0, length), [] {
    return Problem{"the sequence is empty", "erase an element only where it has one"};
  });
  Expr at = position ? checked_position(sequence, *position, 0) : length - 1;
  sequence = indexable(sequence, at);
  if (listed_elements(sequence) == nullptr) {
    return reordered(sequence, max(length - 1, 0),
                     [&](const Expr& i) { return position ? i + is_at_most(at, i) : i; });
  }
  Values elements = *listed_elements(sequence);
  elements.erase(elements.begin() + std::min(at.offset(), length.offset() - 1));
  return make_sequence(builder, elements);
}

Value concat_sequence(Value sequence, int64_t axis, bool new_axis) {
  ir::Builder& builder = sequence.builder();
  builder.require(is_less(0, sequence_length(sequence)), [] {
    return Problem{"the sequence is empty", "give it at least one tensor to join"};
  });
  if (const Values* elements = listed_elements(sequence)) {
    return new_axis ? stack(*elements, axis) : concat(*elements, axis);
  }
  const Tuple& stacked = *sequence.tuple();
  axis = ir::normalize_axis(axis, stacked.parts[0].rank() - (new_axis ? 0 : 1));
  const Value data = move_axis(trimmed(stacked, new_axis ? -1 : axis), 0, axis);
  if (new_axis) return data;
  const Value joined = merge_axes(data, axis, axis + 1);
  if (std::ranges::count(stacked.axes, axis) == 0) return joined;
  const Shape room = {data.dim(axis + 1)};
  const Value is_real =
      builder.iota(room, coordinates_of(room)[0]) < unsqueeze(sizes_along(stacked, axis), {1});
  return compress(joined, merge_axes(is_real, 0, 1), axis);
}

std::optional<Value> as_stack(Value sequence, const Ints& axes) {
  const Values* elements = listed_elements(sequence);
  if (elements == nullptr) return join_stacks({*sequence.tuple()}, axes);
  std::vector<Tuple> stacks;
  for (const Value element : *elements) {
    if (element.rank() != elements->front().rank()) return std::nullopt;
    stacks.push_back(stack_of_one(element));
  }
  return join_stacks(stacks, axes);
}

}  // namespace foothill::nn

#include "nn/signal.h"

#include "nn/sequence.h"
#include "nn/shape.h"
#include "nn/slice.h"

namespace foothill::nn {
namespace {

using ir::Shape;
using ir::Value;

Expr positive_size(ir::Builder& builder, const Expr& size, std::string_view what) {
  builder.require(is_less(0, size),
                  [&] { return Problem{format("{} is {}", what, size), "make it 1 or more"}; });
  return checked_size(builder, size, what);
}

// x cut or padded with zeros to `length` along `axis`, with `parts` along the last.
Value resized(Value x, int64_t axis, const Expr& length, const Expr& parts) {
  Shape shape = x.shape();
  shape[axis] = length;
  shape.back() = parts;
  if (shape == x.shape()) return x;
  return padded_view(x, shape, coordinates_of(shape), x.builder().scalar(x.dtype(), 0));
}

// Half a spectrum, completed with its mirror image.
Value mirrored(Value x, int64_t axis, const Expr& length) {
  ir::Builder& builder = x.builder();
  Shape shape = x.shape();
  shape[axis] = length;
  shape.back() = 2;
  const Exprs at = coordinates_of(shape);
  Exprs index = at;
  index[axis] = min(at[axis], length - at[axis]);
  const Value signal = padded_view(x, shape, index, builder.scalar(x.dtype(), 0));
  const Value is_conjugated = builder.iota(shape, is_less(length, 2 * at[axis]) * at.back());
  return select(cast(is_conjugated, DType::kBool), -signal, signal);
}

Value complex_transform(Value x, int64_t axis, const Expr& length, Transform transform) {
  const Value signal = transform.inverse && transform.one_sided ? mirrored(x, axis, length)
                                                                : resized(x, axis, length, 2);
  const Value result = x.builder().call({"fourier", {signal.type()}}, {signal},
                                        {axis, transform.inverse ? 1 : 0, 0})[0];
  if (!transform.one_sided) return result;
  return transform.inverse ? slice(result, -1, 0, 1)
                           : slice(result, axis, 0, floor_div(length, 2) + 1);
}

// To or from a real signal of `pairs` pairs of samples, at half the cost.
Value real_transform(Value x, int64_t axis, const Expr& pairs, bool inverse) {
  const int64_t time = x.rank() - 2;
  x = move_axis(x, axis, time);
  const auto with_points = [&](const Expr& count, const Expr& parts) {
    Shape shape = x.shape();
    shape[time] = count;
    shape.back() = parts;
    return shape;
  };
  const Value operand = inverse ? resized(x, time, pairs + 1, 2)
                                : reshape(resized(x, time, 2 * pairs, 1), with_points(pairs, 2));
  const ir::Type type = {x.dtype(), with_points(inverse ? pairs : pairs + 1, 2)};
  const Value result =
      x.builder().call({"fourier", {type}}, {operand}, {time, inverse ? 1 : 0, 1})[0];
  return move_axis(inverse ? reshape(result, with_points(2 * pairs, 1)) : result, time, axis);
}

}  // namespace

Value fourier(Value x, int64_t axis, std::optional<Expr> length, Transform transform) {
  ir::Builder& builder = x.builder();
  axis = ir::normalize_axis(axis, x.rank());
  if (axis == x.rank() - 1) {
    fail(format("axis {} of {} holds the real and imaginary parts", axis, x),
         "transform along another axis");
  }
  builder.require(is_at_most(1, x.dim(-1)) * is_at_most(x.dim(-1), 2), [&] {
    return Problem{format("the signal is {}", x),
                   "give it a last axis of 1 for real numbers, or 2 for complex ones"};
  });
  const bool is_half_spectrum = transform.inverse && transform.one_sided;
  const Expr natural = is_half_spectrum ? 2 * (x.dim(axis) - 1) : x.dim(axis);
  const Expr count = positive_size(builder, length.value_or(natural), "the transform's length");

  const bool is_real = transform.one_sided && (transform.inverse || x.dim(-1) == 1);
  const std::optional<Expr> pairs = exact_div(count, 2);
  return cast(is_real && pairs ? real_transform(widen(x), axis, *pairs, transform.inverse)
                               : complex_transform(widen(x), axis, count, transform),
              x.dtype());
}

Value signal_frames(Value x, const Expr& step, const Expr& frame_length) {
  ir::Builder& builder = x.builder();
  // Any step past the end gives one frame. Limiting it keeps addresses from overflowing.
  const Expr hop = min(positive_size(builder, step, "the step"), kMaxElements);
  const Expr length = positive_size(builder, frame_length, "the frame length");
  builder.require(is_at_most(length, x.dim(1)), [&] {
    return Problem{format("the signal {} is shorter than one frame of {}", x, length),
                   "pad the signal, or use a shorter frame"};
  });
  Shape shape = x.shape();
  shape[1] = floor_div(max(x.dim(1) - length, 0), hop) + 1;
  shape.insert(shape.begin() + 2, length);
  Exprs index = coordinates_of(shape);
  index[1] = index[1] * hop + index[2];
  index.erase(index.begin() + 2);
  return view(x, shape, index);
}

Value short_time_fourier(Value x, const Expr& step, const Expr& frame_length,
                         std::optional<Value> window, bool one_sided) {
  Value frames = widen(signal_frames(x, step, frame_length));
  const Expr length = frames.dim(2);
  if (window) {
    x.builder().require_equal(window->count(), length, [&] {
      return Problem{format("the window is {}, but a frame has {} samples", *window, length),
                     "give the window the length of a frame"};
    });
    frames = frames * cast(reshape(*window, {length, 1}), frames.dtype());
  }
  return cast(fourier(cast(frames, DType::kF64), 2, length, {.one_sided = one_sided}), x.dtype());
}

Value mel_weights(const Expr& bands, const Expr& length, Value sample_rate, Value lowest_hertz,
                  Value highest_hertz) {
  constexpr double kBreakHertz = 700;
  ir::Builder& builder = sample_rate.builder();
  const auto real = [](Value v) { return cast(v, DType::kF64); };
  const auto count_to = [&](const Expr& size) {
    return real(builder.iota({size}, coordinates_of(Shape{size})[0]));
  };
  // The scale's constant factor cancels.
  const Value low = log1p(real(as_scalar(lowest_hertz, "the lower edge")) / kBreakHertz);
  const Value high = log1p(real(as_scalar(highest_hertz, "the upper edge")) / kBreakHertz);
  const Expr columns = checked_size(builder, bands, "the number of bands");
  const Expr samples = checked_size(builder, length, "the transform's length");
  const Value mels = low + count_to(columns + 2) * ((high - low) / real(builder.dim(columns + 2)));
  const Value edges = floor(real(builder.dim(samples + 1)) * (expm1(mels) * kBreakHertz) /
                            real(as_scalar(sample_rate, "the sample rate")));

  const Value left = slice(edges, 0, 0, columns);
  const Value centre = slice(edges, 0, 1, columns);
  const Value right = slice(edges, 0, 2, columns);
  const Value bin = unsqueeze(count_to(floor_div(samples, 2) + 1), {1});
  const Value slope =
      select(bin < centre, (bin - left) / (centre - left), (right - bin) / (right - centre));
  return select(equal(bin, centre), 1, select((left < bin) & (bin < right), slope, 0));
}

}  // namespace foothill::nn

#include "nn/resize.h"

#include <algorithm>
#include <cmath>

#include "ir/known.h"
#include "nn/shape.h"
#include "nn/slice.h"
#include "nn/window.h"

namespace foothill::nn {
namespace {

using ir::Shape;
using ir::Value;

// Coordinates are float64. There is one for each element of an axis, so they cost little.
Value real(ir::Builder& builder, const Expr& size) { return cast(builder.dim(size), DType::kF64); }

// A scale of 0.7 is stored as 0.69999999. Rounding a result to the precision of the scale gives
// what its author meant: 10 elements become 7, not 6.
Value at_precision_of_scale(Value x) {
  constexpr double kExactHalves = 1 << 23;
  return select(x < kExactHalves, cast(cast(x, DType::kF32), DType::kF64), x);
}

std::optional<double> constant_scale(Value scale) {
  const std::optional<Tensor> tensor = try_constant(scale);
  return tensor ? std::optional(tensor->at(0).as_double()) : std::nullopt;
}

Expr scaled_size(const Expr& size, Value scale) {
  // Scales such as 2 and 0.5 keep the size an expression, which later shapes can be compared to.
  constexpr int64_t kDenominator = 64;
  if (const std::optional<double> known = constant_scale(scale)) {
    const double numerator = *known * kDenominator;
    if (numerator >= 1 && numerator <= INT32_MAX && numerator == std::floor(numerator)) {
      return floor_div(size * static_cast<int64_t>(numerator), kDenominator);
    }
  }
  ir::Builder& builder = scale.builder();
  const Value exact = at_precision_of_scale(real(builder, size) * scale);
  const Value is_valid = (scale > 0) & (exact <= kMaxElements);
  const Expr scaled = as_size(cast(select(is_valid, exact, -1), DType::kI64), "the size");
  builder.require(is_at_most(0, scaled), [] {
    return Problem{"a scale is not a positive number, or is far too large",
                   "give scales above 0 that leave at most 2^44 elements"};
  });
  return clamp(scaled, 0, kMaxElements);
}

// Makes the last axis of `values` broadcast along `axis` of x.
Value along(Value x, int64_t axis, Value values) {
  return reshape(values, joined({values.shape(), Shape(x.rank() - 1 - axis, 1)}));
}

// The taps are [taps, new size].
Value apply_taps(Value x, int64_t axis, const Taps& taps) {
  Shape shape = x.shape();
  shape[axis] = taps.index.dim(1);
  shape.insert(shape.begin() + axis, taps.index.dim(0));
  Exprs index = coordinates_of(shape);
  index.erase(index.begin() + axis);
  const Value terms = gather(x, shape, index, {axis}, {along(x, axis, taps.index)});
  return reduce_sum(weighted(terms, along(x, axis, cast(taps.weight, x.dtype()))), {axis});
}

// For each of the `size` elements that `taps` read, the samples that read it and their weights, so
// that a gradient can gather and need not scatter. The taps never move backwards, so those samples
// are consecutive. There are `most` at most.
Taps transposed(const Taps& taps, const Expr& size, const Expr& most) {
  ir::Builder& builder = taps.index.builder();
  const Expr samples = taps.index.dim(1);
  const Value elements = builder.iota({size}, coordinates_of(Shape{size})[0]);
  const Value ends_before = unsqueeze(slice_at(taps.index, 0, -1), {1}) < elements;
  const Value first = reduce_sum(cast(ends_before, DType::kI64), {0});
  const Value readers = first + builder.iota({most, 1}, coordinates_of(Shape{most, 1})[0]);
  const Value index = minimum(readers, builder.dim(samples - 1));
  const Shape shape{taps.index.dim(0), most, size};
  const auto of_readers = [&](Value table) {
    return gather(table, shape, {coordinates_of(shape)[0], 0}, {1}, {index});
  };
  const Value reads = equal(of_readers(taps.index), elements) & equal(readers, index);
  return {index, reduce_sum(select(reads, of_readers(taps.weight), 0), {0})};
}

// Each new element is the mean over a stretch of `span` / `parts` old ones.
Taps area_taps(ir::Builder& builder, const Expr& old, const Expr& size, bool align_corners) {
  const Expr aligned = align_corners ? is_less(1, size) : 0;
  const Expr span = max(old - aligned, 1);
  const Expr parts = max(size - aligned, 1);
  const Shape shape{ceil_div(span - 1, parts) + 1, size};
  const Exprs at = coordinates_of(shape);
  // In units of 1 / parts of an element, everything is whole.
  const Expr start = at[1] * span;
  const Expr element = floor_div(start, parts) + at[0];
  const Expr overlap = min(start + span, (element + 1) * parts) - max(start, element * parts);
  return {builder.iota(shape, min(element, old - 1)),
          cast(builder.iota(shape, max(overlap, 0)), DType::kF64) / real(builder, span)};
}

void require_elements(Value x, const ResizeAxis& target) {
  x.builder().require(either(is_less(0, x.dim(target.axis)), is_equal(target.size, 0)), [&] {
    return Problem{format("axis {} of {} is empty, so it cannot be resized", target.axis, x),
                   "give it at least one element"};
  });
}

// The resizing of one axis.
class AxisResizer {
 public:
  AxisResizer(Value x, const ResizeAxis& target, const ResizeOptions& options)
      : x_(x),
        builder_(x.builder()),
        target_(target),
        options_(options),
        old_(x.dim(target.axis)) {}

  Value nearest() const {
    if (const std::optional<int64_t> factor = repeats()) {
      Exprs index = coordinates_of(new_shape());
      index[target_.axis] = floor_div(index[target_.axis], *factor);
      return view(x_, new_shape(), index);
    }
    const Value index = along_axis(nearest_index());
    return gather(x_, new_shape(), coordinates_of(new_shape()), {target_.axis}, {index});
  }

  Value interpolated() const { return apply_taps(x_, target_.axis, filter_taps()); }

  // From the gradient of the result to that of x, which is not read.
  Value spread(Value gradient) const {
    const bool is_nearest = options_.filter.interpolation == Interpolation::kNearest;
    if (const std::optional<int64_t> factor = is_nearest ? repeats() : std::nullopt) {
      Shape shape = gradient.shape();
      shape[target_.axis] = *factor;
      shape.insert(shape.begin() + target_.axis, old_);
      return reduce_sum(reshape(gradient, shape), {target_.axis + 1});
    }
    const Taps taps = is_nearest ? Taps{unsqueeze(nearest_index(), {0}),
                                        builder_.full(DType::kF64, {1, target_.size}, 1)}
                                 : filter_taps();
    const int64_t aligned = options_.map == CoordinateMap::kAlignCorners ? 1 : 0;
    const Expr most_readers =
        ceil_div(taps.index.dim(0) * max(target_.size - aligned, 0), max(old_ - aligned, 1)) + 1;
    return apply_taps(gradient, target_.axis,
                      transposed(taps, old_, min(most_readers, target_.size)));
  }

  // Whether each element of the result comes from inside the input.
  Value is_covered() const { return along_axis(is_inside(coordinates(), old_)); }

  // The scale, if it is known to be a whole number.
  std::optional<int64_t> whole_scale() const {
    const std::optional<Expr> ratio = old_ == target_.size ? 1 : exact_div(target_.size, old_);
    const std::optional<int64_t> factor = ratio ? ratio->constant() : std::nullopt;
    if (!factor || *factor < 1 || options_.map == CoordinateMap::kCrop) return std::nullopt;
    const bool agrees =
        !target_.scale || constant_scale(*target_.scale) == static_cast<double>(*factor);
    return agrees ? factor : std::nullopt;
  }

 private:
  Shape new_shape() const {
    Shape shape = x_.shape();
    shape[target_.axis] = target_.size;
    return shape;
  }

  Value along_axis(Value values) const { return along(x_, target_.axis, values); }

  Value nearest_index() const { return clamped_index(rounded(coordinates()), old_); }

  Taps filter_taps() const {
    const Value centres = coordinates();
    const Value positions = neighbours(centres, reach());
    Value distance = positions - centres;
    if (options_.antialias) distance = distance * minimum(scale(), 1);
    Value weight = options_.filter.weight_at(distance);
    if (options_.exclude_outside) weight = select(is_inside(positions, old_), weight, 0);
    if (options_.antialias || options_.exclude_outside) weight = weight / reduce_sum(weight, {0});
    return {clamped_index(positions, old_), weight};
  }

  Value scale() const {
    return target_.scale ? *target_.scale : real(builder_, target_.size) / real(builder_, old_);
  }

  // Dividing last keeps whole numbers and halves exact, and they decide which element is nearest.
  Value unscaled(Value x) const {
    if (!target_.scale) return x * real(builder_, old_) / real(builder_, target_.size);
    const bool is_nearest = options_.filter.interpolation == Interpolation::kNearest;
    return is_nearest ? at_precision_of_scale(x / *target_.scale) : x / *target_.scale;
  }

  Value coordinates() const {
    const Shape shape{target_.size};
    const Value i = cast(builder_.iota(shape, coordinates_of(shape)[0]), DType::kF64);
    const Value size = real(builder_, target_.size);
    const Value old_last = real(builder_, old_ - 1);
    switch (options_.map) {
      case CoordinateMap::kHalfPixel:
        return unscaled(i + 0.5) - 0.5;
      case CoordinateMap::kHalfPixelSymmetric:
        return unscaled(i + 0.5 - size / 2) + old_last / 2;
      case CoordinateMap::kHalfPixelOrFirst:
        return select(size > 1, unscaled(i + 0.5) - 0.5, 0);
      case CoordinateMap::kHalfPixelUnshifted:
        // An axis that keeps its size stays as it is, whenever that becomes known.
        return select(equal(scale(), 1), i, unscaled(i + 0.5));
      case CoordinateMap::kAsymmetric:
        return unscaled(i);
      case CoordinateMap::kAlignCorners:
        return i * old_last / maximum(size - 1, 1);
      case CoordinateMap::kCrop:
        break;
    }
    if (!target_.region) fail("there is no region to crop", "give its start and end on each axis");
    const Value ends = cast(*target_.region, DType::kF64) * old_last;
    const Value start = slice_at(ends, 0, 0);
    const Value end = slice_at(ends, 0, 1);
    return select(size > 1, (start * (size - 1 - i) + end * i) / (size - 1), (start + end) / 2);
  }

  Value rounded(Value x) const {
    switch (options_.rounding) {
      case Rounding::kHalfDown:
        return ceil(x - 0.5);
      case Rounding::kHalfUp:
        return floor(x + 0.5);
      case Rounding::kDown:
        return floor(x);
      case Rounding::kUp:
        return ceil(x);
      case Rounding::kDownUnlessShrinking:
        break;
    }
    return select(scale() < 1, ceil(x), floor(x));
  }

  // How many times each element is repeated, if that is all that `nearest` has to do.
  std::optional<int64_t> repeats() const {
    using enum CoordinateMap;
    const CoordinateMap map = options_.map;
    const Rounding rounding = options_.rounding;
    const bool only_repeats =
        map == kAsymmetric || map == kHalfPixelUnshifted
            ? rounding == Rounding::kDown || rounding == Rounding::kDownUnlessShrinking
            : map != kAlignCorners &&
                  (rounding == Rounding::kHalfDown || rounding == Rounding::kHalfUp);
    return only_repeats ? whole_scale() : std::nullopt;
  }

  // The number of taps on each side of a coordinate.
  Expr reach() const {
    const int64_t radius = options_.filter.radius();
    if (!options_.antialias) return radius;
    if (!target_.scale) return max(ceil_div(radius * old_, max(target_.size, 1)), radius);
    // A scale that would reach further than this leaves no elements.
    const Value furthest = real(builder_, 2 * radius * old_);
    const Value widened = minimum(ceil(radius / *target_.scale), furthest);
    return clamp(as_size(cast(widened, DType::kI64), "the filter's width"), radius, kMaxElements);
  }

  Value x_;
  ir::Builder& builder_;
  const ResizeAxis& target_;
  const ResizeOptions& options_;
  Expr old_;
};

Value resize_each(Value x, const ResizeAxes& axes, const ResizeOptions& options) {
  const bool is_nearest = options.filter.interpolation == Interpolation::kNearest;
  const DType dtype = x.dtype();
  if (!is_nearest) x = as_interpolable(x);
  ir::Values covered;
  for (const ResizeAxis& target : axes) {
    const AxisResizer resizer(x, target, options);
    x = is_nearest ? resizer.nearest() : resizer.interpolated();
    if (options.map == CoordinateMap::kCrop) covered.push_back(resizer.is_covered());
  }
  if (!is_nearest) x = from_interpolated(x, dtype);
  for (const Value inside : covered) x = select(inside, x, options.extrapolation);
  return x;
}

// Whole vectors of channels can share each tap, if there are enough to fill them.
bool suits_channels_last(Value x, const ResizeAxes& axes) {
  constexpr int64_t kFewChannels = 4;
  return x.rank() >= 3 && x.dim(1).range().high > kFewChannels &&
         std::ranges::all_of(axes, [](const ResizeAxis& target) { return target.axis >= 2; });
}

template <typename Resize>
Value in_best_layout(Value x, ResizeAxes axes, const Resize& resize) {
  if (!suits_channels_last(x, axes)) return resize(x, axes);
  for (ResizeAxis& target : axes) --target.axis;
  return channels_first(resize(channels_last(x), axes));
}

}  // namespace

ResizeAxes resized_by(Value x, const Ints& axes, Value scales) {
  ResizeAxes targets;
  for (const int64_t axis : axes) {
    const Value scale = cast(slice_at(scales, 0, targets.size()), DType::kF64);
    targets.push_back({.axis = axis, .size = scaled_size(x.dim(axis), scale), .scale = scale});
  }
  return targets;
}

ResizeAxes resized_to(Value x, const Ints& axes, const Exprs& sizes, AspectRatio aspect) {
  ir::Builder& builder = x.builder();
  ResizeAxes targets;
  for (const Expr& size : checked_sizes(builder, sizes, "the new shape")) {
    targets.push_back({.axis = axes[targets.size()], .size = size});
  }
  if (aspect == AspectRatio::kStretch) return targets;

  std::optional<Value> scale;
  for (const ResizeAxis& target : targets) {
    const Value own = real(builder, target.size) / real(builder, max(x.dim(target.axis), 1));
    const ir::Op pick = aspect == AspectRatio::kNotLarger ? ir::Op::kMin : ir::Op::kMax;
    scale = scale ? binary(pick, *scale, own) : own;
  }
  for (ResizeAxis& target : targets) {
    const Value size = cast(*scale * real(builder, x.dim(target.axis)) + 0.5, DType::kI64);
    target.size = checked_size(builder, as_size(size, "the size"), "the new size");
    target.scale = scale;
  }
  return targets;
}

Value resize(Value x, const ResizeAxes& axes, const ResizeOptions& options) {
  ResizeAxes changed;
  for (ResizeAxis target : axes) {
    if (AxisResizer(x, target, options).whole_scale() == 1) continue;
    require_elements(x, target);
    target.size = x.builder().settle({target.size})[0];
    changed.push_back(target);
  }
  if (changed.empty()) return x;
  return in_best_layout(x, changed, [&](Value image, const ResizeAxes& targets) {
    return resize_each(image, targets, options);
  });
}

Value resize_gradient(Value gradient, const ResizeAxes& original, const ResizeOptions& options) {
  const auto spread_each = [&](Value spread, const ResizeAxes& axes) {
    for (const ResizeAxis& axis : axes) {
      Shape shape = spread.shape();
      const ResizeAxis forward{.axis = axis.axis, .size = shape[axis.axis]};
      shape[axis.axis] = axis.size;
      const Value x = spread.builder().full(spread.dtype(), shape, 0);
      require_elements(x, forward);
      spread = AxisResizer(x, forward, options).spread(spread);
    }
    return spread;
  };
  return cast(in_best_layout(widen(gradient), original, spread_each), gradient.dtype());
}

Value resize_by_area(Value x, const ResizeAxes& axes, bool align_corners) {
  return in_best_layout(x, axes, [&](Value image, const ResizeAxes& targets) {
    for (const ResizeAxis& target : targets) {
      require_elements(image, target);
      image =
          apply_taps(image, target.axis,
                     area_taps(x.builder(), image.dim(target.axis), target.size, align_corners));
    }
    return image;
  });
}

}  // namespace foothill::nn

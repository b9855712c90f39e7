#include "nn/roi.h"

#include "ir/known.h"
#include "nn/activation.h"
#include "nn/arithmetic.h"
#include "nn/sampling.h"
#include "nn/shape.h"
#include "nn/slice.h"
#include "nn/window.h"

namespace foothill::nn {
namespace {

using ir::Shape;
using ir::Value;

// Points are [regions, bins down, bins across, points down, points across]. A `side` is 0 for down
// and 1 for across.
constexpr int64_t kPointRank = 5;
constexpr int64_t kFirstBinAxis = 1;
constexpr int64_t kFirstPointAxis = 3;

Value per_region(Value values) { return unsqueeze(values, ir::axis_range(1, kPointRank)); }

// 0, 1, 2, ... along one axis of the points, with the type of `like`.
Value counting(Value like, int64_t axis, const Expr& count) {
  Shape shape(kPointRank, 1);
  shape[axis] = count;
  return cast(like.builder().iota(shape, coordinates_of(shape)[axis]), like.dtype());
}

// The batch indices, with the boxes' own expression for the number of regions.
Value checked_batch(Value x, Value boxes, Value batch, const RoiBins& bins) {
  const auto problem = [&] {
    return Problem{format("the input is {}, the boxes {} and their images {}", x, boxes, batch),
                   "give them the shapes [batch,channels,height,width], [regions,4] and [regions]"};
  };
  if (x.rank() != 4 || boxes.rank() != 2 || batch.rank() != 1) {
    throw Error(ErrorKind::kInvalid, problem());
  }
  x.builder().require(is_equal(boxes.dim(1), 4) * is_equal(boxes.dim(0), batch.dim(0)), problem);
  if (bins.counts[0] < 1 || bins.counts[1] < 1) {
    fail(format("the output is {} by {}", bins.counts[0], bins.counts[1]),
         "make it at least 1 by 1");
  }
  return per_region(reshape(batch, {boxes.dim(0)}));
}

// The start and the end of each box along one side, in elements of x.
std::pair<Value, Value> box_ends(Value boxes, int64_t side, const RoiBins& bins) {
  const Value ends = scaled(widen(boxes), bins.box_scale);
  return {per_region(slice_at(ends, 1, 1 - side)), per_region(slice_at(ends, 1, 3 - side))};
}

// All bins get as many points as the largest needs. That is read at run time.
Expr largest(Value counts) {
  const Value numbers = select(counts > 0, counts, 0);
  const Value most = reduce_max(numbers, ir::axis_range(0, counts.rank()));
  return max(as_size(cast(maximum(most, 1), DType::kI64), "the size of a bin"), 1);
}

Value round_half_away(Value x) { return trunc(x + sign(x) * 0.5); }

struct SideSamples {
  Taps taps;
  Value count;    // For each region.
  Value is_used;  // False for the points that only other regions need.
};

SideSamples sample_side(Value boxes, int64_t side, const Expr& size, const RoiBins& bins,
                        const RoiSampling& sampling) {
  constexpr int64_t kMostSamples = 4096;
  ir::Builder& builder = boxes.builder();
  const auto [start, end] = box_ends(boxes, side, bins);
  Value length = end - start;
  if (sampling.includes_end) {
    length = length + bins.box_scale;
  } else if (!sampling.half_pixel) {
    length = maximum(length, 1);
  }
  const Value bin = length / bins.counts[side];
  const bool is_fixed = sampling.samples > 0;
  const Value count =
      is_fixed ? builder.scalar(bin.dtype(), sampling.samples) : maximum(ceil(bin), 0);
  const Expr most = is_fixed ? sampling.samples : largest(count);
  builder.require(is_at_most(most, kMostSamples), [&] {
    return Problem{format("a bin needs over {} samples along one side", kMostSamples),
                   "check the boxes, their scale and the sampling ratio"};
  });

  const Value point = counting(bin, kFirstPointAxis + side, min(most, kMostSamples));
  const Value coordinates = start - (sampling.half_pixel ? 0.5 : 0) +
                            counting(bin, kFirstBinAxis + side, bins.counts[side]) * bin +
                            (point + 0.5) * bin / count;
  // Samples within one element of the image take its edge, and those beyond are zero.
  const Value last = cast(builder.dim(size - 1), bin.dtype());
  const Value is_used = point < count;
  const Value has_weight = is_used & (coordinates >= -1) & (coordinates <= last + 1);
  Taps taps = padded_taps(clip(coordinates, 0, last), {}, size, Outside::kEdge);
  taps.weight = select(has_weight, taps.weight, 0);
  return {taps, count, is_used};
}

}  // namespace

Value roi_align(Value x, Value boxes, Value batch, const RoiBins& bins,
                const RoiSampling& sampling) {
  batch = checked_batch(x, boxes, batch, bins);
  const SideSamples down = sample_side(boxes, 0, x.dim(2), bins, sampling);
  const SideSamples across = sample_side(boxes, 1, x.dim(3), bins, sampling);
  const Value terms = weighted_taps(channels_last(widen(x)), {down.taps, across.taps}, batch);
  const Ints taps_and_points{0, 1, 2 + kFirstPointAxis, 3 + kFirstPointAxis};
  Value count = cast(down.count * across.count, terms.dtype());
  if (count.rank() > 0) count = squeeze(count, {-1});

  Value pooled;
  if (sampling.takes_maximum) {
    const Value is_used = unsqueeze(down.is_used & across.is_used, {-1});
    const Scalar lowest = identity_of(ir::Op::kReduceMax, terms.dtype());
    pooled = select(count > 0, reduce_max(select(is_used, terms, lowest), taps_and_points), 0);
  } else {
    pooled = reduce_sum(terms, taps_and_points) / maximum(count, 1);
  }
  return channels_first(cast(pooled, x.dtype()));
}

Value roi_align_gradient(Value gradient, const Shape& shape, Value boxes, Value batch,
                         const RoiBins& bins, const RoiSampling& sampling) {
  const Value x = gradient.builder().full(gradient.dtype(), shape, 0);
  batch = checked_batch(x, boxes, batch, bins);
  const SideSamples down = sample_side(boxes, 0, x.dim(2), bins, sampling);
  const SideSamples across = sample_side(boxes, 1, x.dim(3), bins, sampling);
  gradient = with_shape(gradient, {boxes.dim(0), x.dim(1), bins.counts[0], bins.counts[1]},
                        "the gradient");
  const Value terms =
      unsqueeze(channels_last(widen(gradient)), {kFirstPointAxis, kFirstPointAxis + 1});
  const Value count = unsqueeze(cast(down.count * across.count, terms.dtype()), {-1});
  const Value spread = spread_over_taps(terms / maximum(count, 1), {down.taps, across.taps}, batch,
                                        channels_last(x).shape());
  return channels_first(cast(spread, x.dtype()));
}

Value crop_and_resize(Value x, Value boxes, Value batch, const Shape& sizes,
                      Interpolation interpolation, double extrapolation) {
  batch = squeeze(checked_batch(x, boxes, batch, {{1, 1}}), {kFirstPointAxis, kFirstPointAxis + 1});
  std::vector<Taps> taps;
  Value is_covered = x.builder().scalar(DType::kBool, true);
  for (const int64_t side : {0, 1}) {
    const Expr size = x.dim(2 + side);
    const Value ends = cast(boxes, DType::kF64) * cast(x.builder().dim(size - 1), DType::kF64);
    const Value start = per_region(slice_at(ends, 1, side));
    const Value end = per_region(slice_at(ends, 1, 2 + side));
    const Value i = counting(ends, kFirstBinAxis + side, sizes[side]);
    const Value last = cast(x.builder().dim(sizes[side] - 1), DType::kF64);
    Value coordinates =
        squeeze(select(last > 0, (start * (last - i) + end * i) / last, (start + end) / 2),
                {kFirstPointAxis, kFirstPointAxis + 1});
    is_covered = is_covered & is_inside(coordinates, size);
    if (interpolation == Interpolation::kNearest) coordinates = round_half_away(coordinates);
    taps.push_back(padded_taps(coordinates, {interpolation}, size, Outside::kEdge));
    taps.back().weight = cast(taps.back().weight, x.dtype());
  }
  const Value crops = reduce_sum(weighted_taps(channels_last(x), taps, batch), {0, 1});
  return channels_first(select(unsqueeze(is_covered, {-1}), crops, extrapolation));
}

Value roi_max_pool(Value x, Value boxes, Value batch, const RoiBins& bins) {
  ir::Builder& builder = x.builder();
  ir::Values indices{unsqueeze(checked_batch(x, boxes, batch, bins), {-1})};
  Value has_elements = builder.scalar(DType::kBool, true);
  Shape shape{boxes.dim(0), bins.counts[0], bins.counts[1], 1, 1, x.dim(1)};
  for (const int64_t side : {0, 1}) {
    const auto [box_start, box_end] = box_ends(boxes, side, bins);
    const Value start = round_half_away(box_start);
    const Value bin = maximum(round_half_away(box_end) - start + 1, 1) / bins.counts[side];
    const Value i = counting(bin, kFirstBinAxis + side, bins.counts[side]);
    const Value size = cast(builder.dim(x.dim(2 + side)), bin.dtype());
    const Value first = clip(floor(i * bin) + start, 0, size);
    const Value end = clip(ceil((i + 1) * bin) + start, 0, size);
    const Expr most = shape[kFirstPointAxis + side] = largest(end - first);
    // A smaller bin repeats its last element, which leaves its maximum as it is.
    const Value positions = minimum(first + counting(bin, kFirstPointAxis + side, most), end - 1);
    indices.push_back(unsqueeze(clamped_index(positions, x.dim(2 + side)), {-1}));
    has_elements = has_elements & (first < end);
  }
  const Value elements =
      gather(channels_last(x), shape, {0, 0, 0, coordinates_of(shape).back()}, {0, 1, 2}, indices);
  const Value pooled = reduce_max(elements, {kFirstPointAxis, kFirstPointAxis + 1});
  return channels_first(select(squeeze(has_elements, {-1}), pooled, 0));
}

}  // namespace foothill::nn

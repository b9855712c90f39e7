#include "nn/adaptive_pool.h"

#include <algorithm>

#include "nn/pool.h"
#include "nn/window.h"

namespace foothill::nn {
namespace {

using ir::Shape;
using ir::Value;

// The bins along one axis.
struct Bins {
  Expr size;
  Expr count;

  Expr start(const Expr& bin) const { return floor_div(bin * size, count); }
  Expr length(const Expr& bin) const {
    return is_even() ? longest() : ceil_div((bin + 1) * size, count) - start(bin);
  }
  bool is_even() const { return exact_div(size, count).has_value(); }
  Expr longest() const { return ceil_div(is_even() ? size : size + count - 1, count); }
};

class Binning {
 public:
  Binning(ir::Builder& builder, const Shape& sizes, const Shape& counts) : builder_(builder) {
    for (size_t i = 0; i < sizes.size(); ++i) {
      builder.require(is_less(0, sizes[i]) * is_less(0, counts[i]), [&] {
        return Problem{format("it pools between the sizes {} and {}", sizes, counts),
                       "make each at least 1"};
      });
      const Bins& bins = axes_.emplace_back(Bins{sizes[i], max(counts[i], 1)});
      counts_.push_back(counts[i]);
      lengths_.push_back(bins.longest());
    }
  }

  Ints element_axes() const { return ir::axis_range(1 + rank(), 1 + 2 * rank()); }

  // [batch, size..., channels] to [batch, count..., longest..., channels]. A short bin repeats its
  // last element.
  Value windows(Value x) const {
    const Shape shape = joined({{x.dim(0)}, counts_, lengths_, {x.dim(-1)}});
    const Exprs at = coordinates_of(shape);
    Exprs index{at.front()};
    for (int64_t i = 0; i < rank(); ++i) {
      const Expr& bin = at[1 + i];
      index.push_back(axes_[i].start(bin) + min(at[1 + rank() + i], axes_[i].length(bin) - 1));
    }
    index.push_back(at.back());
    return view(x, shape, index);
  }

  Value sums(Value x) const {
    const Shape shape = joined({counts_, lengths_, {1}});
    const Exprs at = coordinates_of(shape);
    Expr is_own = 1;
    for (int64_t i = 0; i < rank(); ++i) {
      if (!axes_[i].is_even()) is_own = is_own * is_less(at[rank() + i], axes_[i].length(at[i]));
    }
    const Value terms =
        is_own == 1 ? windows(x) : select(builder_.iota(shape, is_own) > 0, windows(x), 0);
    return reduce_sum(terms, element_axes());
  }

  // Divides [batch, count..., channels] by the number of elements in each bin.
  Value per_element(Value totals) const {
    const Shape shape = joined({counts_, {1}});
    const Exprs at = coordinates_of(shape);
    Expr elements = 1;
    for (int64_t i = 0; i < rank(); ++i) elements = elements * axes_[i].length(at[i]);
    return totals / cast(builder_.iota(shape, elements), totals.dtype());
  }

  bool are_even() const { return std::ranges::all_of(axes_, &Bins::is_even); }

  // For even bins: [batch, count..., channels] to [batch, size..., channels].
  Value repeated(Value x) const {
    Shape shape = x.shape();
    for (int64_t i = 0; i < rank(); ++i) shape[1 + i] = axes_[i].size;
    Exprs index = coordinates_of(shape);
    for (int64_t i = 0; i < rank(); ++i) index[1 + i] = floor_div(index[1 + i], lengths_[i]);
    return view(x, shape, index);
  }

 private:
  int64_t rank() const { return std::ssize(axes_); }

  ir::Builder& builder_;
  std::vector<Bins> axes_;
  Shape counts_;
  Shape lengths_;
};

}  // namespace

Value adaptive_average_pool(Value x, const Shape& counts) {
  const Binning bins(x.builder(), spatial_shape(x), counts);
  if (std::ranges::all_of(counts, [](const Expr& count) { return count == 1; })) {
    return global_average_pool(x);
  }
  return channels_first(cast(bins.per_element(bins.sums(channels_last(widen(x)))), x.dtype()));
}

Value adaptive_average_pool_gradient(Value gradient, const Shape& sizes) {
  const Shape counts = spatial_shape(gradient);
  const Binning bins(gradient.builder(), sizes, counts);
  const Value shares = bins.per_element(channels_last(widen(gradient)));
  if (bins.are_even()) return channels_first(cast(bins.repeated(shares), gradient.dtype()));
  // Bin i holds element j just when, pooling the other way, bin j holds element i.
  return channels_first(
      cast(Binning(gradient.builder(), counts, sizes).sums(shares), gradient.dtype()));
}

ir::Values adaptive_max_pool(Value x, const Shape& counts) {
  const Shape sizes = spatial_shape(x);
  const Binning bins(x.builder(), sizes, counts);
  const Shape plane = joined({{1}, sizes, {1}});
  const Value positions = x.builder().iota(plane, flatten(coordinates_of(plane), plane));
  const Value windows = bins.windows(channels_last(x));
  return {channels_first(reduce_max(windows, bins.element_axes())),
          channels_first(first_maximum(windows, bins.windows(positions), bins.element_axes()))};
}

}  // namespace foothill::nn

#include "nn/window.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "nn/shape.h"

namespace foothill::nn {
namespace {

using ir::Shape;
using ir::Value;

Ints checked_list(std::string_view name, const Ints& given, size_t length, int64_t least) {
  constexpr int64_t kMost = int64_t{1} << 31;
  Ints list = given.empty() ? Ints(length, least) : given;
  if (list.size() != length) {
    fail(format("{} is {}, of length {}", name, list, list.size()),
         format("give it {} entries, to match the spatial axes of the input", length));
  }
  if (std::ranges::any_of(list, [&](int64_t entry) { return entry < least || entry > kMost; })) {
    fail(format("{} is {}", name, list), format("use values from {} to 2^31", least));
  }
  return list;
}

// Everything but the sizes and the counts.
WindowAxes checked_axes(ir::Builder& builder, size_t rank, const Shape& kernel,
                        const Window& window) {
  if (kernel.size() != rank) {
    fail(format("the kernel is {}, but the input has {} spatial axes", kernel, rank),
         "give the kernel one size for each axis after batch and channels");
  }
  const Ints strides = checked_list("strides", window.strides, rank, 1);
  const Ints dilations = checked_list("dilations", window.dilations, rank, 1);
  const Ints pads = checked_list("pads", window.pads, 2 * rank, 0);
  WindowAxes axes;
  for (size_t i = 0; i < rank; ++i) {
    builder.require(is_less(0, kernel[i]), [&] {
      return Problem{format("the kernel is {}", kernel), "make each of its sizes at least 1"};
    });
    axes.push_back({.kernel = kernel[i],
                    .stride = strides[i],
                    .dilation = dilations[i],
                    .before = pads[i],
                    .after = pads[rank + i]});
  }
  return axes;
}

// Pads just enough for the windows to cover the image.
void share_padding(WindowAxis& axis, const Expr& covered, Padding padding) {
  const Expr total = max(covered - axis.size, 0);
  const Expr smaller = floor_div(total, 2);
  axis.before = padding == Padding::kSameUpper ? smaller : total - smaller;
  axis.after = total - axis.before;
}

Expr covered_by_windows(const WindowAxis& axis) {
  return (axis.count - 1) * axis.stride + axis.span();
}

// The x for which a * x % modulus is 1, by Euclid's algorithm. The two have no common factor.
int64_t modular_inverse(int64_t a, int64_t modulus) {
  int64_t x = 0;
  int64_t next_x = 1;
  for (int64_t rest = modulus, next_rest = a % modulus; next_rest != 0;) {
    x = std::exchange(next_x, x - rest / next_rest * next_x);
    rest = std::exchange(next_rest, rest % next_rest);
  }
  return (x + modulus) % modulus;
}

// Solves `axis.position(window, element) == position`. The solutions are evenly spaced, and this
// gives number `solution`, which may lie outside the windows or the kernel.
std::pair<Expr, Expr> window_and_element(const WindowAxis& axis, const Expr& position,
                                         const Expr& solution) {
  const int64_t common = std::gcd(axis.stride, axis.dilation);
  const int64_t stride = axis.stride / common;
  const int64_t dilation = axis.dilation / common;
  const int64_t inverse = modular_inverse(dilation, stride);
  const Expr target = floor_div(position + axis.before, common);
  const Expr window = dilation * (floor_div(target * inverse, stride) - solution) -
                      (inverse * dilation - 1) / stride * target;
  // No window touches a position between the multiples of the common factor.
  const Expr untouched = mod(position + axis.before, common);
  return {window, mod(target * inverse, stride) + solution * stride + untouched * axis.kernel};
}

}  // namespace

WindowAxes place_windows(ir::Builder& builder, const Shape& sizes, const Shape& kernel,
                         const Window& window) {
  WindowAxes axes = checked_axes(builder, sizes.size(), kernel, window);
  for (size_t i = 0; i < axes.size(); ++i) {
    WindowAxis& axis = axes[i];
    axis.size = sizes[i];
    if (window.padding != Padding::kExplicit) {
      axis.count = ceil_div(axis.size, axis.stride);
      share_padding(axis, covered_by_windows(axis), window.padding);
      continue;
    }
    const Expr padded = axis.before + axis.size + axis.after;
    axis.count = floor_div(padded - axis.span(), axis.stride) + 1;
    if (window.ceil_mode) {
      axis.count = min(ceil_div(padded - axis.span(), axis.stride) + 1,
                       ceil_div(axis.before + axis.size, axis.stride));
      axis.overhang = max(covered_by_windows(axis) - padded, 0);
    }
    builder.require(is_at_most(min(axis.size, 1), axis.count), [&] {
      return Problem{format("a kernel that spans {} does not fit along spatial axis {}, which has "
                            "size {} with its padding",
                            axis.span(), i, padded),
                     "use a larger input, more padding or a smaller kernel"};
    });
    axis.count = builder.settle({max(axis.count, 0)})[0];
  }
  return axes;
}

WindowAxes spread_windows(ir::Builder& builder, const Shape& counts, const Shape& kernel,
                          const Window& window, const Ints& extra, const Exprs& sizes) {
  WindowAxes axes = checked_axes(builder, counts.size(), kernel, window);
  const Ints extras = checked_list("output_padding", extra, axes.size(), 0);
  if (!sizes.empty() && sizes.size() != axes.size()) {
    fail(format("the output shape is {}, but the input has {} spatial axes", sizes, axes.size()),
         "give one size for each axis after batch and channels");
  }
  for (size_t i = 0; i < axes.size(); ++i) {
    WindowAxis& axis = axes[i];
    axis.count = counts[i];
    const Expr covered = covered_by_windows(axis) + extras[i];
    if (sizes.empty() && window.padding == Padding::kExplicit) {
      axis.size = covered - axis.before - axis.after;
    } else {
      axis.size = sizes.empty() ? axis.count * axis.stride : sizes[i];
      share_padding(axis, covered, window.padding);
    }
    axis.size = builder.settle({checked_size(builder, axis.size, "the size of the output")})[0];
  }
  return axes;
}

Shape each(const WindowAxes& axes, Expr WindowAxis::* field) {
  Shape shape;
  for (const WindowAxis& axis : axes) shape.push_back(axis.*field);
  return shape;
}

Exprs joined(std::initializer_list<Exprs> parts) {
  Exprs whole;
  for (const Exprs& part : parts) whole.insert(whole.end(), part.begin(), part.end());
  return whole;
}

Shape spatial_shape(Value image, std::string_view name) {
  if (image.rank() < 3) {
    fail(format("{} is {}, which has no spatial axis", name, image), "give it rank 3 or more");
  }
  const Shape shape = image.shape();
  return {shape.begin() + 2, shape.end()};
}

Value channels_last(Value image) {
  Ints order = ir::axis_range(0, image.rank());
  std::rotate(order.begin() + 1, order.begin() + 2, order.end());
  return transpose(image, order);
}

Value channels_first(Value image) {
  Ints order = ir::axis_range(0, image.rank());
  std::rotate(order.begin() + 1, order.end() - 1, order.end());
  return transpose(image, order);
}

Shape windows_shape(const Expr& batch, const WindowAxes& axes, const Expr& channels) {
  return joined(
      {{batch}, each(axes, &WindowAxis::count), each(axes, &WindowAxis::kernel), {channels}});
}

Ints kernel_axes(const WindowAxes& axes) {
  return ir::axis_range(1 + std::ssize(axes), 1 + 2 * std::ssize(axes));
}

Value extract_windows(Value x, const WindowAxes& axes, Scalar fill) {
  Shape padded = x.shape();
  bool is_shifted = false;
  for (size_t i = 0; i < axes.size(); ++i) {
    is_shifted |= axes[i].before != 0;
    padded[i + 1] = axes[i].before + axes[i].size + axes[i].after + axes[i].overhang;
  }
  // Padding once, apart from the windows, keeps bounds tests out of the inner loops.
  if (is_shifted || padded != x.shape()) {
    Exprs index = coordinates_of(padded);
    for (size_t i = 0; i < axes.size(); ++i) index[i + 1] = index[i + 1] - axes[i].before;
    x = padded_view(x, padded, index, x.builder().scalar(x.dtype(), fill));
  }
  const Shape shape = windows_shape(x.dim(0), axes, x.dim(-1));
  const Exprs at = coordinates_of(shape);
  Exprs index{at.front()};
  for (size_t i = 0; i < axes.size(); ++i) {
    index.push_back(axes[i].before + axes[i].position(at[1 + i], at[1 + axes.size() + i]));
  }
  index.push_back(at.back());
  return view(x, shape, index);
}

Value overlap_add(Value windows, const WindowAxes& axes) {
  // Each element of the image collects its own terms, so nothing scatters.
  const int64_t rank = std::ssize(axes);
  Shape terms;
  for (const WindowAxis& axis : axes) {
    terms.push_back(ceil_div(axis.kernel, axis.stride / std::gcd(axis.stride, axis.dilation)));
  }
  const Shape shape =
      joined({{windows.dim(0)}, each(axes, &WindowAxis::size), terms, {windows.dim(-1)}});
  const Exprs at = coordinates_of(shape);
  Exprs index = at;
  for (int64_t i = 0; i < rank; ++i) {
    std::tie(index[1 + i], index[1 + rank + i]) =
        window_and_element(axes[i], at[1 + i], at[1 + rank + i]);
  }
  const Value zero = windows.builder().scalar(windows.dtype(), 0);
  return reduce_sum(padded_view(windows, shape, index, zero),
                    ir::axis_range(1 + rank, 1 + 2 * rank));
}

}  // namespace foothill::nn

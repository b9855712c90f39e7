// PyTorch's subscripts by tensors, and its strided views.
#include <algorithm>
#include <numeric>

#include "nn/scatter.h"
#include "nn/shape.h"
#include "ops/ge/common.h"

namespace foothill::ops::ge {
namespace {

using ir::Shape;

constexpr nn::Negative kFromEnd = nn::Negative::kCountsFromEnd;

// x[..., i, ..., j, ...]. As in NumPy, the indices' common shape takes the place of their axes if
// those are next to each other, and otherwise comes first.
class Subscript {
 public:
  // `mask` marks the axes that have an index. If it is empty, they are the first ones.
  Subscript(Value x, const Values& indices, Ints mask) : x_(x) {
    if (mask.empty()) mask.assign(indices.size(), 1);
    Ints axes;
    for (int64_t axis = 0; axis < std::ssize(mask); ++axis) {
      if (mask[axis] != 0) axes.push_back(axis);
    }
    if (indices.empty() || axes.size() != indices.size() || std::ssize(mask) > x.rank()) {
      fail(format("{} has {} indices, for the axes marked in {}", x, indices.size(), mask),
           "give at least one index, and mark one axis for each");
    }
    Shape common;
    for (const Value index : indices) common = broadcast_shapes(x.builder(), common, index.shape());
    for (const Value index : indices)
      indices_.push_back(broadcast_to(cast(index, DType::kI64), common));

    order_ = ir::axis_range(0, x.rank());
    if (axes.back() - axes.front() + 1 == std::ssize(axes)) {
      first_ = axes.front();
    } else {
      std::erase_if(order_, [&](int64_t axis) { return std::ranges::binary_search(axes, axis); });
      order_.insert(order_.begin(), axes.begin(), axes.end());
    }
  }

  Value read() const { return nn::take_jointly(transpose(x_, order_), indices_, first_, kFromEnd); }

  Value write(Value values, bool accumulate) const {
    const Shape shape = read().shape();
    // Leading axes of size 1 are dropped, as in an assignment in Python.
    const int64_t extra = values.rank() - std::ssize(shape);
    if (extra > 0) values = squeeze(values, ir::axis_range(0, extra));
    const Value result =
        nn::scatter_nd(transpose(x_, order_), nn::stack(indices_, -1), broadcast_to(values, shape),
                       accumulate ? nn::Combiner(Op::kAdd) : std::nullopt, kFromEnd, first_);
    Ints back(order_.size());
    for (int64_t axis = 0; axis < x_.rank(); ++axis) back[order_[axis]] = axis;
    return transpose(result, back);
  }

 private:
  Value x_;
  Values indices_;
  Ints order_;  // Of the axes of x, which puts the indexed ones together.
  int64_t first_ = 0;
};

// Elements of a tensor, taken as a vector.
struct Strided {
  Shape shape;
  Exprs strides;
  Expr offset;

  Expr position() const {
    const Exprs at = coordinates_of(shape);
    return std::inner_product(at.begin(), at.end(), strides.begin(), offset);
  }
};

Strided strided_in(Value x, Value size, Value stride, Value offset) {
  ir::Builder& builder = x.builder();
  Strided view{nn::checked_sizes(builder, as_sizes(size), "the size"),
               nn::checked_sizes(builder, as_sizes(stride), "the stride"),
               nn::checked_size(builder, as_size(offset, "the offset"), "the offset")};
  if (view.strides.size() != view.shape.size()) {
    fail(format("there are {} sizes and {} strides", view.shape.size(), view.strides.size()),
         "give one of each for every axis");
  }
  Expr last = view.offset;
  for (size_t axis = 0; axis < view.shape.size(); ++axis) {
    last = last + (view.shape[axis] - 1) * view.strides[axis];
  }
  builder.require(either(is_less(last, x.count()), is_equal(product(view.shape), 0)), [&] {
    return Problem{format("a view with sizes {}, strides {} and offset {} is out of range for {}",
                          view.shape, view.strides, view.offset, x),
                   "keep its last element inside the tensor"};
  });
  return view;
}

Value as_strided(Value x, Value size, Value stride, Value offset) {
  const Strided part = strided_in(x, size, stride, offset);
  return view(reshape(x, {x.count()}), part.shape, {part.position()});
}

// The most elements that are known to lie together, in pieces into which `count` of them divide.
int64_t piece_size(const Strided& part, const Expr& count) {
  if (part.shape.empty() || part.strides.back() != 1) return 1;
  Exprs multiples = part.strides;
  multiples.back() = part.shape.back();
  multiples.insert(multiples.end(), {part.offset, count});
  int64_t size = 0;
  for (const Expr& multiple : multiples) {
    size = std::gcd(size, multiple.offset());
    for (const Term& term : multiple.terms()) size = std::gcd(size, term.coefficient);
  }
  return std::max<int64_t>(size, 1);
}

Value view_copy(Value dst, Value dst_size, Value dst_stride, Value dst_offset, Value src,
                Value src_size, Value src_stride, Value src_offset) {
  ir::Builder& builder = dst.builder();
  const Value values = as_strided(src, src_size, src_stride, src_offset);
  Strided target = strided_in(dst, dst_size, dst_stride, dst_offset);
  const Expr count = builder.require_equal(product(target.shape), values.count(), [&] {
    return Problem{format("dst_size is {}, but src_size is {}", target.shape, values.shape()),
                   "give both the same number of elements"};
  });
  const int64_t piece = piece_size(target, dst.count());
  if (piece > 1) {
    target.shape.back() = floor_div(target.shape.back(), piece);
    target.strides.back() = piece;
  }
  const Expr pieces = floor_div(count, piece);
  const Value positions = builder.iota(target.shape, floor_div(target.position(), piece));
  const Value result = nn::scatter_slices(
      reshape(dst, {floor_div(dst.count(), piece), piece}), reshape(positions, {pieces}),
      reshape(values, {pieces, piece}), 0, {}, nn::Negative::kIsOutside);
  return reshape(result, dst.shape());
}

void define_subscripts(OpList& ops) {
  define_unary(
      ops, "IndexByTensor", "selection.h",
      "NumPy's x[i, :, j]. `indices_mask` marks the axes that `indices` are for, by default "
      "the first ones. A negative index counts from the end.")
      .dynamic_input("indices", kIndices)
      .attr("indices_mask", Ints{})
      .lower([](Value x, const Values& indices, const Ints& mask) {
        return Subscript(x, indices, mask).read();
      });
  define_unary(ops, "Index", kExperimentOps,
               "IndexByTensor with the mask in `indexed_sizes`, as PyTorch's adapter passes it. "
               "`indexed_strides` follows from the shapes, and is not read.")
      .input("indexed_sizes", kIndices)
      .input("indexed_strides", kIndices)
      .dynamic_input("indices", kIndices)
      .lower([](Value x, Value mask, Value /*indexed_strides*/, const Values& indices) {
        return Subscript(x, indices, require_ints(mask)).read();
      });
  define(
      ops, "IndexPutV2", kExperimentOps,
      "Assigns `value` to the elements of x that Index would read, or with `accumulate` adds it.")
      .input("x")
      .input("value")
      .input("indexed_sizes", kIndices)
      .input("indexed_strides", kIndices)
      .dynamic_input("indices", kIndices)
      .output("x")
      .attr("accumulate", false)
      .lower([](Value x, Value value, Value mask, Value /*indexed_strides*/, const Values& indices,
                bool accumulate) {
        return Subscript(x, indices, require_ints(mask)).write(value, accumulate);
      });
  define(
      ops, "IndexPut", kMatrixOps,
      "x1 with x2 assigned or added at `indices`, which are along the first axis as in PyTorch's "
      "index_put with one index (unconfirmed).")
      .input("x1")
      .input("x2")
      .output("y")
      .required_attr<Ints>("indices")
      .attr("accumulate", 0)
      .lower([](Value x, Value values, const Ints& indices, int64_t accumulate) {
        return Subscript(x, {x.builder().ints(indices)}, {}).write(values, accumulate != 0);
      });
}

void define_views(OpList& ops) {
  define_unary(ops, "AsStrided", kTransformationOps,
               "A copy of PyTorch's as_strided view of x. A view that leaves x is an error.")
      .input("size", kIndices)
      .input("stride", kIndices)
      .input("storage_offset", kIndices)
      .lower(as_strided);
  define(ops, "ViewCopy", kArrayOps, "Copies an AsStrided view of `src` into one of `dst`.")
      .input("dst")
      .input("dst_size", kIndices)
      .input("dst_stride", kIndices)
      .input("dst_storage_offset", kIndices)
      .input("src")
      .input("src_size", kIndices)
      .input("src_stride", kIndices)
      .input("src_storage_offset", kIndices)
      .output("dst")
      .lower(view_copy);
}

const OpFamily kSubscripts([](OpList& ops) {
  define_subscripts(ops);
  define_views(ops);
});

}  // namespace
}  // namespace foothill::ops::ge

// Tensors that are made from sizes, and arithmetic on shapes.
#include <algorithm>

#include "graph/ge_types.h"
#include "nn/sequence.h"
#include "nn/shape.h"
#include "ops/ge/common.h"

namespace foothill::ops::ge {
namespace {

using ir::Shape;

constexpr int64_t kGeInt32 = 3;

Shape shape_in(Value sizes, std::string_view name) {
  return nn::checked_sizes(sizes.builder(), as_sizes(sizes), name);
}

Values broadcast_gradient_axes(Value x1, Value x2) {
  ir::Builder& builder = x1.builder();
  const Shape first = shape_in(x1, "x1");
  const Shape second = shape_in(x2, "x2");
  const size_t rank = broadcast_shapes(builder, first, second).size();
  const auto unit_axes = [&](const Shape& shape) {
    Ints axes = ir::axis_range(0, static_cast<int64_t>(rank - shape.size()));
    for (size_t i = 0; i < shape.size(); ++i) {
      if (require_static(builder, is_equal(shape[i], 1)) != 0) {
        axes.push_back(static_cast<int64_t>(rank - shape.size() + i));
      }
    }
    return axes;
  };
  Ints axes1 = unit_axes(first);
  Ints axes2 = unit_axes(second);
  if (first.size() == second.size() && axes1 == axes2) axes1 = axes2 = {};
  return {builder.ints(axes1, x1.dtype()), builder.ints(axes2, x1.dtype())};
}

Values concat_offsets(Value concat_dim, const Values& shapes, int64_t count) {
  check_count("N", count, shapes.size(), "inputs");
  if (shapes.empty()) return {};
  ir::Builder& builder = concat_dim.builder();
  const Shape first = shape_in(shapes[0], "x");
  const int64_t axis = ir::normalize_axis(single_axis(concat_dim), std::ssize(first));
  Exprs offset(first.size(), 0);
  Values offsets;
  for (const Value sizes : shapes) {
    const Shape shape = shape_in(sizes, "x");
    const auto problem = [&] {
      return Problem{
          format("the shapes {} and {} cannot be joined along axis {}", first, shape, axis),
          "make them agree along the other axes"};
    };
    builder.require(shape.size() == first.size() ? 1 : 0, problem);
    for (int64_t other = 0; other < std::ssize(shape); ++other) {
      if (other != axis) builder.require_equal(shape[other], first[other], problem);
    }
    offsets.push_back(builder.dims(offset, sizes.dtype()));
    offset[axis] = offset[axis] + shape[axis];
  }
  return offsets;
}

void define_fills(OpList& ops) {
  define(ops, "Empty", kArrayOps, "A tensor of `shape`. It holds zeros, whatever `init` says.")
      .input("shape", kIndices)
      .output("y")
      .attr("dtype", kGeInt32)
      .attr("init", false)
      .lower([](Value shape, int64_t dtype, bool /*init*/) {
        return shape.builder().full(graph::require_dtype_from_ge(dtype),
                                    shape_in(shape, "the shape"), 0);
      });
  define(ops, "FillV2", kPadOps, "A float32 tensor of the shape `dims`, full of `value`.")
      .input("dims", kIntegers)
      .output("y")
      .attr("value", 0.0)
      .lower([](Value dims, double value) {
        return dims.builder().full(DType::kF32, shape_in(dims, "dims"), value);
      });
  define_unary(ops, "Fills", kElewiseOps, "A tensor like x, full of `value`.")
      .required_attr<double>("value")
      .lower([](Value x, double value) {
        return broadcast_to(cast(x.builder().scalar(DType::kF64, value), x.dtype()), x.shape());
      });
  define(ops, "LinSpace", "random_ops.h",
         "`num` numbers evenly spaced from `start` to `stop`, inclusive.")
      .input("start", kFloats)
      .input("stop", kFloats)
      .input("num", kIndices)
      .output("output")
      .lower([](Value start, Value stop, Value count) {
        check_same_type(start, stop);
        return nn::linear_space(start, stop,
                                nn::checked_size(start.builder(), as_size(count, "num"), "num"));
      });
}

void define_shape_arithmetic(OpList& ops) {
  define(ops, "BroadcastArgs", kArrayOps, "The shape that two shapes broadcast to.")
      .input("x1", kIndices)
      .input("x2", kIndices)
      .output("y")
      .lower([](Value x1, Value x2) {
        const Shape first = shape_in(x1, "x1");
        return x1.builder().dims(broadcast_shapes(x1.builder(), first, shape_in(x2, "x2")),
                                 x1.dtype());
      });
  define(ops, "BroadcastGradientArgs", kArrayOps,
         "For each of two shapes, the axes of their broadcast over which its gradient is summed: "
         "those that it lacks or has of size 1. As in TensorFlow, equal shapes give none.")
      .input("x1", kIndices)
      .input("x2", kIndices)
      .output("y1")
      .output("y2")
      .lower(broadcast_gradient_axes);
  define(ops, "ConcatOffset", kSplitOps,
         "Where tensors of the shapes x start, once they are joined along `concat_dim`.")
      .input("concat_dim", kIndices)
      .dynamic_input("x", kIndices)
      .dynamic_output("y")
      .required_attr<int64_t>("N")
      .lower(concat_offsets);
}

const OpFamily kSizes([](OpList& ops) {
  define_fills(ops);
  define_shape_arithmetic(ops);
});

}  // namespace
}  // namespace foothill::ops::ge

// Pooling by the maximum, and its gradients.
#include <array>

#include "graph/ge_types.h"
#include "nn/shape.h"
#include "ops/ge/pool_window.h"

namespace foothill::ops::ge {
namespace {

// Choosing again is cheaper than a search for y, and is shared with a forward pass that has
// indices.
Value gradient_of(const PoolWindow& pool, Value x, Value y, Value gradient) {
  nn::with_shape(y, gradient.shape(), "the pooled tensor");
  return pool.maximum_gradient(x, gradient, pool.choices(x));
}

Value max_pool(const OpContext& context, Value x, const Ints& ksize, const Ints& strides,
               const std::string& padding, const std::string& data_format) {
  return PoolWindow(context, "x", {2, data_format, ksize, strides, padding}).maximum(x);
}

DType numbered_index_type(int64_t number, std::string_view name) {
  return index_type(graph::require_dtype_from_ge(number), name);
}

// ---- Indices as PyTorch has them: within one channel -------------------------------------------

// Here the lists are always [1, height, width, 1].
PoolWindow pytorch_window(const OpContext& context, const Ints& ksize, const Ints& strides,
                          const Ints& pads, const Ints& dilation, bool ceil_mode) {
  const ImageLayout lists("NHWC", 2);
  const int64_t unused_pad = !pads.empty() && pads[0] == 0 ? 0 : 1;
  return {context,
          "x",
          {.data_format = "NCHW",
           .ksize = lists.spatial(ksize, "ksize"),
           .strides = lists.spatial(strides, "strides"),
           .pads = lists.spatial(pads, "pads", unused_pad),
           .ceil_mode = ceil_mode,
           .dilations = lists.spatial(dilation, "dilation")}};
}

Values with_choices(const PoolWindow& pool, Value x, int64_t dtype) {
  return {pool.maximum(x), cast(pool.choices(x), numbered_index_type(dtype, "dtype"))};
}

OpBuilder with_pytorch_window(OpBuilder op) {
  return with_kernel(op)
      .required_attr<Ints>("pads")
      .attr("dtype", 3)
      .attr("dilation", Ints(4, 1))
      .attr("ceil_mode", false);
}

void define_pytorch_forms(OpList& ops) {
  with_pytorch_window(
      define_unary(ops, "MaxPoolWithArgmaxV1", kPoolingOps,
                   "The maximum of each window of an NCHW image and, following PyTorch, its index "
                   "in the flattened channel, whose DataType number is `dtype`. All four lists are "
                   "[1, height, width, 1].",
                   kFloats))
      .output("argmax")
      .lower([](const OpContext& context, Value x, const Ints& ksize, const Ints& strides,
                const Ints& pads, int64_t dtype, const Ints& dilation, bool ceil_mode) {
        return with_choices(pytorch_window(context, ksize, strides, pads, dilation, ceil_mode), x,
                            dtype);
      });
  with_pytorch_window(define_unary(ops, "MaxPoolGradWithArgmaxV1", kPoolingOps,
                                   "The gradient of MaxPoolWithArgmaxV1, from its `argmax`.",
                                   kFloats))
      .input("grad", kFloats)
      .input("argmax", kIndices | DTypeSet{DType::kU16})
      .lower([](const OpContext& context, Value x, Value gradient, Value argmax, const Ints& ksize,
                const Ints& strides, const Ints& pads, int64_t dtype, const Ints& dilation,
                bool ceil_mode) {
        return pytorch_window(context, ksize, strides, pads, dilation, ceil_mode)
            .scattered_gradient(x, gradient, cast(argmax, numbered_index_type(dtype, "dtype")));
      });
  with_kernel(define_unary(ops, "MaxPool3DWithArgmaxV2", kPoolingOps,
                           "MaxPoolWithArgmaxV1 in three dimensions. Each list has three entries.",
                           kFloats))
      .output("argmax")
      .required_attr<Ints>("pads")
      .attr("dilation", Ints(3, 1))
      .attr("ceil_mode", false)
      .attr("data_format", "NCDHW")
      .attr("dtype", 3)
      .lower([](const OpContext& context, Value x, const Ints& ksize, const Ints& strides,
                const Ints& pads, const Ints& dilation, bool ceil_mode,
                const std::string& data_format, int64_t dtype) {
        const PoolWindow pool(
            context, "x",
            {3, data_format, ksize, strides, "CALCULATED", pads, ceil_mode, dilation});
        return with_choices(pool, x, dtype);
      });
}

// ---- Indices as TensorFlow has them: within one image ------------------------------------------

// The index of position p of channel c is p * step + c * channel_step.
struct ImageIndexing {
  ImageIndexing(const ImageLayout& layout, Value x) {
    const ir::Shape shape = layout.read(x, "x").shape();
    const ir::Shape channels{1, shape[1], 1, 1};
    const Expr channel_step = layout.is_standard() ? shape[2] * shape[3] : 1;
    step = x.builder().dim(layout.is_standard() ? 1 : shape[1]);
    channel_start =
        layout.write(x.builder().iota(channels, coordinates_of(channels)[1] * channel_step));
  }

  Value step;
  Value channel_start;
};

void define_tensorflow_forms(OpList& ops) {
  constexpr int64_t kDeviceMask = 7;
  with_kernel(define_unary(ops, "MaxPoolWithArgmax", kPoolingOps,
                           "MaxPool and, following TensorFlow, the index of each maximum in its "
                           "flattened image. That is int64, or int32 if `Targmax` is 3. The lists "
                           "are [1, height, width, 1].",
                           kNumbers))
      .output("argmax")
      .required_attr<std::string>("padding")
      .attr("Targmax", kDeviceMask)
      .lower([](const OpContext& context, Value x, const Ints& ksize, const Ints& strides,
                const std::string& padding, int64_t type) -> Values {
        const PoolWindow pool(context, "x", {2, "NHWC", ksize, strides, padding});
        const ImageIndexing image(pool.layout(), x);
        const Value index = cast(pool.choices(x), DType::kI64) * image.step + image.channel_start;
        return {pool.maximum(x),
                type == kDeviceMask ? index : cast(index, numbered_index_type(type, "Targmax"))};
      });
  with_kernel(define_unary(ops, "MaxPoolGradWithArgmax", kPoolingOps,
                           "The gradient of MaxPoolWithArgmax, from its `argmax`.", kNumbers))
      .input("grad", kNumbers)
      .input("argmax", kIndices)
      .required_attr<std::string>("padding")
      .lower([](const OpContext& context, Value x, Value gradient, Value argmax, const Ints& ksize,
                const Ints& strides, const std::string& padding) {
        const PoolWindow pool(context, "x", {2, "NHWC", ksize, strides, padding});
        const ImageIndexing image(pool.layout(), x);
        return pool.maximum_gradient(
            x, gradient, (cast(argmax, DType::kI64) - image.channel_start) / image.step);
      });
}

// ---- Without indices ---------------------------------------------------------------------------

OpBuilder define_gradient(OpList& ops, std::string_view type, std::string_view forward,
                          const std::array<std::string_view, 4>& ports) {
  return define(
             ops, type, kPoolingOps,
             format("The gradient of {}, which goes to the first maximum of each window.", forward))
      .input(ports[0], kNumbers)
      .input(ports[1], kNumbers)
      .input(ports[2], kNumbers)
      .output(ports[3]);
}

const OpFamily kMaxPools([](OpList& ops) {
  with_padding_name(
      define_unary(ops, "MaxPool", kPoolingOps,
                   "The maximum of each window. `padding` is SAME or VALID. The lists are in the "
                   "order of `data_format`, and so is `x` unless it has a format of its own.",
                   kNumbers))
      .lower(max_pool);
  define_unary(ops, "MaxPoolV2", kPoolingOps, "MaxPool with `ksize` and `strides` as inputs.",
               kNumbers)
      .input("ksize", kIndices)
      .input("strides", kIndices)
      .required_attr<std::string>("padding")
      .attr("data_format", "NHWC")
      .lower([](const OpContext& context, Value x, Value ksize, Value strides,
                const std::string& padding, const std::string& data_format) {
        return max_pool(context, x, require_ints(ksize), require_ints(strides), padding,
                        data_format);
      });
  with_padding_mode(define_unary(ops, "MaxPoolV3", kPoolingOps,
                                 "MaxPool. `pads` (top, bottom, left, right) and `ceil_mode` count "
                                 "only if `padding_mode` is CALCULATED.",
                                 kNumbers))
      .lower([](const OpContext& context, Value x, const Ints& ksize, const Ints& strides,
                const std::string& padding, const Ints& pads, const std::string& data_format,
                bool is_global, bool ceil_mode) {
        return PoolWindow(
                   context, "x",
                   {2, data_format, ksize, strides, padding, pads, ceil_mode, {1}, is_global})
            .maximum(x);
      });
  with_kernel(
      define_unary(ops, "MaxPool3D", kPoolingOps,
                   "MaxPool in three dimensions. `pads` and `ceil_mode`, where 1 rounds up, "
                   "count only if `padding` is CALCULATED.",
                   kFloats))
      .required_attr<std::string>("padding")
      .attr("pads", Ints(6, 0))
      .attr("dilation", Ints(5, 1))
      .attr("ceil_mode", 0)
      .attr("data_format", "NDHWC")
      .lower([](const OpContext& context, Value x, const Ints& ksize, const Ints& strides,
                const std::string& padding, const Ints& pads, const Ints& dilation,
                int64_t ceil_mode, const std::string& data_format) {
        return PoolWindow(context, "x",
                          {3, data_format, ksize, strides, padding, pads, ceil_mode != 0, dilation})
            .maximum(x);
      });

  with_padding_name(define_gradient(ops, "MaxPoolGrad", "MaxPool", {"x1", "x2", "grad", "y"}))
      .lower([](const OpContext& context, Value x, Value y, Value gradient, const Ints& ksize,
                const Ints& strides, const std::string& padding, const std::string& data_format) {
        const PoolWindow pool(context, "x1", {2, data_format, ksize, strides, padding});
        return gradient_of(pool, x, y, gradient);
      });
  with_padding_mode(define_gradient(ops, "MaxPoolV3Grad", "MaxPoolV3",
                                    {"orig_input", "orig_output", "grad", "out_grad"}))
      .lower([](const OpContext& context, Value x, Value y, Value gradient, const Ints& ksize,
                const Ints& strides, const std::string& padding, const Ints& pads,
                const std::string& data_format, bool is_global, bool ceil_mode) {
        const PoolWindow pool(
            context, "orig_input",
            {2, data_format, ksize, strides, padding, pads, ceil_mode, {1}, is_global});
        return gradient_of(pool, x, y, gradient);
      });
  with_kernel(
      define_gradient(ops, "MaxPool3DGrad", "MaxPool3D", {"orig_x", "orig_y", "grads", "y"}))
      .attr("padding", "SAME")
      .required_attr<Ints>("pads")
      .attr("data_format", "NDHWC")
      .lower([](const OpContext& context, Value x, Value y, Value gradient, const Ints& ksize,
                const Ints& strides, const std::string& padding, const Ints& pads,
                const std::string& data_format) {
        const PoolWindow pool(context, "orig_x", {3, data_format, ksize, strides, padding, pads});
        return gradient_of(pool, x, y, gradient);
      });

  define_pytorch_forms(ops);
  define_tensorflow_forms(ops);
});

}  // namespace
}  // namespace foothill::ops::ge

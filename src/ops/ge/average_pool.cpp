// Pooling by the mean, pooling to a given size, and their gradients.
#include "nn/adaptive_pool.h"
#include "ops/ge/pool_window.h"

namespace foothill::ops::ge {
namespace {

using ir::Shape;

Value average_along_last_axis(Value x, int64_t ksize, int64_t stride, const Ints& pads,
                              bool ceil_mode, bool counts_padding) {
  if (x.rank() < 2) fail(format("x is {}", x), "give it rank 2 or more");
  Shape shape = x.shape();
  const Shape channels(shape.begin() + 1, shape.end() - 1);
  const Value y =
      nn::average_pool(reshape(x, {shape.front(), product(channels), shape.back()}), {ksize},
                       {.strides = {stride}, .pads = window_pads(pads, 1), .ceil_mode = ceil_mode},
                       {counts_padding});
  shape.back() = y.dim(-1);
  return reshape(y, shape);
}

Value caffe_pool(const OpContext& context, Value x, int64_t mode, bool is_global,
                 const Ints& window, const Ints& stride, const Ints& pad, const Ints& dilation,
                 int64_t rounds_down, const std::string& data_format) {
  if (mode != 0 && mode != 1) fail_choice("mode", format("{}", mode), "0 (maximum) or 1 (mean)");
  if (dilation.size() != 4 || dilation[0] != dilation[1] || dilation[2] != dilation[3]) {
    fail(format("dilation is {}", dilation), "give the height's twice, and then the width's twice");
  }
  const PoolWindow pool(context, "x",
                        {.data_format = data_format,
                         .ksize = window,
                         .strides = stride,
                         .pads = pad,
                         .ceil_mode = rounds_down == 0,
                         .dilations = {dilation[0], dilation[2]},
                         .is_global = is_global});
  if (plain_type(x.dtype()) == DType::kI8) x = cast(x, DType::kI32);
  return mode == 0 ? pool.maximum(x) : pool.average(x, {.counts_padding = true});
}

Shape bin_counts(const Ints& size) {
  if (size.size() != 1 && size.size() != 2) {
    fail(format("output_size is {}", size), "give a height and a width");
  }
  return {size.front(), size.back()};
}

// The adaptive pools also take one image without a batch axis, as PyTorch does.
class AdaptiveImages {
 public:
  AdaptiveImages(const OpContext& context, std::string_view port, Value x)
      : is_single_(x.rank() == 3),
        layout_(context.input_format(port), "NCHW", 2),
        batch_(layout_.read(is_single_ ? unsqueeze(x, {0}) : x, port)) {}

  Value batch() const { return batch_; }
  Value write(Value y) const {
    return is_single_ ? squeeze(layout_.write(y), {0}) : layout_.write(y);
  }
  Shape sizes_in(Ints shape, std::string_view name) const {
    if (is_single_) shape.insert(shape.begin(), 1);
    const Shape standard = layout_.read_shape(batch_.builder().ints(shape), name);
    batch_.builder().require(
        is_equal(standard[0], batch_.dim(0)) * is_equal(standard[1], batch_.dim(1)), [&] {
          return Problem{
              format("{} has another batch size or other channels than the gradient", name),
              "give the shape of the tensor that was pooled"};
        });
    return {standard[2], standard[3]};
  }

 private:
  bool is_single_;
  ImageLayout layout_;
  Value batch_;
};

void define_adaptive(OpList& ops) {
  define_unary(ops, "AdaptiveAvgPool2d", kPoolingOps,
               "The means of bins that cover an image, NCHW by default, and number `output_size`.",
               kFloats)
      .required_attr<Ints>("output_size")
      .lower([](const OpContext& context, Value x, const Ints& size) {
        const AdaptiveImages images(context, "x", x);
        return images.write(nn::adaptive_average_pool(images.batch(), bin_counts(size)));
      });
  define(ops, "AdaptiveAvgPool2dGrad", kPoolingOps, "The gradient of AdaptiveAvgPool2d.")
      .input("input_grad", kFloats)
      .output("output_grad")
      .required_attr<Ints>("orig_input_shape")
      .lower([](const OpContext& context, Value gradient, const Ints& shape) {
        const AdaptiveImages images(context, "input_grad", gradient);
        return images.write(nn::adaptive_average_pool_gradient(
            images.batch(), images.sizes_in(shape, "orig_input_shape")));
      });
  define_unary(ops, "AdaptiveMaxPool2d", kPoolingOps,
               "The maxima of the bins of AdaptiveAvgPool2d and, following PyTorch, their int64 "
               "indices in the flattened channel.",
               kFloats)
      .output("argmax")
      .required_attr<Ints>("output_size")
      .lower([](const OpContext& context, Value x, const Ints& size) -> Values {
        const AdaptiveImages images(context, "x", x);
        const Values pooled = nn::adaptive_max_pool(images.batch(), bin_counts(size));
        return {images.write(pooled[0]), images.write(pooled[1])};
      });
}

OpBuilder define_gradient(OpList& ops, std::string_view forward, std::string_view gradient,
                          std::string_view result) {
  return define(ops, format("{}Grad", forward), kPoolingOps, format("The gradient of {}.", forward))
      .input("orig_input_shape", kIndices)
      .input(gradient, kFloats)
      .output(result);
}

OpBuilder with_volume_window(OpBuilder op) {
  return with_kernel(op)
      .required_attr<Ints>("pads")
      .attr("ceil_mode", false)
      .attr("count_include_pad", true)
      .attr("divisor_override", 0)
      .attr("data_format", "NDHWC");
}

const OpFamily kAveragePools([](OpList& ops) {
  with_padding_name(define_unary(ops, "AvgPool", kPoolingOps,
                                 "The mean of each window of MaxPool, leaving out the padding.",
                                 kFloats))
      .lower([](const OpContext& context, Value x, const Ints& ksize, const Ints& strides,
                const std::string& padding, const std::string& data_format) {
        return PoolWindow(context, "x", {2, data_format, ksize, strides, padding}).average(x, {});
      });
  with_padding_name(define_gradient(ops, "AvgPool", "input_grad", "out_grad"))
      .lower([](const OpContext& context, Value shape, Value gradient, const Ints& ksize,
                const Ints& strides, const std::string& padding, const std::string& data_format) {
        return PoolWindow(context, "input_grad", {2, data_format, ksize, strides, padding})
            .average_gradient(shape, gradient, {});
      });

  with_padding_mode(
      define_unary(ops, "AvgPoolV2", kPoolingOps,
                   "The mean of each window of MaxPoolV3. The padding counts unless `exclusive`; "
                   "what `ceil_mode` adds never does. A `divisor_override` replaces the count.",
                   kFloats))
      .attr("exclusive", true)
      .attr("divisor_override", 0)
      .lower([](const OpContext& context, Value x, const Ints& ksize, const Ints& strides,
                const std::string& padding, const Ints& pads, const std::string& data_format,
                bool is_global, bool ceil_mode, bool exclusive, int64_t divisor) {
        return PoolWindow(
                   context, "x",
                   {2, data_format, ksize, strides, padding, pads, ceil_mode, {1}, is_global})
            .average(x, {!exclusive, divisor});
      });
  with_padding_mode(define_gradient(ops, "AvgPoolV2", "input_grad", "out_grad"))
      .attr("exclusive", true)
      .attr("divisor_override", 0)
      .lower([](const OpContext& context, Value shape, Value gradient, const Ints& ksize,
                const Ints& strides, const std::string& padding, const Ints& pads,
                const std::string& data_format, bool is_global, bool ceil_mode, bool exclusive,
                int64_t divisor) {
        return PoolWindow(
                   context, "input_grad",
                   {2, data_format, ksize, strides, padding, pads, ceil_mode, {1}, is_global})
            .average_gradient(shape, gradient, {!exclusive, divisor});
      });

  with_volume_window(define_unary(ops, "AvgPool3D", kPoolingOps,
                                  "AvgPoolV2 in three dimensions, with explicit `pads`.", kFloats))
      .lower([](const OpContext& context, Value x, const Ints& ksize, const Ints& strides,
                const Ints& pads, bool ceil_mode, bool counts_padding, int64_t divisor,
                const std::string& data_format) {
        return PoolWindow(context, "x",
                          {3, data_format, ksize, strides, "CALCULATED", pads, ceil_mode})
            .average(x, {counts_padding, divisor});
      });
  with_volume_window(define_gradient(ops, "AvgPool3D", "grads", "output"))
      .lower([](const OpContext& context, Value shape, Value gradient, const Ints& ksize,
                const Ints& strides, const Ints& pads, bool ceil_mode, bool counts_padding,
                int64_t divisor, const std::string& data_format) {
        return PoolWindow(context, "grads",
                          {3, data_format, ksize, strides, "CALCULATED", pads, ceil_mode})
            .average_gradient(shape, gradient, {counts_padding, divisor});
      });

  define_unary(ops, "AvgPool1D", kPoolingOps,
               "The mean of each window along the last axis. That of integers is truncated.",
               kNumbers)
      .required_attr<int64_t>("ksize")
      .required_attr<int64_t>("strides")
      .required_attr<Ints>("pads")
      .attr("ceil_mode", false)
      .attr("count_include_pad", false)
      .lower(average_along_last_axis);
  define_unary(ops, "GlobalAveragePool", kPoolingOps,
               "The mean over all spatial axes, which stay with size 1. The channels are first "
               "unless `x` has another format.",
               kFloats)
      .lower([](const OpContext& context, Value x) {
        const ImageLayout layout(context.input_format("x"), "NCHW",
                                 std::ssize(nn::spatial_shape(x)));
        return layout.write(nn::global_average_pool(layout.read(x, "x")));
      });
  define_unary(ops, "Pooling", kPoolingOps,
               "Caffe's pooling. `mode` 0 is the maximum, and 1 the mean with the padding. "
               "`ceil_mode` 0 rounds up and 1 down. int8 gives int32, and a truncated mean.",
               kFloats | DTypeSet{DType::kI8})
      .attr("mode", 0)
      .attr("global_pooling", false)
      .attr("window", Ints{1, 1})
      .attr("stride", Ints{1, 1})
      .attr("pad", Ints(4, 0))
      .attr("dilation", Ints(4, 1))
      .attr("ceil_mode", 0)
      .attr("data_format", "NCHW")
      .lower(caffe_pool);

  define_adaptive(ops);
});

}  // namespace
}  // namespace foothill::ops::ge

// Norms, deviations, running totals and other summaries of a tensor.
#include "nn/statistics.h"

#include <limits>

#include "nn/arithmetic.h"
#include "nn/cumulative.h"
#include "nn/reduction.h"
#include "ops/ge/arithmetic.h"
#include "ops/ge/common.h"

namespace foothill::ops::ge {
namespace {

using nn::or_all_axes;

Value norm(Value x, double p, const Ints& axes, bool keep_dims, double epsilon) {
  // An Int cannot be infinite, so clients give the extremes of int32, also as a Float.
  if (p >= std::numeric_limits<int32_t>::max() || p <= std::numeric_limits<int32_t>::min()) {
    p *= std::numeric_limits<double>::infinity();
  }
  return cast(maximum(nn::lp_norm(widen(x), p, or_all_axes(axes, x), keep_dims), epsilon),
              x.dtype());
}

template <typename Order>
void define_norm(OpList& ops, std::string_view type) {
  define_unary(ops, type, kMathOps,
               "The norm of order `p` along `axes`, or all of them, and at least `epsilon` "
               "(unconfirmed). The extremes of int32 stand for the infinite orders.",
               kFloats)
      .attr("p", Order{2})
      .attr("axes", Ints())
      .attr("keepdim", false)
      .attr("epsilon", 1e-12)
      .lower([](Value x, Order p, const Ints& axes, bool keep_dims, double epsilon) {
        return norm(x, static_cast<double>(p), axes, keep_dims, epsilon);
      });
}

Value mean_with_cast(Value x, Value axes, bool keep_dims, bool noop_with_empty_axes,
                     std::optional<DType> dtype) {
  const Ints listed = require_ints(axes);
  return nn::mean(cast(x, dtype.value_or(x.dtype())),
                  noop_with_empty_axes ? listed : or_all_axes(listed, x), keep_dims);
}

Value bias_gradient(Value x, const std::string& layout) {
  Ints axes = ir::axis_range(0, x.rank());
  axes.erase(axes.begin() + bias_axis(x, layout));
  return reduce_sum(x, axes);
}

Value tensors_equal(Value a, Value b) {
  check_same_type(a, b);
  ir::Builder& builder = a.builder();
  if (a.rank() != b.rank()) return builder.scalar(DType::kBool, false);
  // Comparing what they have in common leaves the sizes free to differ at run time.
  ir::Shape common;
  Value same_shape = builder.scalar(DType::kBool, true);
  for (int64_t axis = 0; axis < a.rank(); ++axis) {
    common.push_back(min(a.dim(axis), b.dim(axis)));
    same_shape = same_shape & equal(builder.dim(a.dim(axis)), builder.dim(b.dim(axis)));
  }
  const Exprs index = coordinates_of(common);
  const Value agree = equal(view(a, common, index), view(b, common, index));
  return same_shape & reduce_min(agree, ir::axis_range(0, a.rank()));
}

void define_sums(OpList& ops) {
  const auto define_over_axes = [&](std::string_view type, std::string_view doc, DTypeSet types,
                                    std::string_view header = kReduceOps) {
    return define_unary(ops, type, header, doc, types)
        .input("axes", kIndices)
        .attr("keep_dims", false);
  };
  define_over_axes("ReduceLogSum",
                   "log(sum(x)) along `axes`. No axes means all, as in ONNX (unconfirmed).",
                   kNumbers | kComplex)
      .lower([](Value x, Value axes, bool keep_dims) {
        return nn::log_sum(x, or_all_axes(require_ints(axes), x), keep_dims);
      });
  define_over_axes("ReduceNansum",
                   "The sum along `axes`, with NaN as 0. No axes means all, as in PyTorch "
                   "(unconfirmed).",
                   kFloats)
      .lower([](Value x, Value axes, bool keep_dims) {
        return reduce_sum(select(nn::is_nan(x), 0, x), or_all_axes(require_ints(axes), x),
                          keep_dims);
      });
  define_over_axes("EuclideanNorm",
                   "sqrt(sum(abs(x)^2)) along `axes`, truncated for integers. No axes reduce "
                   "nothing, as in TensorFlow (unconfirmed).",
                   kNumbers | kComplex)
      .lower([](Value x, Value axes, bool keep_dims) {
        return nn::l2_norm(x, require_ints(axes), keep_dims);
      });
  define_over_axes("ReduceMeanWithCast", "ReduceMean of x, cast first to `dtype` if that is set.",
                   kNumbers | kComplex, "reduce.h")
      .attr("noop_with_empty_axes", true)
      .optional_attr<DType>("dtype")
      .lower(mean_with_cast);
  define_norm<int64_t>(ops, "LpNorm");
  define_norm<double>(ops, "LpNormV2");
  define_unary(ops, "BiasAddGrad", "nn_calculation_ops.h",
               "The sum over every axis but the channels of `data_format`.", kNumbers | kComplex)
      .attr("data_format", "NHWC")
      .lower(bias_gradient);
  define(ops, "TensorEqual", kElewiseOps, "Whether the inputs have the same shape and elements.")
      .input("input_x")
      .input("input_y")
      .output("output_z")
      .lower(tensors_equal);
}

Values deviation_and_mean(Value x, const Ints& listed, int64_t correction, bool keep_dims) {
  const Ints axes = or_all_axes(listed, x);
  const Value mean = nn::mean(widen(x), axes, ir::kKeepDims);
  return {cast(sqrt(nn::variance(x, mean, axes, correction, keep_dims)), x.dtype()),
          cast(keep_dims || axes.empty() ? mean : squeeze(mean, axes), x.dtype())};
}

void define_deviations(OpList& ops) {
  define(ops, "ReduceStd", kReduceOps,
         "The standard deviation and the mean along `dim`, or all axes. `unbiased` divides by one "
         "less than the count.")
      .input("x", kFloats)
      .output("y1")
      .output("y2")
      .attr("dim", Ints())
      .attr("unbiased", true)
      .attr("keepdim", false)
      .lower([](Value x, const Ints& axes, bool unbiased, bool keep_dims) {
        return deviation_and_mean(x, axes, unbiased ? 1 : 0, keep_dims);
      });
  define(ops, "ReduceStdV2", kReduceOps,
         "The standard deviation and the mean along `dim`, or all axes. The divisor is the count "
         "less `correction`. The mean is there to read whatever `is_mean_out` says.")
      .input("x", kFloats)
      .output("std")
      .output("mean")
      .attr("dim", Ints())
      .attr("correction", 1)
      .attr("keepdim", false)
      .attr("is_mean_out", true)
      .lower([](Value x, const Ints& axes, int64_t correction, bool keep_dims, bool) {
        return deviation_and_mean(x, axes, correction, keep_dims);
      });
  define_unary(ops, "ReduceStdWithMean", kReduceOps,
               "The standard deviation from `mean` along `dim`, or all axes, as torchair uses it. "
               "`unbiased` takes `correction` from the count. `invert` gives "
               "1 / sqrt(variance + epsilon) (unconfirmed).",
               kFloats)
      .input("mean", kFloats)
      .attr("dim", Ints())
      .attr("unbiased", true)
      .attr("keepdim", false)
      .attr("invert", false)
      .attr("epsilon", 0.001)
      .attr("correction", 1)
      .lower([](Value x, Value mean, const Ints& axes, bool unbiased, bool keep_dims, bool invert,
                double epsilon, int64_t correction) {
        const Value variance =
            nn::variance(x, mean, or_all_axes(axes, x), unbiased ? correction : 0, keep_dims);
        return cast(invert ? 1 / sqrt(variance + epsilon) : sqrt(variance), x.dtype());
      });
  define(ops, "ReduceStdV2Update", kReduceOps,
         "The variance from `mean` along `dim`, or with `if_std` its root. `unbiased` takes "
         "`correction` from the count.")
      .input("x", kFloats)
      .input("mean", kFloats)
      .output("output_var")
      .required_attr<Ints>("dim")
      .attr("if_std", false)
      .attr("unbiased", true)
      .attr("keepdim", false)
      .attr("correction", 1)
      .lower([](Value x, Value mean, const Ints& axes, bool takes_root, bool unbiased,
                bool keep_dims, int64_t correction) {
        const Value variance =
            nn::variance(x, mean, or_all_axes(axes, x), unbiased ? correction : 0, keep_dims);
        return cast(takes_root ? sqrt(variance) : variance, x.dtype());
      });
}

void define_position(OpList& ops, std::string_view type, std::string_view extreme,
                     Value (*locate)(Value x, int64_t axis, bool keep_dims, nn::Tie tie)) {
  define_unary(ops, type, kElewiseOps,
               format("The position of the first {} element along the axis `dimension`.", extreme),
               kNumbers)
      .required_attr<int64_t>("dimension")
      .attr("dtype", DType::kI64)
      .lower([locate](Value x, int64_t axis, DType dtype) {
        return cast(locate(x, axis, false, nn::Tie::kFirst), index_type(dtype, "dtype"));
      });
}

void define_running_total(OpList& ops, std::string_view type, std::string_view what, DTypeSet types,
                          Value (*accumulate)(Value x, int64_t axis, nn::Accumulation how)) {
  define_unary(ops, type, kSelectionOps,
               format("The running {} along `axis`. `exclusive` leaves out each result's own "
                      "element, and `reverse` starts from the end.",
                      what),
               types)
      .input("axis", kSignedIntegers)
      .attr("exclusive", false)
      .attr("reverse", false)
      .lower([accumulate](Value x, Value axis, bool exclusive, bool reverse) {
        return accumulate(x, single_axis(axis), {exclusive, reverse});
      });
}

void define_running_extreme(OpList& ops, std::string_view type, std::string_view extreme,
                            std::string_view axis_name, DType position_type,
                            Values (*accumulate)(Value x, int64_t axis, DType position_type)) {
  define_unary(ops, type, kSelectionOps,
               format("The {} element so far along `{}`, and its latest position as {}.", extreme,
                      axis_name, numpy_name(position_type)),
               kNumbers | kComplex)
      .output("indices")
      .required_attr<int64_t>(axis_name)
      .lower([accumulate, position_type](Value x, int64_t axis) {
        // As in PyTorch, a scalar has one axis here.
        const Value row = x.rank() == 0 ? unsqueeze(x, {0}) : x;
        const Values results = accumulate(row, axis, position_type);
        return Values{reshape(results[0], x.shape()), reshape(results[1], x.shape())};
      });
}

const OpFamily kStatistics([](OpList& ops) {
  define_sums(ops);
  define_deviations(ops);
  define_position(ops, "ArgMaxD", "largest", nn::arg_max);
  define_position(ops, "ArgMinD", "smallest", nn::arg_min);

  define_running_total(ops, "Cumsum", "sum", kNumbers | kComplex, nn::cumulative_sum);
  define_running_total(ops, "Cumprod", "product", kNumbers | kComplex, nn::cumulative_product);
  define_running_total(ops, "CumulativeLogsumexp", "log(sum(exp(x)))", kFloats,
                       nn::cumulative_log_sum_exp);
  define_unary(ops, "CumsumD", kSelectionOps, "Cumsum with the axis as an attribute.",
               kNumbers | kComplex)
      .required_attr<int64_t>("axis")
      .attr("exclusive", false)
      .attr("reverse", false)
      .lower([](Value x, int64_t axis, bool exclusive, bool reverse) {
        return nn::cumulative_sum(x, axis, {exclusive, reverse});
      });
  define_running_extreme(ops, "Cummax", "largest", "dim", DType::kI64, nn::cumulative_max);
  define_running_extreme(ops, "Cummin", "smallest", "axis", DType::kI32, nn::cumulative_min);
});

}  // namespace
}  // namespace foothill::ops::ge

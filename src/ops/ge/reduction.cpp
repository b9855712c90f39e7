// Reductions.
#include "nn/reduction.h"

#include "ops/ge/common.h"

namespace foothill::ops::ge {
namespace {

using Reducer = Value (*)(Value x, const Ints& axes, bool keep_dims);

template <Op kOp>
Value reduction(Value x, const Ints& axes, bool keep_dims) {
  return reduce(kOp, x, axes, keep_dims);
}

// The operator that takes its axes as an input.
void define_reduction(OpList& ops, std::string_view type, std::string_view what, DTypeSet types,
                      Reducer reducer) {
  define(ops, type, kReduceOps,
         format("{} along `axes`. No axes reduce nothing, as in TensorFlow (unconfirmed).", what))
      .input("x", types)
      .input("axes", kIndices)
      .output("y")
      .attr("keep_dims", false)
      .lower([reducer](Value x, Value axes, bool keep_dims) {
        return reducer(x, require_ints(axes), keep_dims);
      });
}

// That, and its D form.
void define_both_forms(OpList& ops, std::string_view type, std::string_view what, DTypeSet types,
                       Reducer reducer) {
  define_reduction(ops, type, what, types, reducer);
  define_unary(ops, format("{}D", type), kReduceOps,
               format("{} with the axes as an attribute.", type), types)
      .required_attr<Ints>("axes")
      .attr("keep_dims", false)
      .lower(reducer);
}

Value mean(Value x, const Ints& axes, bool keep_dims, bool noop_with_empty_axes) {
  const bool over_all = axes.empty() && !noop_with_empty_axes;
  return nn::mean(x, over_all ? ir::axis_range(0, x.rank()) : axes, keep_dims);
}

void define_means(OpList& ops) {
  define(ops, "ReduceMean", kReduceOps, "The mean along `axes`. That of integers is truncated.")
      .input("x", kNumbers | kComplex)
      .input("axes", kIndices)
      .output("y")
      .attr("keep_dims", false)
      .attr("noop_with_empty_axes", true)
      .lower([](Value x, Value axes, bool keep_dims, bool noop_with_empty_axes) {
        return mean(x, require_ints(axes), keep_dims, noop_with_empty_axes);
      });
  define_unary(ops, "ReduceMeanD", kReduceOps,
               "ReduceMean with the axes as an attribute. By default no axes means all of them.",
               kNumbers | kComplex)
      .required_attr<Ints>("axes")
      .attr("keep_dims", false)
      .attr("noop_with_empty_axes", false)
      .lower(mean);
}

using Locator = Value (*)(Value x, int64_t axis, bool keep_dims, nn::Tie tie);

void define_positions(OpList& ops, std::string_view type, std::string_view type_with_value,
                      std::string_view extreme, Locator locate, Op reduction) {
  define(ops, type, kElewiseOps,
         format("The position of the first {} element along the axis `dimension`.", extreme))
      .input("x", kNumbers | kComplex)
      .input("dimension", kIntegers)
      .output("y")
      .attr("dtype", DType::kI64)
      .lower([locate](Value x, Value axis, DType dtype) {
        return cast(locate(x, single_axis(axis), false, nn::Tie::kFirst),
                    index_type(dtype, "dtype"));
      });
  define(ops, type_with_value, kElewiseOps,
         format("The int32 position of the first {} element along `dimension`, then its value.",
                extreme))
      .input("x", kNumbers)
      .output("indice")
      .output("values")
      .required_attr<int64_t>("dimension")
      .attr("keep_dims", false)
      .lower([locate, reduction](Value x, int64_t axis, bool keep_dims) {
        return Values{cast(locate(x, axis, keep_dims, nn::Tie::kFirst), DType::kI32),
                      reduce(reduction, x, {axis}, keep_dims)};
      });
}

const OpFamily kReductions([](OpList& ops) {
  define_both_forms(ops, "ReduceSum", "The sum", kNumbers | kComplex, reduction<Op::kReduceSum>);
  define_both_forms(ops, "ReduceProd", "The product", kNumbers | kComplex,
                    reduction<Op::kReduceProd>);
  define_both_forms(ops, "ReduceMax", "The largest element", kAnyType, reduction<Op::kReduceMax>);
  define_both_forms(ops, "ReduceMin", "The smallest element", kAnyType, reduction<Op::kReduceMin>);
  define_both_forms(ops, "ReduceAll", "Whether all are true", kBools, reduction<Op::kReduceMin>);
  define_both_forms(ops, "ReduceAny", "Whether any is true", kBools, reduction<Op::kReduceMax>);
  define_reduction(ops, "ReduceLogSumExp", "log(sum(exp(x)))", kNumbers | kComplex,
                   nn::log_sum_exp);
  define_means(ops);
  define_positions(ops, "ArgMaxV2", "ArgMaxWithValue", "largest", nn::arg_max, Op::kReduceMax);
  define_positions(ops, "ArgMin", "ArgMinWithValue", "smallest", nn::arg_min, Op::kReduceMin);
});

}  // namespace
}  // namespace foothill::ops::ge

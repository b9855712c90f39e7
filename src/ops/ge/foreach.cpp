// Operators that do one thing to each tensor of a list, as PyTorch's _foreach functions do.
#include <numbers>

#include "nn/activation.h"
#include "nn/elementwise.h"
#include "nn/sequence.h"
#include "nn/slice.h"
#include "nn/special.h"
#include "nn/statistics.h"
#include "ops/ge/common.h"

namespace foothill::ops::ge {
namespace {

// Takes a tensor from each list and then any scalar, all of one wide type.
using Formula = Value (*)(const Values& x);

// `scalars` is empty, or has an entry for each position in the lists.
Values map_lists(const std::vector<Values>& lists, const Values& scalars, Formula formula) {
  for (const Values& list : lists) {
    if (list.size() != lists[0].size()) {
      fail(format("its lists have {} and {} tensors", lists[0].size(), list.size()),
           "give every list the same length");
    }
  }
  Values results;
  for (size_t i = 0; i < lists[0].size(); ++i) {
    DType dtype = lists[0][i].dtype();
    if (!scalars.empty() && is_float(scalars[i].dtype()) && !is_float(dtype)) dtype = DType::kF32;
    Values operands;
    for (const Values& list : lists) {
      check_same_type(lists[0][i], list[i]);
      operands.push_back(widen(cast(list[i], dtype)));
    }
    if (!scalars.empty()) operands.push_back(cast(scalars[i], operands[0].dtype()));
    const Value result = formula(operands);
    results.push_back(is_half(dtype) ? cast(result, dtype) : result);
  }
  return results;
}

// Makes an entry for each of `count` tensors from the input that holds the scalars.
using Spread = Values (*)(Value scalars, size_t count);

Values shared(Value scalar, size_t count) {
  Values entries(count, nn::as_scalar(scalar, "the scalar"));
  return entries;
}

Values one_each(Value scalars, size_t count) {
  scalars.builder().require(scalars.rank() > 0 ? is_equal(scalars.dim(0), count) : 0, [&] {
    return Problem{format("the scalars are {}, for a list of {} tensors", scalars, count),
                   "give a vector with an element for each tensor"};
  });
  Values entries;
  for (size_t i = 0; i < count; ++i) entries.push_back(nn::slice_at(scalars, 0, i));
  return entries;
}

OpBuilder define_foreach(OpList& ops, std::string_view name, std::string_view what) {
  return define(ops, format("Foreach{}", name), kExperimentOps,
                format("For each position in the lists: {}", what))
      .dynamic_output("y");
}

template <Op kOp>
Value of_one(const Values& x) {
  return unary(kOp, x[0]);
}

template <Op kOp>
Value of_two(const Values& x) {
  return binary(kOp, x[0], x[1]);
}

template <Op kOp>
Value with_scaled_second(const Values& x) {
  return binary(kOp, x[0], x[2] * x[1]);
}

template <Op kOp>
Value add_combined(const Values& x) {
  return x[0] + binary(kOp, x[3] * x[1], x[2]);
}

Value true_quotient(const Values& x) {
  return is_float(x[0].dtype()) ? x[0] / x[1] : cast(x[0], DType::kF32) / cast(x[1], DType::kF32);
}

// Exact at powers of two, because callers round it to find exponents.
Value binary_logarithm(const Values& x) {
  const bool is_double = x[0].dtype() == DType::kF64;
  const Value fraction_bits =
      is_double ? bitcast(x[0], DType::kU64) << 12 : bitcast(x[0], DType::kU32) << 9;
  const Value logarithm = log(x[0]) * std::numbers::log2e;
  return select(equal(fraction_bits, 0), round(logarithm), logarithm);
}

void define_functions(OpList& ops) {
  const auto define_function = [&](std::string_view name, std::string_view what, Formula formula,
                                   DTypeSet types = kFloats) {
    define_foreach(ops, name, format("{}.", what))
        .dynamic_input("x", types)
        .lower([formula](const Values& x) { return map_lists({x}, {}, formula); });
  };
  define_function("Abs", "abs(x)", of_one<Op::kAbs>, kNumbers);
  define_function("Neg", "-x", of_one<Op::kNeg>, kNumbers);
  define_function("Reciprocal", "1 / x", [](const Values& x) { return 1 / x[0]; });
  define_function("Sqrt", "sqrt(x)", of_one<Op::kSqrt>);
  define_function("Exp", "exp(x)", of_one<Op::kExp>);
  define_function("Expm1", "exp(x) - 1", of_one<Op::kExpm1>);
  define_function("Log", "log(x)", of_one<Op::kLog>);
  define_function("Log1p", "log(1 + x)", of_one<Op::kLog1p>);
  define_function("Log2", "log2(x)", binary_logarithm);
  define_function("Log10", "log10(x)",
                  [](const Values& x) { return log(x[0]) / std::numbers::ln10; });
  define_function("Sigmoid", "sigmoid(x)", [](const Values& x) { return nn::sigmoid(x[0]); });
  define_function("Erf", "erf(x)", of_one<Op::kErf>);
  define_function("Erfc", "1 - erf(x)", [](const Values& x) { return nn::erfc(x[0]); });
  define_function("Sin", "sin(x)", of_one<Op::kSin>);
  define_function("Cos", "cos(x)", of_one<Op::kCos>);
  define_function("Tan", "tan(x)", of_one<Op::kTan>);
  define_function("Sinh", "sinh(x)", of_one<Op::kSinh>);
  define_function("Cosh", "cosh(x)", of_one<Op::kCosh>);
  define_function("Tanh", "tanh(x)", of_one<Op::kTanh>);
  // Releases differ in how they spell these.
  for (const char* name : {"Asin", "ASin"}) define_function(name, "asin(x)", of_one<Op::kAsin>);
  for (const char* name : {"Acos", "ACos"}) define_function(name, "acos(x)", of_one<Op::kAcos>);
  for (const char* name : {"Atan", "ATan"}) define_function(name, "atan(x)", of_one<Op::kAtan>);
}

// The forms of `name` whose second operand is one scalar, and a scalar for each tensor.
void define_scalar_forms(OpList& ops, std::string_view name, std::string_view what,
                         Formula formula) {
  const auto define_form = [&](std::string_view form, std::string_view port, Spread spread) {
    define_foreach(ops, format("{}{}", name, form),
                   format("{} x and its scalar. Integers and a float give float32.", what))
        .dynamic_input("x", kNumbers)
        .input(port, kNumbers)
        .lower([formula, spread](const Values& x, Value scalars) {
          return map_lists({x}, spread(scalars, x.size()), formula);
        });
  };
  define_form("Scalar", "scalar", shared);
  define_form("ScalarList", "scalars", one_each);
}

// Those, and the form whose second operand is a list too.
void define_all_forms(OpList& ops, std::string_view name, std::string_view what, Formula formula) {
  define_scalar_forms(ops, name, what, formula);
  define_foreach(ops, format("{}List", name), format("{} x1 and x2.", what))
      .dynamic_input("x1", kNumbers)
      .dynamic_input("x2", kNumbers)
      .lower([formula](const Values& x1, const Values& x2) {
        return map_lists({x1, x2}, {}, formula);
      });
}

void define_on_two_lists(OpList& ops, std::string_view name, std::string_view what, DTypeSet types,
                         std::string_view port, Spread spread, Formula formula) {
  define_foreach(ops, name, what)
      .dynamic_input("x1", types)
      .dynamic_input("x2", types)
      .input(port, types)
      .lower([formula, spread](const Values& x1, const Values& x2, Value scalars) {
        return map_lists({x1, x2}, spread(scalars, x1.size()), formula);
      });
}

void define_on_three_lists(OpList& ops, std::string_view name, std::string_view what,
                           Formula formula) {
  const auto define_form = [&](std::string_view form, std::string_view port, Spread spread) {
    define_foreach(ops, format("{}{}", name, form), what)
        .dynamic_input("x1", kNumbers)
        .dynamic_input("x2", kNumbers)
        .dynamic_input("x3", kNumbers)
        .input(port, kNumbers)
        .lower([=](const Values& x1, const Values& x2, const Values& x3, Value scalars) {
          return map_lists({x1, x2, x3}, spread(scalars, x1.size()), formula);
        });
  };
  define_form("Scalar", "scalar", shared);
  define_form("ScalarList", "scalars", one_each);
  define_form("List", "scalars", one_each);
}

void define_arithmetic(OpList& ops) {
  define_scalar_forms(ops, "Add", "the sum of", of_two<Op::kAdd>);
  define_scalar_forms(ops, "Sub", "the difference of", of_two<Op::kSub>);
  define_on_two_lists(ops, "AddList", "x1 + alpha * x2.", kNumbers, "alpha", shared,
                      with_scaled_second<Op::kAdd>);
  define_on_two_lists(ops, "SubList", "x1 - alpha * x2.", kNumbers, "alpha", shared,
                      with_scaled_second<Op::kSub>);
  define_all_forms(ops, "Mul", "the product of", of_two<Op::kMul>);
  define_all_forms(ops, "Div", "the quotient, always a float, of", true_quotient);
  define_all_forms(ops, "Maximum", "the larger of", of_two<Op::kMax>);
  define_all_forms(ops, "Minimum", "the smaller of", of_two<Op::kMin>);
  define_all_forms(ops, "Pow", "the power whose base and exponent are", of_two<Op::kPow>);
  define_foreach(ops, "PowScalarAndTensor", "the scalar to the power x.")
      .input("scalar", kNumbers)
      .dynamic_input("x", kNumbers)
      .lower([](Value base, const Values& exponents) {
        return map_lists({exponents}, shared(base, exponents.size()),
                         [](const Values& x) { return pow(x[1], x[0]); });
      });

  const Formula lerp = [](const Values& x) { return nn::lerp(x[0], x[1], x[2]); };
  define_on_two_lists(ops, "LerpScalar", "x1 + weight * (x2 - x1).", kFloats, "weight", shared,
                      lerp);
  define_on_two_lists(ops, "LerpList",
                      "x1 + weight * (x2 - x1). The first axis of `weights` runs along the lists "
                      "(unconfirmed).",
                      kFloats, "weights", one_each, lerp);
  define_on_three_lists(ops, "Addcmul", "x1 + scalar * x2 * x3.", add_combined<Op::kMul>);
  define_on_three_lists(ops, "Addcdiv", "x1 + scalar * x2 / x3. Integers truncate (unconfirmed).",
                        add_combined<Op::kDiv>);
}

Scalar constant_scalar(Value scalar, std::string_view name) {
  return require_constant(nn::as_scalar(scalar, name)).at(0);
}

Formula rounding(int64_t mode) {
  switch (mode) {
    case 2:
      return of_one<Op::kFloor>;
    case 3:
      return of_one<Op::kCeil>;
    case 4:
      return of_one<Op::kRound>;
    case 5:
      return of_one<Op::kTrunc>;
    case 7:
      return [](const Values& x) { return x[0] - trunc(x[0]); };
    default:
      fail(format("roundMode is {}", mode),
           "use 2 (down), 3 (up), 4 (to nearest), 5 (towards zero) or 7 (the fraction)");
  }
}

const OpFamily kForeach([](OpList& ops) {
  define_functions(ops);
  define_arithmetic(ops);
  define_foreach(ops, "RoundOffNumber",
                 "x rounded down (`roundMode` 2), up (3), to nearest with ties to even (4) or "
                 "towards zero (5), or its fraction (7), as torchair uses them.")
      .dynamic_input("x", kFloats)
      .input("roundMode", kIntegers)
      .lower([](const Values& x, Value mode) {
        return map_lists({x}, {}, rounding(constant_scalar(mode, "roundMode").as_int()));
      });
  define_foreach(ops, "Norm", "the norm of all of x, of the order `scalar`, with rank 0.")
      .dynamic_input("x", kFloats)
      .input("scalar", kNumbers)
      .lower([](Values x, Value order) {
        const double p = constant_scalar(order, "the scalar").as_double();
        for (Value& tensor : x) tensor = nn::lp_norm(tensor, p, ir::axis_range(0, tensor.rank()));
        return x;
      });
});

}  // namespace
}  // namespace foothill::ops::ge

#include "nn/formula_terms.h"

#include <algorithm>
#include <map>

#include "nn/activation.h"
#include "nn/arithmetic.h"
#include "nn/einsum.h"
#include "nn/reduction.h"

namespace foothill::nn::formula {
namespace {

using ir::Op;
using ir::Value;

bool contains(const Labels& labels, int64_t label) {
  return std::ranges::find(labels, label) != labels.end();
}

bool includes(const Labels& all, const Labels& some) {
  return std::ranges::all_of(some, [&](int64_t label) { return contains(all, label); });
}

// It keeps an operand's order if it can, which saves transposing that operand.
Labels united(Labels a, const Labels& b) {
  if (includes(a, b)) return a;
  if (includes(b, a)) return b;
  for (const int64_t label : b) {
    if (!contains(a, label)) a.push_back(label);
  }
  std::ranges::sort(a);
  return a;
}

Labels before(Labels labels, int64_t first) {
  std::erase_if(labels, [&](int64_t label) { return label >= first; });
  return labels;
}

struct Function {
  size_t operands;
  DTypeSet types;
  Value (*build)(const ir::Values&);
};

template <Op kOp>
Value unary_of(const ir::Values& x) {
  return unary(kOp, x[0]);
}
template <Op kOp>
Value binary_of(const ir::Values& x) {
  return binary(kOp, x[0], x[1]);
}

const Function& find_function(const std::string& name, size_t operands) {
  using X = const ir::Values&;
  constexpr DTypeSet kFractional = kFloats | kComplex;
  constexpr DTypeSet kArithmetic = kNumbers | kComplex;
  static const auto& functions = *new std::multimap<std::string, Function>{
      {"+", {2, kArithmetic, binary_of<Op::kAdd>}},
      {"-", {2, kArithmetic, binary_of<Op::kSub>}},
      {"-", {1, kArithmetic, unary_of<Op::kNeg>}},
      {"*", {2, kArithmetic, binary_of<Op::kMul>}},
      {"/", {2, kFractional, binary_of<Op::kDiv>}},
      {"//", {2, kNumbers, [](X x) { return floor_divide(x[0], x[1]); }}},
      {"%", {2, kNumbers, [](X x) { return floor_modulo(x[0], x[1]); }}},
      {"**", {2, kArithmetic, [](X x) { return power(x[0], x[1]); }}},
      {"<", {2, kNumbers, [](X x) { return x[0] < x[1]; }}},
      {"<=", {2, kNumbers, [](X x) { return x[0] <= x[1]; }}},
      {">", {2, kNumbers, [](X x) { return x[0] > x[1]; }}},
      {">=", {2, kNumbers, [](X x) { return x[0] >= x[1]; }}},
      {"==", {2, kAnyType, [](X x) { return equal(x[0], x[1]); }}},
      {"!=", {2, kAnyType, [](X x) { return not_equal(x[0], x[1]); }}},
      {"and", {2, kBools, binary_of<Op::kAnd>}},
      {"or", {2, kBools, binary_of<Op::kOr>}},
      {"not", {1, kBools, unary_of<Op::kNot>}},
      {"where", {3, kAnyType, [](X x) { return select(x[0], x[1], x[2]); }}},
      {"min", {2, kNumbers, binary_of<Op::kMin>}},
      {"max", {2, kNumbers, binary_of<Op::kMax>}},
      {"abs", {1, kArithmetic, unary_of<Op::kAbs>}},
      {"sign", {1, kNumbers, [](X x) { return sign(x[0]); }}},
      {"floor", {1, kFloats, unary_of<Op::kFloor>}},
      {"ceil", {1, kFloats, unary_of<Op::kCeil>}},
      {"round", {1, kFloats, unary_of<Op::kRound>}},
      {"sqrt", {1, kFractional, unary_of<Op::kSqrt>}},
      {"exp", {1, kFractional, unary_of<Op::kExp>}},
      {"expm1", {1, kFractional, unary_of<Op::kExpm1>}},
      {"log", {1, kFractional, unary_of<Op::kLog>}},
      {"log1p", {1, kFractional, unary_of<Op::kLog1p>}},
      {"sin", {1, kFractional, unary_of<Op::kSin>}},
      {"cos", {1, kFractional, unary_of<Op::kCos>}},
      {"tan", {1, kFractional, unary_of<Op::kTan>}},
      {"tanh", {1, kFractional, unary_of<Op::kTanh>}},
      {"atan2", {2, kFloats, binary_of<Op::kAtan2>}},
      {"erf", {1, kFloats, unary_of<Op::kErf>}},
      {"sigmoid", {1, kFloats, [](X x) { return sigmoid(x[0]); }}},
  };
  for (auto [entry, end] = functions.equal_range(name); entry != end; ++entry) {
    if (entry->second.operands == operands) return entry->second;
  }
  std::vector<std::string> names;
  for (const auto& [known, function] : functions) {
    if (known[0] >= 'a') names.push_back(format("{}/{}", known, function.operands));
  }
  fail(format("there is no function {} of {} operands", quote(name), operands),
       format("use size, pad, the name of a type, or one of {}", join(names)));
}

}  // namespace

DType settled_type(const Term& term) {
  return term.weak && term.dtype == DType::kF64 ? DType::kF32 : term.dtype;
}

Expr Space::coordinate(int64_t label) const {
  return Expr::coordinate(static_cast<int>(label), extents_[label]);
}

ir::Shape Space::shape_of(const Labels& labels) const {
  ir::Shape shape;
  for (const int64_t label : labels) shape.push_back(extents_[label]);
  return shape;
}

Labels Space::labels_of(const Term& term) const {
  if (!term.index) return term.labels;
  Labels labels = ir::axis_range(0, size());
  std::erase_if(labels, [&](int64_t label) {
    return !uses_coordinate(*term.index, static_cast<int>(label));
  });
  return labels;
}

Expr Space::localized(const Expr& index, const Labels& labels) const {
  const Exprs axes = coordinates_of(shape_of(labels));
  Exprs values(extents_.size());
  for (size_t axis = 0; axis < labels.size(); ++axis) values[labels[axis]] = axes[axis];
  return substitute_coordinates(index, values);
}

Term Space::as_tensor(const Term& term) const {
  if (!term.index) return term;
  const Labels labels = labels_of(term);
  return {.value = labels.empty() ? builder_.dim(*term.index)
                                  : builder_.iota(shape_of(labels), localized(*term.index, labels)),
          .labels = labels};
}

Value Space::spread(const Term& term, const Labels& labels) const {
  const Term tensor = as_tensor(term);
  Exprs index;
  for (const int64_t label : tensor.labels) index.push_back(localized(coordinate(label), labels));
  return view(tensor.value, shape_of(labels), index);
}

Term Space::converted(const Term& term, DType dtype) const {
  Term result = as_tensor(term);
  result.value = widen(cast(result.value, dtype));
  result.dtype = dtype;
  result.weak = false;
  return result;
}

void Space::unify(const std::string& name, std::span<Term> terms) const {
  const auto strong = std::ranges::find(terms, false, &Term::weak);
  const bool has_fraction = std::ranges::count(terms, DType::kF64, &Term::dtype) > 0;
  const DType weak_type = has_fraction ? DType::kF64 : DType::kI64;
  const DType dtype = strong != terms.end() ? strong->dtype : weak_type;
  const bool is_whole = !is_float(real_type(dtype));
  for (Term& term : terms) {
    if (term.dtype != dtype && (!term.weak || (is_whole && is_float(term.dtype)))) {
      fail(format("{} is given {} and {}", quote(name), dtype, settled_type(term)),
           "convert one of them, as in float32(x[i])");
    }
    const auto number = term.index ? term.index->constant() : std::nullopt;
    if (number && is_whole && Scalar(*number).converted(dtype).as_int() != *number) {
      fail(format("the number {} does not fit {}", *number, dtype), "convert the other operand");
    }
    term = as_tensor(term);
    term.value = cast(term.value, is_half(dtype) ? DType::kF32 : dtype);
    term.dtype = dtype;
  }
}

std::optional<Expr> Space::apply_to_indices(const std::string& name, const Terms& operands) const {
  if (!operands.front().index || !operands.back().index || operands.size() > 2) return std::nullopt;
  const Expr a = operands.front().index.value_or(0);
  const Expr b = operands.back().index.value_or(0);
  if (operands.size() == 1) return name == "-" ? std::optional(-a) : std::nullopt;
  // Multiplying polynomials again and again would take all the memory there is.
  constexpr int64_t kMostComplex = 64;
  if (a.complexity() + b.complexity() > kMostComplex) return std::nullopt;
  if (name == "+") return a + b;
  if (name == "-") return a - b;
  if (name == "*") return a * b;
  if (name == "min") return min(a, b);
  if (name == "max") return max(a, b);
  if (has_coordinates(b) || b.range().low < 1) return std::nullopt;
  if (name == "//") return floor_div(a, b);
  return name == "%" ? std::optional(mod(a, b)) : std::nullopt;
}

Term Space::apply(const std::string& name, Terms operands) const {
  if (const auto index = apply_to_indices(name, operands)) return {.index = index};
  const auto dtype = parse_dtype(name);
  if (dtype && operands.size() == 1 && kAnyType.contains(*dtype) && name == numpy_name(*dtype)) {
    return converted(operands[0], *dtype);
  }
  if (name == "**" && operands[1].index == Expr(2)) return apply("*", {operands[0], operands[0]});

  const Function& function = find_function(name, operands.size());
  const bool chooses = name == "where";
  if (chooses && operands[0].dtype != DType::kBool) {
    fail(format("the condition of where is {}", operands[0].dtype), "write a comparison");
  }
  const std::span<Term> peers = std::span(operands).subspan(chooses ? 1 : 0);
  const bool weak = std::ranges::all_of(peers, &Term::weak);
  if (weak && (name == "**" || !function.types.contains(DType::kI64))) {
    peers[0] = converted(peers[0], DType::kF64);
    peers[0].weak = true;
  }
  // An index may be too large for the type that it is compared with.
  const bool compares = name[0] == '<' || name[0] == '>' || name == "==" || name == "!=";
  for (size_t i = 0; compares && i < peers.size(); ++i) {
    const DType type = peers[i].dtype;
    if (peers[1 - i].weak && !peers[i].weak && is_integer(type) && size_of(type) < 8) {
      peers[i] = converted(peers[i], DType::kI64);
    }
  }
  unify(name, peers);
  if (!function.types.contains(peers[0].dtype)) {
    fail(format("{} does not take {}", quote(name), peers[0].dtype),
         "convert the operand, as in float32(x[i]); // divides integers");
  }
  Term result{.dtype = peers[0].dtype, .weak = weak};
  for (const Term& operand : operands) result.labels = united(result.labels, operand.labels);
  ir::Values values;
  for (const Term& operand : operands) values.push_back(spread(operand, result.labels));
  result.value = function.build(values);
  if (result.value.dtype() != values.back().dtype()) {
    result.dtype = result.value.dtype();
    result.weak = false;
  }
  return result;
}

// Factors that need no matrix product are multiplied first.
Term Space::sum_of_products(Terms factors, int64_t first) const {
  for (size_t i = factors.size(); i-- > 0;) {
    const Labels own = labels_of(factors[i]);
    const auto host = std::ranges::find_if(factors, [&](const Term& other) {
      const Labels labels = labels_of(other);
      const bool is_matrix_by_vector = factors.size() == 2 && !factors[i].weak && !own.empty() &&
                                       before(own, first).empty() && !before(labels, first).empty();
      return &other != &factors[i] && includes(labels, own) && !is_matrix_by_vector;
    });
    if (host == factors.end()) continue;
    *host = apply("*", {*host, factors[i]});
    factors.erase(factors.begin() + static_cast<int64_t>(i));
  }
  Labels all;
  for (const Term& factor : factors) all = united(all, labels_of(factor));
  constexpr std::string_view kLetters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
  if (factors.size() == 1 || !includes(all, ir::axis_range(first, size())) ||
      size() > std::ssize(kLetters) ||
      std::ranges::count(factors, DType::kBool, &Term::dtype) > 0) {
    Term product = factors[0];
    for (size_t i = 1; i < factors.size(); ++i) product = apply("*", {product, factors[i]});
    return reduce("sum", {product}, first);
  }
  const auto letters = [&](const Labels& labels) {
    std::string text;
    for (const int64_t label : labels) text += kLetters[label];
    return text;
  };
  const bool weak = std::ranges::all_of(factors, &Term::weak);
  unify("*", factors);
  std::vector<std::string> inputs;
  ir::Values values;
  for (const Term& factor : factors) {
    inputs.push_back(letters(factor.labels));
    values.push_back(factor.value);
  }
  const Labels kept = before(all, first);
  return {.value = einsum(format("{}->{}", join(inputs, ","), letters(kept)), values),
          .labels = kept,
          .dtype = factors[0].dtype,
          .weak = weak};
}

Term Space::reduce(const std::string& name, Terms factors, int64_t first) const {
  if (factors.size() > 1) return sum_of_products(std::move(factors), first);
  Term result = as_tensor(factors[0]);
  const Labels labels = united(result.labels, ir::axis_range(first, size()));
  const Value x = spread(result, labels);
  Ints axes = ir::axis_range(0, x.rank());
  std::erase_if(axes, [&](int64_t axis) { return labels[axis] < first; });
  const auto need = [&](bool holds) {
    if (holds) return;
    fail(format("{} does not take {}", quote(name), result.dtype),
         "convert the operand, as in float32(x[i])");
  };
  if (name == "mean") {
    need(is_float(real_type(x.dtype())));
    result.value = mean(x, axes);
  } else if (name == "sum" || name == "prod") {
    need(x.dtype() != DType::kBool);
    result.value = ir::reduce(name == "sum" ? Op::kReduceSum : Op::kReduceProd, x, axes);
  } else if (name == "max" || name == "min") {
    result.value = ir::reduce(name == "max" ? Op::kReduceMax : Op::kReduceMin, x, axes);
  } else {
    fail(format("there is no reduction {}", quote(name)), "use sum, prod, mean, max or min");
  }
  result.labels = before(labels, first);
  return result;
}

}  // namespace foothill::nn::formula

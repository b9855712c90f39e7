// Names, extents and subscripts. formula_terms.cpp has the arithmetic.
#include "nn/formula.h"

#include <algorithm>
#include <charconv>
#include <limits>
#include <map>
#include <numbers>

#include "nn/formula_syntax.h"
#include "nn/formula_terms.h"

namespace foothill::nn {
namespace formula {
namespace {

using ir::Value;
using Kind = Syntax::Kind;

bool is_name(const Syntax& syntax, std::string_view name) {
  return syntax.kind == Kind::kName && syntax.text == name;
}

template <typename Number>
bool read_number(std::string_view text, Number& number) {
  const auto [end, problem] = std::from_chars(text.begin(), text.end(), number);
  return problem == std::errc() && end == text.end();
}

void collect_factors(const Syntax& syntax, std::vector<const Syntax*>& factors) {
  if (syntax.kind != Kind::kApply || syntax.text != "*") return factors.push_back(&syntax);
  for (const Syntax& operand : syntax.operands) collect_factors(operand, factors);
}

class Evaluator {
 public:
  explicit Evaluator(ir::Builder& builder) : builder_(builder), space_(builder) {}

  void define(const std::string& name, const Term& term) {
    if (tensors_.emplace(name, term).second) return;
    fail(format("the name {} is defined twice", quote(name)), "give each tensor its own name");
  }

  Term statement(const Syntax& syntax) {
    bind_indices(syntax);
    Term result = evaluate(syntax.operands.back());
    if (const Labels labels = ir::axis_range(0, space_.size()); !labels.empty()) {
      result.value = space_.spread(result, labels);
      result.index.reset();
      result.labels.clear();
    }
    release_indices(syntax, 0);
    define(syntax.text, result);
    return result;
  }

  Value result_of(const Term& term) const {
    return cast(term.index ? builder_.dim(*term.index) : term.value, settled_type(term));
  }

 private:
  const Term& tensor(const std::string& name) const {
    const auto found = tensors_.find(name);
    if (found != tensors_.end()) return found->second;
    fail(format("{} is not defined", quote(name)),
         "pass it as an input, define it in an earlier statement, or introduce it as an index on "
         "the left or in a reduction, as k is in sum(k: x[k])");
  }

  ir::Shape shape_of(const std::string& name) const {
    const Term& term = tensor(name);
    return term.index ? ir::Shape() : term.value.shape();
  }

  // The sizes that each subscript of `element` runs over: one, or any number for an ellipsis.
  std::vector<ir::Shape> subscript_sizes(const Syntax& element) const {
    const ir::Shape shape = shape_of(element.text);
    const auto is_ellipsis = [](const Syntax& syntax) { return is_name(syntax, kEllipsis); };
    const int64_t ellipses = std::ranges::count_if(element.operands, is_ellipsis);
    const int64_t spare = std::ssize(shape) - std::ssize(element.operands) + ellipses;
    if (spare < 0 || ellipses > 1 || (ellipses == 0 && spare > 0)) {
      fail(format("{} has the shape {} but {} subscripts", quote(element.text), shape,
                  element.operands.size()),
           "write a subscript for each axis, or one ... for several");
    }
    std::vector<ir::Shape> sizes;
    auto next = shape.begin();
    for (const Syntax& subscript : element.operands) {
      const int64_t count = is_ellipsis(subscript) ? spare : 1;
      sizes.emplace_back(next, next + count);
      next += count;
    }
    return sizes;
  }

  // An index runs over the axes where it stands alone as a subscript, and those must agree.
  void infer_extents(const std::string& index, const Syntax& syntax,
                     std::optional<ir::Shape>& extents) const {
    for (size_t i = 0; i < syntax.operands.size(); ++i) {
      infer_extents(index, syntax.operands[i], extents);
      if (syntax.kind != Kind::kElement || !is_name(syntax.operands[i], index)) continue;
      const ir::Shape sizes = subscript_sizes(syntax)[i];
      ir::Shape& known = extents ? *extents : extents.emplace(sizes);
      const auto problem = [&] {
        return Problem{format("the index {} runs over {}, but over {} in {}", index, known, sizes,
                              quote(syntax.text)),
                       "make the sizes equal, or give the index an extent, as in k < 3"};
      };
      builder_.require(known.size() == sizes.size() ? 1 : 0, problem);
      for (size_t axis = 0; axis < sizes.size(); ++axis) {
        known[axis] = builder_.require_equal(known[axis], sizes[axis], problem);
      }
    }
  }

  ir::Shape extents_of(const Syntax& index, const Syntax& body) {
    if (!index.operands.empty()) {
      const std::optional<Expr> extent = evaluate(index.operands[0]).index;
      if (!extent || has_coordinates(*extent)) {
        fail(format("the extent of {} is not a size", index.text),
             "compute it from whole numbers and size(x, axis)");
      }
      return builder_.settle({max(*extent, 0)});
    }
    std::optional<ir::Shape> extents;
    infer_extents(index.text, body, extents);
    if (extents) return *extents;
    fail(
        format("the index {} is never a subscript by itself, so its extent is unknown", index.text),
        "give it one where it is introduced, as in k < size(x, 0) - 1");
  }

  void bind_indices(const Syntax& syntax) {
    for (const Syntax& index : std::span(syntax.operands).first(syntax.operands.size() - 1)) {
      if (indices_.contains(index.text) || tensors_.contains(index.text)) {
        fail(format("the name of the index {} is in use", index.text), "give it another");
      }
      const int64_t first = space_.size();
      for (const Expr& extent : extents_of(index, syntax.operands.back())) space_.push(extent);
      if (space_.size() > 2 * static_cast<int64_t>(kMaxRank)) {
        fail(format("over {} indices are in scope", 2 * kMaxRank), "use several statements");
      }
      indices_[index.text] = ir::axis_range(first, space_.size());
    }
  }

  void release_indices(const Syntax& syntax, int64_t first) {
    for (size_t i = 0; i + 1 < syntax.operands.size(); ++i) indices_.erase(syntax.operands[i].text);
    space_.truncate(first);
  }

  Term evaluate(const Syntax& syntax) {
    if (syntax.kind == Kind::kNumber) return number(syntax.text);
    if (syntax.kind == Kind::kName) return named(syntax);
    if (syntax.kind == Kind::kElement) return element(syntax, nullptr);
    if (syntax.kind == Kind::kReduction) return reduction(syntax);
    if (syntax.text == "size") return size(syntax);
    if (syntax.text == "pad") {
      if (syntax.operands.size() != 2 || syntax.operands[0].kind != Kind::kElement) {
        fail("pad takes an element and what to give outside the tensor", "write pad(x[i - 1], 0)");
      }
      return element(syntax.operands[0], &syntax.operands[1]);
    }
    Terms operands;
    for (const Syntax& operand : syntax.operands) operands.push_back(evaluate(operand));
    return space_.apply(syntax.text, std::move(operands));
  }

  Term fraction(double value) const {
    return {.value = builder_.scalar(DType::kF64, value), .dtype = DType::kF64};
  }

  Term number(const std::string& text) const {
    if (int64_t whole = 0; read_number(text, whole)) return {.index = whole};
    if (double value = 0; read_number(text, value)) return fraction(value);
    fail(format("{} is not a number", quote(text)), "write one such as 2, 0.5 or 1e-6");
  }

  Term named(const Syntax& syntax) {
    if (const auto index = indices_.find(syntax.text); index != indices_.end()) {
      return {.index = space_.coordinate(index->second[0])};
    }
    if (!tensors_.contains(syntax.text)) {
      if (syntax.text == "inf") return fraction(std::numeric_limits<double>::infinity());
      if (syntax.text == "nan") return fraction(std::numeric_limits<double>::quiet_NaN());
      if (syntax.text == "pi") return fraction(std::numbers::pi);
    }
    return element(syntax, nullptr);
  }

  Term size(const Syntax& syntax) {
    const auto& operands = syntax.operands;
    const auto axis = operands.size() == 2 ? evaluate(operands[1]).index : std::nullopt;
    if (!axis || !axis->is_constant() || operands[0].kind != Kind::kName) {
      fail("size takes a tensor's name and a whole number", "write size(x, 0) or size(x, -1)");
    }
    const ir::Shape shape = shape_of(operands[0].text);
    return {.index = shape[ir::normalize_axis(axis->offset(), std::ssize(shape))]};
  }

  Term reduction(const Syntax& syntax) {
    const int64_t first = space_.size();
    bind_indices(syntax);
    std::vector<const Syntax*> parts;
    if (syntax.text == "sum") {
      collect_factors(syntax.operands.back(), parts);
    } else {
      parts = {&syntax.operands.back()};
    }
    Terms factors;
    for (const Syntax* const part : parts) factors.push_back(evaluate(*part));
    Term result = space_.reduce(syntax.text, std::move(factors), first);
    release_indices(syntax, first);
    return result;
  }

  Terms subscripts_of(const Syntax& element) {
    subscript_sizes(element);
    Terms subscripts;
    for (const Syntax& subscript : element.operands) {
      if (!is_name(subscript, kEllipsis)) {
        const DType dtype = subscripts.emplace_back(evaluate(subscript)).dtype;
        if (is_integer(dtype)) continue;
        fail(format("a subscript of {} is {}", quote(element.text), dtype),
             "use whole numbers: // divides them");
      }
      const auto bound = indices_.find(subscript.text);
      if (bound == indices_.end()) fail("... is not on the left", "write y[..., i] = x[..., i]");
      for (const int64_t label : bound->second) {
        subscripts.push_back({.index = space_.coordinate(label)});
      }
    }
    return subscripts;
  }

  // Makes sure that `index` stays inside `size`. False if only each element can tell.
  bool keep_inside(const Expr& index, const Expr& size, const Labels& labels,
                   const std::string& name) const {
    if (prove_nonnegative(index) && prove_nonnegative(size - 1 - index)) return true;
    const ir::Shape extents = space_.shape_of(labels);
    Exprs at_lowest(space_.size());
    Exprs at_highest(space_.size());
    for (size_t i = 0; i < labels.size(); ++i) {
      const auto stride = stride_along(index, static_cast<int>(labels[i]));
      if (!stride || has_coordinates(*stride)) return false;
      const bool rises = prove_nonnegative(*stride);
      if (!rises && !prove_nonnegative(-*stride)) return false;
      (rises ? at_highest : at_lowest)[labels[i]] = extents[i] - 1;
    }
    const Expr lowest = substitute_coordinates(index, at_lowest);
    const Expr highest = substitute_coordinates(index, at_highest);
    const Expr inside = is_at_most(0, lowest) * is_less(highest, size);
    builder_.require(either(inside, is_equal(product(extents), 0)), [&] {
      return Problem{format("a subscript of {} runs from {} to {}, but the axis has size {}",
                            quote(name), lowest, highest, size),
                     "shorten the index's extent, or write pad(x[...], 0)"};
    });
    return true;
  }

  Term element(const Syntax& syntax, const Syntax* outside) {
    const Terms subscripts = subscripts_of(syntax);
    Term result = tensor(syntax.text);
    if (subscripts.empty()) return result;
    const Value source = result.value;
    for (const Term& subscript : subscripts) {
      for (const int64_t label : space_.labels_of(subscript)) {
        if (std::ranges::count(result.labels, label) == 0) result.labels.push_back(label);
      }
    }
    // An index with no values simplifies out of its subscript, but nothing may be read then.
    for (const int64_t label : ir::axis_range(0, space_.size())) {
      if (space_.shape_of({label})[0] == 0 && std::ranges::count(result.labels, label) == 0) {
        result.labels.push_back(label);
      }
    }
    const ir::Shape shape = space_.shape_of(result.labels);
    Exprs index(subscripts.size());
    Ints looked_up;
    ir::Values lookups;
    for (int64_t axis = 0; axis < source.rank(); ++axis) {
      const std::optional<Expr>& at = subscripts[axis].index;
      if (at &&
          (outside != nullptr || keep_inside(*at, source.dim(axis), result.labels, syntax.text))) {
        index[axis] = space_.localized(*at, result.labels);
      } else {
        looked_up.push_back(axis);
        lookups.push_back(space_.spread(subscripts[axis], result.labels));
      }
    }
    if (outside == nullptr) {
      result.value = gather(source, shape, index, looked_up, lookups);
      return result;
    }
    Term fill = evaluate(*outside);
    if (!lookups.empty() || !space_.labels_of(fill).empty()) {
      fail("pad takes subscripts that are computed from indices, and a value that uses none",
           "clamp the subscript with min and max, and choose with where");
    }
    // Choosing between the two gives them one type.
    const Term never{.value = builder_.scalar(DType::kBool, false), .dtype = DType::kBool};
    const Term sample{
        .value = builder_.scalar(source.dtype(), 0), .dtype = result.dtype, .weak = result.weak};
    fill = space_.apply("where", {never, sample, fill});
    result.value = padded_view(cast(source, fill.value.dtype()), shape, index, fill.value);
    result.dtype = fill.dtype;
    result.weak = fill.weak;
    return result;
  }

  ir::Builder& builder_;
  Space space_;
  // Here a term's axes are those of the tensor, and have no labels.
  std::map<std::string, Term> tensors_;
  std::map<std::string, Labels> indices_;
};

}  // namespace
}  // namespace formula

ir::Value evaluate_formula(ir::Builder& builder, const std::string& text,
                           const std::vector<std::string>& names, const ir::Values& inputs) {
  if (names.size() != inputs.size()) {
    fail(format("it has {} names for {} inputs", names.size(), inputs.size()), "name each input");
  }
  formula::Evaluator evaluator(builder);
  for (size_t i = 0; i < inputs.size(); ++i) {
    const DType dtype = inputs[i].dtype();
    evaluator.define(names[i], {.value = widen(inputs[i]), .dtype = dtype, .weak = false});
  }
  formula::Term last;
  for (const formula::Syntax& statement : formula::parse(text)) {
    try {
      last = evaluator.statement(statement);
    } catch (Error& error) {
      error.add_place(format("statement {}", quote(statement.source)));
      throw;
    }
  }
  return evaluator.result_of(last);
}

}  // namespace foothill::nn

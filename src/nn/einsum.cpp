#include "nn/einsum.h"

#include <algorithm>
#include <map>
#include <string>

namespace foothill::nn {
namespace {

using ir::Shape;
using ir::Value;

// A label is a letter, or -n for the nth axis from the end of an ellipsis. In sorted order those
// come first, as an implicit output wants them.
using Labels = Ints;

struct Equation {
  std::vector<Labels> operands;
  Labels output;
};

// No label repeats.
struct Factor {
  Value value;
  Labels labels;
};

constexpr std::string_view kEllipsis = "...";

bool contains(const Labels& labels, int64_t label) {
  return std::ranges::find(labels, label) != labels.end();
}

int64_t position_of(const Labels& labels, int64_t label) {
  return std::ranges::find(labels, label) - labels.begin();
}

Labels operator+(Labels a, const Labels& b) {
  a.insert(a.end(), b.begin(), b.end());
  return a;
}

Labels among(Labels labels, const Labels& others) {
  std::erase_if(labels, [&](int64_t label) { return !contains(others, label); });
  return labels;
}

Labels without(Labels labels, const Labels& others) {
  std::erase_if(labels, [&](int64_t label) { return contains(others, label); });
  return labels;
}

Labels distinct(const Labels& labels) {
  Labels result;
  for (const int64_t label : labels) {
    if (!contains(result, label)) result.push_back(label);
  }
  return result;
}

Labels parse_letters(std::string_view text) {
  for (const char letter : text) {
    if ((letter < 'a' || letter > 'z') && (letter < 'A' || letter > 'Z')) {
      fail(format("the equation has {} where letters belong", quote(text)),
           "write each term with letters and at most one \"...\"");
    }
  }
  return {text.begin(), text.end()};
}

Labels parse_term(std::string_view term, int64_t ellipsis_rank) {
  const size_t dots = term.find(kEllipsis);
  if (dots == std::string_view::npos) return parse_letters(term);
  return parse_letters(term.substr(0, dots)) + ir::axis_range(-ellipsis_rank, 0) +
         parse_letters(term.substr(dots + kEllipsis.size()));
}

std::vector<std::string_view> split_at_commas(std::string_view text) {
  std::vector<std::string_view> terms;
  for (size_t comma = text.find(','); comma != std::string_view::npos; comma = text.find(',')) {
    terms.push_back(text.substr(0, comma));
    text.remove_prefix(comma + 1);
  }
  terms.push_back(text);
  return terms;
}

Equation parse_equation(std::string_view written, const ir::Values& operands) {
  std::string compact(written);
  std::erase(compact, ' ');
  const std::string_view text = compact;
  const size_t arrow = text.find("->");
  const std::vector<std::string_view> terms = split_at_commas(text.substr(0, arrow));
  if (terms.size() != operands.size()) {
    fail(format("the equation {} has {} terms for {} inputs", quote(written), terms.size(),
                operands.size()),
         "write one term for each input");
  }
  Equation equation;
  std::map<int64_t, int> uses;
  int64_t ellipsis_rank = 0;
  for (size_t i = 0; i < terms.size(); ++i) {
    const int64_t unnamed =
        std::max<int64_t>(operands[i].rank() - std::ssize(parse_term(terms[i], 0)), 0);
    const Labels& labels = equation.operands.emplace_back(parse_term(terms[i], unnamed));
    if (std::ssize(labels) != operands[i].rank()) {
      fail(format("the term {} does not fit {}", quote(terms[i]), operands[i]),
           "write one letter for each axis");
    }
    ellipsis_rank = std::max(ellipsis_rank, unnamed);
    for (const int64_t label : labels) ++uses[label];
  }
  if (arrow == std::string_view::npos) {
    for (const auto& [label, count] : uses) {
      if (label < 0 || count == 1) equation.output.push_back(label);
    }
    return equation;
  }
  equation.output = parse_term(text.substr(arrow + 2), ellipsis_rank);
  if (distinct(equation.output) != equation.output ||
      !std::ranges::all_of(equation.output, [&](int64_t label) { return uses.contains(label); })) {
    fail(format("the output of {} repeats a letter, or has one that no input has", quote(written)),
         "use each of the inputs' letters at most once");
  }
  return equation;
}

class Contraction {
 public:
  Contraction(const Equation& equation, const ir::Values& operands) {
    for (size_t i = 0; i < operands.size(); ++i) {
      const Value x = operands[i];
      for (int64_t axis = 0; axis < x.rank(); ++axis) {
        Expr& size = sizes_.try_emplace(equation.operands[i][axis], 1).first->second;
        size = broadcast_shapes(x.builder(), {size}, {x.dim(axis)})[0];
      }
    }
  }

  // Takes the diagonal along repeated labels.
  Factor factor(Value x, const Labels& labels) const {
    x = broadcast_to(widen(x), shape_of(labels));
    const Labels kept = distinct(labels);
    if (kept == labels) return {x, labels};
    const Exprs at = coordinates_of(shape_of(kept));
    Exprs index;
    for (const int64_t label : labels) index.push_back(at[position_of(kept, label)]);
    return {view(x, shape_of(kept), index), kept};
  }

  // Sums over the labels that `order` lacks.
  static Value arranged(const Factor& x, const Labels& order) {
    Ints permutation;
    for (const int64_t label : order + without(x.labels, order)) {
      permutation.push_back(position_of(x.labels, label));
    }
    return reduce_sum(transpose(x.value, permutation),
                      ir::axis_range(std::ssize(order), x.value.rank()));
  }

  // The product, summed over the labels that are not `needed`.
  Factor multiply(const Factor& a, const Factor& b, const Labels& needed) const {
    const Labels shared = among(a.labels, b.labels);
    const Labels batch = among(shared, needed);
    const Labels inner = without(shared, needed);
    const Labels rows = among(without(a.labels, shared), needed);
    const Labels columns = among(without(b.labels, shared), needed);
    const auto as_matrices = [&](const Factor& x, const Labels& first, const Labels& second) {
      Shape shape = shape_of(batch);
      shape.push_back(product(shape_of(first)));
      shape.push_back(product(shape_of(second)));
      return reshape(arranged(x, batch + first + second), shape);
    };
    const Value left = as_matrices(a, rows, inner);
    const Value right = as_matrices(b, inner, columns);
    const Labels labels = batch + rows + columns;
    return {reshape(inner.empty() ? left * right : matmul(left, right), shape_of(labels)), labels};
  }

 private:
  Shape shape_of(const Labels& labels) const {
    Shape shape;
    for (const int64_t label : labels) shape.push_back(sizes_.at(label));
    return shape;
  }

  std::map<int64_t, Expr> sizes_;
};

}  // namespace

Value einsum(std::string_view equation, const ir::Values& operands) {
  const Equation parsed = parse_equation(equation, operands);
  const Contraction contraction(parsed, operands);
  std::vector<Labels> needed_after(operands.size(), parsed.output);
  for (size_t i = operands.size() - 1; i > 0; --i) {
    needed_after[i - 1] = distinct(needed_after[i] + parsed.operands[i]);
  }
  Factor result = contraction.factor(operands[0], parsed.operands[0]);
  for (size_t i = 1; i < operands.size(); ++i) {
    result = contraction.multiply(result, contraction.factor(operands[i], parsed.operands[i]),
                                  needed_after[i]);
  }
  return cast(Contraction::arranged(result, parsed.output), operands[0].dtype());
}

}  // namespace foothill::nn

// Walks over an expression: substitution, queries, evaluation and printing.
#include <algorithm>

#include "support/error.h"
#include "symbolic/atom.h"

namespace foothill {
namespace {

bool is_leaf(const AtomNode& atom) {
  return atom.kind == AtomKind::kSymbol || atom.kind == AtomKind::kCoordinate;
}

// Nothing if the atom stays as it is, which is the usual case and allocates little.
std::optional<Expr> substitute_atom(const Atom& atom, const Replacer& replace) {
  if (auto replacement = replace(*atom)) return replacement;
  Exprs operands = atom->operands;
  for (Expr& operand : operands) operand = substitute(operand, replace);
  if (operands == atom->operands) return std::nullopt;
  if (atom->kind == AtomKind::kCoordinate) return Expr::coordinate(atom->id, operands[0]);
  return detail::rebuild_atom(atom->kind, operands);
}

bool atom_uses_coordinate(const AtomNode& atom, int axis) {
  if (!atom.has_coordinates) return false;
  if (atom.kind == AtomKind::kCoordinate) return atom.id == axis;
  return std::ranges::any_of(atom.operands,
                             [&](const Expr& operand) { return uses_coordinate(operand, axis); });
}

int64_t evaluate_atom(const AtomNode& atom, std::span<const int64_t> symbols,
                      std::span<const int64_t> coordinates) {
  const auto operand = [&](size_t i) { return evaluate(atom.operands[i], symbols, coordinates); };
  switch (atom.kind) {
    case AtomKind::kSymbol:
      return symbols[atom.id];
    case AtomKind::kCoordinate:
      return coordinates[atom.id];
    case AtomKind::kFloorDiv:
      return detail::floor_quotient(operand(0), operand(1));
    case AtomKind::kMod:
      return detail::floor_remainder(operand(0), operand(1));
    case AtomKind::kMin:
      return std::min(operand(0), operand(1));
    case AtomKind::kMax:
      return std::max(operand(0), operand(1));
    case AtomKind::kBroadcast:
      for (size_t i = 0; i < atom.operands.size(); ++i) {
        if (const int64_t size = operand(i); size != 1) return size;
      }
      return 1;
  }
  __builtin_unreachable();
}

std::string atom_text(const AtomNode& atom) {
  if (atom.kind == AtomKind::kSymbol) return atom.name;
  if (atom.kind == AtomKind::kCoordinate) return format("i{}", atom.id);
  return format("{}({})", function_name(atom.kind), join(atom.operands, ","));
}

}  // namespace

Expr substitute(const Expr& e, const Replacer& replace) {
  std::vector<Term> terms;
  terms.reserve(e.terms().size());
  int64_t offset = e.offset();
  bool changed = false;
  for (const Term& term : e.terms()) {
    Term kept{term.coefficient, {}};
    Expr replaced = 1;
    for (const Atom& factor : term.factors) {
      if (const auto replacement = substitute_atom(factor, replace)) {
        replaced = replaced * *replacement;
      } else {
        kept.factors.push_back(factor);
      }
    }
    if (kept.factors.size() == term.factors.size()) {
      terms.push_back(std::move(kept));
      continue;
    }
    changed = true;
    if (!kept.factors.empty()) replaced = replaced * Expr({Term{1, std::move(kept.factors)}}, 0);
    offset =
        detail::checked_add(offset, detail::checked_multiply(replaced.offset(), term.coefficient));
    for (const Term& part : replaced.terms()) {
      terms.push_back({detail::checked_multiply(part.coefficient, term.coefficient), part.factors});
    }
  }
  return changed ? Expr(std::move(terms), offset) : e;
}

Expr substitute_coordinates(const Expr& e, std::span<const Expr> values) {
  if (!has_coordinates(e)) return e;
  return substitute(e, [&](const AtomNode& atom) {
    const bool replaced = atom.kind == AtomKind::kCoordinate && atom.id < std::ssize(values);
    if (!replaced) return std::optional<Expr>();
    const AtomNode* same = values[atom.id].as_atom();
    const bool stays = same != nullptr && same->hash == atom.hash && same->id == atom.id &&
                       same->kind == atom.kind && same->operands == atom.operands;
    return stays ? std::nullopt : std::optional(values[atom.id]);
  });
}

void for_each_atom(const Expr& e, const std::function<void(const Atom&)>& visit) {
  for (const Term& term : e.terms()) {
    for (const Atom& factor : term.factors) {
      if (!is_leaf(*factor)) {
        for (const Expr& operand : factor->operands) for_each_atom(operand, visit);
      }
      visit(factor);
    }
  }
}

bool has_coordinates(const Expr& e) {
  return std::ranges::any_of(e.terms(), [](const Term& term) {
    return std::ranges::any_of(term.factors, [](const Atom& a) { return a->has_coordinates; });
  });
}

int symbols_needed(const Expr& e) {
  int count = 0;
  for_each_atom(e, [&](const Atom& atom) {
    if (atom->kind == AtomKind::kSymbol) count = std::max(count, atom->id + 1);
  });
  return count;
}

bool uses_coordinate(const Expr& e, int axis) {
  for (const Term& term : e.terms()) {
    for (const Atom& factor : term.factors) {
      if (atom_uses_coordinate(*factor, axis)) return true;
    }
  }
  return false;
}

std::optional<Expr> stride_along(const Expr& e, int axis) {
  Expr stride = 0;
  for (const Term& term : e.terms()) {
    bool seen = false;
    for (size_t i = 0; i < term.factors.size(); ++i) {
      if (!atom_uses_coordinate(*term.factors[i], axis)) continue;
      if (seen || term.factors[i]->kind != AtomKind::kCoordinate) return std::nullopt;
      seen = true;
      stride = stride + detail::cofactor(term, i);
    }
  }
  return stride;
}

int64_t evaluate(const Expr& e, std::span<const int64_t> symbols,
                 std::span<const int64_t> coordinates) {
  int64_t total = e.offset();
  for (const Term& term : e.terms()) {
    int64_t value = term.coefficient;
    for (const Atom& factor : term.factors) {
      value = detail::checked_multiply(value, evaluate_atom(*factor, symbols, coordinates));
    }
    total = detail::checked_add(total, value);
  }
  return total;
}

std::string_view function_name(AtomKind kind) {
  switch (kind) {
    case AtomKind::kFloorDiv:
      return "div";
    case AtomKind::kMod:
      return "mod";
    case AtomKind::kMin:
      return "min";
    case AtomKind::kMax:
      return "max";
    default:
      return "broadcast";
  }
}

std::optional<Expr> apply_function(std::string_view name, const Exprs& arguments) {
  for (const AtomKind kind : {AtomKind::kFloorDiv, AtomKind::kMod, AtomKind::kMin, AtomKind::kMax,
                              AtomKind::kBroadcast}) {
    if (function_name(kind) == name && (arguments.size() == 2 || kind == AtomKind::kBroadcast)) {
      return detail::rebuild_atom(kind, arguments);
    }
  }
  return std::nullopt;
}

std::string to_string(const Expr& e) {
  std::string text;
  const auto append = [&](const std::string& part) {
    text += text.empty() || part.starts_with('-') ? part : "+" + part;
  };
  for (auto term = e.terms().rbegin(); term != e.terms().rend(); ++term) {
    std::vector<std::string> factors;
    for (const Atom& factor : term->factors) factors.push_back(atom_text(*factor));
    const std::string scale = term->coefficient == 1    ? ""
                              : term->coefficient == -1 ? "-"
                                                        : format("{}*", term->coefficient);
    append(scale + join(factors, "*"));
  }
  if (e.offset() != 0 || text.empty()) append(std::to_string(e.offset()));
  return text;
}

}  // namespace foothill

// What can be proved about the value of an expression.
#include <algorithm>
#include <initializer_list>

#include "support/error.h"
#include "symbolic/atom.h"

namespace foothill {
namespace {

constexpr int64_t kNoLow = Range().low;
constexpr int64_t kNoHigh = Range().high;

Range add(Range a, Range b) {
  Range sum;
  if (a.low == kNoLow || b.low == kNoLow || __builtin_add_overflow(a.low, b.low, &sum.low)) {
    sum.low = kNoLow;
  }
  if (a.high == kNoHigh || b.high == kNoHigh || __builtin_add_overflow(a.high, b.high, &sum.high)) {
    sum.high = kNoHigh;
  }
  return sum;
}

int64_t saturating_multiply(int64_t a, int64_t b) {
  if (a == 0 || b == 0) return 0;
  const bool unbounded = a == kNoLow || a == kNoHigh || b == kNoLow || b == kNoHigh;
  int64_t result = 0;
  if (!unbounded && !__builtin_mul_overflow(a, b, &result)) return result;
  return (a < 0) == (b < 0) ? kNoHigh : kNoLow;
}

Range multiply(Range a, Range b) {
  const auto [low, high] =
      std::minmax({saturating_multiply(a.low, b.low), saturating_multiply(a.low, b.high),
                   saturating_multiply(a.high, b.low), saturating_multiply(a.high, b.high)});
  return {low, high};
}

Range term_range(const Term& term) {
  Range range{term.coefficient, term.coefficient};
  for (const Atom& factor : term.factors) range = multiply(range, factor->range);
  return range;
}

Range quotient_range(Range a, Range divisor) {
  const int64_t least = std::max<int64_t>(divisor.low, 1);
  const int64_t most = std::max<int64_t>(divisor.high, 1);
  Range range;
  if (a.low != kNoLow) range.low = detail::floor_quotient(a.low, a.low < 0 ? least : most);
  if (a.high != kNoHigh) range.high = detail::floor_quotient(a.high, a.high < 0 ? most : least);
  return range;
}

bool all_nonnegative(const std::vector<Atom>& factors) {
  return std::ranges::all_of(factors, [](const Atom& atom) { return atom->range.low >= 0; });
}

// A bound of `e` over all its coordinates, in terms of symbols alone.
std::optional<Expr> extreme(const Expr& e, bool upper);

std::optional<Expr> extreme(const Atom& atom, bool upper) {
  if (!atom->has_coordinates) return Expr(atom);
  if (atom->kind == AtomKind::kCoordinate || atom->kind == AtomKind::kMod) {
    const Expr& limit = atom->operands.back();
    if (has_coordinates(limit)) return std::nullopt;
    return upper ? limit - 1 : Expr(0);
  }
  if (atom->kind == AtomKind::kFloorDiv && has_coordinates(atom->operands[1])) return std::nullopt;
  // The remaining kinds never fall as an operand rises.
  Exprs operands;
  for (const Expr& operand : atom->operands) {
    const auto bound = extreme(operand, upper);
    if (!bound) return std::nullopt;
    operands.push_back(*bound);
  }
  return detail::rebuild_atom(atom->kind, operands);
}

std::optional<Expr> extreme(const Expr& e, bool upper) {
  if (!has_coordinates(e)) return e;
  Expr total = e.offset();
  for (const Term& term : e.terms()) {
    if (term.factors.size() > 1 && !all_nonnegative(term.factors)) return std::nullopt;
    Expr value = term.coefficient;
    for (const Atom& factor : term.factors) {
      const auto bound = extreme(factor, upper == (term.coefficient > 0));
      if (!bound) return std::nullopt;
      value = value * *bound;
    }
    total = total + value;
  }
  return total;
}

struct Split {
  Expr weight;
  Atom atom;
  // With max(a, b) added, or min(a, b) taken away, a proof for either operand is enough.
  bool either_suffices;
};

std::optional<Split> choose_split(const Expr& e) {
  std::optional<Split> best;
  for (const Term& term : e.terms()) {
    for (size_t i = 0; i < term.factors.size(); ++i) {
      const Atom& atom = term.factors[i];
      if (atom->kind != AtomKind::kMin && atom->kind != AtomKind::kMax) continue;
      const Expr weight = detail::cofactor(term, i);
      const Range range = weight.range();
      const bool either = atom->kind == AtomKind::kMax ? range.low >= 0 : range.high <= 0;
      // Cases that must all hold lose nothing, so they go first.
      if (!either) return Split{weight, atom, false};
      if (!best) best = Split{weight, atom, true};
    }
  }
  return best;
}

bool prove_by_cases(const Expr& e, int depth) {
  const Range range = e.range();
  if (range.low >= 0) return true;
  if (range.high < 0 || depth == 0) return false;
  const auto split = choose_split(e);
  if (!split) return false;
  const Expr rest = e - split->weight * Expr(split->atom);
  const auto holds = [&](const Expr& operand) {
    return prove_by_cases(rest + split->weight * operand, depth - 1);
  };
  return split->either_suffices ? std::ranges::any_of(split->atom->operands, holds)
                                : std::ranges::all_of(split->atom->operands, holds);
}

}  // namespace

Range detail::atom_range(AtomKind kind, const Exprs& operands) {
  const Range a = operands[0].range();
  const Range b = operands[1].range();
  switch (kind) {
    case AtomKind::kFloorDiv:
      return quotient_range(a, b);
    case AtomKind::kMod: {
      const int64_t most = b.high == kNoHigh ? kNoHigh : std::max<int64_t>(b.high - 1, 0);
      return {0, a.low >= 0 ? std::min(a.high, most) : most};
    }
    case AtomKind::kMin:
      return {std::min(a.low, b.low), std::min(a.high, b.high)};
    case AtomKind::kMax:
      return {std::max(a.low, b.low), std::max(a.high, b.high)};
    default: {
      Range range = a;
      for (const Expr& operand : operands) {
        const Range other = operand.range();
        range = {std::min(range.low, other.low), std::max(range.high, other.high)};
      }
      return range;
    }
  }
}

Range Expr::range() const {
  Range range{offset_, offset_};
  for (const Term& term : terms()) range = add(range, term_range(term));
  return range;
}

bool prove_nonnegative(const Expr& e) {
  constexpr int kDeepestSplit = 4;
  constexpr int64_t kLargestProof = 96;
  const Range range = e.range();
  if (range.low >= 0) return true;
  if (range.high < 0 || e.complexity() > kLargestProof) return false;
  try {
    const auto least = extreme(e, false);
    return least && prove_by_cases(*least, kDeepestSplit);
  } catch (const Error&) {
    // A proof multiplies bounds together. If they overflow, there is no proof.
    return false;
  }
}

}  // namespace foothill

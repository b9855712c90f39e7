// Division and remainder, and the row-major addressing that is built on them.
#include <algorithm>
#include <numeric>
#include <utility>

#include "symbolic/atom.h"

namespace foothill {
namespace {

// a == quotient * divisor + remainder. The remainder need not be small.
struct Division {
  Expr quotient;
  Expr remainder;
};

Division divide_by_constant(const Expr& a, int64_t divisor) {
  std::vector<Term> whole;
  std::vector<Term> rest;
  for (const Term& term : a.terms()) {
    if (term.coefficient % divisor == 0) {
      whole.push_back({term.coefficient / divisor, term.factors});
    } else {
      rest.push_back(term);
    }
  }
  return {{std::move(whole), detail::floor_quotient(a.offset(), divisor)},
          {std::move(rest), detail::floor_remainder(a.offset(), divisor)}};
}

std::optional<Expr> divide_term(const Term& term, const Term& divisor) {
  if (term.coefficient % divisor.coefficient != 0) return std::nullopt;
  Term result{term.coefficient / divisor.coefficient, term.factors};
  for (const Atom& factor : divisor.factors) {
    const auto match = std::ranges::find_if(
        result.factors, [&](const Atom& atom) { return detail::compare(atom, factor) == 0; });
    if (match == result.factors.end()) return std::nullopt;
    result.factors.erase(match);
  }
  return result.factors.empty() ? Expr(result.coefficient) : Expr({std::move(result)}, 0);
}

// Long division by the divisor's term of highest degree.
Division divide(const Expr& a, const Expr& divisor) {
  if (divisor.is_constant()) return divide_by_constant(a, divisor.offset());
  constexpr int kMostSteps = 64;
  Division division{0, a};
  for (int step = 0; step < kMostSteps; ++step) {
    std::optional<Expr> part;
    const auto terms = division.remainder.terms();
    for (auto term = terms.rbegin(); term != terms.rend() && !part; ++term) {
      part = divide_term(*term, divisor.terms().back());
    }
    if (!part) break;
    division = {division.quotient + *part, division.remainder - *part * divisor};
  }
  return division;
}

bool is_within(const Expr& e, const Expr& limit) {
  return e == 0 || (prove_nonnegative(e) && prove_nonnegative(limit - 1 - e));
}

// The factor g of the divisor for which a == g * quotient + remainder with 0 <= remainder < g.
std::optional<std::pair<int64_t, Division>> split_off_low_part(const Expr& a, int64_t divisor) {
  for (const Term& term : a.terms()) {
    const int64_t factor = std::gcd(term.coefficient, divisor);
    if (factor == 1) continue;
    Division division = divide_by_constant(a, factor);
    if (is_within(division.remainder, factor)) return std::pair(factor, std::move(division));
  }
  return std::nullopt;
}

Division floor_divide(const Expr& a, const Expr& divisor);

// Divides `a`, no term of which is a multiple of the divisor.
Division divide_reduced(const Expr& a, int64_t divisor) {
  if (const auto split = split_off_low_part(a, divisor)) {
    const auto& [factor, parts] = *split;
    const Division high = floor_divide(parts.quotient, divisor / factor);
    return {high.quotient, high.remainder * factor + parts.remainder};
  }
  const Expr quotient = detail::make_atom(AtomKind::kFloorDiv, {a, divisor});
  if (quotient.is_constant()) return {quotient, a - quotient * divisor};
  Division division{quotient, detail::make_atom(AtomKind::kMod, {a, divisor})};

  const Expr variable = a - a.offset();
  const AtomNode* inner = variable.as_atom();
  if (inner == nullptr || inner->operands.size() != 2 || !inner->operands[1].is_constant()) {
    return division;
  }
  const int64_t inner_divisor = inner->operands[1].offset();
  if (inner->kind == AtomKind::kFloorDiv) {
    division.quotient = floor_div(inner->operands[0] + Expr(a.offset()) * inner_divisor,
                                  Expr(inner_divisor) * divisor);
  } else if (inner->kind == AtomKind::kMod && inner_divisor % divisor == 0) {
    division.remainder = mod(inner->operands[0] + a.offset(), divisor);
  }
  return division;
}

Division floor_divide(const Expr& a, const Expr& divisor) {
  if (divisor.range().high <= 1) return {a, 0};
  Division division = divide(a, divisor);
  if (is_within(division.remainder, divisor)) return division;
  if (division.remainder == -1) return {division.quotient - 1, divisor - 1};
  // Taking out multiples of a sum would only make the rest longer.
  if (!divisor.is_constant() && (divisor.terms().size() > 1 || divisor.offset() != 0)) {
    division = {0, a};
  }
  const Expr& rest = division.remainder;
  const Division last = divisor.is_constant()
                            ? divide_reduced(rest, divisor.offset())
                            : Division{detail::make_atom(AtomKind::kFloorDiv, {rest, divisor}),
                                       detail::make_atom(AtomKind::kMod, {rest, divisor})};
  return {division.quotient + last.quotient, last.remainder};
}

// Finds one `(a / d) * d + a % d` and makes it `a`.
std::optional<Expr> rejoin_once(const Expr& e) {
  for (const Term& term : e.terms()) {
    for (size_t i = 0; i < term.factors.size(); ++i) {
      const Atom& atom = term.factors[i];
      if (atom->kind != AtomKind::kMod) continue;
      const Expr& a = atom->operands[0];
      const Expr& divisor = atom->operands[1];
      const Expr spelled_out = a - floor_div(a, divisor) * divisor;
      Expr joined = e + detail::cofactor(term, i) * (spelled_out - Expr(atom));
      if (joined.complexity() < e.complexity()) return joined;
    }
  }
  return std::nullopt;
}

}  // namespace

int64_t detail::floor_quotient(int64_t a, int64_t divisor) {
  if (divisor <= 1) return a;
  return a / divisor - static_cast<int64_t>(a % divisor < 0);
}

int64_t detail::floor_remainder(int64_t a, int64_t divisor) {
  if (divisor <= 1) return 0;
  const int64_t remainder = a % divisor;
  return remainder < 0 ? remainder + divisor : remainder;
}

Expr floor_div(const Expr& a, const Expr& divisor) { return floor_divide(a, divisor).quotient; }
Expr ceil_div(const Expr& a, const Expr& divisor) { return floor_div(a - 1, divisor) + 1; }
Expr mod(const Expr& a, const Expr& divisor) { return floor_divide(a, divisor).remainder; }

std::optional<Expr> exact_div(const Expr& a, const Expr& divisor) {
  if (divisor.range().high < 1) return std::nullopt;
  const Division division = divide(a, divisor);
  return division.remainder == 0 ? std::optional(division.quotient) : std::nullopt;
}

Exprs coordinates_of(std::span<const Expr> shape) {
  Exprs coordinates;
  for (const Expr& extent : shape) {
    coordinates.push_back(Expr::coordinate(static_cast<int>(coordinates.size()), extent));
  }
  return coordinates;
}

Expr flatten(std::span<const Expr> coordinates, std::span<const Expr> shape) {
  Expr position = 0;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    position = position * shape[axis] + coordinates[axis];
    while (auto joined = rejoin_once(position)) position = *joined;
  }
  return position;
}

Exprs unflatten(const Expr& position, std::span<const Expr> shape) {
  Exprs coordinates(shape.size());
  const auto first = static_cast<size_t>(
      std::ranges::find_if(shape, [](const Expr& size) { return size != 1; }) - shape.begin());
  Expr rest = position;
  for (size_t axis = shape.size(); axis-- > first;) {
    const Division division = axis == first ? Division{0, rest} : floor_divide(rest, shape[axis]);
    coordinates[axis] = division.remainder;
    rest = division.quotient;
  }
  return coordinates;
}

}  // namespace foothill

// The normal form, and polynomial arithmetic.
#include "symbolic/expr.h"

#include <algorithm>
#include <utility>

#include "support/error.h"
#include "support/hash.h"
#include "symbolic/atom.h"

namespace foothill {
namespace {

constexpr int64_t kComplexityCap = int64_t{1} << 30;

template <typename T>
int three_way(const T& a, const T& b) {
  return static_cast<int>(b < a) - static_cast<int>(a < b);
}

int compare_factors(const std::vector<Atom>& a, const std::vector<Atom>& b) {
  if (a.size() != b.size()) return three_way(a.size(), b.size());
  for (size_t i = 0; i < a.size(); ++i) {
    if (const int order = detail::compare(a[i], b[i])) return order;
  }
  return 0;
}

int compare_exprs(const Expr& a, const Expr& b) {
  if (a.offset() != b.offset()) return three_way(a.offset(), b.offset());
  const auto left = a.terms();
  const auto right = b.terms();
  if (left.size() != right.size()) return three_way(left.size(), right.size());
  if (left.data() == right.data()) return 0;
  for (size_t i = 0; i < left.size(); ++i) {
    if (const int order = three_way(left[i].coefficient, right[i].coefficient)) return order;
    if (const int order = compare_factors(left[i].factors, right[i].factors)) return order;
  }
  return 0;
}

Expr finish_atom(AtomNode node) {
  node.hash = hash_combine(static_cast<size_t>(node.kind) + 1, node.id);
  for (const char letter : node.name) node.hash = hash_combine(node.hash, letter);
  for (const Expr& operand : node.operands) {
    node.hash = hash_combine(node.hash, operand.hash());
    if (node.kind == AtomKind::kCoordinate) continue;
    node.complexity = std::min(node.complexity + operand.complexity(), kComplexityCap);
    node.has_coordinates = node.has_coordinates || has_coordinates(operand);
  }
  return Expr(std::make_shared<const AtomNode>(std::move(node)));
}

std::vector<Atom> multiply_factors(const std::vector<Atom>& a, const std::vector<Atom>& b) {
  std::vector<Atom> factors;
  std::merge(a.begin(), a.end(), b.begin(), b.end(), std::back_inserter(factors),
             [](const Atom& x, const Atom& y) { return detail::compare(x, y) < 0; });
  const auto is_squared_condition = [](const Atom& x, const Atom& y) {
    return x->range == Range{0, 1} && detail::compare(x, y) == 0;
  };
  factors.erase(std::unique(factors.begin(), factors.end(), is_squared_condition), factors.end());
  return factors;
}

[[noreturn]] void fail_overflow() {
  fail("a size or an index does not fit in 64 bits", "use smaller shapes");
}

}  // namespace

int detail::compare(const Atom& a, const Atom& b) {
  if (a == b) return 0;
  if (a->kind != b->kind) return three_way(a->kind, b->kind);
  if (a->id != b->id) return three_way(a->id, b->id);
  if (a->hash != b->hash) return three_way(a->hash, b->hash);
  if (a->operands.size() != b->operands.size()) {
    return three_way(a->operands.size(), b->operands.size());
  }
  for (size_t i = 0; i < a->operands.size(); ++i) {
    if (const int order = compare_exprs(a->operands[i], b->operands[i])) return order;
  }
  return 0;
}

Expr detail::make_atom(AtomKind kind, Exprs operands) {
  const Range range = atom_range(kind, operands);
  if (range.low == range.high) return range.low;
  return finish_atom({.kind = kind, .operands = std::move(operands), .range = range});
}

Expr detail::cofactor(const Term& term, size_t position) {
  if (term.factors.size() == 1) return term.coefficient;
  Term rest = term;
  rest.factors.erase(rest.factors.begin() + static_cast<ptrdiff_t>(position));
  return {{std::move(rest)}, 0};
}

int64_t detail::checked_add(int64_t a, int64_t b) {
  if (__builtin_add_overflow(a, b, &a)) fail_overflow();
  return a;
}

int64_t detail::checked_multiply(int64_t a, int64_t b) {
  if (__builtin_mul_overflow(a, b, &a)) fail_overflow();
  return a;
}

Expr::Expr(Atom atom) : Expr({Term{1, {std::move(atom)}}}, 0) {}

Expr::Expr(std::vector<Term> terms, int64_t offset) : offset_(offset) {
  std::sort(terms.begin(), terms.end(),
            [](const Term& a, const Term& b) { return compare_factors(a.factors, b.factors) < 0; });
  std::vector<Term> merged;
  for (Term& term : terms) {
    if (!merged.empty() && compare_factors(merged.back().factors, term.factors) == 0) {
      merged.back().coefficient = detail::checked_add(merged.back().coefficient, term.coefficient);
    } else {
      merged.push_back(std::move(term));
    }
  }
  std::erase_if(merged, [](const Term& term) { return term.coefficient == 0; });
  if (!merged.empty()) terms_ = std::make_shared<const std::vector<Term>>(std::move(merged));
}

Expr Expr::symbol(int id, std::string name, Range range) {
  return finish_atom(
      {.kind = AtomKind::kSymbol, .id = id, .name = std::move(name), .range = range});
}

Expr Expr::coordinate(int axis, Expr extent) {
  if (extent == 1) return 0;
  const int64_t most = extent.range().high;
  const Range range{0, most == Range().high ? most : std::max<int64_t>(most - 1, 0)};
  return finish_atom({.kind = AtomKind::kCoordinate,
                      .id = axis,
                      .operands = {std::move(extent)},
                      .range = range,
                      .has_coordinates = true});
}

std::span<const Term> Expr::terms() const {
  return terms_ ? std::span<const Term>(*terms_) : std::span<const Term>();
}

const AtomNode* Expr::as_atom() const {
  if (offset_ != 0 || terms().size() != 1) return nullptr;
  const Term& term = terms_->front();
  return term.coefficient == 1 && term.factors.size() == 1 ? term.factors[0].get() : nullptr;
}

size_t Expr::hash() const {
  size_t hash = hash_combine(1, offset_);
  for (const Term& term : terms()) {
    hash = hash_combine(hash, term.coefficient);
    for (const Atom& factor : term.factors) hash = hash_combine(hash, factor->hash);
  }
  return hash;
}

int64_t Expr::complexity() const {
  int64_t total = 0;
  for (const Term& term : terms()) {
    for (const Atom& factor : term.factors) total += factor->complexity;
  }
  return total;
}

bool Expr::operator==(const Expr& other) const { return compare_exprs(*this, other) == 0; }

Expr operator+(const Expr& a, const Expr& b) {
  if (b == 0) return a;
  if (a == 0) return b;
  const int64_t offset = detail::checked_add(a.offset(), b.offset());
  if (a.is_constant() && b.is_constant()) return offset;
  std::vector<Term> terms(a.terms().begin(), a.terms().end());
  terms.insert(terms.end(), b.terms().begin(), b.terms().end());
  return {std::move(terms), offset};
}

Expr operator-(const Expr& a, const Expr& b) { return a + -b; }
Expr operator-(const Expr& a) { return a * -1; }

Expr operator*(const Expr& a, const Expr& b) {
  using detail::checked_multiply;
  if (b == 1) return a;
  if (a == 1) return b;
  const int64_t offset = checked_multiply(a.offset(), b.offset());
  if (a.is_constant() && b.is_constant()) return offset;
  std::vector<Term> terms;
  const auto add_scaled = [&](const Expr& e, int64_t scale) {
    if (scale == 0) return;
    for (const Term& term : e.terms()) {
      terms.push_back({checked_multiply(term.coefficient, scale), term.factors});
    }
  };
  add_scaled(a, b.offset());
  add_scaled(b, a.offset());
  for (const Term& left : a.terms()) {
    for (const Term& right : b.terms()) {
      terms.push_back({checked_multiply(left.coefficient, right.coefficient),
                       multiply_factors(left.factors, right.factors)});
    }
  }
  return {std::move(terms), offset};
}

Expr product(std::span<const Expr> factors) {
  Expr result = 1;
  for (const Expr& factor : factors) result = result * factor;
  return result;
}

}  // namespace foothill

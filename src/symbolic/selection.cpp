// Expressions that pick one of several values: minimum, maximum, broadcasting, conditions.
#include <algorithm>

#include "support/error.h"
#include "symbolic/atom.h"

namespace foothill {
namespace {

bool prove_at_most(const Expr& a, const Expr& b) {
  const Range left = a.range();
  const Range right = b.range();
  if (left.high <= right.low && (left.high != Range().high || b.is_constant())) return true;
  // Constants such as INT64_MIN stand for "no limit", and subtracting one would overflow.
  if (left.low > right.high) return false;
  return prove_nonnegative(b - a);
}

// Constants go last.
bool comes_before(const Expr& a, const Expr& b) {
  return a.is_constant() != b.is_constant() ? b.is_constant() : a.hash() < b.hash();
}

Expr extremum(AtomKind kind, const Expr& a, const Expr& b) {
  if (prove_at_most(a, b)) return kind == AtomKind::kMin ? a : b;
  if (prove_at_most(b, a)) return kind == AtomKind::kMin ? b : a;
  if (comes_before(b, a)) return detail::make_atom(kind, {b, a});
  const AtomNode* inner = a.as_atom();
  if (inner != nullptr && inner->kind == kind && b.is_constant() &&
      inner->operands[1].is_constant()) {
    return extremum(kind, inner->operands[0], extremum(kind, inner->operands[1], b));
  }
  return detail::make_atom(kind, {a, b});
}

Exprs broadcast_members(const Expr& e) {
  const AtomNode* atom = e.as_atom();
  return atom != nullptr && atom->kind == AtomKind::kBroadcast ? atom->operands : Exprs{e};
}

bool cannot_be_one(const Expr& e) { return e.range().low > 1 || e.range().high < 1; }

}  // namespace

Expr min(const Expr& a, const Expr& b) { return extremum(AtomKind::kMin, a, b); }
Expr max(const Expr& a, const Expr& b) { return extremum(AtomKind::kMax, a, b); }
Expr clamp(const Expr& a, const Expr& low, const Expr& high) { return min(max(a, low), high); }

bool one_implies_one(const Expr& a, const Expr& b) {
  if (a == b || b == 1 || cannot_be_one(a)) return true;
  const AtomNode* atom = a.as_atom();
  if (atom == nullptr) return false;
  switch (atom->kind) {
    case AtomKind::kSymbol:
      return substitute(b, [&](const AtomNode& other) {
               const bool same = other.kind == AtomKind::kSymbol && other.id == atom->id;
               return same ? std::optional<Expr>(1) : std::nullopt;
             }) == 1;
    case AtomKind::kMin:
      return cannot_be_one(atom->operands[1]) && one_implies_one(atom->operands[0], b);
    case AtomKind::kBroadcast:
      return std::ranges::any_of(atom->operands,
                                 [&](const Expr& member) { return one_implies_one(member, b); });
    default:
      return false;
  }
}

Expr broadcast_size(const Expr& a, const Expr& b) {
  if (b.is_constant()) return b == 1 ? a : b;
  if (a.is_constant()) return a == 1 ? b : a;
  const bool a_suffices = one_implies_one(a, b);
  const bool b_suffices = one_implies_one(b, a);
  if (a_suffices && b_suffices) return b.complexity() < a.complexity() ? b : a;
  if (a_suffices || b_suffices) return a_suffices ? a : b;
  Exprs members = broadcast_members(a);
  for (const Expr& member : broadcast_members(b)) {
    if (std::ranges::find(members, member) == members.end()) members.push_back(member);
  }
  std::ranges::sort(members, comes_before);
  return detail::make_atom(AtomKind::kBroadcast, members);
}

Expr is_less(const Expr& a, const Expr& b) {
  if (prove_at_most(b, a)) return 0;
  if (a.range().high < b.range().low) return 1;
  return clamp(b - a, 0, 1);
}

Expr is_at_most(const Expr& a, const Expr& b) {
  if (prove_at_most(a, b)) return 1;
  if (b.range().high < a.range().low) return 0;
  return clamp(b - a + 1, 0, 1);
}

Expr is_equal(const Expr& a, const Expr& b) { return is_at_most(a, b) * is_at_most(b, a); }
Expr either(const Expr& a, const Expr& b) { return max(a, b); }

Expr choose(const Expr& condition, const Expr& if_true, const Expr& if_false) {
  if (condition.is_constant()) return condition == 0 ? if_false : if_true;
  return if_false + condition * (if_true - if_false);
}

Expr detail::rebuild_atom(AtomKind kind, const Exprs& operands) {
  switch (kind) {
    case AtomKind::kFloorDiv:
      return floor_div(operands[0], operands[1]);
    case AtomKind::kMod:
      return mod(operands[0], operands[1]);
    case AtomKind::kMin:
    case AtomKind::kMax:
      return extremum(kind, operands[0], operands[1]);
    case AtomKind::kBroadcast: {
      Expr size = 1;
      for (const Expr& operand : operands) size = broadcast_size(size, operand);
      return size;
    }
    default:
      fail_internal("symbols and coordinates have no operands to rebuild from");
  }
}

}  // namespace foothill

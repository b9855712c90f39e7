#include "loops/edges.h"

#include <set>

namespace foothill::loops {
namespace {

constexpr int64_t kShortestMiddle = 32;

// The ends of the last loop, and the points at which a `min` or `max` changes sides.
std::set<int64_t> find_bends(Nest& nest) {
  const int last = nest.loop_count() - 1;
  const int64_t length = nest.outer[last].offset();
  const Expr position = coordinates_of(nest.outer)[last];
  std::set<int64_t> bends{0, length};
  const auto consider = [&](const Atom& atom) {
    if (atom->kind != AtomKind::kMin && atom->kind != AtomKind::kMax) return;
    const Expr gap = atom->operands[0] - atom->operands[1];
    const int64_t slope = stride_along(gap, last).value_or(0).constant().value_or(0);
    const auto start = (gap - position * slope).constant();
    if (slope == 0 || !start) return;
    const int64_t bend = ceil_div(slope > 0 ? -*start : *start, std::abs(slope)).offset();
    if (bend > 0 && bend < length) bends.insert(bend);
  };
  for_each_expr(nest, [&](const Expr& e) { for_each_atom(e, consider); });
  return bends;
}

Nest part_of(Nest nest, int64_t begin, int64_t end) {
  nest.outer.back() = end - begin;
  Exprs coordinates = coordinates_of(nest.outer);
  coordinates.back() = coordinates.back() + begin;
  for_each_expr(nest, [&](Expr& e) { e = substitute_coordinates(e, coordinates); });
  return nest;
}

}  // namespace

std::vector<Nest> separate_edges(Nest nest) {
  if (!nest.inner.empty() || nest.outer.empty() ||
      nest.outer.back().constant().value_or(0) <= kShortestMiddle) {
    return {nest};
  }
  const std::set<int64_t> bends = find_bends(nest);
  const int64_t length = nest.outer.back().offset();
  int64_t begin = 0;
  int64_t end = 0;
  for (auto bend = bends.begin(); *bend < length; ++bend) {
    if (*std::next(bend) - *bend <= end - begin) continue;
    begin = *bend;
    end = *std::next(bend);
  }
  if (bends.size() == 2 || end - begin < kShortestMiddle) return {nest};
  // One bend may have hidden another.
  std::vector<Nest> parts = separate_edges(part_of(nest, begin, end));
  if (begin > 0) parts.push_back(part_of(nest, 0, begin));
  if (end < length) parts.push_back(part_of(nest, end, length));
  return parts;
}

}  // namespace foothill::loops

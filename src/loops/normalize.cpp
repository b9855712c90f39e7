#include "loops/normalize.h"

#include <algorithm>
#include <map>
#include <unordered_map>

#include "support/format.h"

namespace foothill::loops {
namespace {

// Puts loops with the extents `added` in place of the `count` loops from `first`. `old_values`
// gives the coordinates that go, in terms of those that come.
void replace_loops(Nest& nest, int first, int count, const Exprs& added,
                   const std::function<Exprs(std::span<const Expr>)>& old_values) {
  const int outer_count = static_cast<int>(nest.outer.size());
  Exprs& loops = first < outer_count ? nest.outer : nest.inner;
  const auto position = loops.begin() + (first < outer_count ? first : first - outer_count);
  loops.insert(loops.erase(position, position + count), added.begin(), added.end());

  Exprs values = coordinates_of(nest.extents());
  const Exprs replaced = old_values(std::span(values).subspan(first, added.size()));
  const auto start = values.begin() + first;
  values.insert(values.erase(start, start + std::ssize(added)), replaced.begin(), replaced.end());
  for_each_expr(nest, [&](Expr& e) { e = substitute_coordinates(e, values); });
}

void split_loop(Nest& nest, int loop, const Expr& blocks, const Expr& block) {
  replace_loops(nest, loop, 1, {blocks, block},
                [&](std::span<const Expr> parts) { return Exprs{parts[0] * block + parts[1]}; });
}

// The loops of a matmul's tile have fixed roles.
int first_free_loop(const Nest& nest) {
  return nest.tiling ? static_cast<int>(nest.outer.size()) : 0;
}

bool split_one(Nest& nest, const VectorUnit& unit) {
  if (nest.loop_count() >= kFirstLookup) return false;
  const Exprs extents = nest.extents();
  int loop = -1;
  Expr block;
  const auto consider = [&](const Atom& atom) {
    if (atom->kind != AtomKind::kFloorDiv && atom->kind != AtomKind::kMod) return;
    const Expr& divisor = atom->operands[1];
    if (loop >= 0 || has_coordinates(divisor)) return;
    for (int candidate = nest.loop_count() - 1; candidate >= first_free_loop(nest); --candidate) {
      if (stride_along(atom->operands[0], candidate) != 1) continue;
      const auto blocks = exact_div(extents[candidate], divisor);
      // A loop much shorter than a vector is worse than a gather.
      const bool is_last = candidate + 1 == nest.loop_count() || candidate + 1 == nest.outer.size();
      const bool too_short = is_last && !nest.tiling && divisor.range().high < unit.lanes() / 4;
      if (!blocks || *blocks == 1 || too_short) continue;
      loop = candidate;
      block = divisor;
      return;
    }
  };
  for_each_expr(nest, [&](const Expr& e) { for_each_atom(e, consider); });
  if (loop >= 0) split_loop(nest, loop, *exact_div(extents[loop], block), block);
  return loop >= 0;
}

bool walk_as_one(Nest& nest, int loop, const Expr& next_extent) {
  bool as_one = true;
  for_each_expr(nest, [&](const Expr& e) {
    if (!as_one) return;
    const auto slow = stride_along(e, loop);
    const auto fast = stride_along(e, loop + 1);
    as_one = slow && fast && !uses_coordinate(*fast, loop) && *slow == *fast * next_extent;
  });
  return as_one;
}

// The part of an address that is the same at every point.
Expr fixed_part(const Expr& address) {
  Expr fixed = address.offset();
  for (const Term& term : address.terms()) {
    if (const Expr part({term}, 0); !has_coordinates(part)) fixed = fixed + part;
  }
  return fixed;
}

}  // namespace

void simplify_loops(Nest& nest, const VectorUnit& unit) {
  while (split_one(nest, unit)) {
  }
  for (int loop = nest.loop_count() - 1; loop >= first_free_loop(nest); --loop) {
    if (nest.extents()[loop] != 1) continue;
    replace_loops(nest, loop, 1, {}, [](std::span<const Expr>) { return Exprs{0}; });
  }
  for (int loop = nest.loop_count() - 2; loop >= first_free_loop(nest); --loop) {
    const Exprs extents = nest.extents();
    if (loop + 1 == nest.outer.size() || !walk_as_one(nest, loop, extents[loop + 1])) continue;
    replace_loops(nest, loop, 2, {extents[loop] * extents[loop + 1]},
                  [](std::span<const Expr> merged) { return Exprs{0, merged[0]}; });
  }
  // Back ends may count on a loop of each kind that they need.
  if (nest.outer.empty()) {
    nest.outer = {1};
    const Exprs shifted = coordinates_of(nest.extents());
    for_each_expr(nest,
                  [&](Expr& e) { e = substitute_coordinates(e, std::span(shifted).subspan(1)); });
  }
  if (nest.inner.empty() && !nest.reductions().empty()) nest.inner = {1};
}

void split_into_panels(Nest& nest, const TileShape& tile) {
  const Expr columns = nest.outer.back();
  split_loop(nest, static_cast<int>(nest.outer.size()) - 1, ceil_div(columns, tile.columns),
             tile.columns);
  nest.tiling = {tile, columns};
}

Bindings abstract(Nest& nest) {
  Bindings bindings;
  const auto position_in = [](auto& list, const auto& item) {
    const auto position = static_cast<int32_t>(std::ranges::find(list, item) - list.begin());
    if (position == list.size()) list.push_back(item);
    return position;
  };
  std::unordered_map<Expr, int> size_numbers;
  const Replacer to_parameter = [&](const AtomNode& atom) -> std::optional<Expr> {
    if (atom.has_coordinates) return std::nullopt;
    const Expr size(std::make_shared<const AtomNode>(atom));
    const auto [entry, is_new] = size_numbers.try_emplace(size, bindings.parameters.size());
    if (is_new) bindings.parameters.push_back(size);
    const int id = entry->second;
    // Only the sign, and whether it is a condition, make a difference to the code.
    Range range;
    if (atom.range.low >= 0) range = {0, atom.range.high <= 1 ? 1 : range.high};
    return Expr::symbol(id, format("p{}", id), range);
  };
  const auto rename = [&](Expr& e) { e = substitute(e, to_parameter); };
  std::ranges::for_each(nest.outer, rename);
  std::ranges::for_each(nest.inner, rename);
  if (nest.tiling) rename(nest.tiling->columns);
  if (!nest.streaming.is_constant()) {
    const int id = static_cast<int>(bindings.parameters.size());
    bindings.parameters.push_back(nest.streaming);
    nest.streaming = Expr::symbol(id, format("p{}", id), {0, 1});
  }

  // Where a nest starts in each buffer is a parameter too. Otherwise every part of a split or a
  // concat, and every step of an unrolled loop, would need a kernel of its own.
  std::map<int32_t, std::pair<Expr, Expr>> starts;
  const auto rename_access = [&](int32_t& buffer, Expr& address) {
    const auto [entry, is_new] = starts.try_emplace(buffer, fixed_part(address), 0);
    auto& [start, parameter] = entry->second;
    if (is_new && start != 0) {
      const int id = static_cast<int>(bindings.parameters.size());
      bindings.parameters.push_back(start);
      parameter = Expr::symbol(id, format("p{}", id), {});
    }
    address = substitute(address - start, to_parameter) + parameter;
    buffer = position_in(bindings.buffers, buffer);
  };
  for (Value& value : nest.values) {
    if (value.kind == ValueKind::kLoad) {
      rename_access(value.buffer, value.expr);
    } else {
      rename(value.expr);
    }
  }
  for (Store& store : nest.inner_stores) rename_access(store.buffer, store.address);
  for (Store& store : nest.outer_stores) rename_access(store.buffer, store.address);
  return bindings;
}

}  // namespace foothill::loops

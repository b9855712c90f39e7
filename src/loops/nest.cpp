#include "loops/nest.h"

#include <array>
#include <map>

#include "support/format.h"

namespace foothill::loops {
namespace {

std::string value_text(const Value& value) {
  const std::string mask =
      value.mask == kNoMask ? "" : format(" if v{} else {}", value.mask, value.literal);
  std::string operands;
  for (const ValueId operand : value.operands) operands += format(" v{}", operand);
  switch (value.kind) {
    case ValueKind::kLiteral:
      return to_string(value.literal);
    case ValueKind::kIndex:
      return format("index {}", value.expr);
    case ValueKind::kNonnegative:
      return format("0 <= {}", value.expr);
    case ValueKind::kLoad:
      return format(
          "b{}[{}]{}{}", value.buffer, value.expr, mask,
          value.prefetch_distance == 0 ? "" : format(" prefetching {}", value.prefetch_distance));
    case ValueKind::kLookup:
      return format("lookup{} below {}{}", operands, value.expr, mask);
    case ValueKind::kAfter:
      return format("first of{}", operands);
    default:
      return format("{}{}", value.op, operands);
  }
}

// Their ranges decide which instructions are safe, so they are part of the text.
std::string symbols_text(Nest nest) {
  std::map<int, std::string> symbols;
  const auto collect = [&](const Expr& e) {
    for_each_atom(e, [&](const Atom& atom) {
      if (atom->kind != AtomKind::kSymbol) return;
      symbols[atom->id] = format("{} in {}..{}\n", atom->name, atom->range.low, atom->range.high);
    });
  };
  for (const Expr& extent : nest.extents()) collect(extent);
  if (nest.tiling) collect(nest.tiling->columns);
  for_each_expr(nest, collect);
  std::string text;
  for (const auto& [id, line] : symbols) text += line;
  return text;
}

}  // namespace

Exprs Nest::extents() const {
  Exprs all = outer;
  all.insert(all.end(), inner.begin(), inner.end());
  return all;
}

std::vector<ValueId> Nest::reductions() const {
  std::vector<ValueId> found;
  for (ValueId id = 0; id < std::ssize(values); ++id) {
    if (values[id].kind == ValueKind::kReduction) found.push_back(id);
  }
  return found;
}

void for_each_expr(Nest& nest, const std::function<void(Expr&)>& visit) {
  for (Value& value : nest.values) visit(value.expr);
  for (Store& store : nest.inner_stores) visit(store.address);
  for (Store& store : nest.outer_stores) visit(store.address);
}

std::vector<ValueId> dependencies(const Value& value) {
  std::vector<ValueId> found = value.operands;
  if (value.mask != kNoMask) found.push_back(value.mask);
  for_each_atom(value.expr, [&](const Atom& atom) {
    if (atom->kind == AtomKind::kCoordinate && atom->id >= kFirstLookup) {
      found.push_back(atom->id - kFirstLookup);
    }
  });
  return found;
}

std::vector<ValueId> needed_values(const Nest& nest, const std::vector<ValueId>& roots) {
  std::vector<bool> needed(nest.values.size());
  for (const ValueId root : roots) needed[root] = true;
  std::vector<ValueId> backwards;
  for (auto id = static_cast<ValueId>(needed.size()); id-- > 0;) {
    if (!needed[id]) continue;
    backwards.push_back(id);
    if (nest.values[id].kind == ValueKind::kReduction) continue;
    for (const ValueId dependency : dependencies(nest.values[id])) needed[dependency] = true;
  }
  return {backwards.rbegin(), backwards.rend()};
}

std::vector<ValueId> stored_values(const std::vector<Store>& stores) {
  std::vector<ValueId> values;
  values.reserve(stores.size());
  for (const Store& store : stores) values.push_back(store.value);
  return values;
}

std::vector<ValueId> inner_roots(const Nest& nest) {
  std::vector<ValueId> roots = stored_values(nest.inner_stores);
  for (const ValueId id : nest.reductions()) {
    roots.insert(roots.end(), nest.values[id].operands.begin(), nest.values[id].operands.end());
  }
  return roots;
}

std::vector<ValueId> innermost_values(const Nest& nest) {
  return needed_values(
      nest, nest.reductions().empty() ? stored_values(nest.outer_stores) : inner_roots(nest));
}

int64_t cost_of(const Nest& nest, const std::vector<ValueId>& values) {
  int64_t cost = 1;
  for (const ValueId id : values) {
    const Value& value = nest.values[id];
    if (value.kind == ValueKind::kLiteral) continue;
    cost += value.kind == ValueKind::kCompute ? info(value.op).cost : 1;
  }
  return cost;
}

std::string to_string(const Value& value) {
  return format("{} = {}", value.dtype, value_text(value));
}

std::string to_string(const Nest& nest) {
  std::string text = symbols_text(nest) + format("outer {} inner {}", nest.outer, nest.inner);
  constexpr std::array kWalks{"", " in short rows", " transposed"};
  text += kWalks[static_cast<size_t>(nest.walk)];
  if (nest.tiling) {
    text += format(" tile {}x{} of {}{}", nest.tiling->tile.rows, nest.tiling->tile.columns,
                   nest.tiling->columns, nest.tiling->right_is_padded ? " padded" : "");
  }
  for (size_t id = 0; id < nest.values.size(); ++id) {
    text += format("\n  v{}: {}", id, nest.values[id]);
  }
  for (const Store& store : nest.inner_stores) {
    text += format("\n  inner b{}[{}] = v{}", store.buffer, store.address, store.value);
  }
  for (const Store& store : nest.outer_stores) {
    text += format("\n  b{}[{}] = v{}", store.buffer, store.address, store.value);
    if (store.streams) text += format(" streaming if {}", nest.streaming);
  }
  return text;
}

}  // namespace foothill::loops

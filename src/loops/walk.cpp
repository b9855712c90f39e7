#include "loops/walk.h"

#include <algorithm>

namespace foothill::loops {
namespace {

constexpr int64_t kLongestShortRow = 4;
constexpr int64_t kCostliestUnrolled = 64;
constexpr size_t kMostTransposedLoads = 4;

void swap_loops(Nest& nest, int a, int b) {
  if (a == b) return;
  std::swap(nest.outer[a], nest.outer[b]);
  Exprs coordinates = coordinates_of(nest.outer);
  std::swap(coordinates[a], coordinates[b]);
  for_each_expr(nest, [&](Expr& e) { e = substitute_coordinates(e, coordinates); });
}

}  // namespace

Expr row_count(const Nest& nest) {
  return product(std::span(nest.outer).first(nest.outer.size() - 1));
}

bool is_short_stride(const Expr& stride) {
  return stride.is_constant() && stride.offset() >= 2 && stride.offset() <= kLongestShortRow;
}

std::vector<ValueId> crosswise_loads(const Nest& nest, int loop) {
  std::vector<ValueId> loads;
  for (const ValueId id : needed_values(nest, stored_values(nest.outer_stores))) {
    const Value& value = nest.values[id];
    if (value.kind != ValueKind::kLoad || value.dtype == DType::kBool) continue;
    const auto stride = stride_along(value.expr, nest.loop_count() - 1);
    const bool is_near =
        stride && stride->range().low >= 0 && stride->range().high <= kLongestShortRow;
    if (!is_near && stride_along(value.expr, loop) == 1) loads.push_back(id);
  }
  return loads;
}

void choose_walk(Nest& nest, const VectorUnit& unit, const std::optional<Expr>& chain_rows) {
  if (!nest.inner.empty() || nest.outer.size() < 2) return;
  if (chain_rows && !exact_div(row_count(nest), *chain_rows)) return;
  const int last = nest.loop_count() - 1;
  const auto is_long = [&](int loop) { return nest.outer[loop].range().high >= unit.lanes() / 2; };
  if (is_short_stride(nest.outer[last]) && nest.outer[last].offset() < unit.lanes()) {
    const int64_t cost = cost_of(nest, needed_values(nest, stored_values(nest.outer_stores)));
    if (is_long(last - 1) && cost <= kCostliestUnrolled) nest.walk = Walk::kShortRows;
    return;
  }
  const bool has_lookups = std::ranges::count(nest.values, ValueKind::kLookup, &Value::kind) > 0;
  if (has_lookups || !is_long(last)) return;
  for (int loop = last - 1; loop >= (chain_rows ? last - 1 : 0); --loop) {
    const size_t count = crosswise_loads(nest, loop).size();
    if (count == 0 || count > kMostTransposedLoads || !is_long(loop)) continue;
    swap_loops(nest, loop, last - 1);
    nest.walk = Walk::kTransposed;
    return;
  }
}

}  // namespace foothill::loops

#include "loops/windows.h"

#include <algorithm>
#include <unordered_map>

namespace foothill::loops {
namespace {

constexpr int64_t kNarrowestStrip = 4;
constexpr int64_t kWidestWindow = 7;
constexpr int64_t kCostliestTerm = 24;
constexpr int64_t kCostliestEpilogue = 64;

bool slides_small_window(const Nest& nest) {
  const int channel = static_cast<int>(nest.outer.size()) - 1;
  if (nest.tiling || channel < 1 || nest.inner.size() < 2 || !nest.inner_stores.empty() ||
      nest.outer[channel - 1].constant().value_or(0) < kNarrowestStrip ||
      nest.inner.back().constant().value_or(0) < 1 || nest.inner.back().offset() > kWidestWindow ||
      std::ranges::count(nest.values, ValueKind::kLookup, &Value::kind) > 0) {
    return false;
  }
  const std::vector<ValueId> term = needed_values(nest, inner_roots(nest));
  bool slides = false;
  for (const ValueId id : term) {
    const Value& value = nest.values[id];
    if (value.kind != ValueKind::kLoad) continue;
    const auto stride = stride_along(value.expr, channel);
    if (stride != Expr(0) && stride != Expr(1)) return false;
    slides = slides || (stride == Expr(1) && uses_coordinate(value.expr, channel - 1));
  }
  return slides && cost_of(nest, term) <= kCostliestTerm &&
         cost_of(nest, needed_values(nest, stored_values(nest.outer_stores))) <= kCostliestEpilogue;
}

// Each strip loads a margin, and the last of a row overlaps the one before it.
int64_t strip_width(int64_t row, const VectorUnit& unit) {
  const auto work = [&](int64_t width) { return (row + width - 1) / width * (width + 2); };
  int64_t best = kNarrowestStrip;
  for (int64_t width = best + 1; width <= std::min<int64_t>(row, unit.registers / 4); ++width) {
    if (work(width) <= work(best)) best = width;
  }
  return best;
}

// Copies values of one nest to another, at new coordinates. Equal copies are merged.
class Copier {
 public:
  Copier(const Nest& source, Nest& target)
      : source_(source), target_(target), copies_(source.values.size()) {}

  ValueId copy_of(ValueId id) const { return copies_[id]; }

  // The reductions that `roots` need must have been given their copies.
  void copy(const std::vector<ValueId>& roots, const Exprs& coordinates) {
    for (const ValueId id : needed_values(source_, roots)) {
      Value value = source_.values[id];
      if (value.kind == ValueKind::kReduction) continue;
      for (ValueId& operand : value.operands) operand = copies_[operand];
      if (value.mask != kNoMask) value.mask = copies_[value.mask];
      value.expr = substitute_coordinates(value.expr, coordinates);
      // Inside a strip, most bounds are sure to hold.
      if (value.kind == ValueKind::kNonnegative && prove_nonnegative(value.expr)) value.expr = 0;
      if (value.op == ir::Op::kAnd && (holds(value.operands[0]) || holds(value.operands[1]))) {
        copies_[id] = value.operands[holds(value.operands[0]) ? 1 : 0];
        continue;
      }
      if (value.mask != kNoMask && holds(value.mask)) value.mask = kNoMask;
      set_copy(id, value);
    }
  }

  void set_copy(ValueId id, const Value& value) {
    const auto [entry, is_new] = known_.try_emplace(to_string(value), target_.values.size());
    if (is_new) target_.values.push_back(value);
    copies_[id] = entry->second;
  }

 private:
  bool holds(ValueId copy) const {
    return target_.values[copy].kind == ValueKind::kNonnegative && target_.values[copy].expr == 0;
  }

  const Nest& source_;
  Nest& target_;
  std::vector<ValueId> copies_;
  std::unordered_map<std::string, ValueId> known_;
};

}  // namespace

bool unroll_windows(Nest& nest, const VectorUnit& unit) {
  if (!slides_small_window(nest)) return false;
  const size_t along = nest.outer.size() - 2;
  const int64_t row = nest.outer[along].offset();
  const int64_t width = strip_width(row, unit);
  Nest strips{.outer = nest.outer, .inner = {nest.inner.begin(), nest.inner.end() - 1}};
  strips.outer[along] = ceil_div(row, width);

  Exprs at = coordinates_of(strips.extents());
  const Expr first = min(at[along] * width, row - width);
  at.emplace_back();
  Copier copier(nest, strips);
  for (int64_t offset = 0; offset < width; ++offset) {
    at[along] = first + offset;
    for (const ValueId id : nest.reductions()) {
      Value reduction = nest.values[id];
      const ValueId term = reduction.operands[0];
      reduction.operands.clear();
      for (int64_t tap = 0; tap < nest.inner.back().offset(); ++tap) {
        at.back() = tap;
        copier.copy({term}, at);
        reduction.operands.push_back(copier.copy_of(term));
      }
      copier.set_copy(id, reduction);
    }
    copier.copy(stored_values(nest.outer_stores), at);
    for (const Store& store : nest.outer_stores) {
      strips.outer_stores.push_back(
          {store.buffer, substitute_coordinates(store.address, at), copier.copy_of(store.value)});
    }
  }
  nest = std::move(strips);
  return true;
}

}  // namespace foothill::loops

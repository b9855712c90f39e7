#include "codegen/cpu/point.h"

#include "codegen/cpu/elementwise.h"
#include "support/error.h"

namespace foothill::codegen {

using loops::ValueId;
using loops::ValueKind;

Point::Point(Emitter& emit, const loops::Nest& nest)
    : emit_(&emit), nest_(&nest), coordinates_(nest.loop_count()), values_(nest.values.size()) {}

Point Point::at(int loop, Reg coordinate) const {
  Point inside = *this;
  inside.coordinates_[loop] = coordinate;
  return inside;
}

Point Point::across(int loop, Reg first, int lanes, Reg tail) const {
  Point inside = at(loop, first);
  inside.vector_loop_ = loop;
  inside.lanes_ = lanes;
  inside.tail_ = tail;
  return inside;
}

void Point::hoist(const std::vector<ValueId>& roots, const std::vector<loops::Store>& stores) {
  const auto is_ready = [&](ValueId id) { return values_[id] != nullptr; };
  for (const ValueId id : needed_values(*nest_, roots)) {
    const loops::Value& value = nest_->values[id];
    if (is_ready(id) || value.kind == ValueKind::kReduction) continue;
    bool decided = std::ranges::all_of(dependencies(value), is_ready);
    for_each_atom(value.expr, [&](const Atom& atom) { decided = decided && is_known(*atom); });
    if (decided) {
      values_[id] = compute(id);
    } else {
      hoist_index(value.expr);
      if (value.kind == ValueKind::kLoad) redirect(id);
    }
  }
  for (const loops::Store& store : stores) hoist_index(store.address);
}

Reg Point::value(ValueId id) {
  if (values_[id] != nullptr) return values_[id];
  for (const ValueId needed : needed_values(*nest_, {id})) {
    if (values_[needed] == nullptr) values_[needed] = compute(needed);
  }
  return values_[id];
}

Reg Point::mask_of(const loops::Value& value) const {
  return value.mask == loops::kNoMask ? nullptr : values_[value.mask];
}

Reg Point::compute(ValueId id) {
  const loops::Value& value = nest_->values[id];
  switch (value.kind) {
    case ValueKind::kLiteral:
      return emit_->literal(value.dtype, value.literal);
    case ValueKind::kIndex:
      return emit_index(value.expr, true);
    case ValueKind::kNonnegative:
      return nonnegative(value.expr);
    case ValueKind::kLoad:
      return load(id);
    case ValueKind::kLookup:
      return lookup(id);
    case ValueKind::kAfter:
      return values_[value.operands[0]];
    case ValueKind::kCompute: {
      Regs operands;
      for (const ValueId operand : value.operands) operands.push_back(values_[operand]);
      const DType dtype = nest_->values[value.operands.back()].dtype;
      return elementwise(*emit_, value.op, dtype, value.dtype, operands);
    }
    default:
      fail_internal("a reduction is finished before it is used");
  }
}

}  // namespace foothill::codegen

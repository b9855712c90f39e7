// The members of Point that turn index expressions into instructions.
#include <bit>

#include "codegen/cpu/point.h"
#include "support/error.h"

namespace foothill::codegen {

using loops::kFirstLookup;

bool Point::is_known(const AtomNode& atom) const {
  if (atom.kind != AtomKind::kCoordinate) return true;
  return (atom.id >= kFirstLookup ? values_[atom.id - kFirstLookup] : coordinates_[atom.id]) !=
         nullptr;
}

bool Point::varies(const Expr& e) const { return lanes_ != 0 && lane_stride(e) != Expr(0); }

std::optional<Expr> Point::lane_stride(const Expr& e) const {
  bool has_varying_lookup = false;
  for_each_atom(e, [&](const Atom& atom) {
    if (atom->kind != AtomKind::kCoordinate || atom->id < kFirstLookup) return;
    has_varying_lookup =
        has_varying_lookup || Emitter::lanes_of(values_[atom->id - kFirstLookup]) != 0;
  });
  return has_varying_lookup ? std::nullopt : stride_along(e, vector_loop_);
}

void Point::hoist_index(const Expr& e) {
  Partial& partial = partials_.try_emplace(e, Partial{emit_->integer(0), e}).first->second;
  Expr ready = 0;
  for (const Term& term : partial.rest.terms()) {
    const Expr part({term}, 0);
    bool decided = true;
    for_each_atom(part, [&](const Atom& atom) { decided = decided && is_known(*atom); });
    if (decided && !varies(part)) ready = ready + part;
  }
  partial = {emit_->add(partial.sum, emit_terms(ready, false)), partial.rest - ready};
}

Reg Point::emit_index(const Expr& e, bool all_lanes) {
  const auto partial = partials_.find(e);
  if (partial == partials_.end()) return emit_terms(e, all_lanes);
  return emit_->add(partial->second.sum, emit_terms(partial->second.rest, all_lanes));
}

Reg Point::emit_terms(const Expr& e, bool all_lanes) {
  // Scalars are summed apart, so that only what varies is vector work.
  Reg scalars = emit_->integer(0);
  Reg vectors = emit_->integer(0);
  for (const Term& term : e.terms()) {
    Reg value = emit_->integer(term.coefficient);
    for (const Atom& factor : term.factors) {
      value = emit_->multiply(value, emit_atom(factor, all_lanes));
    }
    Reg& sum = Emitter::lanes_of(value) == 0 ? scalars : vectors;
    sum = emit_->add(sum, value);
  }
  return emit_->add(emit_->add(scalars, emit_->integer(e.offset())), vectors);
}

Reg Point::emit_atom(const Atom& atom, bool all_lanes) {
  if (atom->kind == AtomKind::kSymbol) return emit_->parameter(atom->id);
  if (atom->kind == AtomKind::kCoordinate) {
    if (atom->id >= kFirstLookup) return values_[atom->id - kFirstLookup];
    Reg first = coordinates_[atom->id];
    if (!all_lanes || atom->id != vector_loop_) return first;
    return emit_->add(first, emit_->lane_numbers(emit_->getInt64Ty(), lanes_));
  }
  expect(atom->kind != AtomKind::kBroadcast, "a size is a parameter of its kernel");
  const Expr e(atom);
  if (varies(e)) return emit_function(*atom, all_lanes);
  if (!scalar_atoms_.contains(e)) scalar_atoms_.emplace(e, emit_function(*atom, false));
  return scalar_atoms_[e];
}

Reg Point::emit_function(const AtomNode& atom, bool all_lanes) {
  Reg a = emit_terms(atom.operands[0], all_lanes);
  Reg b = emit_terms(atom.operands[1], all_lanes);
  if (atom.kind == AtomKind::kFloorDiv || atom.kind == AtomKind::kMod) {
    return emit_division(atom, a, b);
  }
  a = emit_->splat(a, Emitter::lanes_of(b));
  b = emit_->splat(b, Emitter::lanes_of(a));
  return atom.kind == AtomKind::kMin ? emit_->smaller(a, b) : emit_->larger(a, b);
}

Reg Point::emit_division(const AtomNode& atom, Reg dividend, Reg divisor) {
  Emitter& emit = *emit_;
  divisor = emit.larger(divisor, llvm::ConstantInt::get(divisor->getType(), 1));
  const auto fixed = static_cast<uint64_t>(Emitter::known(divisor).value_or(0));
  const int lanes = std::max(Emitter::lanes_of(dividend), Emitter::lanes_of(divisor));
  dividend = emit.splat(dividend, lanes);
  divisor = emit.splat(divisor, lanes);
  Reg quotient = nullptr;
  if (std::has_single_bit(fixed)) {
    quotient = emit.CreateAShr(dividend, std::countr_zero(fixed));
  } else if (lanes != 0) {
    // There is no vector division of integers. Indices are far below 2^53, so this is exact.
    llvm::Type* doubles = Emitter::shaped_like(emit.getDoubleTy(), dividend);
    Reg ratio =
        emit.CreateFDiv(emit.CreateSIToFP(dividend, doubles), emit.CreateSIToFP(divisor, doubles));
    quotient = emit.CreateFreeze(emit.CreateFPToSI(
        emit.CreateUnaryIntrinsic(llvm::Intrinsic::floor, ratio), dividend->getType()));
  } else if (atom.operands[0].range().low >= 0) {
    quotient = emit.CreateUDiv(dividend, divisor);
  } else {
    // For a negative a, floor(a / d) is ~(~a / d).
    Reg sign = emit.CreateAShr(dividend, 63);
    quotient = emit.CreateXor(emit.CreateUDiv(emit.CreateXor(dividend, sign), divisor), sign);
  }
  if (atom.kind == AtomKind::kFloorDiv) return quotient;
  return emit.CreateSub(dividend, emit.CreateMul(quotient, divisor));
}

Reg Point::nonnegative(const Expr& e) {
  Emitter& emit = *emit_;
  const auto stride = varies(e) ? lane_stride(e) : std::nullopt;
  if (stride == Expr(-1)) return emit.first_lanes(emit.add(index(e), emit.integer(1)), lanes_);
  if (stride == Expr(1)) return emit.CreateNot(emit.first_lanes(emit.CreateNeg(index(e)), lanes_));
  Reg value = emit_index(e, true);
  return emit.CreateICmpSGE(value, llvm::Constant::getNullValue(value->getType()));
}

}  // namespace foothill::codegen

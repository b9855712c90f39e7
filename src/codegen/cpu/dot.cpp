#include "codegen/cpu/dot.h"

#include <llvm/IR/IntrinsicsX86.h>

#include "codegen/cpu/math.h"

namespace foothill::codegen {
namespace {

namespace intrinsic = llvm::Intrinsic;
using loops::ValueId;
using loops::ValueKind;

// The same bits, as a vector of `element`.
Reg as_vector_of(Emitter& emit, llvm::Type* element, Reg vector) {
  const auto count = vector->getType()->getPrimitiveSizeInBits().getFixedValue() /
                     element->getPrimitiveSizeInBits().getFixedValue();
  return emit.CreateBitCast(vector, llvm::FixedVectorType::get(element, count));
}

}  // namespace

LeftGroup::LeftGroup(const loops::Nest& nest)
    : nest_(nest), members_(nest.values[nest.reductions()[0]].operands) {
  members_.erase(members_.begin() + 1);
}

std::optional<Expr> LeftGroup::margin_of(ValueId member) const {
  const loops::Value& value = nest_.values[member];
  if (value.kind != ValueKind::kCompute || value.op != ir::Op::kSelect) return std::nullopt;
  const loops::Value& condition = nest_.values[value.operands[0]];
  return condition.kind == ValueKind::kNonnegative ? std::optional(condition.expr) : std::nullopt;
}

std::optional<Expr> LeftGroup::whole_steps() const {
  const auto margin = margin_of(members_.back());
  if (!margin || nest_.inner.size() != 1) return std::nullopt;
  const Expr size = std::ssize(members_);
  const Expr at_start = *margin + coordinates_of(nest_.extents()).back() * size;
  if (has_coordinates(at_start)) return std::nullopt;
  return floor_div(at_start, size) + 1;
}

bool LeftGroup::is_one_load(bool is_whole) const {
  const loops::Value& first = nest_.values[members_[0]];
  for (size_t i = 0; i < members_.size(); ++i) {
    const loops::Value* load = &nest_.values[members_[i]];
    ValueId true_mask = loops::kNoMask;
    if (const auto margin = margin_of(members_[i]);
        is_whole && i > 0 && margin && prove_nonnegative(*margin - *margin_of(members_.back()))) {
      true_mask = load->operands[0];
      load = &nest_.values[load->operands[1]];
    }
    if (load->kind != ValueKind::kLoad || load->mask != true_mask || load->buffer != first.buffer ||
        load->expr != first.expr + i) {
      return false;
    }
  }
  return true;
}

Reg LeftGroup::word(Emitter& emit, Point& row, bool is_whole) const {
  const loops::Value& first = nest_.values[members_[0]];
  if (is_one_load(is_whole)) {
    return emit.CreateAlignedLoad(emit.getInt32Ty(), row.address(first), llvm::Align(1));
  }
  Reg group = llvm::PoisonValue::get(
      llvm::FixedVectorType::get(emit.register_type(first.dtype), members_.size()));
  for (size_t i = 0; i < members_.size(); ++i) {
    group = emit.CreateInsertElement(group, row.value(members_[i]), i);
  }
  return emit.CreateBitCast(group, emit.getInt32Ty());
}

Reg widen_words(Emitter& emit, const ir::Dot& dot, Reg words) {
  llvm::Type* wide = Emitter::shaped_like(emit.getInt32Ty(), words);
  if (dot == ir::kBf16Singles) return emit.CreateShl(emit.CreateZExt(words, wide), 16);
  if (dot != ir::kBytePairs) return words;
  Reg bytes = as_vector_of(emit, emit.getInt8Ty(), words);
  return emit.CreateBitCast(emit.CreateSExt(bytes, Emitter::shaped_like(emit.getInt16Ty(), bytes)),
                            wide);
}

Reg accumulate_dot(Emitter& emit, const ir::Dot& dot, Reg total, Reg left, Reg right) {
  const int bits = emit.target().unit.bits;
  const auto call = [&](intrinsic::ID id, const Regs& arguments) {
    return emit.CreateIntrinsic(id, {}, arguments);
  };
  if (dot == ir::kByteQuads) {
    return call(
        bits == 512 ? intrinsic::x86_avx512_vpdpbusd_512 : intrinsic::x86_avx512_vpdpbusd_256,
        {total, left, right});
  }
  left = as_vector_of(emit, dot == ir::kBf16Pairs ? emit.getBFloatTy() : emit.memory_type(dot.left),
                      left);
  right = emit.CreateBitCast(right, left->getType());
  if (dot == ir::kBf16Singles) return multiply_add(emit, left, right, total);
  if (dot == ir::kBf16Pairs) {
    return call(intrinsic::x86_avx512bf16_dpbf16ps_512, {total, left, right});
  }
  // The instruction that multiplies bytes in pairs would saturate.
  return emit.CreateAdd(total, call(bits == 512   ? intrinsic::x86_avx512_pmaddw_d_512
                                    : bits == 256 ? intrinsic::x86_avx2_pmadd_wd
                                                  : intrinsic::x86_sse2_pmadd_wd,
                                    {left, right}));
}

}  // namespace foothill::codegen

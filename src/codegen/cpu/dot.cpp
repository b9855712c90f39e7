#include "codegen/cpu/dot.h"

#include <llvm/IR/IntrinsicsX86.h>

#include "codegen/cpu/math.h"

namespace foothill::codegen {
namespace {

namespace intrinsic = llvm::Intrinsic;

// The same bits, as a vector of `element`.
Reg as_vector_of(Emitter& emit, llvm::Type* element, Reg vector) {
  const auto count = vector->getType()->getPrimitiveSizeInBits().getFixedValue() /
                     element->getPrimitiveSizeInBits().getFixedValue();
  return emit.CreateBitCast(vector, llvm::FixedVectorType::get(element, count));
}

}  // namespace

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

#include "codegen/cpu/elementwise.h"

#include <cmath>

#include "codegen/cpu/math.h"
#include "runtime/kernel.h"
#include "support/error.h"

namespace foothill::codegen {
namespace {

using ir::Op;
namespace intrinsic = llvm::Intrinsic;

Reg integer_like(Reg like, uint64_t value) {
  return llvm::ConstantInt::get(like->getType(), value);
}

Reg half_to_float(Emitter& emit, DType dtype, Reg bits) {
  llvm::Type* floats = Emitter::shaped_like(emit.getFloatTy(), bits);
  if (dtype == DType::kF16) {
    return emit.CreateFPExt(emit.CreateBitCast(bits, Emitter::shaped_like(emit.getHalfTy(), bits)),
                            floats);
  }
  Reg wide = emit.CreateZExt(bits, Emitter::shaped_like(emit.getInt32Ty(), bits));
  return emit.CreateBitCast(emit.CreateShl(wide, 16), floats);
}

Reg float_to_half(Emitter& emit, DType dtype, Reg x) {
  llvm::Type* halves = Emitter::shaped_like(emit.getInt16Ty(), x);
  if (dtype == DType::kF16) {
    return emit.CreateBitCast(emit.CreateFPTrunc(x, Emitter::shaped_like(emit.getHalfTy(), x)),
                              halves);
  }
  // As in support/half.h. The processors' own instruction would flush subnormals to zero.
  Reg bits = emit.CreateBitCast(x, Emitter::shaped_like(emit.getInt32Ty(), x));
  Reg is_odd = emit.CreateAnd(emit.CreateLShr(bits, 16), 1);
  Reg rounded = emit.CreateAdd(emit.CreateAdd(bits, integer_like(bits, 0x7FFF)), is_odd);
  Reg chosen = emit.CreateSelect(emit.CreateFCmpUNO(x, x), emit.CreateOr(bits, 0x400000), rounded);
  return emit.CreateTrunc(emit.CreateLShr(chosen, 16), halves);
}

// LLVM's own saturating conversion works one lane at a time.
Reg float_to_integer(Emitter& emit, Reg x, DType to) {
  const bool is_signed = is_signed_integer(to);
  const int lanes = Emitter::lanes_of(x);
  llvm::Type* type = Emitter::shaped_like(emit.register_type(to), x);
  const double limit = std::ldexp(1.0, static_cast<int>(8 * size_of(to)) - (is_signed ? 1 : 0));
  const auto bound = [&](double value) { return llvm::ConstantFP::get(x->getType(), value); };
  Reg result = is_signed ? emit.CreateFPToSI(x, type) : emit.CreateFPToUI(x, type);
  result = emit.CreateSelect(emit.CreateFCmpOGE(x, bound(limit)),
                             emit.splat(emit.literal(to, Scalar::highest(to)), lanes), result);
  result = emit.CreateSelect(emit.CreateFCmpOLE(x, bound(is_signed ? -limit : 0)),
                             emit.splat(emit.literal(to, Scalar::lowest(to)), lanes), result);
  return emit.CreateSelect(emit.CreateFCmpUNO(x, x), integer_like(result, 0), result);
}

Reg convert(Emitter& emit, Reg x, DType from, DType to) {
  if (from == to) return x;
  if (is_half(from)) return convert(emit, half_to_float(emit, from, x), DType::kF32, to);
  if (is_half(to)) return float_to_half(emit, to, convert(emit, x, from, DType::kF32));
  llvm::Type* type = Emitter::shaped_like(emit.register_type(to), x);
  Reg zero = llvm::Constant::getNullValue(x->getType());
  if (is_float(from)) {
    if (to == DType::kBool) return emit.CreateFCmpUNE(x, zero);
    return is_float(to) ? emit.CreateFPCast(x, type) : float_to_integer(emit, x, to);
  }
  if (to == DType::kBool) return emit.CreateICmpNE(x, zero);
  if (!is_float(to)) return emit.CreateIntCast(x, type, is_signed_integer(from));
  return is_signed_integer(from) ? emit.CreateSIToFP(x, type) : emit.CreateUIToFP(x, type);
}

// The first operand if it wins or is NaN. Otherwise the second, NaN or not.
Reg float_extremum(Emitter& emit, Op op, Reg a, Reg b) {
  if (auto* bound = llvm::dyn_cast<llvm::Constant>(b); bound != nullptr && !bound->isNaN()) {
    return emit.CreateSelect(op == Op::kMax ? emit.CreateFCmpOLE(a, b) : emit.CreateFCmpOGE(a, b),
                             b, a);
  }
  Reg a_wins = op == Op::kMax ? emit.CreateFCmpOGT(a, b) : emit.CreateFCmpOLT(a, b);
  return emit.CreateSelect(emit.CreateFCmpUNO(a, a), a, emit.CreateSelect(a_wins, a, b));
}

// Lanes that are masked off load zeros, so they need no mask here.
Reg finite(Emitter& emit, Reg x) {
  Reg size = emit.CreateUnaryIntrinsic(intrinsic::fabs, x);
  Reg is_bad = emit.CreateFCmpUGE(size, llvm::ConstantFP::getInfinity(x->getType()));
  emit.fail_if(emit.any(is_bad), [&] { return Regs{emit.integer(runtime::kNotFinite)}; });
  return x;
}

// clang-format off
Reg float_operation(Emitter& emit, Op op, const Regs& operands) {
  Reg a = operands.front();
  Reg b = operands.back();
  switch (op) {
    case Op::kFinite: return finite(emit, a);
    case Op::kNeg: return emit.CreateFNeg(a);
    case Op::kAbs: return emit.CreateUnaryIntrinsic(intrinsic::fabs, a);
    case Op::kFloor: return emit.CreateUnaryIntrinsic(intrinsic::floor, a);
    case Op::kCeil: return emit.CreateUnaryIntrinsic(intrinsic::ceil, a);
    case Op::kRound: return emit.CreateUnaryIntrinsic(intrinsic::roundeven, a);
    case Op::kTrunc: return emit.CreateUnaryIntrinsic(intrinsic::trunc, a);
    case Op::kSqrt: return emit.CreateUnaryIntrinsic(intrinsic::sqrt, a);
    case Op::kAdd: return emit.CreateFAdd(a, b);
    case Op::kSub: return emit.CreateFSub(a, b);
    case Op::kMul: return emit.CreateFMul(a, b);
    case Op::kDiv: return emit.CreateFDiv(a, b);
    case Op::kMax:
    case Op::kMin: return float_extremum(emit, op, a, b);
    case Op::kEqual: return emit.CreateFCmpOEQ(a, b);
    case Op::kLess: return emit.CreateFCmpOLT(a, b);
    case Op::kLessEqual: return emit.CreateFCmpOLE(a, b);
    default: return transcendental(emit, op, operands);
  }
}
// clang-format on

// The hardware traps on a divisor of 0, and on the most negative number over -1.
Reg integer_division(Emitter& emit, Op op, bool is_signed, Reg a, Reg b) {
  Reg zero = integer_like(a, 0);
  Reg by_zero = emit.CreateICmpEQ(b, zero);
  Reg divisor = emit.CreateSelect(by_zero, integer_like(b, 1), b);
  if (!is_signed) {
    if (op == Op::kRem) return emit.CreateURem(a, divisor);
    return emit.CreateSelect(by_zero, zero, emit.CreateUDiv(a, divisor));
  }
  Reg by_minus_one = emit.CreateICmpEQ(b, llvm::Constant::getAllOnesValue(b->getType()));
  divisor = emit.CreateSelect(by_minus_one, integer_like(b, 1), divisor);
  if (op == Op::kRem) return emit.CreateSRem(a, divisor);
  Reg quotient = emit.CreateSelect(by_minus_one, emit.CreateNeg(a), emit.CreateSDiv(a, divisor));
  return emit.CreateSelect(by_zero, zero, quotient);
}

Reg integer_power(Emitter& emit, bool is_signed, Reg base, Reg exponent) {
  Reg zero = integer_like(base, 0);
  Reg one = integer_like(base, 1);
  Reg power = emit.repeat({one, base, exponent}, [&](const Regs& state) -> Regs {
    Reg is_set = emit.CreateICmpNE(emit.CreateAnd(state[2], 1), zero);
    Reg rest = emit.CreateLShr(state[2], 1);
    return {emit.CreateSelect(is_set, emit.CreateMul(state[0], state[1]), state[0]),
            emit.CreateMul(state[1], state[1]), rest, emit.any(emit.CreateICmpNE(rest, zero))};
  })[0];
  if (!is_signed) return power;
  Reg is_unit =
      emit.CreateOr(emit.CreateICmpEQ(base, one), emit.CreateICmpEQ(base, emit.CreateNeg(one)));
  return emit.CreateSelect(emit.CreateOr(is_unit, emit.CreateICmpSGE(exponent, zero)), power, zero);
}

Reg shift(Emitter& emit, Op op, bool is_signed, Reg a, Reg count) {
  Reg most = integer_like(a, a->getType()->getScalarSizeInBits() - 1);
  Reg fits = emit.CreateICmpULE(count, most);
  count = emit.CreateSelect(fits, count, most);
  if (op == Op::kShiftRight && is_signed) return emit.CreateAShr(a, count);
  Reg shifted = op == Op::kShiftLeft ? emit.CreateShl(a, count) : emit.CreateLShr(a, count);
  return emit.CreateSelect(fits, shifted, integer_like(a, 0));
}

// clang-format off
Reg integer_operation(Emitter& emit, Op op, bool is_signed, Reg a, Reg b) {
  const auto less = [&](Reg x, Reg y) {
    return is_signed ? emit.CreateICmpSLT(x, y) : emit.CreateICmpULT(x, y);
  };
  switch (op) {
    case Op::kNeg: return emit.CreateNeg(a);
    case Op::kAbs: return emit.CreateSelect(less(a, integer_like(a, 0)), emit.CreateNeg(a), a);
    case Op::kNot: return emit.CreateNot(a);
    case Op::kAdd: return emit.CreateAdd(a, b);
    case Op::kSub: return emit.CreateSub(a, b);
    case Op::kMul: return emit.CreateMul(a, b);
    case Op::kDiv:
    case Op::kRem: return integer_division(emit, op, is_signed, a, b);
    case Op::kPow: return integer_power(emit, is_signed, a, b);
    case Op::kMax: return emit.CreateSelect(less(a, b), b, a);
    case Op::kMin: return emit.CreateSelect(less(a, b), a, b);
    case Op::kAnd: return emit.CreateAnd(a, b);
    case Op::kOr: return emit.CreateOr(a, b);
    case Op::kXor: return emit.CreateXor(a, b);
    case Op::kShiftLeft:
    case Op::kShiftRight: return shift(emit, op, is_signed, a, b);
    case Op::kEqual: return emit.CreateICmpEQ(a, b);
    case Op::kLess: return less(a, b);
    case Op::kLessEqual: return emit.CreateNot(less(b, a));
    default: fail_internal("not an integer primitive");
  }
}
// clang-format on

}  // namespace

Reg elementwise(Emitter& emit, Op op, DType dtype, DType result, Regs operands) {
  int lanes = 0;
  for (Reg operand : operands) lanes = std::max(lanes, Emitter::lanes_of(operand));
  for (Reg& operand : operands) operand = emit.splat(operand, lanes);
  Reg first = operands[0];
  if (op == Op::kCast) return convert(emit, first, dtype, result);
  if (op == Op::kSelect) return emit.CreateSelect(first, operands[1], operands[2]);
  if (op == Op::kBitcast) {
    return emit.CreateBitCast(first, Emitter::shaped_like(emit.register_type(result), first));
  }
  if (!is_float(dtype)) {
    return integer_operation(emit, op, is_signed_integer(dtype), first, operands.back());
  }
  if (!is_half(dtype)) return float_operation(emit, op, operands);
  for (Reg& operand : operands) operand = half_to_float(emit, dtype, operand);
  Reg wide = float_operation(emit, op, operands);
  return is_comparison(op) ? wide : float_to_half(emit, dtype, wide);
}

Reg accumulate_product(Emitter& emit, DType dtype, Reg total, Reg a, Reg b) {
  a = emit.splat(a, Emitter::lanes_of(total));
  b = emit.splat(b, Emitter::lanes_of(total));
  return is_float(dtype) ? multiply_add(emit, a, b, total)
                         : emit.CreateAdd(total, emit.CreateMul(a, b));
}

}  // namespace foothill::codegen

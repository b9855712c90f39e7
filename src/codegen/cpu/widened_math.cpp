#include "codegen/cpu/widened_math.h"

#include <array>
#include <limits>
#include <numbers>
#include <span>

#include "codegen/cpu/math.h"

namespace foothill::codegen {
namespace {

using std::numbers::ln2;
using std::numbers::pi;

// Taylor series, lowest power first.
constexpr std::array kExp{1.0, 1.0, 1.0 / 2, 1.0 / 6, 1.0 / 24, 1.0 / 120, 1.0 / 720, 1.0 / 5040};
// atanh(s) / s and atan(t) / t, in the square of the argument.
constexpr std::array kAtanh{1.0, 1.0 / 3, 1.0 / 5, 1.0 / 7, 1.0 / 9, 1.0 / 11};
constexpr std::array kAtan{1.0,       -1.0 / 3, 1.0 / 5,   -1.0 / 7, 1.0 / 9,
                           -1.0 / 11, 1.0 / 13, -1.0 / 15, 1.0 / 17};
// A convergent of Lambert's continued fraction for tan(r) / r, in r^2.
constexpr std::array kTanAbove{135135.0, -17325.0, 378.0, -1.0};
constexpr std::array kTanBelow{135135.0, -62370.0, 3150.0, -28.0};

// pi / 2 in two parts. The product of the first with up to 2^20 is exact.
constexpr double kHalfPiHigh = 0x1.921fb544p0;
constexpr double kHalfPiLow = 0x1.0b4611a626331p-34;
// Adding this rounds to a whole number, and leaves that number in the low bits.
constexpr double kRounder = 0x1.8p52;
constexpr int kMantissaBits = 52;
constexpr double kInfinity = std::numeric_limits<double>::infinity();

class WidenedMath {
 public:
  WidenedMath(Emitter& emit, Reg like)
      : emit_(emit),
        doubles_(Emitter::shaped_like(emit.getDoubleTy(), like)),
        integers_(Emitter::shaped_like(emit.getInt64Ty(), like)) {}

  std::optional<PartialResult> compute(ir::Op op, const Regs& operands) {
    Reg x = operands.front();
    Reg y = operands.back();
    const auto size_below = [&](Reg value, double bound) { return below(magnitude(value), bound); };
    switch (op) {
      case ir::Op::kSinh:
        return PartialResult{odd(x, mean_of_exps(x, -0.5))};
      case ir::Op::kCosh:
        return PartialResult{narrow(mean_of_exps(x, 0.5))};
      case ir::Op::kAsinh:
        return PartialResult{
            emit_.CreateSelect(size_below(x, kInfinity), odd(x, area(wide(magnitude(x)), 1)), x)};
      case ir::Op::kAcosh: {
        Reg result = emit_.CreateSelect(below(x, kInfinity), narrow(area(wide(x), -1)), x);
        return PartialResult{
            emit_.CreateSelect(below(x, 1), llvm::ConstantFP::getNaN(x->getType()), result)};
      }
      case ir::Op::kAtanh: {
        Reg at_pole = emit_.CreateFCmpOEQ(magnitude(x), llvm::ConstantFP::get(x->getType(), 1));
        Reg outside =
            emit_.CreateSelect(at_pole, number(kInfinity), llvm::ConstantFP::getNaN(doubles_));
        return PartialResult{odd(x, emit_.CreateSelect(size_below(x, 1), atanh(wide(x)), outside))};
      }
      case ir::Op::kTan:
        return PartialResult{emit_.CreateSelect(size_below(x, 0x1p-14), x, narrow(tan(wide(x)))),
                             size_below(x, 0x1p20)};
      case ir::Op::kAtan2: {
        Reg sum = emit_.CreateFAdd(magnitude(x), magnitude(y));
        return PartialResult{emit_.CreateCopySign(narrow(upper_angle(wide(magnitude(x)), y)), x),
                             is_positive_and_finite(sum)};
      }
      case ir::Op::kPow: {
        Reg exponent = emit_.CreateFMul(wide(y), log(wide(x)));
        return PartialResult{narrow(exp(exponent)),
                             emit_.CreateAnd(is_positive_and_finite(x), size_below(exponent, 700))};
      }
      default:
        return std::nullopt;
    }
  }

 private:
  Reg number(double value) const { return llvm::ConstantFP::get(doubles_, value); }
  Reg wide(Reg x) { return emit_.CreateFPExt(x, doubles_); }
  Reg narrow(Reg x) { return emit_.CreateFPTrunc(x, Emitter::shaped_like(emit_.getFloatTy(), x)); }
  Reg bits_of(Reg x) { return emit_.CreateBitCast(x, integers_); }
  Reg fused(Reg a, Reg b, Reg c) { return multiply_add(emit_, a, b, c); }
  Reg magnitude(Reg x) { return emit_.CreateUnaryIntrinsic(llvm::Intrinsic::fabs, x); }
  Reg root(Reg x) { return emit_.CreateUnaryIntrinsic(llvm::Intrinsic::sqrt, x); }
  Reg below(Reg x, double bound) {
    return emit_.CreateFCmpOLT(x, llvm::ConstantFP::get(x->getType(), bound));
  }
  Reg is_positive_and_finite(Reg x) {
    return emit_.createIsFPClass(x, llvm::fcPosNormal | llvm::fcPosSubnormal);
  }

  // By Estrin's scheme, which has half the latency of Horner's.
  Reg polynomial(Reg x, std::span<const double> coefficients) {
    Regs terms;
    for (const double coefficient : coefficients) terms.push_back(number(coefficient));
    for (Reg power = x; terms.size() > 1; power = emit_.CreateFMul(power, power)) {
      Regs pairs;
      for (size_t i = 0; i < terms.size(); i += 2) {
        pairs.push_back(i + 1 < terms.size() ? fused(terms[i + 1], power, terms[i]) : terms[i]);
      }
      terms = pairs;
    }
    return terms[0];
  }
  Reg odd_polynomial(Reg x, std::span<const double> coefficients) {
    return emit_.CreateFMul(x, polynomial(emit_.CreateFMul(x, x), coefficients));
  }

  // An odd function with slope 1 at 0, where its formula would cancel.
  Reg odd(Reg x, Reg result) {
    return emit_.CreateSelect(below(magnitude(x), 0x1p-14), x,
                              emit_.CreateCopySign(narrow(result), x));
  }

  Reg exp(Reg x) {
    Reg shifted = fused(x, number(1 / ln2), number(kRounder));
    Reg rest = fused(emit_.CreateFSub(shifted, number(kRounder)), number(-ln2), x);
    Reg scale = emit_.CreateShl(bits_of(shifted), kMantissaBits);
    return emit_.CreateBitCast(emit_.CreateAdd(bits_of(polynomial(rest, kExp)), scale), doubles_);
  }

  Reg log(Reg x) {
    // Splits it as 2^exponent * m, with m at least 1 / sqrt(2).
    Reg offset = emit_.CreateSub(bits_of(x), bits_of(number(1 / std::numbers::sqrt2)));
    Reg exponent = emit_.CreateAShr(offset, kMantissaBits);
    Reg m = emit_.CreateBitCast(
        emit_.CreateSub(bits_of(x), emit_.CreateShl(exponent, kMantissaBits)), doubles_);
    Reg power = emit_.CreateFSub(
        emit_.CreateBitCast(emit_.CreateAdd(exponent, bits_of(number(kRounder))), doubles_),
        number(kRounder));
    Reg s = emit_.CreateFDiv(emit_.CreateFSub(m, number(1)), emit_.CreateFAdd(m, number(1)));
    return fused(odd_polynomial(s, kAtanh), number(2), emit_.CreateFMul(power, number(ln2)));
  }

  // exp(|x|) / 2 + weight * exp(-|x|)
  Reg mean_of_exps(Reg x, double weight) {
    // Past this bound the result is infinite anyway.
    Reg size = wide(magnitude(x));
    Reg grown = exp(emit_.CreateSelect(below(size, 100), size, number(100)));
    Reg mean = fused(grown, number(0.5), emit_.CreateFDiv(number(weight), grown));
    return emit_.CreateSelect(emit_.CreateFCmpUNO(size, size), size, mean);
  }

  Reg area(Reg x, double added) {
    return log(emit_.CreateFAdd(x, root(fused(x, x, number(added)))));
  }

  Reg atanh(Reg x) {
    Reg ratio = emit_.CreateFDiv(emit_.CreateFAdd(number(1), x), emit_.CreateFSub(number(1), x));
    return emit_.CreateFMul(log(ratio), number(0.5));
  }

  Reg tan(Reg x) {
    Reg shifted = fused(x, number(2 / pi), number(kRounder));
    Reg quarters = emit_.CreateFSub(shifted, number(kRounder));
    Reg rest = fused(quarters, number(-kHalfPiLow), fused(quarters, number(-kHalfPiHigh), x));
    Reg above = odd_polynomial(rest, kTanAbove);
    Reg under = polynomial(emit_.CreateFMul(rest, rest), kTanBelow);
    Reg is_odd = emit_.CreateIsNotNull(emit_.CreateAnd(bits_of(shifted), 1));
    return emit_.CreateFDiv(emit_.CreateSelect(is_odd, emit_.CreateFNeg(under), above),
                            emit_.CreateSelect(is_odd, above, under));
  }

  // Of a point in the first quadrant: 0, pi / 4 or pi / 2, and the small turn from there.
  Reg angle(Reg rise, Reg run) {
    constexpr double kTanOfEighthPi = std::numbers::sqrt2 - 1;
    Reg is_flat = emit_.CreateFCmpOLT(rise, emit_.CreateFMul(run, number(kTanOfEighthPi)));
    Reg is_steep = emit_.CreateFCmpOLT(run, emit_.CreateFMul(rise, number(kTanOfEighthPi)));
    const auto pick = [&](Reg flat, Reg middle, Reg steep) {
      return emit_.CreateSelect(is_flat, flat, emit_.CreateSelect(is_steep, steep, middle));
    };
    Reg slope = emit_.CreateFDiv(pick(rise, emit_.CreateFSub(rise, run), emit_.CreateFNeg(run)),
                                 pick(run, emit_.CreateFAdd(rise, run), rise));
    return fused(slope, polynomial(emit_.CreateFMul(slope, slope), kAtan),
                 pick(number(0), number(pi / 4), number(pi / 2)));
  }

  // The same in the upper half of the plane. `run` is a float32.
  Reg upper_angle(Reg rise, Reg run) {
    Reg acute = angle(rise, wide(magnitude(run)));
    return emit_.CreateSelect(below(run, 0), emit_.CreateFSub(number(pi), acute), acute);
  }

  Emitter& emit_;
  llvm::Type* doubles_;
  llvm::Type* integers_;
};

}  // namespace

std::optional<PartialResult> widened_function(Emitter& emit, ir::Op op, const Regs& operands) {
  return WidenedMath(emit, operands[0]).compute(op, operands);
}

}  // namespace foothill::codegen

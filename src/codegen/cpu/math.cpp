#include "codegen/cpu/math.h"

#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/IntrinsicsX86.h>
#include <llvm/IR/Module.h>

#include <array>
#include <limits>
#include <span>

#include "codegen/cpu/widened_math.h"
#include "support/format.h"

namespace foothill::codegen {
namespace {

// Minimax fits, lowest power first. Each was refitted after rounding the coefficients before it.
// (exp(r) - 1 - r) / r^2 for |r| <= ln(2) / 2.
constexpr std::array kExp{0.49999994F, 0.16666521F, 0.041668277F, 0.008368687F, 0.0013819824F};
// (log(1 + f) - f + f^2 / 2) / f^3 for 1 + f between 1 / sqrt(2) and sqrt(2).
constexpr std::array kLog{0.3333333F, -0.2500082F, 0.20001242F, -0.16623409F,
                          0.1420158F, -0.1315961F, 0.12762217F, -0.07636439F};
// (tanh(x) - x) / x^3 in x^2, for |x| <= 0.625.
constexpr std::array kTanh{-0.33333284F, 0.13331485F, -0.053742994F, 0.020649036F, -0.005715399F};
// erf(x) / x - 1 in x^2, for |x| <= 1.
constexpr std::array kErfNear{0.12837917F,  -0.3761263F,     0.11283618F,  -0.026855126F,
                              0.005190734F, -0.00080307614F, 7.920368e-05F};
// log(erfc(1 + t)) for t from 0 to 3.
constexpr std::array kErfFar{-1.8496056F,  -2.6389627F,   -0.84317243F,  -0.041261863F,
                             0.009451933F, -0.001480341F, 8.9848545e-05F};

// (f(x) - x) / x^3 in x^2, for |x| up to 0.5 and 1.
constexpr std::array kAsin{0.16666752F, 0.074953094F, 0.045469154F, 0.024184743F, 0.042158388F};
constexpr std::array kAtan{-0.333333F,  0.1999853F,    -0.14264014F, 0.10950861F,   -0.08399208F,
                           0.05787887F, -0.031093534F, 0.010866271F, -0.0017821442F};

// pi / 2 in two parts. The first is low enough that taking an angle from it adds no larger
// rounding.
constexpr float kHalfPiHigh = 1.5F;
constexpr float kHalfPiLow = 0.0707963268F;

// ln(2) in two parts. The first has few enough bits that its product with an exponent is exact.
constexpr float kLn2High = 0.693359375F;
constexpr float kLn2Low = -2.12194440e-4F;
// Adding this rounds to a whole number, and leaves that number in the low bits.
constexpr float kRounder = 0x1.8p23F;
constexpr int kMantissaBits = 23;
constexpr int kExponentBias = 127;
constexpr float kInfinity = std::numeric_limits<float>::infinity();

class InlineMath {
 public:
  InlineMath(Emitter& emit, Reg like)
      : emit_(emit),
        floats_(like->getType()),
        integers_(Emitter::shaped_like(emit.getInt32Ty(), like)) {}

  // Past these bounds the result is 0 or infinity anyway.
  Reg exp(Reg x) { return bounded_exp(at_most(at_least(x, -104), 89), true); }

  Reg expm1(Reg x) {
    // Below this the result is -1. The power of two is halved, as it may not be a float itself.
    const Reduced reduced = reduce(at_most(at_least(x, -20), 89));
    Reg half =
        power_of_two(emit_.CreateSub(whole_bits(reduced), llvm::ConstantInt::get(integers_, 1)));
    // The terms of the series come last, so that little of them is lost where the others cancel.
    Reg leading = fused(half, reduced.rest, emit_.CreateFSub(half, number(0.5F)));
    Reg higher = emit_.CreateFMul(reduced.series, reduced.square);
    Reg result = emit_.CreateFMul(fused(half, higher, leading), number(2));
    return emit_.CreateSelect(emit_.CreateFCmpOLT(magnitude(x), number(0x1p-25F)), x, result);
  }

  Reg log1p(Reg x) {
    Reg sum = emit_.CreateFAdd(x, number(1));
    // What the sum rounded away, times the logarithm's slope.
    Reg lost = emit_.CreateFDiv(emit_.CreateFSub(x, emit_.CreateFSub(sum, number(1))), sum);
    return emit_.CreateCopySign(log(sum, lost), x);
  }

  // `small` is added to a finite result, before it is rounded.
  Reg log(Reg x, Reg small = nullptr) {
    Reg is_subnormal = emit_.CreateFCmpOLT(x, number(std::numeric_limits<float>::min()));
    Reg normal = emit_.CreateSelect(is_subnormal, emit_.CreateFMul(x, number(0x1p23F)), x);
    // Splits it as 2^exponent * (1 + f), with 1 + f at least 1 / sqrt(2).
    Reg offset = emit_.CreateSub(bits_of(normal), bits_of(number(0.70710678F)));
    Reg exponent = emit_.CreateAShr(offset, kMantissaBits);
    Reg mantissa = emit_.CreateSub(bits_of(normal), emit_.CreateShl(exponent, kMantissaBits));
    Reg f = emit_.CreateFSub(from_bits(mantissa), number(1));
    Reg power = emit_.CreateSIToFP(exponent, floats_);
    power = emit_.CreateSelect(is_subnormal, emit_.CreateFSub(power, number(kMantissaBits)), power);

    Reg tail = fused(polynomial(f, kLog), f, number(-0.5F));
    small = small != nullptr ? fused(power, number(kLn2Low), small)
                             : emit_.CreateFMul(power, number(kLn2Low));
    small = fused(tail, emit_.CreateFMul(f, f), small);
    Reg result = fused(power, number(kLn2High), emit_.CreateFAdd(f, small));
    result = emit_.CreateSelect(emit_.CreateFCmpOEQ(x, number(kInfinity)), x, result);
    result = emit_.CreateSelect(emit_.CreateFCmpOEQ(x, number(0)), number(-kInfinity), result);
    return emit_.CreateSelect(emit_.CreateFCmpULT(x, number(0)), llvm::ConstantFP::getNaN(floats_),
                              result);
  }

  Reg tanh(Reg x) {
    Reg size = at_most(magnitude(x), 10);
    Reg square = emit_.CreateFMul(size, size);
    Reg near = fused(emit_.CreateFMul(polynomial(square, kTanh), square), size, size);
    Reg grown = emit_.CreateFAdd(bounded_exp(emit_.CreateFAdd(size, size), false), number(1));
    Reg far = emit_.CreateFSub(number(1), emit_.CreateFDiv(number(2), grown));
    return odd_function(x, size, 0.625F, near, far);
  }

  Reg erf(Reg x) {
    Reg size = at_most(magnitude(x), 4);
    Reg near = fused(polynomial(emit_.CreateFMul(size, size), kErfNear), size, size);
    Reg log_complement = polynomial(emit_.CreateFSub(size, number(1)), kErfFar);
    Reg far = emit_.CreateFSub(number(1), bounded_exp(log_complement, false));
    return odd_function(x, size, 1, near, far);
  }

  Reg asin(Reg x) {
    const Arc arc = arc_of(x);
    Reg far = from_quarter_turns(number(1), number(2), arc.sine, arc.excess);
    return emit_.CreateCopySign(
        emit_.CreateSelect(arc.is_halved, far, emit_.CreateFAdd(arc.sine, arc.excess)), x);
  }

  Reg acos(Reg x) {
    const Arc arc = arc_of(x);
    Reg sign = emit_.CreateCopySign(number(1), x);
    Reg turns = emit_.CreateSelect(arc.is_halved, emit_.CreateFSub(number(1), sign), number(1));
    Reg times = emit_.CreateSelect(arc.is_halved, emit_.CreateFMul(sign, number(-2)), sign);
    return from_quarter_turns(turns, times, arc.sine, arc.excess);
  }

  Reg atan(Reg x) {
    Reg size = magnitude(x);
    Reg is_steep = emit_.CreateFCmpOGT(size, number(1));
    Reg slope = emit_.CreateSelect(is_steep, emit_.CreateFDiv(number(1), size), size);
    Reg excess = excess_over(slope, emit_.CreateFMul(slope, slope), kAtan);
    Reg far = from_quarter_turns(number(1), number(1), slope, excess);
    return emit_.CreateCopySign(emit_.CreateSelect(is_steep, far, emit_.CreateFAdd(slope, excess)),
                                x);
  }

 private:
  // An angle as its sine and the excess over that. Near 1 it is half the arc cosine of |x|, and
  // elsewhere the arc sine.
  struct Arc {
    Reg is_halved;
    Reg sine;
    Reg excess;
  };

  Arc arc_of(Reg x) {
    Reg size = magnitude(x);
    Reg is_halved = emit_.CreateFCmpOGT(size, number(0.5F));
    Reg square = emit_.CreateSelect(is_halved, fused(size, number(-0.5F), number(0.5F)),
                                    emit_.CreateFMul(size, size));
    Reg sine = emit_.CreateSelect(is_halved,
                                  emit_.CreateUnaryIntrinsic(llvm::Intrinsic::sqrt, square), size);
    return {is_halved, sine, excess_over(sine, square, kAsin)};
  }

  Reg excess_over(Reg x, Reg square, std::span<const float> coefficients) {
    return emit_.CreateFMul(emit_.CreateFMul(polynomial(square, coefficients), square), x);
  }

  // turns * pi / 2 - times * (leading + excess), with the small terms summed apart.
  Reg from_quarter_turns(Reg turns, Reg times, Reg leading, Reg excess) {
    Reg minus = emit_.CreateFNeg(times);
    return emit_.CreateFAdd(fused(minus, leading, emit_.CreateFMul(turns, number(kHalfPiHigh))),
                            fused(minus, excess, emit_.CreateFMul(turns, number(kHalfPiLow))));
  }

  Reg number(float value) const { return llvm::ConstantFP::get(floats_, value); }
  Reg bits_of(Reg x) { return emit_.CreateBitCast(x, integers_); }
  Reg from_bits(Reg bits) { return emit_.CreateBitCast(bits, floats_); }
  Reg fused(Reg a, Reg b, Reg c) { return multiply_add(emit_, a, b, c); }
  Reg magnitude(Reg x) { return emit_.CreateUnaryIntrinsic(llvm::Intrinsic::fabs, x); }

  // These let NaN through, and are one instruction each.
  Reg at_least(Reg x, float bound) {
    return emit_.CreateSelect(emit_.CreateFCmpOGT(number(bound), x), number(bound), x);
  }
  Reg at_most(Reg x, float bound) {
    return emit_.CreateSelect(emit_.CreateFCmpOLT(number(bound), x), number(bound), x);
  }

  Reg polynomial(Reg x, std::span<const float> coefficients) {
    Reg sum = number(coefficients.back());
    for (size_t i = coefficients.size() - 1; i-- > 0;) sum = fused(sum, x, number(coefficients[i]));
    return sum;
  }

  // NaN takes the near branch, which keeps it.
  Reg odd_function(Reg x, Reg size, float boundary, Reg near, Reg far) {
    Reg result = emit_.CreateSelect(emit_.CreateFCmpOGE(size, number(boundary)), far, near);
    return emit_.CreateCopySign(result, x);
  }

  // x as whole * ln(2) + rest.
  struct Reduced {
    Reg shifted;  // Holds `whole` in its low bits.
    Reg whole;
    Reg rest;
    Reg series;  // (exp(rest) - 1 - rest) / rest^2
    Reg square;
  };

  Reduced reduce(Reg x) {
    Reg shifted = fused(x, number(1.44269504F), number(kRounder));
    Reg whole = emit_.CreateFSub(shifted, number(kRounder));
    Reg rest = fused(whole, number(-kLn2Low), fused(whole, number(-kLn2High), x));
    return {shifted, whole, rest, polynomial(rest, kExp), emit_.CreateFMul(rest, rest)};
  }

  Reg whole_bits(const Reduced& reduced) {
    return emit_.CreateSub(bits_of(reduced.shifted), bits_of(number(kRounder)));
  }

  // `extreme` says that the result may overflow or be subnormal.
  Reg bounded_exp(Reg x, bool extreme) {
    const Reduced reduced = reduce(x);
    Reg mantissa = emit_.CreateFAdd(fused(reduced.series, reduced.square, reduced.rest), number(1));
    if (!extreme) {
      Reg exponent_bits = emit_.CreateShl(bits_of(reduced.shifted), kMantissaBits);
      return from_bits(emit_.CreateAdd(bits_of(mantissa), exponent_bits));
    }
    if (emit_.target().unit.bits == 512 && Emitter::lanes_of(x) == 16) {
      constexpr int kCurrentRounding = 4;
      return emit_.CreateIntrinsic(llvm::Intrinsic::x86_avx512_mask_scalef_ps_512, {},
                                   {mantissa, reduced.whole, mantissa, emit_.getInt16(0xFFFF),
                                    emit_.getInt32(kCurrentRounding)});
    }
    // Two factors, because 2^whole alone may not be a float.
    Reg exponent = whole_bits(reduced);
    Reg half = emit_.CreateAShr(exponent, 1);
    return emit_.CreateFMul(emit_.CreateFMul(mantissa, power_of_two(half)),
                            power_of_two(emit_.CreateSub(exponent, half)));
  }

  Reg power_of_two(Reg exponent) {
    Reg biased = emit_.CreateAdd(exponent, llvm::ConstantInt::get(integers_, kExponentBias));
    return from_bits(emit_.CreateShl(biased, kMantissaBits));
  }

  Emitter& emit_;
  llvm::Type* floats_;
  llvm::Type* integers_;
};

// A scalar takes the vector function too, so an element's result does not depend on its place.
Reg call_sleef(Emitter& emit, ir::Op op, const Regs& operands) {
  llvm::Type* element = operands[0]->getType()->getScalarType();
  const int width = emit.target().unit.lanes(element->isFloatTy() ? DType::kF32 : DType::kF64);
  const std::string shape = format("{}{}", element->isFloatTy() ? "f" : "d", width);
  const std::string name =
      op == ir::Op::kRem ? format("Sleef_fmod{}", shape) : format("Sleef_{}{}_u10", op, shape);
  llvm::Type* vector = llvm::FixedVectorType::get(element, width);
  const llvm::FunctionCallee function = emit.function().getParent()->getOrInsertFunction(
      name, llvm::FunctionType::get(vector, std::vector(operands.size(), vector), false));

  const int lanes = Emitter::lanes_of(operands[0]);
  Regs pieces;
  for (int first = 0; first < std::max(lanes, 1); first += width) {
    // After a matmul of a wider type there are too few lanes, so they repeat.
    std::vector<int> picked(width);
    for (int lane = 0; lane < width; ++lane) picked[lane] = (first + lane) % std::max(lanes, 1);
    Regs arguments;
    for (Reg operand : operands) {
      arguments.push_back(emit.CreateShuffleVector(emit.splat(operand, width), picked));
    }
    pieces.push_back(emit.CreateCall(function, arguments));
  }
  if (lanes == 0) return emit.CreateExtractElement(pieces[0], uint64_t{0});
  if (pieces.size() > 1) return llvm::concatenateVectors(emit, pieces);
  return emit.CreateShuffleVector(pieces[0], llvm::createSequentialMask(0, lanes, 0));
}

// These overflow inside SLEEF for some arguments whose result is finite.
bool overflows_early(ir::Op op) {
  using enum ir::Op;
  return op == kRem || op == kPow || op == kExp || op == kLog1p || op == kSinh || op == kCosh ||
         op == kAsinh || op == kAcosh;
}

// Asks the C library again wherever `result` is not finite.
Reg mend_overflow(Emitter& emit, ir::Op op, const Regs& operands, Reg result) {
  llvm::Type* element = result->getType()->getScalarType();
  const llvm::FunctionCallee function = emit.function().getParent()->getOrInsertFunction(
      format("{}{}", op == ir::Op::kRem ? "fmod" : to_string(op), element->isFloatTy() ? "f" : ""),
      llvm::FunctionType::get(element, std::vector(operands.size(), element), false));
  // Zero is never the cause, and it fills the lanes past the end of a row.
  Reg doubtful =
      emit.CreateAnd(emit.createIsFPClass(result, llvm::fcNan | llvm::fcInf),
                     emit.createIsFPClass(operands[0], llvm::fcNormal | llvm::fcSubnormal));
  return emit.when(emit.any(doubtful), {result}, [&]() -> Regs {
    const int lanes = Emitter::lanes_of(result);
    if (lanes == 0) return {emit.CreateCall(function, operands)};
    const Regs again = emit.loop(
        emit.integer(0), emit.integer(lanes), 1, {result}, [&](Reg lane, const Regs& now) -> Regs {
          Regs arguments;
          for (Reg operand : operands)
            arguments.push_back(emit.CreateExtractElement(operand, lane));
          return {emit.CreateInsertElement(now[0], emit.CreateCall(function, arguments), lane)};
        });
    return {emit.CreateSelect(doubtful, again[0], result)};
  })[0];
}

Reg call_library(Emitter& emit, ir::Op op, const Regs& operands) {
  Reg result = call_sleef(emit, op, operands);
  return overflows_early(op) ? mend_overflow(emit, op, operands, result) : result;
}

}  // namespace

Reg multiply_add(Emitter& emit, Reg a, Reg b, Reg c) {
  return emit.CreateIntrinsic(llvm::Intrinsic::fmuladd, {a->getType()}, {a, b, c});
}

Reg transcendental(Emitter& emit, ir::Op op, const Regs& operands) {
  Reg x = operands[0];
  if (x->getType()->getScalarType()->isFloatTy()) {
    InlineMath math(emit, x);
    if (op == ir::Op::kExp) return math.exp(x);
    if (op == ir::Op::kExpm1) return math.expm1(x);
    if (op == ir::Op::kLog) return math.log(x);
    if (op == ir::Op::kLog1p) return math.log1p(x);
    if (op == ir::Op::kTanh) return math.tanh(x);
    if (op == ir::Op::kErf) return math.erf(x);
    if (op == ir::Op::kAsin) return math.asin(x);
    if (op == ir::Op::kAcos) return math.acos(x);
    if (op == ir::Op::kAtan) return math.atan(x);
    if (const auto partial = widened_function(emit, op, operands)) {
      if (partial->is_valid == nullptr) return partial->value;
      return emit.when(emit.any(emit.CreateNot(partial->is_valid)), {partial->value}, [&] {
        return Regs{
            emit.CreateSelect(partial->is_valid, partial->value, call_library(emit, op, operands))};
      })[0];
    }
  }
  return call_library(emit, op, operands);
}

}  // namespace foothill::codegen

#include "ir/primitive.h"

#include <array>

#include "support/error.h"

namespace foothill::ir {
namespace {

constexpr DTypeSet kBits = kIntegers | kBools;
// Sums of half types are taken in float32, by a cast on each side.
constexpr DTypeSet kSummable = kIntegers | DTypeSet{DType::kF32, DType::kF64};
constexpr DTypeSet kMultipliable{DType::kF32, DType::kF64, DType::kI32,
                                 DType::kI64, DType::kU32, DType::kU64};
constexpr int kAny = -1;
constexpr int kLibraryCall = 40;

using enum OpClass;

// In the order of the enumeration.
constexpr auto kOps = std::to_array<OpInfo>({
    {Op::kInput, "input", kSource, 0, kStorable, 0},
    {Op::kConstant, "constant", kSource, 0, kStorable, 0},
    {Op::kDims, "dims", kSource, 0, kRealTypes, 0},
    {Op::kIota, "iota", kSource, 0, kRealTypes, 1},
    {Op::kReshape, "reshape", kMovement, 1, kStorable, 0},
    {Op::kView, "view", kMovement, 1, kStorable, 0},
    {Op::kPad, "pad", kMovement, 2, kStorable, 2},
    {Op::kGather, "gather", kMovement, kAny, {DType::kI64}, 4},
    {Op::kConcat, "concat", kMovement, kAny, kStorable, 0},
    {Op::kCast, "cast", kElementwise, 1, kRealTypes, 1},
    {Op::kBitcast, "bitcast", kElementwise, 1, kStorable, 0},
    {Op::kSelect, "select", kElementwise, 3, kStorable, 1},
    {Op::kFinite, "finite", kElementwise, 1, {DType::kF32}, 2},
    {Op::kNeg, "neg", kElementwise, 1, kNumbers, 1},
    {Op::kAbs, "abs", kElementwise, 1, kNumbers, 1},
    {Op::kNot, "not", kElementwise, 1, kBits, 1},
    {Op::kFloor, "floor", kElementwise, 1, kFloats, 1},
    {Op::kCeil, "ceil", kElementwise, 1, kFloats, 1},
    {Op::kRound, "round", kElementwise, 1, kFloats, 1},
    {Op::kTrunc, "trunc", kElementwise, 1, kFloats, 1},
    {Op::kSqrt, "sqrt", kElementwise, 1, kFloats, 8},
    {Op::kExp, "exp", kElementwise, 1, kFloats, 14},
    {Op::kExpm1, "expm1", kElementwise, 1, kFloats, 20},
    {Op::kLog, "log", kElementwise, 1, kFloats, 24},
    {Op::kLog1p, "log1p", kElementwise, 1, kFloats, 32},
    {Op::kTanh, "tanh", kElementwise, 1, kFloats, 28},
    {Op::kErf, "erf", kElementwise, 1, kFloats, 28},
    {Op::kSin, "sin", kElementwise, 1, kFloats, kLibraryCall},
    {Op::kCos, "cos", kElementwise, 1, kFloats, kLibraryCall},
    {Op::kTan, "tan", kElementwise, 1, kFloats, kLibraryCall},
    {Op::kAsin, "asin", kElementwise, 1, kFloats, 26},
    {Op::kAcos, "acos", kElementwise, 1, kFloats, 28},
    {Op::kAtan, "atan", kElementwise, 1, kFloats, 28},
    {Op::kSinh, "sinh", kElementwise, 1, kFloats, kLibraryCall},
    {Op::kCosh, "cosh", kElementwise, 1, kFloats, kLibraryCall},
    {Op::kAsinh, "asinh", kElementwise, 1, kFloats, kLibraryCall},
    {Op::kAcosh, "acosh", kElementwise, 1, kFloats, kLibraryCall},
    {Op::kAtanh, "atanh", kElementwise, 1, kFloats, kLibraryCall},
    {Op::kAdd, "add", kElementwise, 2, kNumbers, 1},
    {Op::kSub, "sub", kElementwise, 2, kNumbers, 1},
    {Op::kMul, "mul", kElementwise, 2, kNumbers, 1},
    {Op::kDiv, "div", kElementwise, 2, kNumbers, 6},
    {Op::kRem, "rem", kElementwise, 2, kNumbers, kLibraryCall},
    {Op::kPow, "pow", kElementwise, 2, kNumbers, kLibraryCall},
    {Op::kAtan2, "atan2", kElementwise, 2, kFloats, kLibraryCall},
    {Op::kMax, "max", kElementwise, 2, kRealTypes, 1},
    {Op::kMin, "min", kElementwise, 2, kRealTypes, 1},
    {Op::kAnd, "and", kElementwise, 2, kBits, 1},
    {Op::kOr, "or", kElementwise, 2, kBits, 1},
    {Op::kXor, "xor", kElementwise, 2, kBits, 1},
    {Op::kShiftLeft, "shift_left", kElementwise, 2, kIntegers, 1},
    {Op::kShiftRight, "shift_right", kElementwise, 2, kIntegers, 1},
    {Op::kEqual, "equal", kElementwise, 2, kRealTypes, 1},
    {Op::kLess, "less", kElementwise, 2, kRealTypes, 1},
    {Op::kLessEqual, "less_equal", kElementwise, 2, kRealTypes, 1},
    {Op::kReduceSum, "reduce_sum", kReduction, 1, kSummable, 1},
    {Op::kReduceProd, "reduce_prod", kReduction, 1, kSummable, 1},
    {Op::kReduceMax, "reduce_max", kReduction, 1, kSummable | kBools, 1},
    {Op::kReduceMin, "reduce_min", kReduction, 1, kSummable | kBools, 1},
    {Op::kMatMul, "matmul", kMatMul, 2, kMultipliable | DTypeSet{DType::kU16}, 1},
    {Op::kReadSizes, "read_sizes", kRuntime, 1, {DType::kI64}, 0},
    {Op::kReinterpret, "reinterpret", kRuntime, 1, kFloats | kComplex, 0},
    {Op::kCall, "call", kRuntime, kAny, kStorable, 0},
    {Op::kResult, "result", kRuntime, 1, kStorable, 0},
});

static_assert([] {
  for (size_t i = 0; i < kOps.size(); ++i) {
    if (static_cast<size_t>(kOps[i].op) != i) return false;
  }
  return kOps.back().op == Op::kResult;
}());

}  // namespace

const OpInfo& info(Op op) { return kOps[static_cast<size_t>(op)]; }

std::optional<Op> parse_op(std::string_view name) {
  for (const OpInfo& entry : kOps) {
    if (entry.name == name) return entry.op;
  }
  return std::nullopt;
}

Op combiner_of(Op reduction) {
  switch (reduction) {
    case Op::kReduceSum:
    case Op::kMatMul:
      return Op::kAdd;
    case Op::kReduceProd:
      return Op::kMul;
    case Op::kReduceMax:
      return Op::kMax;
    case Op::kReduceMin:
      return Op::kMin;
    default:
      fail_internal("not a reduction");
  }
}

Scalar identity_of(Op reduction, DType dtype) {
  if (reduction == Op::kReduceMax) return Scalar::lowest(dtype);
  if (reduction == Op::kReduceMin) return Scalar::highest(dtype);
  return Scalar(reduction == Op::kReduceProd ? 1 : 0).converted(dtype);
}

}  // namespace foothill::ir

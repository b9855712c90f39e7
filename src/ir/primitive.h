// The primitives, and the one table of their traits. docs/ir.md gives the meaning of each.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "support/dtype.h"
#include "support/scalar.h"

namespace foothill::ir {

enum class Op : uint8_t {
  // Sources.
  kInput,
  kConstant,
  kDims,  // A small tensor whose elements are `exprs`.
  kIota,  // Each element is `exprs[0]` at its coordinates.
  // Data movement.
  kReshape,
  kView,    // result[i] = x[exprs(i)], which is always inside x.
  kPad,     // A view that gives its second operand, a scalar, outside x.
  kGather,  // A view whose coordinates along `ints` come from the other operands, checked.
  kConcat,
  // Elementwise. Operands have the shape of the result.
  kCast,
  kBitcast,
  kSelect,
  kFinite,  // Its operand. Generated code gives up the run if that is NaN or infinite.
  kNeg,
  kAbs,
  kNot,
  kFloor,
  kCeil,
  kRound,
  kTrunc,
  kSqrt,
  kExp,
  kExpm1,
  kLog,
  kLog1p,
  kTanh,
  kErf,
  kSin,
  kCos,
  kTan,
  kAsin,
  kAcos,
  kAtan,
  kSinh,
  kCosh,
  kAsinh,
  kAcosh,
  kAtanh,
  kAdd,
  kSub,
  kMul,
  kDiv,
  kRem,
  kPow,
  kAtan2,
  kMax,
  kMin,
  kAnd,
  kOr,
  kXor,
  kShiftLeft,
  kShiftRight,
  kEqual,
  kLess,
  kLessEqual,
  // Reductions drop the axes in `ints`.
  kReduceSum,
  kReduceProd,
  kReduceMax,
  kReduceMin,
  kMatMul,  // [batch..., m, k] by [batch..., k, n]. See also ir/dot.h.
  // Steps that the runtime takes between kernels.
  kReadSizes,  // Binds the symbols in `exprs` to the elements of its operand.
  // The memory of a complex tensor as real numbers with a last axis of 2, or the reverse.
  kReinterpret,
  kCall,    // Runs a routine. It has no value of its own.
  kResult,  // Result `ints[0]` of a call.
};

enum class OpClass : uint8_t { kSource, kMovement, kElementwise, kReduction, kMatMul, kRuntime };

struct OpInfo {
  Op op;
  std::string_view name;
  OpClass op_class;
  int operands;    // -1 for any number.
  DTypeSet types;  // Of the last operand.
  int cost;        // Roughly, vector instructions for each float32 vector.
};

const OpInfo& info(Op op);
inline std::string_view to_string(Op op) { return info(op).name; }
std::optional<Op> parse_op(std::string_view name);

inline bool is_elementwise(Op op) { return info(op).op_class == OpClass::kElementwise; }
inline bool is_reduction(Op op) { return info(op).op_class == OpClass::kReduction; }
inline bool is_comparison(Op op) {
  return op == Op::kEqual || op == Op::kLess || op == Op::kLessEqual;
}

// The elementwise primitive that a reduction repeats, and the result over no elements.
Op combiner_of(Op reduction);
Scalar identity_of(Op reduction, DType dtype);

}  // namespace foothill::ir

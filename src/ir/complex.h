// Complex numbers. No primitive computes with them: the functions of ir/ops.h come here, and the
// work is done on the real and imaginary parts, which fuse like any other values.
//
// A complex value is an input, a routine's result, or a `reinterpret` of its parts stacked along a
// last axis. Taking it apart again finds the parts, so the stack stays in the program only for an
// output or a routine's operand.
#pragma once

#include <optional>

#include "ir/builder.h"

namespace foothill::ir {

// The type of the same memory as real numbers.
Type pairs_type(const Type& complex);
// Between a complex value, and real numbers with a last axis of 2.
Value to_pairs(Value x);
Value from_pairs(Value pairs);

// A constant, a movement or a select of complex type, as the same on each part.
Value move_parts(Builder& builder, const Node& node);

// Nothing if the primitive has no meaning for complex numbers.
std::optional<Value> complex_unary(Op op, Value x);
std::optional<Value> complex_binary(Op op, Value a, Value b);

// One of the two types is complex.
Value complex_cast(Value x, DType dtype);
Value complex_bitcast(Value x, DType dtype);

Value complex_reduce(Op op, Value x, const Ints& axes, bool keep_dims);
Value complex_matmul(Value a, Value b);

}  // namespace foothill::ir

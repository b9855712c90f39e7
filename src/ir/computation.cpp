// The functions of ir/ops.h that compute.
#include <algorithm>

#include "ir/complex.h"
#include "ir/narrow.h"
#include "ir/ops.h"

namespace foothill::ir {
namespace {

void check_type(Op op, DType dtype) {
  if (!info(op).types.contains(dtype)) {
    fail(format("{} is not defined for {}", op, dtype),
         format("cast the input to one of {}", join(info(op).types.members())));
  }
}

Value elementwise(Op op, DType dtype, const Values& operands) {
  Builder& builder = operands[0].builder();
  Node node{.op = op, .type = {dtype, operands[0].shape()}};
  for (const Value operand : operands) {
    node.type.shape = broadcast_shapes(builder, node.type.shape, operand.shape());
  }
  for (const Value operand : operands) {
    node.operands.push_back(broadcast_to(operand, node.type.shape).id());
  }
  return builder.add(std::move(node));
}

void check_same_type(Value a, Value b) {
  if (a.dtype() != b.dtype()) {
    fail(format("the inputs {} and {} have different element types", a, b),
         "cast one to the type of the other");
  }
}

// Gives both the type of which the other's is a plainer form, if there is one.
void reconcile(Value& a, Value& b) {
  const auto is_plainer = [](Value x, Value than) {
    return x.dtype() == plain_type(real_type(than.dtype()));
  };
  if (is_plainer(a, b)) a = cast(a, b.dtype());
  if (is_plainer(b, a)) b = cast(b, a.dtype());
  check_same_type(a, b);
}

Values matched(const Operand& a, const Operand& b) {
  const std::optional<Value>& known = a.value() ? a.value() : b.value();
  expect(known.has_value(), "one of two operands is a value");
  const auto as_value = [&](const Operand& operand) {
    // A scalar of a narrow type would take the number for a code.
    if (!operand.value() && is_narrow(known->dtype())) {
      return cast(operand.or_scalar(known->builder(), DType::kF64), known->dtype());
    }
    return operand.or_scalar(known->builder(), known->dtype());
  };
  Values values{as_value(a), as_value(b)};
  reconcile(values[0], values[1]);
  return values;
}

// Both operands have rank 2 or more, and a type that the primitive takes.
Value multiply_matrices(Value a, Value b, const Expr& depth) {
  Builder& builder = a.builder();
  const auto with_matrix = [](Shape batch, const Expr& rows, const Expr& columns) {
    batch.insert(batch.end(), {rows, columns});
    return batch;
  };
  const auto batch_of = [](Value x) {
    Shape shape = x.shape();
    shape.resize(shape.size() - 2);
    return shape;
  };
  const Expr rows = a.dim(-2);
  const Expr columns = b.dim(-1);
  const Shape batch = broadcast_shapes(builder, batch_of(a), batch_of(b));
  const Shape shape = with_matrix(batch, rows, columns);
  if (product(batch_of(b)) == 1) {
    // With one right-hand matrix, the whole batch is just more rows.
    a = reshape(a, {product(batch) * rows, depth});
    b = reshape(b, {depth, columns});
  } else {
    a = broadcast_to(reshape(a, with_matrix(batch_of(a), rows, depth)),
                     with_matrix(batch, rows, depth));
    b = broadcast_to(reshape(b, with_matrix(batch_of(b), depth, columns)),
                     with_matrix(batch, depth, columns));
  }
  Type type = a.type();
  type.shape.back() = columns;
  return reshape(builder.add({.op = Op::kMatMul, .type = type, .operands = {a.id(), b.id()}}),
                 shape);
}

}  // namespace

Value unary(Op op, Value x) {
  const bool rounds = op == Op::kFloor || op == Op::kCeil || op == Op::kRound || op == Op::kTrunc;
  if (rounds && is_integer(x.dtype())) return x;
  if (const auto result = is_complex(x.dtype()) ? complex_unary(op, x) : std::nullopt)
    return *result;
  check_type(op, x.dtype());
  return elementwise(op, x.dtype(), {x});
}

Value binary(Op op, Operand a, Operand b) {
  const Values operands = matched(a, b);
  if (is_complex(operands[0].dtype())) {
    if (const auto result = complex_binary(op, operands[0], operands[1])) return *result;
  }
  check_type(op, operands[0].dtype());
  return elementwise(op, is_comparison(op) ? DType::kBool : operands[0].dtype(), operands);
}

Value select(Value condition, Operand if_true, Operand if_false) {
  if (condition.dtype() != DType::kBool) {
    fail(format("the condition is {}", condition), "cast it to bool");
  }
  const Values choices = matched(if_true, if_false);
  return elementwise(Op::kSelect, choices[0].dtype(), {condition, choices[0], choices[1]});
}

Value cast(Value x, DType dtype) {
  if (x.dtype() == dtype) return x;
  if (is_complex(x.dtype()) || is_complex(dtype)) return complex_cast(x, dtype);
  if (is_narrow(x.dtype()) || is_narrow(dtype)) return convert(x, dtype, {});
  return elementwise(Op::kCast, dtype, {x});
}

Value bitcast(Value x, DType dtype) {
  if (x.dtype() == dtype) return x;
  if (is_complex(x.dtype()) || is_complex(dtype)) return complex_bitcast(x, dtype);
  return elementwise(Op::kBitcast, dtype, {x});
}

Value widen(Value x) {
  if (x.dtype() == DType::kC32) return cast(x, DType::kC64);
  return is_half(x.dtype()) ? cast(x, DType::kF32) : x;
}

Value reduce(Op op, Value x, const Ints& axes, bool keep_dims) {
  if (is_complex(x.dtype())) return complex_reduce(op, x, axes, keep_dims);
  if (is_half(x.dtype())) return cast(reduce(op, widen(x), axes, keep_dims), x.dtype());
  check_type(op, x.dtype());
  const Ints sorted = normalize_axes(axes, x.rank());
  Node node{.op = op, .type = {x.dtype(), {}}, .operands = {x.id()}};
  Shape shape;
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    const bool reduced = std::ranges::binary_search(sorted, axis);
    if (!reduced || keep_dims) shape.push_back(reduced ? 1 : x.dim(axis));
    if (reduced && x.dim(axis) != 1) {
      node.ints.push_back(axis);
    } else {
      node.type.shape.push_back(x.dim(axis));
    }
  }
  return reshape(node.ints.empty() ? x : x.builder().add(std::move(node)), shape);
}

Value matmul(Value a, Value b) {
  reconcile(a, b);
  if (a.rank() == 0 || b.rank() == 0 || !(kNumbers | kComplex).contains(a.dtype())) {
    fail(format("{} and {} cannot be multiplied as matrices", a, b),
         "give two tensors of numbers, each of rank 1 or more");
  }
  const Expr b_rows = b.dim(b.rank() == 1 ? -1 : -2);
  const Expr depth = a.builder().require_equal(a.dim(-1), b_rows, [&] {
    return Problem{format("the left matrix {} has {} columns but the right matrix {} has {} rows",
                          a, a.dim(-1), b, b_rows),
                   "make them equal, or transpose an input that is stored the other way round"};
  });
  if (is_complex(a.dtype())) return complex_matmul(a, b);
  const DType narrowest = is_float(a.dtype()) ? DType::kF32 : DType::kI32;
  const DType dtype = size_of(a.dtype()) < size_of(narrowest) ? narrowest : a.dtype();
  const Value left = cast(a.rank() == 1 ? unsqueeze(a, {0}) : a, dtype);
  const Value right = cast(b.rank() == 1 ? unsqueeze(b, {1}) : b, dtype);
  Ints added;
  if (a.rank() == 1) added.push_back(-2);
  if (b.rank() == 1) added.push_back(-1);
  return cast(squeeze(multiply_matrices(left, right, depth), added), a.dtype());
}

}  // namespace foothill::ir

// Taking complex values apart and putting them together. complex_math.cpp has the functions.
#include "ir/complex.h"

#include <algorithm>
#include <limits>

#include "ir/ops.h"

namespace foothill::ir {
namespace {

Value reinterpret(Value x, const Type& type) {
  if (x.op() == Op::kReinterpret && x.operand(0).type() == type) return x.operand(0);
  return x.builder().add({.op = Op::kReinterpret, .type = type, .operands = {x.id()}});
}

bool is_stack_of_parts(Value pairs) {
  return pairs.op() == Op::kConcat && pairs.node().ints[0] == pairs.rank() - 1 &&
         pairs.node().operands.size() == 2 && pairs.operand(0).dim(-1) == 1;
}

// 0 is the real part, and 1 the imaginary one.
Value part_of(Value x, int64_t which) {
  const Value pairs = to_pairs(x);
  if (is_stack_of_parts(pairs)) {
    const Value column = pairs.operand(which);
    return reshape(column.op() == Op::kReshape ? column.operand(0) : column, x.shape());
  }
  Exprs index = coordinates_of(x.shape());
  index.emplace_back(which);
  return view(pairs, x.shape(), index);
}

DType unsigned_type(size_t size) {
  const std::vector<DType> types = kUnsignedIntegers.members();
  return *std::ranges::find(types, size, size_of);
}

// The last of the running products.
Value multiply_along(Value x, const Ints& axes) {
  Ints order;
  Shape kept;
  Expr count = 1;
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    if (std::ranges::binary_search(axes, axis)) {
      count = count * x.dim(axis);
    } else {
      order.push_back(axis);
      kept.push_back(x.dim(axis));
    }
  }
  order.insert(order.end(), axes.begin(), axes.end());
  Shape shape = kept;
  shape.push_back(count);
  const Value rows = reshape(transpose(widen(x), order), shape);
  Builder& builder = x.builder();
  const Value running =
      builder.call({"cumulative_product", {rows.type()}}, {rows}, {std::ssize(kept)})[0];
  Exprs index = coordinates_of(kept);
  index.push_back(count - 1);
  return cast(padded_view(running, kept, index, builder.scalar(rows.dtype(), 1)), x.dtype());
}

// The largest or smallest, with the axes kept.
Value extreme_along(Op op, Value x, const Ints& axes) {
  const Value real = select(equal(x, x), real_part(x), std::numeric_limits<double>::quiet_NaN());
  const Value best = reduce(op, real, axes, kKeepDims);
  const Value ties = select(equal(real, best), imaginary_part(x), identity_of(op, real.dtype()));
  return make_complex(best, select(equal(best, best), reduce(op, ties, axes, kKeepDims), best));
}

}  // namespace

Type pairs_type(const Type& complex) {
  Type pairs{real_type(complex.dtype), complex.shape};
  pairs.shape.emplace_back(2);
  return pairs;
}

Value to_pairs(Value x) { return reinterpret(x, pairs_type(x.type())); }

Value from_pairs(Value pairs) {
  Type type{complex_type(pairs.dtype()), pairs.shape()};
  type.shape.pop_back();
  return reinterpret(pairs, type);
}

Value make_complex(Value real, Value imaginary) {
  const DType dtype = complex_type(real.dtype());
  if (real.dtype() != real_type(dtype) || imaginary.dtype() != real.dtype()) {
    fail(format("{} and {} cannot be the parts of complex numbers", real, imaginary),
         "cast both to one of float16, float32 and float64");
  }
  Builder& builder = real.builder();
  const Type type{dtype, broadcast_shapes(builder, real.shape(), imaginary.shape())};
  Node stack{.op = Op::kConcat, .type = pairs_type(type), .ints = {type.rank()}};
  Type column = stack.type;
  column.shape.back() = 1;
  for (const Value part : {real, imaginary}) {
    const NodeId whole = broadcast_to(part, type.shape).id();
    stack.operands.push_back(
        builder.add({.op = Op::kReshape, .type = column, .operands = {whole}}).id());
  }
  return from_pairs(builder.add(std::move(stack)));
}

Value real_part(Value x) { return is_complex(x.dtype()) ? part_of(x, 0) : x; }

Value imaginary_part(Value x) {
  return is_complex(x.dtype()) ? part_of(x, 1) : x.builder().full(x.dtype(), x.shape(), 0);
}

Value conjugate(Value x) {
  return is_complex(x.dtype()) ? make_complex(real_part(x), -imaginary_part(x)) : x;
}

Value move_parts(Builder& builder, const Node& node) {
  if (node.op == Op::kConstant) return from_pairs(builder.constant(as_pairs(node.value)));
  if (node.op == Op::kReshape) {
    // What is already in memory need not be copied.
    const Value pairs = to_pairs({&builder, node.operands[0]});
    if (!is_stack_of_parts(pairs)) {
      return from_pairs(builder.add(
          {.op = Op::kReshape, .type = pairs_type(node.type), .operands = {pairs.id()}}));
    }
  }
  Values parts;
  for (const int64_t which : {0, 1}) {
    Node real = node;
    real.type.dtype = real_type(node.type.dtype);
    for (NodeId& id : real.operands) {
      const Value operand(&builder, id);
      if (is_complex(operand.dtype())) id = part_of(operand, which).id();
    }
    parts.push_back(builder.add(std::move(real)));
  }
  return make_complex(parts[0], parts[1]);
}

Value complex_cast(Value x, DType dtype) {
  if (dtype == DType::kBool) return not_equal(x, 0);
  const Value real = cast(real_part(x), real_type(dtype));
  if (!is_complex(dtype)) return real;
  return make_complex(
      real, is_complex(x.dtype()) ? cast(imaginary_part(x), real.dtype()) : imaginary_part(real));
}

Value complex_bitcast(Value x, DType dtype) {
  expect(size_of(x.dtype()) == size_of(dtype), "a bitcast keeps the element size");
  const DType word = unsigned_type(size_of(dtype));
  const DType half = unsigned_type(size_of(dtype) / 2);
  if (is_complex(x.dtype())) {
    const auto bits = [&](Value part) { return cast(bitcast(part, half), word); };
    return bitcast(bits(real_part(x)) | (bits(imaginary_part(x)) << bit_width(half)), dtype);
  }
  const auto part = [&](Value bits) { return bitcast(cast(bits, half), real_type(dtype)); };
  return make_complex(part(bitcast(x, word)), part(bitcast(x, word) >> bit_width(half)));
}

Value complex_reduce(Op op, Value x, const Ints& axes, bool keep_dims) {
  if (axes.empty()) return x;
  if (op == Op::kReduceSum) {
    const Value real = reduce_sum(real_part(x), axes, keep_dims);
    return make_complex(real, reduce_sum(imaginary_part(x), axes, keep_dims));
  }
  const Ints sorted = normalize_axes(axes, x.rank());
  if (op == Op::kReduceProd) {
    const Value product = multiply_along(x, sorted);
    return keep_dims ? unsqueeze(product, sorted) : product;
  }
  const Value extreme = extreme_along(op, x, sorted);
  return keep_dims ? extreme : squeeze(extreme, sorted);
}

Value complex_matmul(Value a, Value b) {
  const Value a_real = widen(real_part(a));
  const Value a_imaginary = widen(imaginary_part(a));
  const Value b_real = widen(real_part(b));
  const Value b_imaginary = widen(imaginary_part(b));
  const Value real = matmul(a_real, b_real) - matmul(a_imaginary, b_imaginary);
  const Value imaginary = matmul(a_real, b_imaginary) + matmul(a_imaginary, b_real);
  return cast(make_complex(real, imaginary), a.dtype());
}

}  // namespace foothill::ir

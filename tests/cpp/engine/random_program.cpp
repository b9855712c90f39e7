#include "random_program.h"

#include <algorithm>
#include <cmath>
#include <random>

#include "ir/binding.h"
#include "ir/known.h"
#include "ir/ops.h"

namespace foothill::testing {
namespace {

using ir::Op;
using ir::Shape;
using ir::Value;

constexpr int64_t kLargestTensor = 12000;

class Generator {
 public:
  explicit Generator(uint32_t seed) : random_(seed) {
    for (const char* name : {"n", "m", "k"}) symbols_.push_back(builder_.new_symbol(name));
    for (int set = 0; set < 3; ++set) {
      const int64_t n = pick(Ints{0, 1, 2, 3, 5, 16, 17, 37});
      // k is n or 1, so the two broadcast, in a way that is known only at run time.
      sizes_.push_back({n, pick(Ints{0, 1, 4, 7, 9, 33}), chance(50) ? n : 1});
    }
  }

  RandomProgram generate() && {
    values_.push_back(builder_.input({pick(dtypes()), symbols_}));
    const Shape common = random_shape();
    const DType usual = chance(50) ? DType::kF32 : pick(dtypes());
    for (int64_t i = below(3); i >= 0; --i) {
      Shape shape = chance(60) ? common : random_shape();
      if (chance(30)) std::ranges::replace(shape, symbols_[0], symbols_[2]);
      values_.push_back(builder_.input({chance(80) ? usual : pick(dtypes()), shape}));
    }
    for (int64_t step = 2 + below(12); step > 0; --step) {
      const Value x = recent();
      if (!is_small(x.shape())) continue;
      if (const Value result = transform(x); is_small(result.shape())) values_.push_back(result);
    }
    ir::Values outputs{values_.back()};
    for (int64_t i = below(3); i > 0; --i) outputs.push_back(pick(values_));
    if (chance(30)) outputs.push_back(inexact(recent()));

    RandomProgram result{builder_.finish(outputs)};
    for (const Ints& sizes : sizes_) {
      Tensors& inputs = result.input_sets.emplace_back();
      for (const ir::NodeId id : result.program.inputs) {
        const ir::Type& type = result.program[id].type;
        inputs.push_back(random_tensor(type.dtype, ir::evaluate_shape(type.shape, sizes)));
      }
    }
    return result;
  }

 private:
  static std::vector<DType> dtypes() { return kRealTypes.members(); }
  int64_t below(int64_t limit) { return static_cast<int64_t>(random_() % limit); }
  bool chance(int percent) { return below(100) < percent; }
  template <typename T>
  T pick(const std::vector<T>& items) {
    return items[below(std::ssize(items))];
  }
  Value recent() { return chance(70) ? values_.back() : pick(values_); }

  bool is_small(const Shape& shape) const {
    return shape.size() <= 5 && std::ranges::all_of(sizes_, [&](const Ints& sizes) {
             return symbols_needed(product(shape)) <= std::ssize(sizes) &&
                    evaluate(product(shape), sizes) <= kLargestTensor;
           });
  }

  Expr random_size() {
    if (chance(35)) return symbols_[below(2)];
    return chance(3) ? 0 : pick(Ints{1, 2, 3, 4, 6, 8, 16, 19, 32, 70});
  }

  Shape random_shape() {
    Shape shape;
    do {
      shape.resize(below(5));
      for (Expr& size : shape) size = random_size();
    } while (!is_small(shape));
    return shape;
  }

  Tensor random_tensor(DType dtype, const Ints& shape) {
    const Tensor tensor(dtype, shape);
    const std::vector<Scalar> special{
        Scalar::lowest(dtype), Scalar::highest(dtype), -0.0, NAN, -1, 1e-40};
    const bool has_special = chance(30);
    for (int64_t i = 0; i < tensor.size(); ++i) {
      const int64_t whole = below(41) - 20;
      const Scalar plain = is_float(dtype) ? Scalar(static_cast<double>(whole) / 4) : Scalar(whole);
      tensor.set(i, has_special && chance(10) ? pick(special)
                    : dtype == DType::kBool   ? whole > 0
                                              : plain);
    }
    return tensor;
  }

  // A value of this type that broadcasts against the shape.
  Value partner(DType dtype, const Shape& shape) {
    const auto fits = [&](Value candidate) {
      const Shape own = candidate.shape();
      return own.size() <= shape.size() &&
             std::equal(own.rbegin(), own.rend(), shape.rbegin(),
                        [&](const Expr& a, const Expr& b) {
                          return a == b || a == 1 || (a == symbols_[2] && b == symbols_[0]);
                        });
    };
    for (int attempt = 0; attempt < 6; ++attempt) {
      if (const Value candidate = pick(values_); fits(candidate)) return cast(candidate, dtype);
    }
    if (chance(40))
      return builder_.scalar(dtype, pick(std::vector<Scalar>{0, 1, 2, -1, 0.5, -0.0}));
    Ints sizes;
    for (const Expr& size : shape) sizes.push_back(chance(70) ? size.constant().value_or(1) : 1);
    return builder_.constant(random_tensor(dtype, sizes));
  }

  // Small whole numbers, whose sums are exact.
  Value summable(Value x) {
    const DType dtype = x.dtype() == DType::kBool ? DType::kF32 : x.dtype();
    return is_float(dtype) ? cast(cast(x, DType::kI32) % 8, dtype) : x;
  }

  Value inexact(Value x) {
    const std::vector ops{Op::kExp, Op::kLog, Op::kTanh, Op::kErf, Op::kSin, Op::kAtan, Op::kLog1p};
    return unary(pick(ops), cast(x, pick(kFloats.members())));
  }

  Value elementwise(Value x) {
    std::vector ops{Op::kNeg,        Op::kAbs,   Op::kNot,  Op::kFloor,    Op::kCeil,
                    Op::kRound,      Op::kTrunc, Op::kSqrt, Op::kAdd,      Op::kAdd,
                    Op::kSub,        Op::kMul,   Op::kMul,  Op::kDiv,      Op::kMax,
                    Op::kMin,        Op::kAnd,   Op::kOr,   Op::kXor,      Op::kShiftLeft,
                    Op::kShiftRight, Op::kEqual, Op::kLess, Op::kLessEqual};
    if (is_integer(x.dtype())) ops.insert(ops.end(), {Op::kRem, Op::kPow});
    std::erase_if(ops, [&](Op op) { return !info(op).types.contains(x.dtype()); });
    const Op op = pick(ops);
    if (info(op).operands == 1) return unary(op, x);
    const Value other = partner(x.dtype(), x.shape());
    return chance(50) ? binary(op, x, other) : binary(op, other, x);
  }

  Value reshaped(Value x, int64_t axis) {
    Shape shape = x.shape();
    if (const auto half = exact_div(shape[axis], 2); half && chance(50)) {
      shape[axis] = *half;
      shape.insert(shape.begin() + axis + below(2), 2);
    } else if (axis > 0 && chance(50)) {
      shape[axis - 1] = shape[axis - 1] * shape[axis];
      shape.erase(shape.begin() + axis);
    } else {
      std::ranges::shuffle(shape, random_);
    }
    return reshape(x, shape);
  }

  Value sliced(Value x, int64_t axis) {
    const Expr size = x.dim(axis);
    if (chance(30)) return slice(x, axis, size - 1, size, -1);
    const int64_t step = 1 + below(3);
    const Expr start = min(below(3), size);
    return slice(x, axis, start, ceil_div(size - start, step), step);
  }

  // Indices that are not linear: tiling, repeating, clamping and reflecting.
  Value resampled(Value x, int64_t axis) {
    Shape shape = x.shape();
    const Expr size = shape[axis];
    const int64_t times = 1 + below(3);
    shape[axis] = size * times;
    Exprs index = coordinates_of(shape);
    const Expr shifted = index[axis] - below(4);
    index[axis] = pick(Exprs{mod(shifted, size), floor_div(index[axis], times),
                             clamp(shifted, 0, size - 1), min(max(shifted, -shifted), size - 1)});
    return view(x, shape, index);
  }

  Value padded(Value x, int64_t axis) {
    Shape shape = x.shape();
    const int64_t before = below(4);
    shape[axis] = shape[axis] + before + below(20);
    const bool as_windows = chance(40);
    if (as_windows) shape.emplace_back(3);
    Exprs index = coordinates_of(shape);
    index[axis] = index[axis] - before + (as_windows ? index.back() : 0);
    index.resize(x.rank());
    return padded_view(x, shape, index, builder_.scalar(x.dtype(), below(2)));
  }

  // Indices come from the data. One more element makes sure that there is something to find.
  Value gathered(Value x, int64_t axis) {
    Shape unit = x.shape();
    unit[axis] = 1;
    x = ir::concat({x, builder_.full(x.dtype(), unit, 1)}, axis);
    Shape shape = x.shape();
    shape[axis] = random_size();
    const Value numbers = cast(cast(partner(DType::kI32, shape), DType::kU8), DType::kI64);
    return gather(x, shape, coordinates_of(shape), {axis}, {numbers % builder_.dim(x.dim(axis))});
  }

  Value reduced(Value x) {
    Ints axes;
    for (int64_t axis = 0; axis < x.rank(); ++axis) {
      if (chance(axis + 1 == x.rank() ? 60 : 35)) axes.push_back(axis);
    }
    const bool keep_dims = chance(60);
    Value total;
    if (chance(50)) {
      total = reduce_sum(summable(x), axes, keep_dims);
    } else if (is_integer(x.dtype()) && chance(30)) {
      total = reduce(Op::kReduceProd, x, axes, keep_dims);
    } else {
      // Which zero wins depends on the order, so the sum makes them all positive.
      total = reduce(chance(50) ? Op::kReduceMax : Op::kReduceMin, is_float(x.dtype()) ? x + 0 : x,
                     axes, keep_dims);
    }
    return keep_dims && chance(60) ? maximum(cast(x, total.dtype()), total) : total;
  }

  Value multiplied(Value x) {
    x = summable(x);
    if (x.rank() >= 2 && chance(40)) {
      Ints order = ir::axis_range(0, x.rank());
      std::swap(order[order.size() - 1], order[order.size() - 2]);
      const Value turned = transpose(x, order);
      return chance(50) ? matmul(x, turned) : matmul(turned, x);
    }
    const Shape shape{x.dim(-1), random_size()};
    return matmul(x, broadcast_to(summable(partner(x.dtype(), shape)), shape));
  }

  Value transform(Value x) {
    const int64_t choice = below(x.rank() == 0 ? 9 : 25);
    const int64_t axis = x.rank() == 0 ? 0 : below(x.rank());
    if (choice < 5) return elementwise(x);
    if (choice == 5) return cast(x, pick(dtypes()));
    if (choice == 6)
      return select(partner(DType::kBool, x.shape()), x, partner(x.dtype(), x.shape()));
    if (choice == 7) {
      Shape shape = x.shape();
      shape.insert(shape.begin(), random_size());
      return broadcast_to(x, shape);
    }
    if (choice == 8) {
      const Shape shape = x.shape();
      return maximum(
          x, cast(builder_.iota(shape, mod(flatten(coordinates_of(shape), shape), 5)), x.dtype()));
    }
    if (choice < 11) {
      Ints order = ir::axis_range(0, x.rank());
      std::ranges::shuffle(order, random_);
      return transpose(x, order);
    }
    if (choice < 13) return reshaped(x, axis);
    if (choice == 13) return sliced(x, axis);
    if (choice == 14) return padded(x, axis);
    if (choice == 15) return gathered(x, axis);
    if (choice == 16) return ir::concat({sliced(x, axis), x}, axis);
    if (choice == 22) return resampled(x, axis);
    if (choice == 23) {
      return ir::concat({x, broadcast_to(partner(x.dtype(), x.shape()), x.shape()), x}, axis);
    }
    // An epilogue whose elements have another width.
    if (choice == 24) return cast(chance(50) ? multiplied(x) : reduced(x), pick(dtypes()));
    return choice < 20 ? reduced(x) : multiplied(x);
  }

  std::mt19937 random_;
  ir::Builder builder_;
  Exprs symbols_;
  std::vector<Ints> sizes_;
  ir::Values values_;
};

}  // namespace

RandomProgram random_program(uint32_t seed) { return Generator(seed).generate(); }

}  // namespace foothill::testing

#include "ir/interpreter.h"

#include <algorithm>
#include <cstring>
#include <unordered_map>

#include "ir/arithmetic.h"
#include "ir/binding.h"
#include "ir/dot.h"
#include "ir/routine.h"

namespace foothill::ir {
namespace {

using Symbols = std::span<const int64_t>;

// Calls `visit(position, coordinates)` for each element, in row-major order.
template <typename Visitor>
void for_each_element(const Ints& shape, Visitor visit) {
  const int64_t count = element_count(shape);
  Ints coordinates(shape.size());
  for (int64_t position = 0; position < count; ++position) {
    visit(position, coordinates);
    for (size_t axis = shape.size(); axis-- > 0 && ++coordinates[axis] == shape[axis];) {
      coordinates[axis] = 0;
    }
  }
}

void copy_element(const Tensor& from, int64_t source, const Tensor& to, int64_t target) {
  const size_t size = size_of(to.dtype());
  std::memcpy(to.data() + target * size, from.data() + source * size, size);
}

// View, pad and gather.
void reindex(const Node& node, std::span<const Tensor> operands, Symbols symbols,
             const Tensor& result) {
  const Tensor& source = operands[0];
  for_each_element(result.shape(), [&](int64_t position, const Ints& coordinates) {
    int64_t offset = 0;
    size_t gathered = 0;
    for (size_t axis = 0; axis < node.exprs.size(); ++axis) {
      const bool from_operand = gathered < node.ints.size() && node.ints[gathered] == axis;
      const int64_t index = from_operand ? operands[++gathered].at(position).as_int()
                                         : evaluate(node.exprs[axis], symbols, coordinates);
      const int64_t size = source.shape()[axis];
      if (index < 0 || index >= size) {
        if (from_operand) throw Error(ErrorKind::kInvalid, index_out_of_range(index, size));
        expect(node.op == Op::kPad, "a view stays inside its operand");
        return copy_element(operands[1], 0, result, position);
      }
      offset = offset * size + index;
    }
    copy_element(source, offset, result, position);
  });
}

void concatenate(int64_t axis, std::span<const Tensor> parts, const Tensor& result) {
  const int64_t rows = element_count(std::span(result.shape()).first(axis));
  std::byte* target = result.data();
  for (int64_t row = 0; row < rows && result.size() > 0; ++row) {
    for (const Tensor& part : parts) {
      const size_t row_bytes = part.byte_size() / rows;
      target = std::copy_n(part.data() + row * row_bytes, row_bytes, target);
    }
  }
}

void map_elements(Op op, std::span<const Tensor> operands, const Tensor& result) {
  for (int64_t i = 0; i < result.size(); ++i) {
    if (op == Op::kBitcast) {
      copy_element(operands[0], i, result, i);
    } else if (op == Op::kSelect) {
      copy_element(operands[operands[0].at(i).as_bool() ? 1 : 2], i, result, i);
    } else if (op == Op::kCast) {
      result.set(i, operands[0].at(i));
    } else {
      result.set(i, apply(op, operands[0].dtype(), operands[0].at(i), operands.back().at(i)));
    }
  }
}

void reduce_elements(const Node& node, const Tensor& source, const Tensor& result) {
  const DType dtype = source.dtype();
  std::vector<Scalar> totals(result.size(), identity_of(node.op, dtype));
  for_each_element(source.shape(), [&](int64_t position, const Ints& coordinates) {
    int64_t target = 0;
    for (size_t axis = 0; axis < coordinates.size(); ++axis) {
      if (std::ranges::binary_search(node.ints, axis)) continue;
      target = target * source.shape()[axis] + coordinates[axis];
    }
    totals[target] = apply(combiner_of(node.op), dtype, totals[target], source.at(position));
  });
  for (int64_t i = 0; i < result.size(); ++i) result.set(i, totals[i]);
}

// T is double, or uint64_t for wrapping integer arithmetic.
template <typename T>
void multiply_matrices(const Tensor& a, const Tensor& b, const Tensor& result) {
  const auto widened = [](const Tensor& tensor) {
    std::vector<T> values(tensor.size());
    for (int64_t i = 0; i < tensor.size(); ++i) {
      values[i] = std::is_same_v<T, double> ? static_cast<T>(tensor.at(i).as_double())
                                            : static_cast<T>(tensor.at(i).as_unsigned());
    }
    return values;
  };
  const auto dot = find_dot(a.dtype(), b.dtype());
  const std::vector<T> left = widened(a);
  const std::vector<T> right = widened(dot ? unpack_words(*dot, b, a.shape().back()) : b);
  const int64_t depth = a.shape().back();
  const int64_t columns = b.shape().back();
  const int64_t rows = a.shape()[a.shape().size() - 2];
  for (int64_t i = 0; i < result.size(); ++i) {
    const T* row = left.data() + i / columns * depth;
    const T* column = right.data() + i / columns / rows * depth * columns + i % columns;
    T sum = 0;
    for (int64_t k = 0; k < depth; ++k) sum += row[k] * column[k * columns];
    result.set(i, sum);
  }
}

class Interpreter {
 public:
  explicit Interpreter(const Program& program)
      : program_(program), symbols_(program.symbols.size()) {}

  void bind_inputs(std::span<const Tensor> inputs) {
    expect(inputs.size() == program_.inputs.size(), "there is a tensor for each input");
    for (size_t i = 0; i < inputs.size(); ++i) {
      const Node& node = program_[program_.inputs[i]];
      bind_shape(node.type.shape, inputs[i].shape(), 0, symbols_);
      bound_ = symbols_bound_after(node, bound_);
      values_[program_.inputs[i]] = {inputs[i]};
    }
  }

  void enforce_checks(PendingChecks& checks) {
    for (const Check& check : checks.take(bound_)) enforce(check, program_.origins, symbols_);
  }

  void run(NodeId id) {
    const Node& node = program_[id];
    if (node.op == Op::kInput) return;
    try {
      values_[id] = compute(node);
    } catch (Error& error) {
      error.add_place(program_.origins[node.origin]);
      throw;
    }
    bound_ = symbols_bound_after(node, bound_);
  }

  const Tensor& value(NodeId id) const { return values_.at(id)[0]; }
  void release(NodeId id) { values_.erase(id); }

 private:
  Tensors compute(const Node& node) {
    if (node.op == Op::kResult) return {values_.at(node.operands[0])[node.ints[0]]};
    Tensors operands;
    for (const NodeId operand : node.operands) operands.push_back(value(operand));
    if (node.op == Op::kCall) return call(node, operands);
    if (node.op != Op::kReadSizes) return {evaluate_node(node, operands, symbols_)};
    bind_sizes(node.exprs, operands[0].elements<int64_t>().data(), symbols_);
    return operands;
  }

  Tensors call(const Node& node, const Tensors& operands) {
    const Call& call = *node.call;
    const auto run_region = [&](size_t region, std::span<const Tensor> inputs) {
      return interpret(*call.regions[region], inputs);
    };
    Tensors results = Routine::run({operands, node.ints, run_region, call});
    bind_results(call, results, bound_, symbols_);
    return results;
  }

  const Program& program_;
  Ints symbols_;
  int bound_ = 0;
  std::unordered_map<NodeId, Tensors> values_;
};

}  // namespace

Tensor evaluate_node(const Node& node, std::span<const Tensor> operands, Symbols symbols) {
  if (node.op == Op::kConstant) return node.value;
  Ints shape = evaluate_shape(node.type.shape, symbols);
  if (node.op == Op::kReshape) return operands[0].reshaped(std::move(shape));
  if (node.op == Op::kReinterpret)
    return {node.type.dtype, std::move(shape), operands[0].storage()};
  Tensor result(node.type.dtype, std::move(shape));
  if (node.op == Op::kDims || node.op == Op::kIota) {
    for_each_element(result.shape(), [&](int64_t position, const Ints& coordinates) {
      const Expr& element = node.exprs[node.op == Op::kDims ? position : 0];
      result.set(position, evaluate(element, symbols, coordinates));
    });
  } else if (node.op == Op::kConcat) {
    concatenate(node.ints[0], operands, result);
  } else if (info(node.op).op_class == OpClass::kMovement) {
    reindex(node, operands, symbols, result);
  } else if (is_elementwise(node.op)) {
    map_elements(node.op, operands, result);
  } else if (is_reduction(node.op)) {
    reduce_elements(node, operands[0], result);
  } else if (is_float(node.type.dtype)) {
    multiply_matrices<double>(operands[0], operands[1], result);
  } else {
    multiply_matrices<uint64_t>(operands[0], operands[1], result);
  }
  return result;
}

Tensors interpret(const Program& program, std::span<const Tensor> inputs) {
  std::vector<NodeId> last_use(program.size());
  for (NodeId id = 0; id < program.size(); ++id) {
    for (const NodeId operand : program[id].operands) last_use[operand] = id;
  }
  for (const NodeId id : program.outputs) last_use[id] = program.size();

  Interpreter interpreter(program);
  PendingChecks checks(program);
  interpreter.bind_inputs(inputs);
  interpreter.enforce_checks(checks);
  for (NodeId id = 0; id < program.size(); ++id) {
    interpreter.run(id);
    interpreter.enforce_checks(checks);
    for (const NodeId operand : program[id].operands) {
      if (last_use[operand] == id) interpreter.release(operand);
    }
  }
  Tensors outputs;
  for (const NodeId id : program.outputs) outputs.push_back(interpreter.value(id).clone());
  return outputs;
}

Tensor interpret_nodes(const Program& program, std::span<const NodeId> nodes) {
  Interpreter interpreter(program);
  for (const NodeId id : nodes) interpreter.run(id);
  return interpreter.value(nodes.back());
}

}  // namespace foothill::ir

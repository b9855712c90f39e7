#include "ir/builder.h"

#include <algorithm>
#include <cctype>
#include <utility>

#include "ir/binding.h"
#include "ir/complex.h"
#include "ir/folding.h"
#include "ir/ops.h"
#include "ir/verifier.h"
#include "support/hash.h"

namespace foothill::ir {
namespace {

// Larger constants are the same only if they share memory, so weights are never scanned.
constexpr size_t kLargestComparedBytes = 4096;

size_t hash_of(const Node& node) {
  size_t hash = hash_combine(static_cast<size_t>(node.op), static_cast<size_t>(node.type.dtype));
  for (const Expr& size : node.type.shape) hash = hash_combine(hash, size.hash());
  for (const NodeId operand : node.operands) hash = hash_combine(hash, operand);
  for (const int64_t value : node.ints) hash = hash_combine(hash, value);
  for (const Expr& e : node.exprs) hash = hash_combine(hash, e.hash());
  const Tensor& value = node.value;
  if (value.byte_size() > kLargestComparedBytes) {
    return hash_combine(hash, std::hash<const void*>()(value.data()));
  }
  const std::string_view bytes(reinterpret_cast<const char*>(value.data()), value.byte_size());
  return hash_combine(hash, std::hash<std::string_view>()(bytes));
}

bool same_value(const Node& a, const Node& b) {
  return a.op == b.op && a.operands == b.operands && a.type == b.type && a.ints == b.ints &&
         a.exprs == b.exprs && a.call == b.call && identical(a.value, b.value);
}

// Coordinates print as i0, i1, ..., so a symbol may not.
std::string to_identifier(std::string_view hint) {
  std::string name(hint);
  std::ranges::replace_if(name, [](unsigned char c) { return std::isalnum(c) == 0; }, '_');
  const size_t digits_from = name.starts_with('i') ? 1 : 0;
  const bool clashes =
      name.empty() || std::isdigit(static_cast<unsigned char>(name.c_str()[digits_from])) != 0;
  return clashes ? "n" + name : name;
}

}  // namespace

Expr Value::dim(int64_t axis) const { return node().type.shape[normalize_axis(axis, rank())]; }

const Tuple* Value::tuple() const {
  return id_ <= Builder::kFirstTuple ? &builder_->tuples_[Builder::kFirstTuple - id_] : nullptr;
}

void Value::require_tensor() const {
  if (tuple() == nullptr) return;
  fail(format("it is given {} where it needs a tensor", *this), "take the tensor out of it first");
}

std::string to_string(Value value) {
  const Tuple* tuple = value.tuple();
  if (tuple == nullptr) return to_string(value.node().type);
  return tuple->kind == Tuple::Kind::kOptional ? "an optional" : "a sequence";
}

Builder::Builder(const Program& source) {
  program_.symbols = source.symbols;
  program_.checks = source.checks;
  program_.origins = source.origins;
  for (const Expr& symbol : source.symbols) symbol_names_.insert(symbol.as_atom()->name);
  for (size_t i = 0; i < source.checks.size(); ++i) {
    checks_by_hash_.emplace(source.checks[i].condition.hash(), i);
  }
}

int32_t Builder::add_origin(std::string description) {
  program_.origins.push_back(std::move(description));
  return static_cast<int32_t>(program_.origins.size() - 1);
}

Expr Builder::new_symbol(std::string_view hint, Range range) {
  const int id = static_cast<int>(program_.symbols.size());
  std::string name = to_identifier(hint);
  while (!symbol_names_.insert(name).second) name += format("_{}", id);
  return program_.symbols.emplace_back(Expr::symbol(id, name, range));
}

Value Builder::input(Type type) { return add({.op = Op::kInput, .type = std::move(type)}); }

Value Builder::constant(Tensor tensor) {
  Type type{tensor.dtype(), to_shape(tensor.shape())};
  return add({.op = Op::kConstant, .type = std::move(type), .value = std::move(tensor)});
}

Value Builder::scalar(DType dtype, Scalar value) {
  return constant(Tensor::full(dtype, {}, value));
}

Value Builder::ints(const Ints& values, DType dtype) {
  return constant(Tensor::from_ints(values, dtype));
}

Value Builder::full(DType dtype, const Shape& shape, Scalar value) {
  return view(scalar(dtype, value), shape, {});
}

Value Builder::dims(const Exprs& elements, DType dtype) {
  const Type type{DType::kI64, {elements.size()}};
  return cast(add({.op = Op::kDims, .type = type, .exprs = elements}), dtype);
}

Value Builder::dim(const Expr& element, DType dtype) { return reshape(dims({element}, dtype), {}); }

Value Builder::iota(const Shape& shape, const Expr& element) {
  const Shape settled = settle(shape);
  return add({.op = Op::kIota,
              .type = {DType::kI64, settled},
              .exprs = {substitute_coordinates(element, coordinates_of(settled))}});
}

Values Builder::call(Call call, const Values& operands, Ints parameters) {
  Node node{.op = Op::kCall, .ints = std::move(parameters)};
  for (const Value operand : operands) node.operands.push_back(operand.id());
  const auto shared = std::make_shared<const Call>(std::move(call));
  node.call = shared;
  const NodeId id = add(std::move(node)).id();
  Values results;
  for (const Type& type : shared->results) {
    results.push_back(
        add({.op = Op::kResult, .type = type, .operands = {id}, .ints = {std::ssize(results)}}));
  }
  return results;
}

Value Builder::tuple(Tuple tuple) {
  tuples_.push_back(std::move(tuple));
  return {this, kFirstTuple - static_cast<NodeId>(tuples_.size() - 1)};
}

Exprs Builder::read_sizes(Value sizes, Range range) {
  Exprs& symbols = sizes_read_[sizes.id()];
  if (symbols.empty() && sizes.count() != 0) {
    for (int64_t i = 0; i < sizes.count().offset(); ++i) {
      symbols.push_back(new_symbol(kSizeReadName, range));
    }
    add({.op = Op::kReadSizes, .type = sizes.type(), .operands = {sizes.id()}, .exprs = symbols});
  }
  return symbols;
}

Shape Builder::settle(Shape shape) {
  constexpr int64_t kMostComplexSize = 24;
  for (Expr& size : shape) {
    if (size.range().high < 0) {
      fail(format("the shape {} has a negative dimension", shape), "use sizes of 0 or more");
    }
    if (size.complexity() > kMostComplexSize) {
      require(is_at_most(0, size) * is_at_most(size, kMaxElements), [] {
        return Problem{"a dimension is negative or above 2^44", "check the sizes that it is given"};
      });
      size = read_sizes(dims({size}), {0, kMaxElements})[0];
    }
  }
  return shape;
}

Value Builder::add(Node node) {
  if (node.type.shape.size() > kMaxRank) {
    fail(format("{} is above the limit of rank {}", node.type, kMaxRank), "use fewer dimensions");
  }
  if (is_complex(node.type.dtype) && node.op != Op::kInput &&
      info(node.op).op_class != OpClass::kRuntime) {
    return move_parts(*this, node);
  }
  verify_node(program_, node);
  if (auto folded = fold(program_, node)) return add(std::move(*folded));
  if (node.op == Op::kInput) return append(std::move(node));

  const size_t hash = hash_of(node);
  for (auto [entry, end] = nodes_by_hash_.equal_range(hash); entry != end; ++entry) {
    if (same_value(program_[entry->second], node)) return {this, entry->second};
  }
  if (node.op == Op::kDims && node.type.dtype == DType::kI32) {
    for (const Expr& size : node.exprs) {
      require(is_at_most(INT32_MIN, size) * is_at_most(size, INT32_MAX), [&] {
        return Problem{format("the size {} does not fit in int32", size), "use int64 for it"};
      });
    }
  }
  nodes_by_hash_.emplace(hash, program_.size());
  return append(std::move(node));
}

Value Builder::append(Node node) {
  const NodeId id = program_.size();
  node.origin = origin_;
  binders_.resize(symbols_bound_after(node, static_cast<int>(binders_.size())), id);
  if (node.op == Op::kInput) program_.inputs.push_back(id);
  program_.nodes.push_back(std::move(node));
  return {this, id};
}

void Builder::require(const Expr& condition, const std::function<Problem()>& problem) {
  if (condition == 0) throw Error(ErrorKind::kInvalid, problem());
  if (condition.range().low > 0) return;
  const size_t hash = condition.hash();
  for (auto [entry, end] = checks_by_hash_.equal_range(hash); entry != end; ++entry) {
    if (program_.checks[entry->second].condition == condition) return;
  }
  Check check{condition, problem(), origin_};
  checks_by_hash_.emplace(hash, program_.checks.size());
  program_.checks.push_back(std::move(check));
}

Expr Builder::require_equal(const Expr& a, const Expr& b, const std::function<Problem()>& problem) {
  if (a != b) require(is_equal(a, b), problem);
  const auto weight = [](const Expr& e) { return std::pair(e.complexity(), symbols_needed(e)); };
  return weight(b) < weight(a) ? b : a;
}

Program Builder::finish(const Values& outputs) {
  for (const Value output : outputs) program_.outputs.push_back(output.id());
  return std::move(program_);
}

}  // namespace foothill::ir

#include "passes/nest_builder.h"

#include <algorithm>
#include <unordered_map>

#include "ir/dot.h"
#include "passes/rewriter.h"
#include "support/hash.h"

namespace foothill::passes {
namespace {

using ir::Node;
using ir::NodeId;
using ir::Op;
using loops::kNoMask;
using loops::ValueId;
using loops::ValueKind;

// An element of a tensor. Reshapes need only `flat` and views only the coordinates, so keeping
// both spares most conversions.
struct Position {
  Expr flat;
  ir::Shape shape;  // That `coordinates` belong to.
  Exprs coordinates;

  static Position at(const Exprs& coordinates, const ir::Shape& shape) {
    return {flatten(coordinates, shape), shape, coordinates};
  }
  Exprs in(const ir::Shape& other) const {
    return other == shape ? coordinates : unflatten(flat, other);
  }
};

struct Element {
  NodeId node;
  Expr flat;
  ValueId mask;

  bool operator==(const Element&) const = default;
};

struct ElementHash {
  size_t operator()(const Element& element) const {
    return hash_combine(hash_combine(element.flat.hash(), element.node), element.mask);
  }
};

class NestBuilder {
 public:
  NestBuilder(const ir::Program& program, const Grouping& grouping)
      : program_(program), grouping_(grouping) {}

  loops::Nest build_map(const Group& group) && {
    const Node& leader = program_[group.leader];
    nest_.outer = (leader.op == Op::kConcat ? program_[leader.operands[0]] : leader).type.shape;
    add_members(group.outer, Position::at(coordinates_of(nest_.outer), nest_.outer),
                nest_.outer_stores);
    return std::move(nest_);
  }

  loops::Nest build_reduction(const Group& group) && {
    const Node& leader = program_[group.leader];
    const ir::Shape& full = program_[leader.operands[0]].type.shape;
    nest_.outer = leader.type.shape;
    for (const int64_t axis : leader.ints) nest_.inner.push_back(full[axis]);
    const Exprs loops = coordinates_of(nest_.extents());
    Exprs coordinates(loops.begin(), loops.begin() + leader.type.rank());
    const Position outer = Position::at(coordinates, nest_.outer);
    for (const int64_t axis : leader.ints) {
      coordinates.insert(coordinates.begin() + axis, loops[coordinates.size()]);
    }
    reduced_ = {Position::at(coordinates, full)};
    add_members(group.inner, reduced_[0], nest_.inner_stores);
    add_members(group.outer, outer, nest_.outer_stores);
    return std::move(nest_);
  }

  loops::Nest build_matmul(const Group& group, std::optional<NodeId> unpacked_right = {}) && {
    unpacked_right_ = unpacked_right;
    const Node& leader = program_[group.leader];
    const ir::Shape& left = program_[leader.operands[0]].type.shape;
    const ir::Shape& right = program_[leader.operands[1]].type.shape;
    const auto batch = std::span(left).first(left.size() - 2);
    nest_.outer = {product(batch), left[batch.size()], right.back()};
    nest_.inner = {right[batch.size()]};
    const Exprs loops = coordinates_of(nest_.extents());
    const auto element = [&](const Expr& row, const Expr& column, const ir::Shape& shape) {
      Exprs coordinates = unflatten(loops[0], batch);
      coordinates.insert(coordinates.end(), {row, column});
      return Position{(loops[0] * shape[batch.size()] + row) * shape.back() + column, shape,
                      coordinates};
    };
    const auto dot = ir::find_dot(program_[leader.operands[0]].type.dtype,
                                  program_[leader.operands[1]].type.dtype);
    const int members = dot ? dot->group() : 1;
    for (int i = 0; i < members; ++i) {
      reduced_.push_back(element(loops[1], loops[3] * members + i, left));
    }
    reduced_.insert(reduced_.begin() + 1, element(loops[3], loops[2], right));
    add_members(group.outer, element(loops[1], loops[2], leader.type.shape), nest_.outer_stores);
    return std::move(nest_);
  }

  loops::Nest build_concat_part(NodeId concat, NodeId part, const Expr& start) && {
    nest_.outer = program_[part].type.shape;
    const Position position = Position::at(coordinates_of(nest_.outer), nest_.outer);
    nest_.outer_stores = {store_part(concat, part, start, position)};
    return std::move(nest_);
  }

 private:
  loops::Store store_part(NodeId concat, NodeId part, const Expr& start, const Position& position) {
    const Node& node = program_[concat];
    Exprs coordinates = position.in(program_[part].type.shape);
    coordinates[node.ints[0]] = coordinates[node.ints[0]] + start;
    return {concat, flatten(coordinates, node.type.shape), read(part, position, kNoMask)};
  }

  void add_members(const std::vector<NodeId>& members, const Position& position,
                   std::vector<loops::Store>& stores) {
    for (const NodeId member : members) {
      if (const Node& node = program_[member]; node.op == Op::kConcat) {
        const Expr& length = program_[node.operands[0]].type.shape[node.ints[0]];
        for (size_t i = 0; i < node.operands.size(); ++i) {
          stores.push_back(store_part(member, node.operands[i], length * i, position));
        }
        continue;
      }
      const ValueId value = compute(member, position, kNoMask);
      known_[{member, position.flat, kNoMask}] = value;
      if (grouping_.needs_memory[member]) stores.push_back({member, position.flat, value});
    }
  }

  ValueId add(loops::Value value) {
    nest_.values.push_back(std::move(value));
    return static_cast<ValueId>(nest_.values.size() - 1);
  }

  ValueId apply(Op op, DType dtype, std::vector<ValueId> operands) {
    return add(
        {.kind = ValueKind::kCompute, .dtype = dtype, .op = op, .operands = std::move(operands)});
  }

  ValueId index(const Expr& e, DType dtype) {
    const ValueId wide = add({.kind = ValueKind::kIndex, .expr = e});
    return dtype == DType::kI64 ? wide : apply(Op::kCast, dtype, {wide});
  }

  ValueId nonnegative(const Expr& e) {
    const auto [entry, is_new] = conditions_.try_emplace(e);
    if (is_new)
      entry->second = add({.kind = ValueKind::kNonnegative, .dtype = DType::kBool, .expr = e});
    return entry->second;
  }

  ValueId read(NodeId id, const Position& position, ValueId mask) {
    const Node& node = program_[id];
    const auto literal = literal_of(program_, id);
    const Element element = literal ? Element{id, 0, kNoMask} : Element{id, position.flat, mask};
    if (const auto found = known_.find(element); found != known_.end()) return found->second;
    ValueId value = 0;
    if (literal) {
      value = add({.kind = ValueKind::kLiteral, .dtype = node.type.dtype, .literal = *literal});
    } else if (grouping_.is_root[id]) {
      value = add({.kind = ValueKind::kLoad,
                   .dtype = node.type.dtype,
                   .expr = position.flat,
                   .buffer = id,
                   .mask = mask});
    } else {
      value = compute(id, position, mask);
    }
    return known_[element] = value;
  }

  ValueId compute(NodeId id, const Position& position, ValueId mask) {
    const Node& node = program_[id];
    switch (node.op) {
      case Op::kReshape:
        return read(node.operands[0], position, mask);
      case Op::kIota:
        return index(source_index(node, position)[0], DType::kI64);
      case Op::kDims:
        return choose_dim(node, position.flat);
      case Op::kView:
        return read_source(node, source_index(node, position), mask);
      case Op::kPad:
        return pad(node, position, mask);
      case Op::kGather:
        return gather(node, position, mask);
      case Op::kMatMul:
        if (unpacked_right_) return sum_of_products(node);
        break;
      default:
        break;
    }
    std::vector<ValueId> operands;
    for (const NodeId operand : node.operands) {
      const Position& where = is_elementwise(node.op) ? position : reduced_[operands.size()];
      operands.push_back(read(operand, where, mask));
    }
    while (node.op == Op::kMatMul && operands.size() < reduced_.size()) {
      operands.push_back(read_within_row(node.operands[0], reduced_[operands.size()]));
    }
    return add({.kind = is_elementwise(node.op) ? ValueKind::kCompute : ValueKind::kReduction,
                .dtype = node.type.dtype,
                .op = node.op,
                .operands = operands});
  }

  // The last group of a dot matmul may reach past the end of the row, and finds zeros there.
  ValueId read_within_row(NodeId id, const Position& position) {
    const Expr margin = position.shape.back() - 1 - position.coordinates.back();
    if (prove_nonnegative(margin)) return read(id, position, kNoMask);
    const DType dtype = program_[id].type.dtype;
    const ValueId inside = nonnegative(margin);
    const ValueId zero = add({.dtype = dtype, .literal = Scalar(0).converted(dtype)});
    return apply(Op::kSelect, dtype, {inside, read(id, position, inside), zero});
  }

  ValueId sum_of_products(const Node& matmul) {
    const DType dtype = matmul.type.dtype;
    const ValueId term = apply(Op::kMul, dtype,
                               {read(matmul.operands[0], reduced_[0], kNoMask),
                                read(*unpacked_right_, reduced_[1], kNoMask)});
    return add(
        {.kind = ValueKind::kReduction, .dtype = dtype, .op = Op::kReduceSum, .operands = {term}});
  }

  static Exprs source_index(const Node& node, const Position& position) {
    const Exprs coordinates = position.in(node.type.shape);
    Exprs result;
    for (const Expr& e : node.exprs) result.push_back(substitute_coordinates(e, coordinates));
    return result;
  }

  ValueId read_source(const Node& node, const Exprs& coordinates, ValueId mask) {
    const NodeId source = node.operands[0];
    return read(source, Position::at(coordinates, program_[source].type.shape), mask);
  }

  ValueId choose_dim(const Node& node, const Expr& flat) {
    const DType dtype = node.type.dtype;
    ValueId value = index(node.exprs[0], dtype);
    for (size_t i = 1; i < node.exprs.size(); ++i) {
      value =
          apply(Op::kSelect, dtype, {nonnegative(flat - i), index(node.exprs[i], dtype), value});
    }
    return value;
  }

  ValueId pad(const Node& node, const Position& position, ValueId mask) {
    const Exprs coordinates = source_index(node, position);
    const ir::Shape& sizes = program_[node.operands[0]].type.shape;
    ValueId inside = mask;
    for (size_t axis = 0; axis < sizes.size(); ++axis) {
      for (const Expr& margin : {coordinates[axis], sizes[axis] - 1 - coordinates[axis]}) {
        if (prove_nonnegative(margin)) continue;
        const ValueId holds = nonnegative(margin);
        inside = inside == kNoMask ? holds : apply(Op::kAnd, DType::kBool, {inside, holds});
      }
    }
    const ValueId value = read_source(node, coordinates, inside);
    if (inside == mask) return value;
    const ValueId fill = read(node.operands[1], {}, kNoMask);
    if (loops::Value load = nest_.values[value]; load.kind == ValueKind::kLoad &&
                                                 load.mask == inside &&
                                                 nest_.values[fill].kind == ValueKind::kLiteral) {
      load.literal = nest_.values[fill].literal;
      return add(load);
    }
    return apply(Op::kSelect, node.type.dtype, {inside, value, fill});
  }

  ValueId gather(const Node& node, const Position& position, ValueId mask) {
    Exprs coordinates = source_index(node, position);
    std::vector<ValueId> lookups;
    for (size_t i = 0; i < node.ints.size(); ++i) {
      const Expr& size = program_[node.operands[0]].type.shape[node.ints[i]];
      const ValueId wanted = read(node.operands[i + 1], position, mask);
      const loops::Value& known = nest_.values[wanted];
      const Expr e = known.kind == ValueKind::kLiteral ? Expr(known.literal.as_int()) : known.expr;
      if ((known.kind == ValueKind::kLiteral || known.kind == ValueKind::kIndex) &&
          prove_nonnegative(e) && is_less(e, size) == 1) {
        coordinates[node.ints[i]] = e;
        continue;
      }
      lookups.push_back(add({.kind = ValueKind::kLookup,
                             .operands = {wanted},
                             .expr = size,
                             .mask = mask,
                             .origin = node.origin}));
      coordinates[node.ints[i]] = Expr::coordinate(loops::kFirstLookup + lookups.back(), size);
    }
    const ValueId value = read_source(node, coordinates, mask);
    if (lookups.empty()) return value;
    // The address may not mention a lookup (an axis of size 1, a broadcast), which must still run.
    lookups.insert(lookups.begin(), value);
    return add({.kind = ValueKind::kAfter, .dtype = node.type.dtype, .operands = lookups});
  }

  const ir::Program& program_;
  const Grouping& grouping_;
  loops::Nest nest_;
  std::optional<NodeId> unpacked_right_;
  std::vector<Position> reduced_;  // Where a reduction or a matmul reads each operand.
  std::unordered_map<Element, ValueId, ElementHash> known_;
  std::unordered_map<Expr, ValueId> conditions_;
};

}  // namespace

std::vector<loops::Nest> build_nests(const ir::Program& program, const Grouping& grouping,
                                     const Group& group) {
  std::vector<loops::Nest> nests;
  const Node& leader = program[group.leader];
  if (group.kind == GroupKind::kMap) {
    nests.push_back(NestBuilder(program, grouping).build_map(group));
  } else if (group.kind == GroupKind::kReduction) {
    nests.push_back(NestBuilder(program, grouping).build_reduction(group));
  } else if (group.kind == GroupKind::kMatMul) {
    nests.push_back(NestBuilder(program, grouping).build_matmul(group));
  } else if (group.kind == GroupKind::kConcat) {
    Expr start = 0;
    for (const NodeId part : leader.operands) {
      nests.push_back(NestBuilder(program, grouping).build_concat_part(group.leader, part, start));
      start = start + program[part].type.shape[leader.ints[0]];
    }
  }
  return nests;
}

loops::Nest build_unpacked_matmul(const ir::Program& program, const Grouping& grouping,
                                  const Group& group, NodeId right) {
  return NestBuilder(program, grouping).build_matmul(group, right);
}

}  // namespace foothill::passes

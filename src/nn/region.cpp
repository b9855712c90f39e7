#include "nn/region.h"

#include <algorithm>
#include <set>

#include "nn/structure.h"

namespace foothill::nn {
namespace {

using ir::NodeId;
using ir::Op;
using ir::Value;
using ir::Values;

bool could_be_a_setting(const ir::Type& type) {
  constexpr int64_t kLargestSetting = 64;
  return type.count().range().high <= kLargestSetting ||
         (type.rank() == 1 && !is_float(type.dtype));
}

// The nodes that compute `value` from constants alone, in order; none if it needs anything else.
std::set<NodeId> constant_recipe(Value value) {
  const auto has_symbols = [](const Expr& e) { return symbols_needed(e) > 0; };
  std::set<NodeId> recipe = {value.id()};
  std::vector<NodeId> waiting = {value.id()};
  while (!waiting.empty()) {
    const ir::Node& node = value.builder().program()[waiting.back()];
    waiting.pop_back();
    if (node.op == Op::kInput || info(node.op).op_class == ir::OpClass::kRuntime ||
        std::ranges::any_of(node.type.shape, has_symbols) ||
        std::ranges::any_of(node.exprs, has_symbols)) {
      return {};
    }
    for (const NodeId operand : node.operands) {
      if (recipe.insert(operand).second) waiting.push_back(operand);
    }
  }
  return recipe;
}

std::optional<Expr> translate(const Expr& e, const std::map<int, Expr>& symbols) {
  bool complete = true;
  for_each_atom(e, [&](const Atom& atom) {
    complete = complete && (atom->kind != AtomKind::kSymbol || symbols.contains(atom->id));
  });
  if (!complete) return std::nullopt;
  return substitute(e, [&](const AtomNode& atom) {
    return atom.kind == AtomKind::kSymbol ? std::optional(symbols.at(atom.id)) : std::nullopt;
  });
}

std::vector<Parameter::Size> fixed_sizes(const ir::Shape& shape) {
  std::vector<Parameter::Size> sizes;
  for (const Expr& size : shape) sizes.push_back({size});
  return sizes;
}

[[noreturn]] void fail_on_varying() {
  fail_unsupported(
      "a rank, an axis or a mode in its body depends on what changes between iterations",
      "compute it outside the loop, from constants or the graph's inputs");
}

}  // namespace

Tensor require_setting(Value value) {
  try {
    return require_constant(value);
  } catch (const ir::SpecialisationNeeded& needs) {
    const ir::Program& program = value.builder().program();
    for (const size_t position : needs.input_values) {
      const ir::Type& type = program[program.inputs[position]].type;
      if (could_be_a_setting(type)) continue;
      fail_unsupported(format("a rank, an axis or a mode depends on the elements of {}", type),
                       "compute it from shapes or small inputs, and give both branches of a "
                       "conditional the same ranks");
    }
    throw;
  }
}

Region::Region(ir::Builder& outer, const std::vector<Parameter>& parameters, const Values& captured,
               const Pinned& pinned)
    : outer_(outer) {
  for (const auto& [id, size] : pinned.symbols) inner_symbols_[id] = size;

  // Symbols are numbered as they are bound, so every input comes before anything else.
  std::vector<Parameter> inputs = parameters;
  std::set<NodeId> seen;
  for (const Value leaf : leaves_of(captured)) {
    if (!seen.insert(leaf.id()).second || pinned.values.contains(leaf.id())) continue;
    if (leaf.op() == Op::kDims) {
      note_symbols(leaf.node().exprs);
    } else if (constant_recipe(leaf).empty()) {
      operands_.push_back(leaf);
      inputs.push_back({leaf.dtype(), fixed_sizes(leaf.shape())});
    }
  }
  Symbols varying;
  for (const Parameter& input : inputs) {
    ir::Shape shape;
    Exprs& outer_shape = outer_shapes_.emplace_back();
    for (const Parameter::Size& size : input.shape) {
      if (size.varying < 0) {
        outer_shape.push_back(size.outer);
      } else if (!varying.contains(size.varying)) {
        varying[size.varying] = builder_.new_symbol("carried");
      }
      shape.push_back(size.varying < 0 ? input_size(size.outer) : varying[size.varying]);
    }
    parameters_.push_back(builder_.input({input.dtype, shape}));
  }
  read_other_symbols();

  for (size_t i = 0; i < inputs.size(); ++i) {
    parameters_[i] = with_outer_sizes(parameters_[i], inputs[i].shape);
    if (i >= parameters.size())
      inner_values_[operands_[i - parameters.size()].id()] = parameters_[i];
  }
  parameters_.resize(parameters.size());
  for (const auto& [id, tensor] : pinned.values) inner_values_[id] = builder_.constant(tensor);
  captured_ = map_leaves(builder_, captured, [&](Value leaf) {
    const auto found = inner_values_.find(leaf.id());
    return found != inner_values_.end() ? found->second : copy_constant(leaf);
  });
}

// An input's dimension must be a constant or a symbol, so a stand-in takes the place of any other.
Expr Region::input_size(const Expr& outer) {
  if (const std::optional<Expr> inner = to_inner(outer); inner && inner->is_constant()) {
    return *inner;
  }
  if (outer.as_atom() != nullptr && outer.as_atom()->kind == AtomKind::kSymbol) {
    return pair_symbol(outer);
  }
  note_symbols({outer});
  for (const auto& [size, stand_in] : stand_ins_) {
    if (size == outer) return stand_in;
  }
  return stand_ins_.emplace_back(outer, builder_.new_symbol("size")).second;
}

Expr Region::pair_symbol(const Expr& outer) {
  const AtomNode& atom = *outer.as_atom();
  const auto [entry, is_new] = inner_symbols_.try_emplace(atom.id);
  if (is_new) {
    entry->second = builder_.new_symbol(atom.name, atom.range);
    outer_symbols_[entry->second.as_atom()->id] = outer;
  }
  return entry->second;
}

void Region::note_symbols(const Exprs& outer) {
  for (const Expr& e : outer) {
    for_each_atom(e, [&](const Atom& atom) {
      if (atom->kind == AtomKind::kSymbol) mentioned_[atom->id] = Expr(atom);
    });
  }
}

// Those that no input's shape binds arrive in one more input.
void Region::read_other_symbols() {
  Exprs outer;
  Exprs inner;
  for (const auto& [id, symbol] : mentioned_) {
    if (inner_symbols_.contains(id)) continue;
    outer.push_back(symbol);
    inner.push_back(pair_symbol(symbol));
  }
  if (outer.empty()) return;
  operands_.push_back(outer_.dims(outer));
  outer_shapes_.emplace_back();
  const Value sizes = builder_.input(operands_.back().type());
  builder_.add(
      {.op = Op::kReadSizes, .type = sizes.type(), .operands = {sizes.id()}, .exprs = inner});
}

// The outer program vouches for the sizes, so this reshape needs no check.
Value Region::with_outer_sizes(Value input, const std::vector<Parameter::Size>& shape) {
  ir::Type type = input.type();
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis].varying < 0)
      type.shape[axis] = to_inner(shape[axis].outer).value_or(type.shape[axis]);
  }
  if (type == input.type()) return input;
  return builder_.add({.op = Op::kReshape, .type = type, .operands = {input.id()}});
}

// Repeats the work inside, where the compiler folds it and can pack the result.
Value Region::copy_constant(Value outer) {
  if (outer.op() == Op::kDims) {
    ir::Node node = outer.node();
    for (Expr& element : node.exprs) element = to_inner(element).value_or(element);
    return builder_.add(std::move(node));
  }
  for (const NodeId id : constant_recipe(outer)) {
    if (inner_values_.contains(id)) continue;
    ir::Node node = outer_.program()[id];
    for (NodeId& operand : node.operands) operand = inner_values_.at(operand).id();
    inner_values_[id] = builder_.add(std::move(node));
  }
  return inner_values_.at(outer.id());
}

std::optional<Expr> Region::to_inner(const Expr& outer) const {
  return translate(outer, inner_symbols_);
}

std::optional<Expr> Region::to_outer(const Expr& inner) const {
  return translate(inner, outer_symbols_);
}

void Region::specialise(const ir::SpecialisationNeeded& needs, Pinned& pinned) const {
  const size_t first_operand = parameters_.size();
  for (const size_t position : needs.input_values) {
    if (position < first_operand) fail_on_varying();
  }
  const size_t before = pinned.values.size() + pinned.symbols.size();
  const auto pin_symbols = [&](const Exprs& sizes) {
    for (const Expr& size : sizes) {
      for_each_atom(size, [&](const Atom& atom) {
        if (atom->kind != AtomKind::kSymbol) return;
        pinned.symbols[atom->id] = require_setting(outer_.dim(Expr(atom))).at(0).as_int();
      });
    }
  };
  for (const size_t position : needs.input_values) {
    const Value operand = operands_[position - first_operand];
    if (operand.op() == Op::kDims) {
      pin_symbols(Exprs(operand.node().exprs));
    } else {
      pinned.values[operand.id()] = require_setting(operand);
      pin_symbols(operand.shape());
    }
  }
  for (const size_t position : needs.input_shapes) pin_symbols(outer_shapes_[position]);
  if (pinned.values.size() + pinned.symbols.size() == before) fail_on_varying();
}

std::shared_ptr<const ir::Program> Region::finish(const Values& outputs) {
  return std::make_shared<const ir::Program>(builder_.finish(outputs));
}

}  // namespace foothill::nn

#include "nn/structure.h"

#include <algorithm>

#include "nn/optional.h"
#include "nn/tensor_list.h"

namespace foothill::nn {
namespace {

using ir::Tuple;
using ir::Value;
using ir::Values;

// Zeros in the shape of `model`, or an empty stack in its form.
Value placeholder(ir::Builder& builder, Value model, const SizeTranslation& translate) {
  const bool is_stack = model.tuple() != nullptr && model.tuple()->kind == Tuple::Kind::kStack;
  return map_leaves(builder, {model}, [&](Value leaf) {
    ir::Shape shape;
    for (const Expr& size : leaf.shape()) shape.push_back(max(translate(size), 0));
    if (is_stack) shape[0] = 0;
    return builder.full(leaf.dtype(), shape, 0);
  })[0];
}

bool unify_optionals(Value& a, Value& b, const SizeTranslation& for_a,
                     const SizeTranslation& for_b) {
  const auto parts_of = [](Value x) {
    return (is_optional(x) ? x : make_optional(x.builder(), x)).tuple()->parts;
  };
  Values left = parts_of(a);
  Values right = parts_of(b);
  if (left.size() < right.size()) left.push_back(placeholder(a.builder(), right[1], for_a));
  if (right.size() < left.size()) right.push_back(placeholder(b.builder(), left[1], for_b));
  if (left.size() > 1 && !unify(left[1], right[1], for_a, for_b)) return false;
  a = a.builder().tuple({Tuple::Kind::kOptional, left});
  b = b.builder().tuple({Tuple::Kind::kOptional, right});
  return true;
}

bool is_empty_list(Value sequence) {
  return listed_elements(sequence) != nullptr && listed_elements(sequence)->empty();
}

bool unify_sequences(Value& a, Value& b, const SizeTranslation& for_a,
                     const SizeTranslation& for_b) {
  if (is_empty_list(b)) return unify_sequences(b, a, for_b, for_a);
  const std::optional<Value> right = as_stack(b);
  if (!right) return false;
  const std::optional<Value> left =
      is_empty_list(a) ? placeholder(a.builder(), *right, for_a) : as_stack(a);
  if (!left || !same_structure(left->tuple()->parts[0], right->tuple()->parts[0])) return false;
  a = as_stack(*left, right->tuple()->axes).value_or(a);
  b = as_stack(*right, left->tuple()->axes).value_or(b);
  return true;
}

}  // namespace

Values leaves_of(const Values& values) {
  Values leaves;
  for (const Value value : values) {
    const Values inner = value.tuple() != nullptr ? leaves_of(value.tuple()->parts) : Values{value};
    leaves.insert(leaves.end(), inner.begin(), inner.end());
  }
  return leaves;
}

Values map_leaves(ir::Builder& builder, const Values& models,
                  const std::function<Value(Value)>& replace) {
  Values values;
  for (const Value model : models) {
    const Tuple* tuple = model.tuple();
    values.push_back(tuple == nullptr
                         ? replace(model)
                         : builder.tuple({tuple->kind, map_leaves(builder, tuple->parts, replace),
                                          tuple->axes}));
  }
  return values;
}

Values with_leaves(ir::Builder& builder, const Values& models, const Values& leaves) {
  size_t next = 0;
  return map_leaves(builder, models, [&](Value) { return leaves[next++]; });
}

bool same_structure(Value a, Value b) {
  const Tuple* left = a.tuple();
  const Tuple* right = b.tuple();
  if (left == nullptr || right == nullptr) {
    return left == right && a.dtype() == b.dtype() && a.rank() == b.rank();
  }
  return left->kind == right->kind && left->axes == right->axes &&
         std::ranges::equal(left->parts, right->parts, same_structure);
}

bool unify(Value& a, Value& b, const SizeTranslation& for_a, const SizeTranslation& for_b) {
  if (same_structure(a, b)) return true;
  if (is_optional(a) || is_optional(b)) return unify_optionals(a, b, for_a, for_b);
  return is_sequence(a) && is_sequence(b) && unify_sequences(a, b, for_a, for_b);
}

}  // namespace foothill::nn

// What the expressions of a formula evaluate to, and the arithmetic on that.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "ir/ops.h"

namespace foothill::nn::formula {

// Indices, each by its position among those that are in scope.
using Labels = Ints;

// An expression's value at every setting of the indices that it uses.
struct Term {
  // Arithmetic on indices and sizes stays symbolic, so that subscripts become views. Coordinate k
  // is the index with label k.
  std::optional<Expr> index;
  // Otherwise: a tensor with an axis for each label. It is float32 if `dtype` is a half type.
  ir::Value value;
  Labels labels;
  DType dtype = DType::kI64;
  // It comes from numbers and indices alone, and takes the type of what it meets.
  bool weak = true;
};

using Terms = std::vector<Term>;

// The indices that are in scope.
class Space {
 public:
  explicit Space(ir::Builder& builder) : builder_(builder) {}

  ir::Builder& builder() const { return builder_; }
  int64_t size() const { return std::ssize(extents_); }
  void push(const Expr& extent) { extents_.push_back(extent); }
  void truncate(int64_t size) { extents_.resize(size); }
  Expr coordinate(int64_t label) const;
  ir::Shape shape_of(const Labels& labels) const;

  Labels labels_of(const Term& term) const;
  // `index` over the axes of a tensor that has these labels.
  Expr localized(const Expr& index, const Labels& labels) const;
  // The term's tensor, transposed and broadcast to have these labels.
  ir::Value spread(const Term& term, const Labels& labels) const;

  // An operator, or a function of elements.
  Term apply(const std::string& name, Terms operands) const;
  // Reduces the product of `factors` over the labels from `first` on.
  Term reduce(const std::string& name, Terms factors, int64_t first) const;
  Term converted(const Term& term, DType dtype) const;

 private:
  Term as_tensor(const Term& term) const;
  void unify(const std::string& name, std::span<Term> terms) const;
  std::optional<Expr> apply_to_indices(const std::string& name, const Terms& operands) const;
  Term sum_of_products(Terms factors, int64_t first) const;

  ir::Builder& builder_;
  Exprs extents_;
};

// The type that a term has when nothing else decides it.
DType settled_type(const Term& term);

}  // namespace foothill::nn::formula

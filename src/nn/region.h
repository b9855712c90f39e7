// A closed program under construction inside another, and the way between their values and sizes.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <unordered_map>
#include <vector>

#include "ir/known.h"
#include "ir/ops.h"

namespace foothill::nn {

// `ir::require_constant`, except that it refuses to specialise on inputs that hold data, for which
// every run would compile again.
Tensor require_setting(ir::Value value);

// What the outer program has been found to fix, because a region needed it as a constant.
struct Pinned {
  std::map<ir::NodeId, Tensor> values;
  std::map<int, int64_t> symbols;
};

// An input of a region that its routine supplies.
struct Parameter {
  struct Size {
    Expr outer;
    // If not negative, the size changes between runs of the region, together with the others that
    // have this number, and `outer` is unused.
    int varying = -1;

    bool operator==(const Size&) const = default;
  };

  DType dtype;
  std::vector<Size> shape;

  bool operator==(const Parameter&) const = default;
};

class Region {
 public:
  // The program's inputs are the parameters and then `operands()`. Constants and sizes among the
  // captured values, which may be tuples, stay constants and sizes inside. Equal arguments give
  // regions with equal inputs.
  Region(ir::Builder& outer, const std::vector<Parameter>& parameters, const ir::Values& captured,
         const Pinned& pinned);

  ir::Builder& builder() { return builder_; }
  const ir::Values& parameters() const { return parameters_; }
  const ir::Values& captured() const { return captured_; }
  // Values of the outer program.
  const ir::Values& operands() const { return operands_; }

  // A size in the terms of the other program, if that knows all of its symbols.
  std::optional<Expr> to_inner(const Expr& outer) const;
  std::optional<Expr> to_outer(const Expr& inner) const;

  // Answers a request from the region's builder by adding to `pinned`, after which the region
  // must be built again. Or asks the same of the outer program, or fails.
  void specialise(const ir::SpecialisationNeeded& needs, Pinned& pinned) const;

  std::shared_ptr<const ir::Program> finish(const ir::Values& outputs);

 private:
  using Symbols = std::map<int, Expr>;

  Expr input_size(const Expr& outer);
  Expr pair_symbol(const Expr& outer);
  void note_symbols(const Exprs& outer);
  void read_other_symbols();
  ir::Value with_outer_sizes(ir::Value input, const std::vector<Parameter::Size>& shape);
  ir::Value copy_constant(ir::Value outer);

  ir::Builder& outer_;
  ir::Builder builder_;
  ir::Values parameters_;
  ir::Values captured_;
  ir::Values operands_;
  Symbols inner_symbols_;  // By outer number.
  Symbols outer_symbols_;  // By inner number.
  Symbols mentioned_;      // The outer symbols that are needed inside.
  std::vector<std::pair<Expr, Expr>> stand_ins_;
  std::vector<Exprs> outer_shapes_;  // Of each input, without what varies.
  std::unordered_map<ir::NodeId, ir::Value> inner_values_;
};

}  // namespace foothill::nn

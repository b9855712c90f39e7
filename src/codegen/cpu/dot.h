// The innermost step of a dot matmul. The target must have the instruction: see loops::VectorUnit.
#pragma once

#include "codegen/cpu/point.h"
#include "ir/dot.h"

namespace foothill::codegen {

// The elements of a matmul's left operand that one step takes. A plain matmul takes one.
class LeftGroup {
 public:
  explicit LeftGroup(const loops::Nest& nest);

  const std::vector<loops::ValueId>& members() const { return members_; }
  // If the last group of a row may be short: the number of steps that are sure to find a whole one.
  std::optional<Expr> whole_steps() const;
  // All the members, as 32 bits. `is_whole` is for those steps.
  Reg word(Emitter& emit, Point& row, bool is_whole) const;

 private:
  // For a member that is `0 <= margin ? element : 0`.
  std::optional<Expr> margin_of(loops::ValueId member) const;
  bool is_one_load(bool is_whole) const;

  const loops::Nest& nest_;
  std::vector<loops::ValueId> members_;
};

// Gives each of a vector of the right operand's words the 32 bits that the instruction takes.
Reg widen_words(Emitter& emit, const ir::Dot& dot, Reg words);

// Adds to each lane of `total` the products of the groups in that lane of `left` and `right`,
// which are vectors of 32-bit integers.
Reg accumulate_dot(Emitter& emit, const ir::Dot& dot, Reg total, Reg left, Reg right);

}  // namespace foothill::codegen

// Runs of adjacent rows whose lengths are data: the tokens of each expert, or of each sequence.
#pragma once

#include <cstdint>
#include <string_view>
#include <utility>

#include "ir/ops.h"

namespace foothill::nn {

class RowGroups {
 public:
  // From a vector of the running totals of the groups' sizes, or of the sizes. There may be rows
  // after the last group. `name` is that of the input.
  static RowGroups from_ends(ir::Value ends, const Expr& rows, std::string_view name);
  static RowGroups from_sizes(ir::Value sizes, const Expr& rows, std::string_view name);

  Expr count() const { return starts_.dim(0); }
  ir::Value sizes() const { return sizes_; }  // int64 [groups]

  // `x` has an entry for each group along its first axis. Gives one for each row.
  ir::Value spread(ir::Value x) const;
  // Zeroes the rows of x, along its first axis, that are after the last group.
  ir::Value without_spare_rows(ir::Value x) const;
  // The rows of each group, along `axis`. This specialises on the number of groups.
  ir::Values split(ir::Value x, int64_t axis) const;
  // From [rows, ...] to [groups, longest, ...], padded with zeros, and back.
  ir::Value padded(ir::Value x) const;
  ir::Value packed(ir::Value x) const;

  // [rows, k] by [groups, k, n]: each row by the matrix of its group. Spare rows give zeros.
  ir::Value product(ir::Value x, ir::Value weights) const;

 private:
  RowGroups(ir::Value starts, ir::Value sizes, Expr rows)
      : starts_(starts), sizes_(sizes), rows_(std::move(rows)) {}

  // For each row, the number of groups that end at or before it.
  ir::Value groups_passed() const;
  // The same, with spare rows in the last group.
  ir::Value group_of_rows() const;

  ir::Value starts_;
  ir::Value sizes_;
  Expr rows_;
};

}  // namespace foothill::nn

#include "nn/groups.h"

#include "ir/known.h"
#include "nn/activation.h"
#include "nn/checks.h"
#include "nn/cumulative.h"
#include "nn/indexing.h"
#include "nn/sequence.h"
#include "nn/shape.h"
#include "nn/slice.h"

namespace foothill::nn {
namespace {

using ir::Shape;
using ir::Value;
using ir::Values;

// With up to this many rows for each group, a matrix is hardly used twice.
constexpr int64_t kFewRows = 2;

Value as_vector(Value x) { return reshape(cast(x, DType::kI64), {x.count()}); }

// Zeroes x wherever `keep`, which spans its first axes, is false.
Value masked(Value x, Value keep) {
  return select(unsqueeze(keep, ir::axis_range(keep.rank(), x.rank())), x, 0);
}

}  // namespace

RowGroups RowGroups::from_ends(Value ends, const Expr& rows, std::string_view name) {
  ir::Builder& builder = ends.builder();
  ends = as_vector(ends);
  const auto before = [&](Value v) {
    return padded_view(v, v.shape(), {coordinates_of(v.shape())[0] - 1},
                       builder.scalar(DType::kI64, 0));
  };
  require_all((before(ends) <= ends) & (ends <= builder.dim(rows)), [&] {
    return Problem{
        format("{} gives a group a negative size, or more than {} rows in all", name, rows),
        "check whether it should hold the groups' sizes or their running totals"};
  });
  // Kernels may run before the check does.
  ends = clip(ends, 0, builder.dim(rows));
  return {before(ends), maximum(ends - before(ends), 0), rows};
}

RowGroups RowGroups::from_sizes(Value sizes, const Expr& rows, std::string_view name) {
  return from_ends(cumulative_sum(as_vector(sizes), 0), rows, name);
}

Value RowGroups::groups_passed() const {
  const Value passed = starts_ + sizes_ <= unsqueeze(counting(starts_.builder(), rows_), {1});
  return reduce_sum(cast(passed, DType::kI64), {1});
}

Value RowGroups::group_of_rows() const {
  return minimum(groups_passed(), starts_.builder().dim(count() - 1));
}

Value RowGroups::spread(Value x) const {
  x.builder().require_equal(x.dim(0), count(), [&] {
    return Problem{format("there are {} groups, which does not fit {}", count(), x),
                   "give its first axis one entry for each group"};
  });
  return take(x, group_of_rows(), 0, Negative::kIsOutside);
}

Value RowGroups::without_spare_rows(Value x) const {
  return masked(x, counting(x.builder(), rows_) < reduce_sum(sizes_, {0}));
}

Values RowGroups::split(Value x, int64_t axis) const {
  const Shape shape = {require_static(x.builder(), count())};
  const Exprs starts = as_sizes(reshape(starts_, shape));
  const Exprs sizes = as_sizes(reshape(sizes_, shape));
  Values parts;
  for (size_t i = 0; i < sizes.size(); ++i)
    parts.push_back(slice(x, axis, starts[i], max(sizes[i], 0)));
  return parts;
}

Value RowGroups::padded(Value x) const {
  // `packed` needs a row to read, even when every group is empty.
  const Expr longest = max(as_sizes(reduce_max(sizes_, {0}))[0], min(rows_, 1));
  const Value place = counting(x.builder(), longest);
  const Value is_real = place < unsqueeze(sizes_, {1});
  const Value row = select(is_real, unsqueeze(starts_, {1}) + place, 0);
  return masked(take(x, row, 0, Negative::kIsOutside), is_real);
}

Value RowGroups::packed(Value x) const {
  ir::Builder& builder = x.builder();
  const Value place =
      clip(counting(builder, rows_) - spread(starts_), 0, builder.dim(x.dim(1) - 1));
  const Value coordinates = stack({group_of_rows(), place}, 1);
  return without_spare_rows(gather_nd(x, coordinates, Negative::kIsOutside));
}

Value RowGroups::product(Value x, Value weights) const {
  require_rank(weights, 3, "the weight");
  const int64_t groups = require_static(x.builder(), count());
  if (groups == 0) fail("there are no groups", "give at least one");
  weights = with_shape(weights, {groups, weights.dim(1), weights.dim(2)}, "the weight");
  x = with_shape(x, {rows_, weights.dim(1)}, "x");
  if (is_at_most(rows_, kFewRows * groups) == 1) {
    // One kernel, which reads only the matrices in use.
    return without_spare_rows(reduce_sum(unsqueeze(x, {2}) * spread(weights), {1}));
  }
  Values parts = split(x, 0);
  for (int64_t i = 0; i < groups; ++i) parts[i] = matmul(parts[i], slice_at(weights, 0, i));
  const Shape shape = {rows_, weights.dim(2)};
  return padded_view(concat(parts, 0), shape, coordinates_of(shape),
                     x.builder().scalar(x.dtype(), 0));
}

}  // namespace foothill::nn

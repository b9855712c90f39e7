// Routines that order elements.
#include <algorithm>
#include <compare>
#include <numeric>
#include <utility>

#include "ir/routine.h"
#include "ir/routines/elements.h"

namespace foothill::ir {
namespace {

// (x, k), with "largest" as the parameter. Gives the positions of the first k along the last axis.
Tensors top_k(const RoutineArguments& arguments) {
  const Tensor& x = arguments.operands[0];
  const int64_t k = arguments.operands[1].at(0).as_int();
  const uint64_t flip = arguments.parameters[0] != 0 ? UINT64_MAX : 0;
  Ints shape = x.shape();
  const int64_t length = std::exchange(shape.back(), k);
  expect(k <= length, "k is at most the length of the axis");
  const Tensor result(DType::kI64, shape);
  if (result.size() == 0) return {result};

  const std::vector<uint64_t> keys = sort_keys(x);
  // The position breaks ties.
  std::vector<std::pair<uint64_t, int64_t>> row(length);
  int64_t* positions = result.elements<int64_t>().data();
  for (int64_t start = 0; start < x.size(); start += length) {
    for (int64_t i = 0; i < length; ++i) row[i] = {keys[start + i] ^ flip, i};
    // A small heap turns most elements away with one comparison.
    constexpr int64_t kSmallShare = 16;
    if (k * kSmallShare < length) {
      std::partial_sort(row.begin(), row.begin() + k, row.end());
    } else {
      std::nth_element(row.begin(), row.begin() + k, row.end());
      std::sort(row.begin(), row.begin() + k);
    }
    for (int64_t i = 0; i < k; ++i) *positions++ = row[i].second;
  }
  return {result};
}

// (x[rows, width]), with "sorted" as the parameter. Gives the first position of each distinct
// row, the distinct row that each row is, and how often each occurs.
Tensors unique_rows(const RoutineArguments& arguments) {
  const Tensor& x = arguments.operands[0];
  const int64_t rows = x.shape()[0];
  const int64_t width = x.shape()[1];
  const std::vector<uint64_t> keys = sort_keys(x);
  const auto compare = [&](int64_t a, int64_t b) {
    const uint64_t* left = keys.data() + a * width;
    const uint64_t* right = keys.data() + b * width;
    return std::lexicographical_compare_three_way(left, left + width, right, right + width);
  };
  Ints order(rows);
  std::iota(order.begin(), order.end(), 0);
  std::sort(order.begin(), order.end(), [&](int64_t a, int64_t b) {
    const std::strong_ordering ordering = compare(a, b);
    return std::is_eq(ordering) ? a < b : std::is_lt(ordering);
  });

  Ints firsts;
  Ints first_of(rows);
  for (const int64_t row : order) {
    if (firsts.empty() || std::is_neq(compare(firsts.back(), row))) firsts.push_back(row);
    first_of[row] = firsts.back();
  }
  if (arguments.parameters[0] == 0) std::sort(firsts.begin(), firsts.end());

  const int64_t distinct = std::ssize(firsts);
  Ints inverse(rows);
  Ints counts(distinct);
  for (int64_t i = 0; i < distinct; ++i) inverse[firsts[i]] = i;
  for (int64_t row = 0; row < rows; ++row) {
    inverse[row] = inverse[first_of[row]];
    ++counts[inverse[row]];
  }
  return {index_tensor({distinct}, firsts), index_tensor({rows}, inverse),
          index_tensor({distinct}, counts)};
}

const Routine kTopK("top_k", top_k);
const Routine kUniqueRows("unique_rows", unique_rows);

}  // namespace
}  // namespace foothill::ir

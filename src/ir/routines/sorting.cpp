// Routines that order elements.
#include <algorithm>
#include <compare>
#include <numeric>
#include <utility>

#include "ir/routine.h"
#include "ir/routines/elements.h"

namespace foothill::ir {
namespace {

// Writes the positions of the first `k` of a row. `before` orders values; the position breaks ties.
template <typename T, typename Before>
void select_first(std::span<const T> row, int64_t k, Before before, Ints& order,
                  int64_t* positions) {
  const auto wins = [&](int64_t a, int64_t b) {
    return before(row[a], row[b]) || (!before(row[b], row[a]) && a < b);
  };
  constexpr int64_t kSmallShare = 16;
  const bool keeps_few = k * kSmallShare < std::ssize(row);
  order.resize(keeps_few ? k : row.size());
  std::iota(order.begin(), order.end(), 0);
  if (keeps_few) {
    // A heap with its worst on top turns most elements away with one comparison.
    std::ranges::make_heap(order, wins);
    T worst = row[order[0]];
    for (int64_t i = k; i < std::ssize(row); ++i) {
      if (!before(row[i], worst)) continue;
      std::ranges::pop_heap(order, wins);
      order.back() = i;
      std::ranges::push_heap(order, wins);
      worst = row[order[0]];
    }
  } else {
    std::nth_element(order.begin(), order.begin() + k, order.end(), wins);
  }
  std::sort(order.begin(), order.begin() + k, wins);
  std::copy_n(order.begin(), k, positions);
}

// (x, k), with "largest" as the parameter. Gives the positions of the first k along the last axis.
Tensors top_k(const RoutineArguments& arguments) {
  const Tensor& x = arguments.operands[0];
  const int64_t k = arguments.operands[1].at(0).as_int();

  Ints shape = x.shape();
  const int64_t length = std::exchange(shape.back(), k);
  expect(k <= length, "k is at most the length of the axis");
  const Tensor result(DType::kI64, shape);
  if (result.size() == 0) return {result};

  Ints order;
  visit_dtype(x.dtype(), [&]<typename T>(T) {
    // NaN is above every number.
    const auto above = [](T a, T b) { return !(a <= b) && b == b; };
    const auto below = [&](T a, T b) { return above(b, a); };
    for (int64_t row = 0; row * length < x.size(); ++row) {
      const auto values = x.elements<const T>().subspan(row * length, length);
      int64_t* positions = result.elements<int64_t>().data() + row * k;
      if (arguments.parameters[0] != 0) {
        select_first(values, k, above, order, positions);
      } else {
        select_first(values, k, below, order, positions);
      }
    }
  });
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

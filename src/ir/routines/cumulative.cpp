// Running sums, products, extremes and log-sum-exps.
#include <algorithm>
#include <array>
#include <cmath>

#include "ir/routine.h"
#include "ir/routines/elements.h"

namespace foothill::ir {
namespace {

// Along a row, the total stays in a register. Each step waits for the one before it, so several
// rows advance together.
template <int kRows, typename T, typename Combine>
void accumulate_rows(const T* from, T* to, int64_t length, Combine combine) {
  std::array<T, kRows> totals;
  for (int row = 0; row < kRows; ++row) to[row * length] = totals[row] = from[row * length];
  for (int64_t i = 1; i < length; ++i) {
    for (int row = 0; row < kRows; ++row)
      totals[row] = combine(totals[row], from[row * length + i]);
    for (int row = 0; row < kRows; ++row) to[row * length + i] = totals[row];
  }
}

template <typename T, typename Combine>
void accumulate_columns(const T* from, T* to, int64_t length, int64_t step, int64_t columns,
                        Combine combine) {
  std::copy_n(from, columns, to);
  for (int64_t start = step; start < length * step; start += step) {
    for (int64_t i = start; i < start + columns; ++i) to[i] = combine(to[i - step], from[i]);
  }
}

// The routines take (x), with the axis as the parameter. Each result includes its own element.
// Elements are combined strictly in order, so a sum of positive numbers never falls.
template <typename T, typename Combine>
void accumulate(const RoutineArguments& arguments, const Tensor& result, Combine combine) {
  if (result.size() == 0) return;
  const int64_t axis = arguments.parameters[0];
  const int64_t length = result.shape()[axis];
  const int64_t step = element_count(std::span(result.shape()).subspan(axis + 1));
  const int64_t blocks = result.size() / (length * step);
  const T* const from = arguments.operands[0].elements<T>().data();
  T* const to = result.elements<T>().data();
  if (step == 1) {
    arguments.workers.for_ranges(blocks, length, [=](int64_t row, int64_t end) {
      for (; row + 2 <= end; row += 2) {
        accumulate_rows<2>(from + row * length, to + row * length, length, combine);
      }
      if (row < end) accumulate_rows<1>(from + row * length, to + row * length, length, combine);
    });
    return;
  }
  // Strips are as wide as the threads allow, because narrow ones defeat the prefetcher.
  constexpr int64_t kLeastColumns = 64;
  const int64_t wanted = (arguments.workers.threads() + blocks - 1) / blocks;
  const int64_t strips = std::clamp<int64_t>(step / kLeastColumns, 1, wanted);
  arguments.workers.for_ranges(
      blocks * strips, length * step / strips, [=](int64_t i, int64_t end) {
        for (; i < end; ++i) {
          const int64_t column = step * (i % strips) / strips;
          const int64_t start = i / strips * length * step + column;
          accumulate_columns(from + start, to + start, length, step,
                             step * (i % strips + 1) / strips - column, combine);
        }
      });
}

Tensors cumulative(Op op, const RoutineArguments& arguments) {
  const Tensor& x = arguments.operands[0];
  const Tensor result(x.dtype(), x.shape());
  visit_combinable(x.dtype(), [&]<typename T>(T) {
    visit_combiner<T>(op, [&](auto combine) { accumulate<T>(arguments, result, combine); });
  });
  return {result};
}

// In float64.
Tensors log_sum_exp(const RoutineArguments& arguments) {
  const Tensor& x = arguments.operands[0];
  const Tensor result(DType::kF64, x.shape());
  accumulate<double>(arguments, result, [](double a, double b) {
    // Equal infinities have no difference.
    const double distance = a == b ? 0 : std::abs(a - b);
    return std::max(a, b) + std::log1p(std::exp(-distance));
  });
  return {result};
}

const Routine kSum("cumulative_sum", [](const RoutineArguments& arguments) {
  return cumulative(Op::kAdd, arguments);
});
const Routine kProduct("cumulative_product", [](const RoutineArguments& arguments) {
  return cumulative(Op::kMul, arguments);
});
const Routine kMax("cumulative_max", [](const RoutineArguments& arguments) {
  return cumulative(Op::kMax, arguments);
});
const Routine kMin("cumulative_min", [](const RoutineArguments& arguments) {
  return cumulative(Op::kMin, arguments);
});
const Routine kLogSumExp("cumulative_log_sum_exp", log_sum_exp);

}  // namespace
}  // namespace foothill::ir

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

// Gives the extremes, and the position of each along the axis: the latest of equal ones. A NaN
// wins.
template <typename T, typename Position, bool kLargest>
void find_extremes(const RoutineArguments& arguments, const Tensors& results) {
  const Tensor& x = arguments.operands[0];
  if (x.size() == 0) return;
  const int64_t axis = arguments.parameters[0];
  const int64_t length = x.shape()[axis];
  const int64_t step = element_count(std::span(x.shape()).subspan(axis + 1));
  const auto wins = [](T next, T best) {
    return !(kLargest ? precedes(next, best) : precedes(best, next)) &&
           (best == best || next != next);
  };
  const auto scan = [&](int64_t block) {
    const T* const from = x.elements<T>().data() + block * length * step;
    T* const values = results[0].elements<T>().data() + block * length * step;
    Position* const places = results[1].elements<Position>().data() + block * length * step;
    if (step == 1) {
      T best = from[0];
      Position place = 0;
      for (int64_t i = 0, end = length; i < end; ++i) {
        if (wins(from[i], best)) {
          best = from[i];
          place = static_cast<Position>(i);
        }
        values[i] = best;
        places[i] = place;
      }
      return;
    }
    std::copy_n(from, step, values);
    std::fill_n(places, step, 0);
    for (int64_t row = 1, width = step; row < length; ++row) {
      for (int64_t i = row * width; i < (row + 1) * width; ++i) {
        const bool is_new = wins(from[i], values[i - width]);
        values[i] = is_new ? from[i] : values[i - width];
        places[i] = is_new ? static_cast<Position>(row) : places[i - width];
      }
    }
  };
  arguments.workers.for_ranges(x.size() / (length * step), length * step,
                               [&](int64_t block, int64_t end) {
                                 for (; block < end; ++block) scan(block);
                               });
}

// A second parameter is 1 for int64 positions, and 0 for int32.
template <bool kLargest>
Tensors extremes(const RoutineArguments& arguments) {
  const Tensor& x = arguments.operands[0];
  const bool is_wide = arguments.parameters[1] != 0;
  const Tensors results = {Tensor(x.dtype(), x.shape()),
                           Tensor(is_wide ? DType::kI64 : DType::kI32, x.shape())};
  visit_combinable(x.dtype(), [&]<typename T>(T) {
    if (is_wide) return find_extremes<T, int64_t, kLargest>(arguments, results);
    find_extremes<T, int32_t, kLargest>(arguments, results);
  });
  return results;
}

const Routine kSum("cumulative_sum", [](const RoutineArguments& arguments) {
  return cumulative(Op::kAdd, arguments);
});
const Routine kProduct("cumulative_product", [](const RoutineArguments& arguments) {
  return cumulative(Op::kMul, arguments);
});
const Routine kMax("cumulative_max", extremes<true>);
const Routine kMin("cumulative_min", extremes<false>);
const Routine kLogSumExp("cumulative_log_sum_exp", log_sum_exp);

}  // namespace
}  // namespace foothill::ir

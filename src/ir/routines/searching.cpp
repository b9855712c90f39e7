// Binary search.
#include <algorithm>
#include <array>

#include "ir/routine.h"
#include "ir/routines/elements.h"

namespace foothill::ir {
namespace {

// Counts the leading elements of `sorted` that come before each value. Several searches advance
// together and without branches, so that their loads overlap.
template <typename T, typename Before>
void search(std::span<const T> sorted, std::span<const T> values, int64_t* places, Before before) {
  constexpr size_t kTogether = 16;
  for (size_t first = 0; first < values.size(); first += kTogether) {
    const size_t count = std::min(kTogether, values.size() - first);
    std::array<size_t, kTogether> low{};
    for (size_t length = sorted.size(); length > 0; length /= 2) {
      const size_t step = length - length / 2;
      for (size_t i = 0; i < count; ++i) {
        low[i] += step & -size_t{before(sorted[low[i] + step - 1], values[first + i])};
      }
    }
    std::copy_n(low.begin(), count, places + first);
  }
}

// NaN is above every number.
template <typename T>
void search_row(std::span<const T> sorted, std::span<const T> values, bool after_equals,
                int64_t* places) {
  const auto is_number = [](T element) { return element == element; };
  const auto numbers =
      sorted.first(std::ranges::partition_point(sorted, is_number) - sorted.begin());
  if (after_equals) {
    search(numbers, values, places, [](T element, T value) { return element <= value; });
  } else {
    search(numbers, values, places, [](T element, T value) { return element < value; });
  }
  const int64_t place_of_nan = std::ssize(after_equals ? sorted : numbers);
  for (size_t i = 0; i < values.size(); ++i) {
    if (!is_number(values[i])) places[i] = place_of_nan;
  }
}

// (sorted[rows, length], values[rows, count]), with "after equal elements" as the parameter. Gives
// the place in its row at which each value would be inserted.
Tensors search_sorted(const RoutineArguments& arguments) {
  const Tensor& sorted = arguments.operands[0];
  const Tensor& values = arguments.operands[1];
  const int64_t length = sorted.shape()[1];
  const int64_t count = values.shape()[1];
  const Tensor result(DType::kI64, values.shape());
  constexpr int64_t kCostOfSearch = 8;
  arguments.workers.for_ranges(values.size(), kCostOfSearch, [&](int64_t begin, int64_t end) {
    visit_arithmetic(values.dtype(), [&]<typename T>(T) {
      while (begin < end) {
        const int64_t row = begin / count;
        const int64_t size = std::min(end, (row + 1) * count) - begin;
        search_row(sorted.elements<const T>().subspan(row * length, length),
                   values.elements<const T>().subspan(begin, size), arguments.parameters[0] != 0,
                   result.elements<int64_t>().data() + begin);
        begin += size;
      }
    });
  });
  return {result};
}

const Routine kSearchSorted("search_sorted", search_sorted);

}  // namespace
}  // namespace foothill::ir

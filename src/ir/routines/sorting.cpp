// The first k elements of each row in sorted order, which for the whole row is a sort.
#include <algorithm>
#include <bit>
#include <limits>
#include <utility>

#include "ir/routine.h"
#include "ir/routines/radix_sort.h"
#include "ir/routines/sort_keys.h"
#include "ir/routines/vectorized.h"
#include "support/error.h"

namespace foothill::ir {
namespace {

// Keys are scanned this many at a time.
constexpr int64_t kBlock = 16;
// A row of this length is worth sharing among threads.
constexpr int64_t kLongRow = int64_t{1} << 16;

// Finds the smallest keys of one row after another.
template <typename Key>
class Selector {
 public:
  std::span<const Key> load(const Tensor& x, int64_t first, int64_t count, bool largest,
                            const Workers& workers = {}) {
    Key* const keys = keys_.take(count);
    const auto write = [&](int64_t begin, int64_t end) {
      write_sort_keys(x, first + begin, std::span(keys + begin, keys + end), largest);
    };
    if (count < kLongRow) {
      write(0, count);
    } else {
      workers.for_ranges(count, 1, write);
    }
    return {keys, keys + count};
  }

  // Fills `positions` with those of the smallest keys, in order.
  void select(std::span<const Key> keys, std::span<int64_t> positions,
              const Workers& workers = {}) {
    const int64_t k = std::ssize(positions);
    const int64_t groups = (k + k / 2 + kBlock - 1) / kBlock * kBlock;
    constexpr int64_t kLeastGroupSize = 4;
    if (groups * kLeastGroupSize > std::ssize(keys)) {
      std::ranges::copy(sorter_.order(keys, workers).first(k), positions.begin());
      return;
    }
    int64_t* const found = found_.take(std::ssize(keys));
    const int64_t count = find_at_most(keys, threshold(keys, k, groups, workers), found);
    Key* const candidates = few_.take(count);
    for (int64_t i = 0; i < count; ++i) candidates[i] = keys[found[i]];
    const auto order = sorter_.order(std::span<const Key>(candidates, count), workers);
    for (int64_t i = 0; i < k; ++i) positions[i] = found[order[i]];
  }

 private:
  // A key that at least k do not exceed, and usually few more: the keys are dealt into groups, and
  // it is the k-th smallest of their minima.
  Key threshold(std::span<const Key> keys, int64_t k, int64_t groups, const Workers& workers) {
    Key* const minima = few_.take(groups);
    vectorized([=] {
      const int64_t width = groups;
      const int64_t count = std::ssize(keys);
      const Key* __restrict from = keys.data();
      Key* __restrict to = minima;
      for (int64_t i = 0; i < width; ++i) to[i] = from[i];
      for (int64_t first = width; first + width <= count; first += width) {
        for (int64_t i = 0; i < width; ++i) to[i] = std::min(to[i], from[first + i]);
      }
    });
    return minima[sorter_.order(std::span<const Key>(minima, groups), workers)[k - 1]];
  }

  // Writes the positions of the keys that are at most `limit`, and gives their number.
  static int64_t find_at_most(std::span<const Key> keys, Key limit, int64_t* found) {
    int64_t total = 0;
    vectorized([=, &total] {
      const Key* const from = keys.data();
      const int64_t size = std::ssize(keys);
      const Key most = limit;
      int64_t count = 0;
      int64_t first = 0;
      constexpr int kWidth = std::numeric_limits<Key>::digits;
      for (; first + kWidth <= size; first += kWidth) {
        Key hits = 0;
        for (Key i = 0; i < kWidth; ++i) hits |= Key{from[first + i] <= most} << i;
        for (; hits != 0; hits &= hits - 1) found[count++] = first + std::countr_zero(hits);
      }
      for (; first < size; ++first) {
        if (from[first] <= most) found[count++] = first;
      }
      total = count;
    });
    return total;
  }

  KeySorter sorter_;
  Scratch<Key> keys_;
  Scratch<Key> few_;
  Scratch<int64_t> found_;
};

// Takes the best of each segment while it is in the cache, and then the best of those.
template <typename Key>
void select_in_segments(const Tensor& x, int64_t first, int64_t length, int64_t segments,
                        bool largest, std::span<int64_t> positions, const Workers& workers) {
  const int64_t k = std::ssize(positions);
  Ints finalists(segments * k);
  std::vector<Key> finalist_keys(segments * k);
  workers.for_ranges(segments, length / segments, [&](int64_t begin, int64_t end) {
    Selector<Key> selector;
    for (int64_t segment = begin; segment < end; ++segment) {
      const int64_t start = length / segments * segment;
      const int64_t size = segment + 1 == segments ? length - start : length / segments;
      const auto keys = selector.load(x, first + start, size, largest);
      selector.select(keys, std::span(finalists).subspan(segment * k, k));
      for (int64_t i = segment * k; i < (segment + 1) * k; ++i) {
        finalist_keys[i] = keys[finalists[i]];
        finalists[i] += start;
      }
    }
  });
  Selector<Key>().select(finalist_keys, positions, workers);
  for (int64_t& position : positions) position = finalists[position];
}

template <typename Key>
void select_rows(const Tensor& x, bool largest, const Tensor& result, const Workers& workers) {
  const int64_t length = x.shape().back();
  const int64_t k = result.shape().back();
  const int64_t rows = x.size() / length;
  constexpr int64_t kSegmentPerResult = 256;
  const int64_t segments = length / std::max(kLongRow / 2, k * kSegmentPerResult);
  const auto run = [&](int64_t begin, int64_t end, const Workers& within_row) {
    Selector<Key> selector;
    for (int64_t row = begin; row < end; ++row) {
      const auto positions = result.elements<int64_t>().subspan(row * k, k);
      if (segments > 1) {
        select_in_segments<Key>(x, row * length, length, segments, largest, positions, within_row);
      } else {
        selector.select(selector.load(x, row * length, length, largest, within_row), positions,
                        within_row);
      }
    }
  };
  if (length >= kLongRow && rows < 2 * int64_t{workers.threads()}) return run(0, rows, workers);
  constexpr int64_t kCostPerResult = 8;
  workers.for_ranges(rows, length + k * kCostPerResult,
                     [&](int64_t begin, int64_t end) { run(begin, end, {}); });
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
  visit_key_type(x.dtype(), [&]<typename Key>(Key) {
    select_rows<Key>(x, arguments.parameters[0] != 0, result, arguments.workers);
  });
  return {result};
}

const Routine kTopK("top_k", top_k);

}  // namespace
}  // namespace foothill::ir

// Finds the distinct rows of a matrix.
#include <algorithm>
#include <limits>
#include <numeric>

#include "ir/routine.h"
#include "ir/routines/elements.h"
#include "ir/routines/radix_sort.h"
#include "ir/routines/sort_keys.h"

namespace foothill::ir {
namespace {

struct Groups {
  Ints firsts;  // The first row of each.
  Ints counts;
};

// Numbers the distinct rows in sorted order, and writes each row's number to `group_of`.
template <typename Key>
Groups group_rows(const Tensor& x, bool nans_differ, int64_t* group_of, const Workers& workers) {
  const int64_t rows = x.shape()[0];
  const int64_t width = x.shape()[1];
  Scratch<Key> memory;
  Key* const keys = memory.take(x.size());
  workers.for_ranges(x.size(), 1, [&](int64_t begin, int64_t end) {
    write_sort_keys(x, begin, std::span(keys + begin, keys + end));
  });
  const auto keys_of = [=](int64_t row) { return std::span<const Key>(keys + row * width, width); };

  Groups groups;
  const auto group = [&](std::span<const int64_t> order, auto same) {
    for (int64_t i = 0; i < rows; ++i) {
      if (i == 0 || !same(order[i - 1], order[i])) {
        groups.firsts.push_back(order[i]);
        groups.counts.push_back(0);
      }
      ++groups.counts.back();
      group_of[order[i]] = std::ssize(groups.firsts) - 1;
    }
  };
  const auto same_key = [=](Key a, Key b) {
    return a == b && !(nans_differ && a == std::numeric_limits<Key>::max());
  };
  if (width == 1) {
    KeySorter sorter;
    group(sorter.order(std::span<const Key>(keys, rows), workers),
          [=](int64_t a, int64_t b) { return same_key(keys[a], keys[b]); });
    return groups;
  }
  Ints order(rows);
  std::iota(order.begin(), order.end(), 0);
  std::sort(order.begin(), order.end(), [&](int64_t a, int64_t b) {
    const auto [left, right] = std::ranges::mismatch(keys_of(a), keys_of(b));
    return left == keys_of(a).end() ? a < b : *left < *right;
  });
  group(order,
        [&](int64_t a, int64_t b) { return std::ranges::equal(keys_of(a), keys_of(b), same_key); });
  return groups;
}

Groups in_order_of_appearance(const Groups& sorted, std::span<int64_t> group_of,
                              const Workers& workers) {
  KeySorter sorter;
  const auto* firsts = reinterpret_cast<const uint64_t*>(sorted.firsts.data());
  const auto order = sorter.order(std::span(firsts, sorted.firsts.size()), workers);
  Groups groups{Ints(order.size()), Ints(order.size())};
  Ints renumbered(order.size());
  workers.for_ranges(std::ssize(order), 1, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      groups.firsts[i] = sorted.firsts[order[i]];
      groups.counts[i] = sorted.counts[order[i]];
      renumbered[order[i]] = i;
    }
  });
  workers.for_ranges(std::ssize(group_of), 1, [&](int64_t begin, int64_t end) {
    for (int64_t row = begin; row < end; ++row) group_of[row] = renumbered[group_of[row]];
  });
  return groups;
}

// (x[rows, width]), with "sorted" and "NaNs differ" as the parameters. Gives the first position of
// each distinct row, the distinct row that each row is, and how often each occurs.
Tensors unique_rows(const RoutineArguments& arguments) {
  const Tensor& x = arguments.operands[0];
  const bool nans_differ = arguments.parameters[1] != 0 && is_float(x.dtype());
  const Tensor inverse(DType::kI64, {x.shape()[0]});
  const std::span<int64_t> group_of = inverse.elements<int64_t>();
  Groups groups = visit_key_type(x.dtype(), [&]<typename Key>(Key) {
    return group_rows<Key>(x, nans_differ, group_of.data(), arguments.workers);
  });
  if (arguments.parameters[0] == 0) {
    groups = in_order_of_appearance(groups, group_of, arguments.workers);
  }
  const int64_t distinct = std::ssize(groups.firsts);
  return {index_tensor({distinct}, groups.firsts), inverse,
          index_tensor({distinct}, groups.counts)};
}

const Routine kUniqueRows("unique_rows", unique_rows);

}  // namespace
}  // namespace foothill::ir

// Finds the distinct rows of a matrix.
#include <algorithm>
#include <array>
#include <bit>
#include <limits>
#include <numeric>
#include <utility>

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

// Gives each key the number of its group, in order of appearance. An open-addressed hash table.
template <typename Key>
class Numbering {
 public:
  void reserve(size_t groups) {
    if (2 * groups <= slots_.size()) return;
    const Scratch<Slot> old_memory = std::exchange(memory_, {});
    const size_t size = std::bit_ceil(2 * groups);
    const std::span<Slot> old = std::exchange(slots_, std::span(memory_.take(size), size));
    std::ranges::fill(slots_, Slot{});
    shift_ = std::countl_zero(uint64_t{slots_.size()}) + 1;
    for (const Slot& slot : old) {
      if (slot.group >= 0) number(slot.key, slot.group);
    }
  }

  void prefetch(Key key) const { __builtin_prefetch(&slots_[home(key)]); }

  // A new key gets the number `next`. There must be room for it.
  int64_t number(Key key, int64_t next) {
    size_t at = home(key);
    while (slots_[at].group >= 0 && slots_[at].key != key) at = (at + 1) & (slots_.size() - 1);
    if (slots_[at].group < 0) slots_[at] = {key, next};
    return slots_[at].group;
  }

 private:
  struct Slot {
    Key key = 0;
    int64_t group = -1;
  };

  size_t home(uint64_t key) const {
    constexpr uint64_t kGoldenRatio = 0x9E3779B97F4A7C15;
    return (key ^ key >> 32) * kGoldenRatio >> shift_;
  }

  Scratch<Slot> memory_;
  std::span<Slot> slots_;
  int shift_ = 0;
};

// For rows of one element, in order of appearance.
template <typename Key>
Tensors group_elements(const Tensor& x, bool nans_differ) {
  constexpr int64_t kBatch = 256;
  Numbering<Key> numbering;
  const Tensor inverse(DType::kI64, {x.size()});
  const Tensor most_firsts(DType::kI64, {x.size()});
  int64_t* const group_of = inverse.elements<int64_t>().data();
  int64_t* const firsts = most_firsts.elements<int64_t>().data();
  int64_t distinct = 0;
  std::array<Key, kBatch> keys;
  for (int64_t first = 0; first < x.size(); first += kBatch) {
    const std::span<Key> batch(keys.data(), std::min(kBatch, x.size() - first));
    write_sort_keys(x, first, batch);
    // If hardly any key has come twice so far, growing by doubling would cost more than it saves.
    constexpr int64_t kSample = int64_t{1} << 14;
    const bool mostly_distinct = first == kSample && distinct > kSample - kSample / 64;
    numbering.reserve(mostly_distinct ? std::min(x.size(), 64 * kSample) : distinct + batch.size());
    for (const Key key : batch) numbering.prefetch(key);
    for (int64_t i = 0; i < std::ssize(batch); ++i) {
      const bool is_alone = nans_differ && batch[i] == std::numeric_limits<Key>::max();
      const int64_t group = is_alone ? distinct : numbering.number(batch[i], distinct);
      firsts[distinct] = first + i;
      distinct += group == distinct ? 1 : 0;
      group_of[first + i] = group;
    }
  }
  const Tensor counts(DType::kI64, {distinct});
  std::ranges::fill(counts.elements<int64_t>(), 0);
  for (const int64_t group : inverse.elements<int64_t>()) ++counts.elements<int64_t>()[group];
  return {Tensor(DType::kI64, {distinct}, most_firsts.storage()), inverse, counts};
}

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
  const bool sorts = arguments.parameters[0] != 0;
  if (!sorts && x.shape()[1] == 1) {
    return visit_key_type(x.dtype(),
                          [&]<typename Key>(Key) { return group_elements<Key>(x, nans_differ); });
  }
  const Tensor inverse(DType::kI64, {x.shape()[0]});
  const std::span<int64_t> group_of = inverse.elements<int64_t>();
  Groups groups = visit_key_type(x.dtype(), [&]<typename Key>(Key) {
    return group_rows<Key>(x, nans_differ, group_of.data(), arguments.workers);
  });
  if (!sorts) groups = in_order_of_appearance(groups, group_of, arguments.workers);
  const int64_t distinct = std::ssize(groups.firsts);
  return {index_tensor({distinct}, groups.firsts), inverse,
          index_tensor({distinct}, groups.counts)};
}

const Routine kUniqueRows("unique_rows", unique_rows);

}  // namespace
}  // namespace foothill::ir

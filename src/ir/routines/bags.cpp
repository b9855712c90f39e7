// Reduces groups of a table's rows, without copying them out first.
#include <algorithm>

#include "ir/binding.h"
#include "ir/routine.h"
#include "ir/routines/vectorized.h"
#include "support/error.h"

namespace foothill::ir {
namespace {

// The routines take (table[rows, width], int64 indices[n], int64 bounds[bags + 1]), with an index
// to skip as the parameter, or -1. Bag i is indices[bounds[i]:bounds[i + 1]].
class Bags {
 public:
  explicit Bags(const RoutineArguments& arguments)
      : arguments_(arguments),
        indices_(arguments.operands[1].elements<const int64_t>()),
        bounds_(arguments.operands[2].elements<const int64_t>()) {
    if (bounds_.front() != 0 || bounds_.back() > std::ssize(indices_) ||
        !std::ranges::is_sorted(bounds_)) {
      fail("the offsets do not divide the indices into bags",
           format("start them at 0, and let them ascend to at most {}", indices_.size()));
    }
  }

  int64_t count() const { return std::ssize(bounds_) - 1; }
  int64_t width() const { return arguments_.operands[0].shape()[1]; }

  // Calls `start(bag)`, then `visit(bag, position, index, is_first)` for each of its members.
  // Gives the sizes of the bags.
  template <typename Start, typename Visit>
  Tensor for_members(Start start, Visit visit) const {
    const Tensor sizes(DType::kI64, {count()});
    const int64_t rows = arguments_.operands[0].shape()[0];
    const int64_t skipped = arguments_.parameters[0];
    const int64_t cost = width() * (1 + bounds_.back() / std::max<int64_t>(count(), 1));
    arguments_.workers.for_ranges(count(), cost, [&](int64_t begin, int64_t end) {
      for (int64_t position = bounds_[begin]; position < bounds_[end]; ++position) {
        const int64_t index = indices_[position];
        if (index < 0 || index >= rows) {
          throw Error(ErrorKind::kInvalid, index_out_of_range(index, rows));
        }
      }
      vectorized([&] {
        for (int64_t bag = begin; bag < end; ++bag) {
          start(bag);
          int64_t size = 0;
          for (int64_t position = bounds_[bag]; position < bounds_[bag + 1]; ++position) {
            prefetch(position);
            if (indices_[position] != skipped)
              visit(bag, position, indices_[position], size++ == 0);
          }
          sizes.elements<int64_t>()[bag] = size;
        }
      });
    });
    return sizes;
  }

 private:
  void prefetch(int64_t position) const {
    constexpr int64_t kAhead = 8;
    constexpr int64_t kCacheLine = 64;
    constexpr int64_t kMostBytes = 512;
    if (position + kAhead >= std::ssize(indices_)) return;
    const Tensor& table = arguments_.operands[0];
    const int64_t bytes = width() * (table.dtype() == DType::kF64 ? 8 : 4);
    const int64_t index = std::clamp<int64_t>(indices_[position + kAhead], 0, table.shape()[0]);
    for (int64_t offset = 0; offset < std::min(bytes, kMostBytes); offset += kCacheLine) {
      __builtin_prefetch(table.data() + index * bytes + offset);
    }
  }

  const RoutineArguments& arguments_;
  std::span<const int64_t> indices_;
  std::span<const int64_t> bounds_;
};

// A fourth operand may give each index a weight. Gives the sums and the sizes.
template <typename T>
Tensors sum_bags(const RoutineArguments& arguments) {
  const Bags bags(arguments);
  const int64_t width = bags.width();
  const Tensor sums(arguments.operands[0].dtype(), {bags.count(), width});
  const T* const table = arguments.operands[0].elements<T>().data();
  const T* const weights =
      arguments.operands.size() > 3 ? arguments.operands[3].elements<T>().data() : nullptr;
  T* const to = sums.elements<T>().data();
  const Tensor sizes =
      bags.for_members([=](int64_t bag) { std::fill_n(to + bag * width, width, T{0}); },
                       [=](int64_t bag, int64_t position, int64_t index, bool /*is_first*/) {
                         const T weight = weights != nullptr ? weights[position] : T{1};
                         const T* __restrict row = table + index * width;
                         T* __restrict sum = to + bag * width;
                         for (int64_t i = 0; i < width; ++i) sum[i] += weight * row[i];
                       });
  return {sums, sizes};
}

// Gives the maxima, the sizes, and the row that each maximum is from. An empty bag gives zeros.
template <typename T>
Tensors max_bags(const RoutineArguments& arguments) {
  const Bags bags(arguments);
  const int64_t width = bags.width();
  const Tensor maxima(arguments.operands[0].dtype(), {bags.count(), width});
  const Tensor sources(DType::kI64, maxima.shape());
  const T* const table = arguments.operands[0].elements<T>().data();
  T* const values = maxima.elements<T>().data();
  int64_t* const rows = sources.elements<int64_t>().data();
  const Tensor sizes = bags.for_members(
      [=](int64_t bag) {
        std::fill_n(values + bag * width, width, T{0});
        std::fill_n(rows + bag * width, width, 0);
      },
      [=](int64_t bag, int64_t /*position*/, int64_t index, bool is_first) {
        const int64_t count = width;
        const T* __restrict row = table + index * count;
        T* __restrict best = values + bag * count;
        int64_t* __restrict source = rows + bag * count;
        if (is_first) {
          std::copy_n(row, count, best);
          std::fill_n(source, count, index);
          return;
        }
        for (int64_t i = 0; i < count; ++i) source[i] = row[i] > best[i] ? index : source[i];
        for (int64_t i = 0; i < count; ++i) best[i] = row[i] > best[i] ? row[i] : best[i];
      });
  return {maxima, sizes, sources};
}

bool has_doubles(const RoutineArguments& arguments) {
  return arguments.operands[0].dtype() == DType::kF64;
}

const Routine kSumBags("sum_bags", [](const RoutineArguments& arguments) {
  return has_doubles(arguments) ? sum_bags<double>(arguments) : sum_bags<float>(arguments);
});
const Routine kMaxBags("max_bags", [](const RoutineArguments& arguments) {
  return has_doubles(arguments) ? max_bags<double>(arguments) : max_bags<float>(arguments);
});

}  // namespace
}  // namespace foothill::ir

// Reduces groups of a table's rows, without copying them out first.
#include <algorithm>
#include <array>
#include <vector>

#include "ir/binding.h"
#include "ir/routine.h"
#include "ir/routines/vectorized.h"
#include "support/error.h"

namespace foothill::ir {
namespace {

struct Member {
  int64_t position;  // Among the indices.
  int64_t row;
};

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

  // Calls `reduce(bag, members)` for each bag, and gives their sizes.
  template <typename Reduce>
  Tensor for_each(Reduce reduce) const {
    const Tensor sizes(DType::kI64, {count()});
    const int64_t cost = width() * (1 + bounds_.back() / std::max<int64_t>(count(), 1));
    arguments_.workers.for_ranges(count(), cost, [&](int64_t begin, int64_t end) {
      std::vector<Member> members;
      for (int64_t bag = begin; bag < end; ++bag) {
        list_members(bag, members);
        sizes.elements<int64_t>()[bag] = std::ssize(members);
        vectorized([&] { reduce(bag, std::span<const Member>(members)); });
      }
    });
    return sizes;
  }

 private:
  void list_members(int64_t bag, std::vector<Member>& members) const {
    const int64_t rows = arguments_.operands[0].shape()[0];
    const int64_t skipped = arguments_.parameters[0];
    members.resize(bounds_[bag + 1] - bounds_[bag]);
    size_t size = 0;
    for (int64_t position = bounds_[bag], end = bounds_[bag + 1]; position < end; ++position) {
      const int64_t index = indices_[position];
      if (index < 0 || index >= rows) {
        throw Error(ErrorKind::kInvalid, index_out_of_range(index, rows));
      }
      if (index != skipped) members[size++] = {position, index};
    }
    members.resize(size);
  }

  const RoutineArguments& arguments_;
  std::span<const int64_t> indices_;
  std::span<const int64_t> bounds_;
};

// Adds several rows in one pass over the sums, for as long as there are enough. Gives the rest.
template <size_t kRows, typename T>
std::span<const Member> add_rows(const T* table, int64_t width, const T* weights,
                                 std::span<const Member> members, T* __restrict sums) {
  for (; members.size() >= kRows; members = members.subspan(kRows)) {
    std::array<const T*, kRows> rows;
    std::array<T, kRows> scales;
    for (size_t k = 0; k < kRows; ++k) {
      rows[k] = table + members[k].row * width;
      scales[k] = weights != nullptr ? weights[members[k].position] : T{1};
    }
    for (int64_t i = 0; i < width; ++i) {
      T total = sums[i];
      for (size_t k = 0; k < kRows; ++k) total += scales[k] * rows[k][i];
      sums[i] = total;
    }
  }
  return members;
}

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
  const Tensor sizes = bags.for_each([=](int64_t bag, std::span<const Member> members) {
    T* const sum = to + bag * width;
    std::fill_n(sum, width, T{0});
    add_rows<1>(table, width, weights, add_rows<8>(table, width, weights, members, sum), sum);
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
  const Tensor sizes = bags.for_each([=](int64_t bag, std::span<const Member> members) {
    const int64_t count = width;
    T* __restrict best = values + bag * count;
    int64_t* __restrict source = rows + bag * count;
    std::fill_n(source, count, members.empty() ? 0 : members[0].row);
    if (members.empty()) {
      std::fill_n(best, count, T{0});
      return;
    }
    std::copy_n(table + members[0].row * count, count, best);
    for (const Member member : members.subspan(1)) {
      const T* __restrict row = table + member.row * count;
      for (int64_t i = 0; i < count; ++i) source[i] = row[i] > best[i] ? member.row : source[i];
      for (int64_t i = 0; i < count; ++i) best[i] = row[i] > best[i] ? row[i] : best[i];
    }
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

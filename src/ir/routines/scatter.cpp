// Routines that write updates into a copy of a tensor, in order. The operands are (x, indices,
// updates), with int32 or int64 indices. If a shape follows, x is one element that fills it. The
// parameters are the primitive that combines an update with what is there, or -1 to replace it;
// whether a negative index counts from the end; and the axis.
//
// Threads never share an element of the result, so each element meets its updates in order.
#include <array>
#include <cstring>
#include <type_traits>
#include <utility>

#include "ir/binding.h"
#include "ir/routine.h"
#include "ir/routines/elements.h"
#include "ir/routines/vectorized.h"

namespace foothill::ir {
namespace {

// Indices become offsets this many at a time.
constexpr int64_t kBatch = 1024;
constexpr std::integral_constant<int64_t, 1> kAdjacent;

// Applies `count` runs of `width` updates, each at its offset from `target`.
using Apply = void (*)(std::byte* target, const int64_t* offsets, const std::byte* updates,
                       int64_t count, int64_t width);

template <typename T, typename Combine>
void apply(std::byte* target, const int64_t* offsets, const std::byte* updates, int64_t count,
           int64_t width) {
  T* __restrict to = reinterpret_cast<T*>(target);
  const T* __restrict from = reinterpret_cast<const T*>(updates);
  const Combine combine;
  if (width == 1) {
    for (int64_t run = 0; run < count; ++run)
      to[offsets[run]] = combine(to[offsets[run]], from[run]);
    return;
  }
  const auto rows = [=] {
    for (int64_t run = 0, size = width; run < count; ++run) {
      T* __restrict row = to + offsets[run];
      const T* __restrict source = from + run * size;
      for (int64_t i = 0; i < size; ++i) row[i] = combine(row[i], source[i]);
    }
  };
  // Only for the commonest elements, to keep the library small.
  if constexpr (sizeof(T) == sizeof(float)) {
    vectorized(rows);
  } else {
    rows();
  }
}

// Calls `visitor(T{})` with a type of that many bytes.
template <typename Visitor>
void visit_size(size_t size, Visitor visitor) {
  // clang-format off
  switch (size) {
    case 1: return visitor(uint8_t{});
    case 2: return visitor(uint16_t{});
    case 4: return visitor(uint32_t{});
    case 8: return visitor(uint64_t{});
    default: return visitor(std::array<uint64_t, 2>{});
  }
  // clang-format on
}

Apply choose_apply(DType dtype, int64_t combiner) {
  Apply chosen = nullptr;
  if (combiner < 0) {
    visit_size(size_of(dtype), [&]<typename T>(T) {
      chosen = apply<T, decltype([](T /*old*/, T update) { return update; })>;
    });
    return chosen;
  }
  visit_combinable(dtype, [&]<typename T>(T) {
    visit_combiner<T>(static_cast<Op>(combiner),
                      [&]<typename Combine>(Combine) { chosen = apply<T, Combine>; });
  });
  return chosen;
}

Ints strides_of(const Ints& shape) {
  Ints strides(shape.size(), 1);
  for (size_t axis = shape.size(); axis-- > 1;) strides[axis - 1] = strides[axis] * shape[axis];
  return strides;
}

class Scatter {
 public:
  explicit Scatter(const RoutineArguments& arguments)
      : x_(arguments.operands[0]),
        indices_(arguments.operands[1]),
        updates_(arguments.operands[2]),
        result_(x_.dtype(),
                arguments.operands.size() > 3 ? arguments.operands[3].to_ints() : x_.shape()),
        shape_(result_.shape()),
        strides_(strides_of(shape_)),
        element_bytes_(size_of(x_.dtype())),
        apply_(choose_apply(x_.dtype(), arguments.parameters[0])),
        counts_from_end_(arguments.parameters[1] != 0),
        axis_(arguments.parameters[2]),
        workers_(arguments.workers) {}

  // The last axis of the indices holds coordinates along the axes of x from `axis`. The same ones
  // serve every position along the axes before it.
  Tensor slices() const {
    start_all();
    const int64_t depth = indices_.shape().back();
    const int64_t count =
        element_count(std::span(indices_.shape()).first(indices_.shape().size() - 1));
    const int64_t outer = element_count(std::span(shape_).first(axis_));
    const int64_t block = element_count(std::span(shape_).subspan(axis_));
    const int64_t width = element_count(std::span(shape_).subspan(axis_ + depth));
    // Applies the updates of blocks `begin` to `end` whose offsets are from `low` to `high`.
    const auto run = [&](int64_t begin, int64_t end, int64_t low, int64_t high) {
      std::array<int64_t, kBatch> offsets;
      for (int64_t first = 0; first < count; first += kBatch) {
        const int64_t size = std::min(kBatch, count - first);
        const std::span<int64_t> batch(offsets.data(), size);
        if (depth == 1) {
          write_offsets(first, kAdjacent, axis_, batch, [](int64_t) { return 0; });
        } else {
          std::ranges::fill(batch, 0);
          for (int64_t k = 0; k < depth; ++k) {
            write_offsets(first * depth + k, depth, axis_ + k, batch,
                          [batch](int64_t i) { return batch[i]; });
          }
        }
        for (int64_t i = begin; i < end; ++i) {
          if (high - low == block) {
            update(i * block, offsets.data(), (i * count + first) * width, size, width);
            continue;
          }
          // Listing them first leaves no branch to guess between one update and the next.
          std::array<int64_t, kBatch> own;
          int64_t owned = 0;
          for (int64_t j = 0; j < size; ++j) {
            own[owned] = j;
            owned += std::cmp_less(static_cast<uint64_t>(offsets[j] - low), high - low) ? 1 : 0;
          }
          for (const int64_t j : std::span(own).first(owned)) {
            update(i * block, &offsets[j], (i * count + first + j) * width, 1, width);
          }
        }
      }
    };
    // With few blocks, each thread reads every index and takes those in its part of the result.
    constexpr int64_t kLeastSharedWidth = 16;
    constexpr int64_t kLeastSharedCount = int64_t{1} << 15;
    const int64_t parts = workers_.threads();
    if (outer < parts && width >= kLeastSharedWidth && updates_.size() >= kLeastSharedCount) {
      workers_.for_each(parts, [&](int64_t part) {
        run(0, outer, block * part / parts, block * (part + 1) / parts);
      });
    } else {
      workers_.for_ranges(outer, count * width,
                          [&](int64_t begin, int64_t end) { run(begin, end, 0, block); });
    }
    return result_;
  }

  // Each update keeps its coordinates, but for the one along the axis. Its shape fits inside x's
  // along the other axes.
  Tensor elements() const {
    if (updates_.size() == 0) {
      start_all();
      return result_;
    }
    const Ints& extents = indices_.shape();
    const int64_t columns = extents.back();
    const int64_t rows = updates_.size() / columns;
    const int64_t outer = element_count(std::span(extents).first(axis_));
    const bool by_blocks = outer >= workers_.threads() || axis_ + 1 == std::ssize(extents);
    // If every block has updates, it gets them while its first values are still in the cache.
    const bool starts_late =
        by_blocks && outer > 1 && outer == element_count(std::span(shape_).first(axis_));
    if (!starts_late) start_all();
    if (by_blocks) {
      constexpr int64_t kCachedElements = 4096;
      const int64_t block = result_.size() / outer;
      const int64_t together = 1 + kCachedElements / (block + 1);
      workers_.for_ranges(outer, updates_.size() / outer + block, [&](int64_t first, int64_t end) {
        while (first < end) {
          const int64_t next = starts_late ? std::min(first + together, end) : end;
          if (starts_late) start(first * block, next * block);
          update_box(first * (rows / outer), next * (rows / outer), 0, columns);
          first = next;
        }
      });
      return result_;
    }
    constexpr int64_t kStrip = 64;
    const int64_t strips = (columns + kStrip - 1) / kStrip;
    workers_.for_ranges(strips, rows * kStrip, [&](int64_t begin, int64_t end) {
      update_box(0, rows, begin * kStrip, std::min(end * kStrip, columns));
    });
    return result_;
  }

 private:
  void start_all() const {
    workers_.for_ranges(result_.size(), 1, [&](int64_t begin, int64_t end) { start(begin, end); });
  }

  void start(int64_t begin, int64_t end) const {
    if (x_.size() == result_.size()) {
      std::memcpy(result_.data() + begin * element_bytes_, x_.data() + begin * element_bytes_,
                  (end - begin) * element_bytes_);
      return;
    }
    visit_size(element_bytes_, [&]<typename T>(T) {
      std::ranges::fill(result_.elements<T>().subspan(begin, end - begin), T{x_.elements<T>()[0]});
    });
  }

  void update(int64_t base, const int64_t* offsets, int64_t first_update, int64_t count,
              int64_t width) const {
    apply_(result_.data() + base * element_bytes_, offsets,
           updates_.data() + first_update * element_bytes_, count, width);
  }

  // Sets offset i to `start(i)`, moved along `axis` by an index. The indices are `step` apart, from
  // position `first`.
  template <typename Step, typename Start>
  void write_offsets(int64_t first, Step step, int64_t axis, std::span<int64_t> offsets,
                     Start start) const {
    const int64_t size = shape_[axis];
    const int64_t stride = strides_[axis];
    const int64_t wrap = counts_from_end_ ? size : 0;
    const auto write = [=](const auto* indices) {
      const auto position = [=](int64_t i) -> uint64_t {
        const int64_t index = indices[i * step];
        return index + (index < 0 ? wrap : 0);
      };
      uint64_t furthest = 0;
      vectorized([=, &furthest] {
        // Copies, which the stores cannot change.
        const auto position_of = position;
        const Start start_of = start;
        const std::span<int64_t> to = offsets;
        const int64_t scale = stride;
        uint64_t most = 0;
        for (int64_t i = 0; i < std::ssize(to); ++i) {
          const uint64_t along = position_of(i);
          most = std::max(most, along);
          to[i] = static_cast<int64_t>(start_of(i) + along * scale);
        }
        furthest = most;
      });
      if (std::cmp_less(furthest, size)) return;
      int64_t bad = 0;
      while (std::cmp_less(position(bad), size)) ++bad;
      throw Error(ErrorKind::kInvalid, index_out_of_range(indices[bad * step], size));
    };
    if (indices_.dtype() == DType::kI32) return write(indices_.elements<int32_t>().data() + first);
    write(indices_.elements<int64_t>().data() + first);
  }

  // For `elements`: some columns of some rows of the updates, taken as a matrix.
  void update_box(int64_t first_row, int64_t end_row, int64_t first_column,
                  int64_t end_column) const {
    const Ints& extents = indices_.shape();
    const size_t last = extents.size() - 1;
    Ints steps = strides_;
    steps[axis_] = 0;
    Ints coordinates(last);
    int64_t base = 0;
    for (int64_t axis = std::ssize(coordinates) - 1, rest = first_row; axis >= 0; --axis) {
      coordinates[axis] = rest % extents[axis];
      rest /= extents[axis];
      base += coordinates[axis] * steps[axis];
    }
    std::array<int64_t, kBatch> offsets;
    for (int64_t row = first_row; row < end_row; ++row) {
      for (int64_t column = first_column; column < end_column; column += kBatch) {
        const int64_t size = std::min(kBatch, end_column - column);
        const int64_t first = row * extents[last] + column;
        write_offsets(first, kAdjacent, axis_, {offsets.data(), offsets.data() + size},
                      [column, step = steps[last]](int64_t i) { return (column + i) * step; });
        update(base, offsets.data(), first, size, 1);
      }
      for (size_t moving = last; moving-- > 0;) {
        base += steps[moving];
        if (++coordinates[moving] < extents[moving]) break;
        base -= steps[moving] * std::exchange(coordinates[moving], 0);
      }
    }
  }

  const Tensor& x_;
  const Tensor& indices_;
  const Tensor& updates_;
  const Tensor result_;
  const Ints& shape_;
  const Ints strides_;
  const size_t element_bytes_;
  const Apply apply_;
  const bool counts_from_end_;
  const int64_t axis_;
  const Workers& workers_;
};

const Routine kScatterNd("scatter_nd", [](const RoutineArguments& arguments) {
  return Tensors{Scatter(arguments).slices()};
});
const Routine kScatterElements("scatter_elements", [](const RoutineArguments& arguments) {
  return Tensors{Scatter(arguments).elements()};
});

}  // namespace
}  // namespace foothill::ir

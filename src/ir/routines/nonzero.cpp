// Routines that list positions: of the elements of a mask that are set, and of repeated elements.
#include <algorithm>
#include <bit>
#include <cstring>
#include <numeric>

#include "ir/routine.h"
#include "ir/routines/vectorized.h"
#include "support/error.h"

namespace foothill::ir {
namespace {

constexpr int64_t kChunk = int64_t{1} << 14;

// One bit for each of 64 bools.
uint64_t as_bits(const uint8_t* bools) {
  static_assert(std::endian::native == std::endian::little);
  constexpr uint64_t kGatherLowBits = 0x0102040810204080;
  uint64_t bits = 0;
  for (int first = 0; first < 64; first += 8) {
    uint64_t eight = 0;
    std::memcpy(&eight, bools + first, sizeof(eight));
    bits |= eight * kGatherLowBits >> 56 << first;
  }
  return bits;
}

void write_set_positions(const uint8_t* mask, int64_t begin, int64_t end, int64_t* positions) {
  vectorized([=] {
    int64_t* next = positions;
    int64_t first = begin;
    for (; first + 64 <= end; first += 64) {
      for (uint64_t bits = as_bits(mask + first); bits != 0; bits &= bits - 1) {
        *next++ = first + std::countr_zero(bits);
      }
    }
    for (; first < end; ++first) {
      if (mask[first] != 0) *next++ = first;
    }
  });
}

// Divides ascending `positions` by `size`, leaving the remainders in their place. It takes one
// division for each quotient.
void split_off_axis(std::span<int64_t> positions, int64_t size, int64_t* quotients) {
  for (size_t i = 0; i < positions.size();) {
    const int64_t quotient = positions[i] / size;
    const int64_t start = quotient * size;
    for (; i < positions.size() && positions[i] < start + size; ++i) {
      positions[i] -= start;
      quotients[i] = quotient;
    }
  }
}

// (mask). Gives coordinates as [rank, count], in row-major order.
Tensors nonzero(const RoutineArguments& arguments) {
  const Ints& shape = arguments.operands[0].shape();
  const auto mask = arguments.operands[0].elements<const uint8_t>();
  const int64_t chunks = (std::ssize(mask) + kChunk - 1) / kChunk;
  const auto end_of = [&](int64_t chunk) {
    return std::min((chunk + 1) * kChunk, std::ssize(mask));
  };
  Ints starts(chunks + 1);
  arguments.workers.for_ranges(chunks, kChunk / 8, [&](int64_t begin, int64_t end) {
    for (int64_t chunk = begin; chunk < end; ++chunk) {
      vectorized([&] {
        starts[chunk + 1] =
            std::accumulate(mask.data() + chunk * kChunk, mask.data() + end_of(chunk), uint16_t{0},
                            [](uint16_t sum, uint8_t bit) -> uint16_t { return sum + bit; });
      });
    }
  });
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  const int64_t count = starts.back();
  const Tensor result(DType::kI64, {std::ssize(shape), count});
  if (result.size() == 0) return {result};

  arguments.workers.for_ranges(chunks, kChunk, [&](int64_t begin, int64_t end) {
    for (int64_t chunk = begin; chunk < end; ++chunk) {
      const auto along = [&](size_t axis) {
        return result.elements<int64_t>().subspan(axis * count + starts[chunk],
                                                  starts[chunk + 1] - starts[chunk]);
      };
      write_set_positions(mask.data(), chunk * kChunk, end_of(chunk),
                          along(shape.size() - 1).data());
      for (size_t axis = shape.size() - 1; axis > 0; --axis) {
        split_off_axis(along(axis), shape[axis], along(axis - 1).data());
      }
    }
  });
  return {result};
}

// (int64 counts). Gives each position as many times as its count says.
Tensors repeated_positions(const RoutineArguments& arguments) {
  const auto counts = arguments.operands[0].elements<const int64_t>();
  int64_t total = 0;
  for (const int64_t count : counts) {
    if (count < 0 || count > kMaxElements - total) {
      fail(format("an element is to be repeated {} times", count),
           format("give counts of 0 or more that add up to at most {}", kMaxElements));
    }
    total += count;
  }
  const Tensor result(DType::kI64, {total});
  int64_t* next = result.elements<int64_t>().data();
  const int64_t* const end = next + total;
  // Writing a few too many, for the next position to overwrite, avoids a branch on each count.
  constexpr int64_t kFew = 8;
  for (int64_t position = 0; position < std::ssize(counts); ++position) {
    if (counts[position] <= kFew && end - next >= kFew) {
      std::fill_n(next, kFew, position);
    } else {
      std::fill_n(next, counts[position], position);
    }
    next += counts[position];
  }
  return {result};
}

const Routine kNonzero("nonzero", nonzero);
const Routine kRepeatedPositions("repeated_positions", repeated_positions);

}  // namespace
}  // namespace foothill::ir

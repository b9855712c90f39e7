// The one source of randomness, and Philox4x32-10, which expands a key into as many bits as needed.
#include <unistd.h>

#include <array>

#include "ir/routine.h"
#include "ir/routines/vectorized.h"
#include "support/error.h"

namespace foothill::ir {
namespace {

// (), with an optional seed as the parameter. Gives two uint64: a seed and the number of the run.
Tensors random_key(const RoutineArguments& arguments) {
  const Tensor result(DType::kU64, {2});
  const std::span<uint64_t> key = result.elements<uint64_t>();
  if (arguments.parameters.empty()) {
    // No state is kept, so a forked child does not repeat its parent.
    if (getentropy(key.data(), sizeof key[0]) != 0) {
      fail("the system gives no random bytes", "give the operator a seed");
    }
  } else {
    key[0] = static_cast<uint64_t>(arguments.parameters[0]);
  }
  key[1] = arguments.call.counter->fetch_add(1, std::memory_order_relaxed);
  return {result};
}

constexpr int kWordBits = 32;
constexpr int64_t kBlockWords = 4;

std::array<uint32_t, kBlockWords> philox_block(uint64_t key, uint64_t low, uint64_t high) {
  constexpr int kRounds = 10;
  constexpr std::array<uint64_t, 2> kMultipliers = {0xD2511F53, 0xCD9E8D57};
  constexpr std::array<uint32_t, 2> kKeySteps = {0x9E3779B9, 0xBB67AE85};
  const auto lower = [](uint64_t x) { return static_cast<uint32_t>(x); };
  const auto upper = [](uint64_t x) { return static_cast<uint32_t>(x >> kWordBits); };
  std::array words = {lower(low), upper(low), lower(high), upper(high)};
  for (uint32_t round = 0; round < kRounds; ++round) {
    const uint64_t first = words[0] * kMultipliers[0];
    const uint64_t second = words[2] * kMultipliers[1];
    words = {upper(second) ^ words[1] ^ (lower(key) + round * kKeySteps[0]), lower(second),
             upper(first) ^ words[3] ^ (upper(key) + round * kKeySteps[1]), lower(first)};
  }
  return words;
}

// (key, the counter's low and high halves, a number of blocks), all scalars of 64 bits. Gives the
// four uint32 of each block, as one vector.
Tensors philox(const RoutineArguments& arguments) {
  constexpr int64_t kCostOfBlock = 16;
  const auto operand = [&](size_t i) { return arguments.operands[i].elements<uint64_t>()[0]; };
  const auto blocks = static_cast<int64_t>(operand(3));
  const Tensor result(DType::kU32, {kBlockWords * blocks});
  arguments.workers.for_ranges(blocks, kCostOfBlock, [&](int64_t begin, int64_t end) {
    vectorized([key = operand(0), start = operand(1), high = operand(2), begin, end,
                to = result.elements<uint32_t>().data()] {
      for (int64_t i = begin; i < end; ++i) {
        const uint64_t low = start + i;
        const auto words = philox_block(key, low, high + (low < start ? 1 : 0));
        for (int64_t k = 0; k < kBlockWords; ++k) to[i * kBlockWords + k] = words[k];
      }
    });
  });
  return {result};
}

const Routine kPhilox("philox", philox);
const Routine kRandomKey("random_key", random_key, Purity::kImpure);

}  // namespace
}  // namespace foothill::ir

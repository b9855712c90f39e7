// The loops that limits.py times. It compiles them for the machine that it runs on.
#include <array>
#include <cstdint>
#include <cstring>

namespace {

#if defined(__AVX512F__)
constexpr int kLanes = 16;
#elif defined(__AVX__)
constexpr int kLanes = 8;
#else
constexpr int kLanes = 4;
#endif
// Enough to hide the latency of two units, and few enough for 16 registers.
constexpr int kChains = 12;
// One core prefetches several streams faster than a single one.
constexpr int kStreams = 4;

using Vector = float __attribute__((vector_size(kLanes * sizeof(float))));

template <size_t Count>
float total(const std::array<Vector, Count>& vectors) {
  float sum = 0;
  for (const Vector& vector : vectors) {
    for (int lane = 0; lane < kLanes; ++lane) sum += vector[lane];
  }
  return sum;
}

}  // namespace

// Independent chains of multiply-adds in registers: the most float32 arithmetic that a core can do.
// Returns the number of operations done. `value` seeds the chains and receives their sum, so that
// the compiler can remove none.
extern "C" int64_t multiply_add(int64_t steps, float* value) {
  const Vector factor = Vector{} + *value;
  std::array<Vector, kChains> chains{};
  for (int chain = 0; chain < kChains; ++chain) chains[chain] += static_cast<float>(chain);
  for (int64_t step = 0; step < steps; ++step) {
#pragma GCC unroll kChains
    for (Vector& chain : chains) chain = chain * factor + factor;
  }
  *value = total(chains);
  return steps * kChains * kLanes * 2;
}

// Sums `source`, which starts on a cache line, and fills `target`. The sizes are in bytes.
extern "C" float scan_and_fill(const void* source, int64_t read, void* target, int64_t written) {
  const auto* vectors = static_cast<const Vector*>(source);
  const int64_t length = read / static_cast<int64_t>(kStreams * sizeof(Vector));
  std::array<Vector, kStreams> sums{};
  for (int64_t index = 0; index < length; ++index) {
#pragma GCC unroll kStreams
    for (int stream = 0; stream < kStreams; ++stream) {
      sums[stream] += vectors[(stream * length) + index];
    }
  }
  std::memset(target, 1, written);
  return total(sums);
}

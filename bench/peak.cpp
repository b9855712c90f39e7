// Independent chains of multiply-adds in registers: the most float32 arithmetic that a core can do.
#include <array>
#include <cstdint>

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

using Vector = float __attribute__((vector_size(kLanes * sizeof(float))));

}  // namespace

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
  for (const Vector& chain : chains) {
    for (int lane = 0; lane < kLanes; ++lane) *value += chain[lane];
  }
  return steps * kChains * kLanes * 2;
}

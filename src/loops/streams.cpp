#include "loops/streams.h"

#include <algorithm>
#include <set>

namespace foothill::loops {
namespace {

// A smaller buffer is likely to be in the second-level cache.
constexpr int64_t kSmallestPrefetched = int64_t{256} << 10;
constexpr int64_t kSmallestLongStream = int64_t{4} << 20;
// What one core can count on of the last level, which it shares.
constexpr int64_t kLastLevelBytes = int64_t{18} << 20;

constexpr int64_t kStreamAhead = 4096;
constexpr int64_t kBlockAhead = 32768;
constexpr int64_t kColumnRowsAhead = 8;
constexpr int64_t kShortestRun = 16;

int64_t byte_stride(const Value& load, int loop) {
  const auto elements = stride_along(load.expr, loop).value_or(0).constant().value_or(0);
  return elements * static_cast<int64_t>(size_of(load.dtype));
}

// How far ahead a load should fetch. 0 leaves it to the processor.
int64_t distance_for(const Nest& nest, const Value& load, int64_t bytes, bool leads_chain) {
  const int last_outer = static_cast<int>(nest.outer.size()) - 1;
  const int last = nest.loop_count() - 1;
  if (last > last_outer && stride_along(load.expr, last_outer) == 1) {
    const int64_t row = byte_stride(load, last_outer + 1);
    if (row <= 0) return 0;
    // Sliding windows and columns read their rows in an order that the processor does not foresee.
    for (int loop = 0; loop < last_outer; ++loop) {
      const int64_t step = byte_stride(load, loop);
      if (step == row || step == 2 * row) return row * std::max<int64_t>(kBlockAhead / row, 2);
    }
    const bool is_tall = nest.inner[0].range().high > 2 * kColumnRowsAhead;
    return is_tall ? row * std::max(kBlockAhead / row, kColumnRowsAhead) : kStreamAhead;
  }
  if (stride_along(load.expr, last) != 1 || nest.extents()[last].range().high < kShortestRun) {
    return 0;
  }
  if (leads_chain) return std::max(kBlockAhead, last > 0 ? byte_stride(load, last - 1) : 0);
  return bytes >= kSmallestLongStream ? kStreamAhead : 0;
}

}  // namespace

void plan_prefetches(Nest& nest, const OutsideBytes& bytes, bool leads_chain) {
  if (nest.tiling || nest.walk != Walk::kFlat) return;
  for (const ValueId id : innermost_values(nest)) {
    Value& load = nest.values[id];
    if (load.kind != ValueKind::kLoad) continue;
    const auto is_lookup = [&](ValueId other) { return other != load.mask; };
    const int64_t size = bytes(load.buffer).range().high;
    if (size < kSmallestPrefetched || std::ranges::any_of(dependencies(load), is_lookup)) continue;
    load.prefetch_distance = distance_for(nest, load, size, leads_chain);
  }
}

void plan_streaming_stores(Nest& nest, const OutsideBytes& bytes, const Expr& traffic) {
  // More streams than this would overflow the processor's write-combining buffers.
  constexpr size_t kMostStreams = 6;
  if (!nest.inner.empty() || nest.walk != Walk::kFlat || nest.outer_stores.size() > kMostStreams ||
      traffic.range().high <= kLastLevelBytes) {
    return;
  }
  std::set<int32_t> streamed;
  for (const Store& store : nest.outer_stores) {
    if (bytes(store.buffer).range().high >= kSmallestLongStream) streamed.insert(store.buffer);
  }
  if (streamed.empty()) return;
  Expr written;
  for (const int32_t buffer : streamed) written = written + bytes(buffer);
  // Much of the gain is in leaving the cache to what is read, so what is written counts half.
  nest.streaming = is_less(2 * kLastLevelBytes, 2 * traffic - written);
  if (nest.streaming == 0) return;
  for (Store& store : nest.outer_stores) store.streams = streamed.contains(store.buffer);
}

}  // namespace foothill::loops

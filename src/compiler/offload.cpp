#include "compiler/offload.h"

#include <algorithm>
#include <cstring>

#include "runtime/thread_pool.h"
#include "support/pages.h"

namespace foothill {
namespace {

// Samples are enough, because a file is compared in full before it is used.
Digest key_for(std::span<const std::byte> bytes) {
  constexpr size_t kSamples = 64;
  constexpr size_t kSampleBytes = 128;
  std::string text = std::to_string(bytes.size());
  for (size_t i = 0; i < kSamples; ++i) {
    const size_t start = (bytes.size() - kSampleBytes) * i / (kSamples - 1);
    text.append(reinterpret_cast<const char*>(bytes.data() + start), kSampleBytes);
  }
  return digest_of(text);
}

bool holds(const CacheFolder::File& file, std::span<const std::byte> bytes) {
  if (file.size != bytes.size()) return false;
  std::vector<std::byte> piece(size_t{64} << 10);
  for (size_t at = 0; at < bytes.size(); at += piece.size()) {
    piece.resize(std::min(piece.size(), bytes.size() - at));
    if (!file.descriptor.read_at(at, piece) ||
        std::memcmp(piece.data(), bytes.data() + at, piece.size()) != 0) {
      return false;
    }
  }
  return true;
}

bool try_to_map(std::span<std::byte> pages, CacheFolder& cache) {
  const CacheFolder::File file = cache.find(key_for(pages));
  if (!holds(file, pages)) return false;
  map_file_over(pages, file.descriptor.get());
  return true;
}

}  // namespace

void offload(const Tensors& weights, CacheFolder& cache, int threads) {
  std::vector<std::span<std::byte>> left;
  for (const Tensor& tensor : weights) {
    const std::span<std::byte> pages = whole_pages(tensor);
    if (pages.size() >= kLargeWeightBytes) left.push_back(pages);
  }
  // Looking for all of them first keeps a store from removing one that is about to be found.
  for (const bool stores : {false, true}) {
    runtime::parallel_for(threads, std::ssize(left), [&](int64_t task, int) {
      try {
        if (stores) cache.store(key_for(left[task]), left[task]);
        if (try_to_map(left[task], cache)) left[task] = {};
      } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
        // The weights stay in memory.
      }
    });
    std::erase_if(left, [](std::span<std::byte> pages) { return pages.empty(); });
  }
}

}  // namespace foothill

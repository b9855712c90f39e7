// What is sorted is words: a digit of the key in the high half, and its position in the low one.
// No two are equal, so every method gives the same order.
#include "ir/routines/radix_sort.h"

#include <algorithm>
#include <array>
#include <bit>
#include <limits>
#include <tuple>
#include <utility>
#include <vector>

#include "ir/routines/vectorized.h"
#include "support/error.h"

namespace foothill::ir {
namespace {

using Word = uint64_t;

constexpr int kHalf = 32;
constexpr Word kLowHalf = (Word{1} << kHalf) - 1;
constexpr int64_t kFewWords = 256;
// More than this leave the cache, and are first split into buckets.
constexpr int64_t kCachedWords = int64_t{1} << 15;
constexpr int kWidestDigit = 11;
constexpr int64_t kMostBuckets = int64_t{1} << kWidestDigit;

// A word's place is the number of smaller ones. That is quadratic, but runs in vectors and has no
// branches.
void sort_by_counting(const Word* words, Word* sorted, size_t count) {
  vectorized([=] {
    constexpr size_t kLanes = 16;
    constexpr size_t kTogether = 4;
    const size_t padded = (count + kLanes - 1) / kLanes * kLanes;
    std::array<uint32_t, kFewWords> digits;
    for (size_t i = 0; i < padded; ++i) digits[i] = UINT32_MAX;
    for (size_t i = 0; i < count; ++i) digits[i] = words[i] >> kHalf;
    std::array<uint8_t, kFewWords> equals_placed{};
    for (size_t first = 0; first < count; first += kTogether) {
      std::array<uint32_t, kTogether> smaller{};
      for (size_t other = 0; other < padded; ++other) {
        for (size_t i = 0; i < kTogether; ++i)
          smaller[i] += digits[other] < digits[first + i] ? 1 : 0;
      }
      for (size_t i = 0; i < kTogether; ++i) {
        if (first + i < count) sorted[smaller[i] + equals_placed[smaller[i]]++] = words[first + i];
      }
    }
  });
}

// Least significant digit first. Gives whichever of the two arrays then holds the words.
Word* sort_by_digits(Word* words, Word* spare, int64_t count, int bits) {
  const int widest = std::clamp<int>(std::bit_width<uint64_t>(count) - 1, 1, kWidestDigit);
  const int passes = (bits + widest - 1) / widest;
  const int width = (bits + passes - 1) / passes;
  const Word mask = (Word{1} << width) - 1;
  // Each pass counts the digits of the next.
  std::array<std::array<uint32_t, kMostBuckets>, 2> tables;
  uint32_t* starts = tables[0].data();
  uint32_t* next = tables[1].data();
  std::fill_n(starts, mask + 1, 0);
  for (int64_t i = 0; i < count; ++i) ++starts[words[i] >> kHalf & mask];
  for (int pass = 0; pass < passes; ++pass) {
    const int shift = kHalf + pass * width;
    uint32_t total = 0;
    for (Word digit = 0; digit <= mask; ++digit) total += std::exchange(starts[digit], total);
    if (pass + 1 == passes) {
      for (int64_t i = 0; i < count; ++i) spare[starts[words[i] >> shift & mask]++] = words[i];
    } else {
      std::fill_n(next, mask + 1, 0);
      for (int64_t i = 0; i < count; ++i) {
        const Word word = words[i];
        const Word digits = word >> shift;
        spare[starts[digits & mask]++] = word;
        ++next[digits >> width & mask];
      }
    }
    std::swap(words, spare);
    std::swap(starts, next);
  }
  return words;
}

// Moves the words to `to`, in order of one digit. Gives where each digit's bucket ends.
std::vector<uint32_t> distribute(const Word* from, Word* to, int64_t count, int shift,
                                 const Workers& workers) {
  const int64_t parts = std::clamp<int64_t>(count / kCachedWords, 1, workers.threads());
  std::vector<uint32_t> tables(parts * kMostBuckets);
  const auto for_words = [&](auto visit) {
    workers.for_each(parts, [&](int64_t part) {
      uint32_t* table = tables.data() + part * kMostBuckets;
      const int digit_shift = shift;
      for (const Word word :
           std::span(from + count * part / parts, from + count * (part + 1) / parts)) {
        visit(word, table[word >> digit_shift & (kMostBuckets - 1)]);
      }
    });
  };
  for_words([](Word, uint32_t& seen) { ++seen; });
  uint32_t total = 0;
  for (int64_t bucket = 0; bucket < kMostBuckets; ++bucket) {
    for (int64_t part = 0; part < parts; ++part) {
      total += std::exchange(tables[part * kMostBuckets + bucket], total);
    }
  }
  for_words([to](Word word, uint32_t& place) { to[place++] = word; });
  return {tables.end() - kMostBuckets, tables.end()};
}

// The words are in order of position, and only the lowest `bits` of their high halves differ.
// Gives whichever of the two arrays then holds them.
Word* sort_words(Word* words, Word* spare, int64_t count, int bits, const Workers& workers) {
  if (bits == 0 || count <= 1) return words;
  if (count == 2) {
    std::tie(words[0], words[1]) = std::minmax({words[0], words[1]});
    return words;
  }
  if (count <= kFewWords) {
    sort_by_counting(words, spare, count);
    return spare;
  }
  if (count <= kCachedWords) return sort_by_digits(words, spare, count, bits);

  const int rest = std::max(bits - kWidestDigit, 0);
  const std::vector<uint32_t> ends = distribute(words, spare, count, kHalf + rest, workers);
  if (rest == 0) return spare;
  workers.for_each(kMostBuckets, [&](int64_t bucket) {
    const int64_t first = bucket == 0 ? 0 : ends[bucket - 1];
    const int64_t size = ends[bucket] - first;
    const Word* sorted = sort_words(spare + first, words + first, size, rest, {});
    if (sorted != spare + first) std::copy_n(sorted, size, spare + first);
  });
  return spare;
}

template <typename Key>
std::pair<Key, Key> bounds_of(std::span<const Key> keys, const Workers& workers) {
  const auto bounds_in = [](std::span<const Key> part) {
    std::pair<Key, Key> bounds;
    vectorized([part, &bounds] {
      Key low = std::numeric_limits<Key>::max();
      Key high = 0;
      for (const Key key : part) {
        low = std::min(low, key);
        high = std::max(high, key);
      }
      bounds = {low, high};
    });
    return bounds;
  };
  const size_t parts = std::min<size_t>(keys.size() / kCachedWords, workers.threads());
  if (parts <= 1) return bounds_in(keys);
  std::vector<Key> extremes(2 * parts);
  workers.for_each(static_cast<int64_t>(parts), [&](size_t part) {
    const size_t first = keys.size() * part / parts;
    std::tie(extremes[2 * part], extremes[2 * part + 1]) =
        bounds_in(keys.subspan(first, keys.size() * (part + 1) / parts - first));
  });
  return bounds_in(extremes);
}

// Orders each run of words with one high half by the lowest `bits` of their keys less `low`.
void break_ties(Word* words, Word* spare, int64_t count, const uint64_t* keys, uint64_t low,
                int bits) {
  for (int64_t first = 0, end = 1; first < count; first = end++) {
    while (end < count && (words[first] ^ words[end]) >> kHalf == 0) ++end;
    if (end - first == 1) continue;
    for (int64_t i = first; i < end; ++i) {
      const Word position = words[i] & kLowHalf;
      words[i] = ((keys[position] - low) & ((Word{1} << bits) - 1)) << kHalf | position;
    }
    const Word* sorted = sort_words(words + first, spare + first, end - first, bits, {});
    if (sorted != words + first) std::copy_n(sorted, end - first, words + first);
  }
}

// Spares short rows the cost of sharing.
template <typename Body>
void for_ranges(const Workers& workers, int64_t count, const Body& body) {
  if (count <= kCachedWords) return body(0, count);
  workers.for_ranges(count, 1, body);
}

}  // namespace

template <typename Key>
std::span<const int64_t> KeySorter::order(std::span<const Key> keys, const Workers& workers) {
  if (keys.size() > kLowHalf) {
    fail_unsupported(
        format("it would sort {} elements at once, and the limit is {}", keys.size(), kLowHalf),
        "sort along a shorter axis");
  }
  if (keys.empty()) return {};
  const int64_t count = std::ssize(keys);
  const std::pair<Key, Key> bounds = bounds_of(keys, workers);
  const Key low = bounds.first;
  const int bits = std::bit_width<Key>(bounds.second - low);
  const int dropped = std::max(bits - kHalf, 0);

  Word* const words = words_.take(2 * count);
  for_ranges(workers, count, [&](int64_t begin, int64_t end) {
    vectorized([=] {
      for (int64_t i = begin; i < end; ++i) words[i] = Word{keys[i] - low} >> dropped << kHalf | i;
    });
  });
  Word* const sorted = sort_words(words, words + count, count, bits - dropped, workers);
  if constexpr (sizeof(Key) == sizeof(Word)) {
    Word* const spare = sorted == words ? words + count : words;
    if (dropped > 0) {
      // No run crosses from one part to the next.
      const int64_t parts = std::clamp<int64_t>(count / kCachedWords, 1, workers.threads());
      Ints starts(parts + 1, count);
      for (int64_t part = 0; part < parts; ++part) {
        const Word digit = sorted[count * part / parts] & ~kLowHalf;
        starts[part] = std::lower_bound(sorted, sorted + count, digit) - sorted;
      }
      workers.for_each(parts, [&](int64_t part) {
        const int64_t first = starts[part];
        break_ties(sorted + first, spare + first, starts[part + 1] - first, keys.data(), low,
                   dropped);
      });
    }
  }
  for_ranges(workers, count, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) sorted[i] &= kLowHalf;
  });
  return {reinterpret_cast<const int64_t*>(sorted), keys.size()};
}

template std::span<const int64_t> KeySorter::order(std::span<const uint32_t>, const Workers&);
template std::span<const int64_t> KeySorter::order(std::span<const uint64_t>, const Workers&);

}  // namespace foothill::ir

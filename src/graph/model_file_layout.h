// What the reader and the writer of model files agree on, around the graph section:
//
//   header | graph section | zeros | weights section | checksum
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>

namespace foothill::graph::layout {

static_assert(std::endian::native == std::endian::little, "files hold numbers as memory does");

// Like PNG's, it does not survive a transfer that treats the file as text.
inline constexpr std::array<char, 8> kMagic = {'\x89', 'F', 'H', 'M', '\r', '\n', '\x1a', '\n'};
// The newest. A file has the lowest version that can hold its graph.
inline constexpr uint64_t kVersion = 2;

// Every version keeps the first three fields and the checksum, so that any release can tell a
// newer file from a damaged one.
struct Header {
  std::array<char, 8> magic;
  uint64_t version;
  uint64_t file_size;
  uint64_t graph_size;
};
static_assert(sizeof(Header) == 32);

// Of the weights section and of each tensor in it.
inline constexpr size_t kAlignment = 64;
constexpr size_t aligned(size_t offset) {
  return (offset + kAlignment - 1) / kAlignment * kAlignment;
}

// Of subgraphs and bodies. It bounds the recursion in both directions, and may never go down.
inline constexpr int kMaxNesting = 128;

using Checksum = uint64_t;
// XXH3 of the pieces as one run of bytes.
Checksum checksum(std::span<const std::span<const std::byte>> pieces);
inline Checksum checksum(std::span<const std::byte> bytes) { return checksum({&bytes, 1}); }

}  // namespace foothill::graph::layout

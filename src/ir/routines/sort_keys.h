// Unsigned numbers that sort as elements do. Both zeros have one key. All NaNs have the largest.
#pragma once

#include <cstdint>
#include <span>

#include "support/tensor.h"

namespace foothill::ir {

// Fills `keys` from the elements of x that start at `first`. Key is uint64_t for elements of eight
// bytes, and otherwise uint32_t. `descending` inverts every bit.
template <typename Key>
void write_sort_keys(const Tensor& x, int64_t first, std::span<Key> keys, bool descending = false);

// Calls `visitor(Key{})` with the type of the keys of `dtype`.
template <typename Visitor>
decltype(auto) visit_key_type(DType dtype, Visitor visitor) {
  return size_of(dtype) == sizeof(uint64_t) ? visitor(uint64_t{}) : visitor(uint32_t{});
}

}  // namespace foothill::ir

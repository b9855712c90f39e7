#include "ops/ge/image_layout.h"

#include <algorithm>

#include "nn/shape.h"

namespace foothill::ops::ge {

ImageLayout::ImageLayout(std::string_view name, int64_t spatial_rank)
    : name_(name), order_(ir::axis_range(0, spatial_rank + 2)) {
  if (name == "NHWC" || name == "NDHWC") {
    std::rotate(order_.begin() + 1, order_.end() - 1, order_.end());
  } else if (name == "HWCN" || name == "DHWCN") {
    std::rotate(order_.begin(), order_.end() - 2, order_.end());
    std::swap(order_[0], order_[1]);
  } else if (name != "NCHW" && name != "NCDHW") {
    fail_choice("the format", name, "NCHW, NHWC, HWCN, NCDHW, NDHWC or DHWCN");
  }
}

Value ImageLayout::read(Value x, std::string_view name) const {
  if (x.rank() != std::ssize(order_)) {
    fail(format("{} is {}, of rank {}", name, x, x.rank()),
         format("give it rank {}", order_.size()));
  }
  return transpose(x, order_);
}

ir::Shape ImageLayout::read_shape(Value shape, std::string_view name) const {
  const ir::Shape given = nn::checked_sizes(shape.builder(), as_sizes(shape), name);
  if (given.size() != order_.size()) {
    fail(format("{} has {} entries", name, given.size()), format("give it {}", order_.size()));
  }
  ir::Shape standard;
  for (const int64_t axis : order_) standard.push_back(given[axis]);
  return standard;
}

Value ImageLayout::write(Value x) const {
  Ints inverse(order_.size());
  for (int64_t i = 0; i < std::ssize(order_); ++i) inverse[order_[i]] = i;
  return transpose(x, inverse);
}

Ints ImageLayout::spatial(const Ints& list, std::string_view name, int64_t neutral) const {
  Ints entries(spatial_rank());
  if (list.size() == entries.size()) return list;
  if (list.size() == 1) {
    std::ranges::fill(entries, list[0]);
    return entries;
  }
  if (list.size() != order_.size() || list[axis(0)] != neutral || list[axis(1)] != neutral) {
    fail(format("{} is {}, and the format is {}", name, list, name_),
         format("give {} entries in the order of the format, with {} for N and C", order_.size(),
                neutral));
  }
  for (int64_t i = 0; i < spatial_rank(); ++i) entries[i] = list[axis(2 + i)];
  return entries;
}

Ints window_pads(const Ints& pads, int64_t spatial_rank) {
  const int64_t given = std::ssize(pads);
  if (given != 2 * spatial_rank && given != spatial_rank && given != 1) {
    fail(format("pads is {}", pads),
         format("give {} entries: before and after each spatial axis", 2 * spatial_rank));
  }
  Ints ends(2 * spatial_rank);
  for (int64_t i = 0; i < 2 * spatial_rank; ++i) {
    ends[i % 2 * spatial_rank + i / 2] = pads[i * given / (2 * spatial_rank)];
  }
  return ends;
}

void check_reserved(const std::optional<Value>& input, std::string_view name) {
  if (input) {
    fail_unsupported(format("the input {} is reserved, and has no meaning", name),
                     "leave it unconnected");
  }
}

}  // namespace foothill::ops::ge

#include "ir/program.h"

#include <cstring>

namespace foothill::ir {

Shape to_shape(const Ints& sizes) { return {sizes.begin(), sizes.end()}; }

std::optional<Ints> static_sizes(const Shape& shape) {
  Ints sizes;
  for (const Expr& size : shape) {
    if (!size.is_constant()) return std::nullopt;
    sizes.push_back(size.offset());
  }
  return sizes;
}

std::string to_string(const Type& type) { return format("{}{}", type.dtype, type.shape); }

std::optional<Scalar> uniform_value(const Node& node) {
  constexpr int64_t kLargestScanned = 4096;
  const Tensor& value = node.value;
  if (node.op != Op::kConstant || value.size() == 0 || value.size() > kLargestScanned) {
    return std::nullopt;
  }
  const size_t step = size_of(value.dtype());
  if (std::memcmp(value.data(), value.data() + step, value.byte_size() - step) != 0) {
    return std::nullopt;
  }
  return value.at(0);
}

}  // namespace foothill::ir

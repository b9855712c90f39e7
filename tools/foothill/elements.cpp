#include "elements.h"

#include <cmath>
#include <numeric>

#include "ir/interpreter.h"
#include "ir/narrow.h"

namespace foothill::tool {

Tensor all_codes(DType dtype) {
  const Tensor codes(dtype, {int64_t{1} << bit_width(dtype)});
  std::iota(codes.elements<uint8_t>().begin(), codes.elements<uint8_t>().end(), 0);
  return codes;
}

Tensor decoded(const Tensor& tensor) {
  if (is_complex(tensor.dtype())) return as_pairs(tensor);
  if (!is_narrow(tensor.dtype())) return tensor;
  ir::Builder builder;
  const ir::Value numbers = ir::decoded(builder.constant(all_codes(tensor.dtype())));
  const Tensor table = ir::interpret(builder.finish({numbers}), {}).front();
  const Tensor result(table.dtype(), tensor.shape());
  for (int64_t i = 0; i < result.size(); ++i) {
    result.set(i, table.at(tensor.at(i).as_int() % table.size()));
  }
  return result;
}

Tensor converted_exactly(const Tensor& tensor, DType dtype) {
  if (tensor.dtype() == dtype) return tensor;
  if (is_narrow(dtype) || is_narrow(tensor.dtype())) return {};
  if (is_complex(tensor.dtype()) != is_complex(dtype)) return {};
  if (is_complex(dtype)) {
    const Tensor pairs = converted_exactly(as_pairs(tensor), real_type(dtype));
    return pairs.present() ? Tensor(dtype, tensor.shape(), pairs.storage()) : pairs;
  }
  const Tensor result(dtype, tensor.shape());
  for (int64_t i = 0; i < result.size(); ++i) {
    const Scalar before = tensor.at(i);
    result.set(i, before);
    const Scalar after = result.at(i);
    if (std::isnan(before.as_double()) && std::isnan(after.as_double())) continue;
    // A double cannot tell large integers apart, and an integer cannot tell fractions.
    if (before.as_double() != after.as_double() || before.as_int() != after.as_int()) return {};
  }
  return result;
}

}  // namespace foothill::tool

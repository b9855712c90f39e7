#include "nn/optional.h"

#include "ir/known.h"

namespace foothill::nn {

using ir::Value;

bool is_optional(Value x) {
  return x.tuple() != nullptr && x.tuple()->kind == ir::Tuple::Kind::kOptional;
}

Value make_optional(ir::Builder& builder, std::optional<Value> element) {
  ir::Values parts = {builder.scalar(DType::kBool, element.has_value())};
  if (element) {
    if (is_optional(*element)) fail("its input is an optional", "give it a tensor or a sequence");
    parts.push_back(*element);
  }
  return builder.tuple({ir::Tuple::Kind::kOptional, parts});
}

Value has_element(Value x) {
  return is_optional(x) ? x.tuple()->parts[0] : x.builder().scalar(DType::kBool, true);
}

Value element_of(Value x) {
  if (!is_optional(x)) return x;
  const ir::Values& parts = x.tuple()->parts;
  x.builder().require(parts.size() == 1 ? 0 : as_sizes(parts[0])[0], [] {
    return Problem{"the optional is empty", "take its element only where it has one"};
  });
  return parts[1];
}

}  // namespace foothill::nn

// What is behind ge::AttrValue, and its conversions to and from the engine's attributes.
#pragma once

#include <optional>
#include <variant>
#include <vector>

#include "api/ge/tensor_state.h"
#include "graph/attr_value.h"

namespace foothill::api {

struct AttrState {
  std::variant<int64_t, double, bool, ge::AscendString, ge::DataType, ge::Tensor,
               std::vector<uint8_t>, ge::NamedAttrs, Ints, graph::Floats, std::vector<bool>,
               std::vector<ge::AscendString>, std::vector<ge::DataType>, std::vector<ge::Tensor>,
               std::vector<std::vector<uint8_t>>, std::vector<ge::NamedAttrs>, std::vector<Ints>>
      value;
};

// `value` must not be empty. Bytes become a string.
graph::Attribute to_engine(const ge::AttrValue& value);
// Empty for a subgraph.
ge::AttrValue to_client(const graph::Attribute& attribute);

}  // namespace foothill::api

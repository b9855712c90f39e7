// The syntax of options' values. Space around any part, quotes around the whole and a separator at
// the end are all allowed, because that is how people write them.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "graph/graph.h"

namespace foothill::api {

std::string_view strip(std::string_view text);  // Of space, and of enclosing quotes.
std::string lower_case(std::string_view text);

int64_t parse_integer(std::string_view text);
graph::Strings parse_names(std::string_view text);         // "a;b"
graph::Strings parse_output_names(std::string_view text);  // "a:0;b:1"
std::vector<Ints> parse_rows(std::string_view text);       // "1,2;3,4"

struct InputShape {
  std::string input;  // Empty if the position in the list says which input it is.
  std::optional<std::vector<graph::DimSpec>> dims;
};
// "a:1,3,-1;b:[1~8,3]", or by position "[1~8,3],[2]".
std::vector<InputShape> parse_shapes(std::string_view text);

struct OutputType {
  std::string output;  // Empty for every output.
  DType dtype;
};
// "FP16", or "a:0:FP16;b:1:UINT8".
std::vector<OutputType> parse_output_types(std::string_view text);

}  // namespace foothill::api

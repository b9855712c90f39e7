// Reads the REG_OP prototypes of a C++ header. The preprocessor does not run.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "graph/op_def.h"

namespace foothill::tool {

struct ParsedPort {
  std::string name;
  graph::PortKind kind = graph::PortKind::kRequired;
  std::string types;  // As written.
};

struct ParsedAttribute {
  std::string name;
  std::string type;                          // "Int", "ListFloat", ...
  std::optional<std::string> default_value;  // In Python's spelling. Nothing if it is required.
};

struct ParsedPrototype {
  std::string type;
  std::string comment;
  int line = 0;
  std::vector<ParsedPort> inputs;
  std::vector<ParsedPort> outputs;
  std::vector<ParsedAttribute> attributes;
};

// An error begins with `path:line`.
std::vector<ParsedPrototype> parse_prototypes(std::string_view text, const std::string& path);

[[noreturn]] void fail_at_line(const std::string& path, int line, Problem problem);

// Any bytes as a string literal. Those that are not UTF-8 become U+FFFD.
std::string python_string(std::string_view text);

}  // namespace foothill::tool

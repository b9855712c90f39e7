// The tokens of a C++ header, without its comments and preprocessor lines.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace foothill::tool {

struct Token {
  std::string text;     // Empty at the end of the file. A string keeps its quotes.
  std::string comment;  // The one just above it, without its markers.
  int line = 1;
};

std::vector<Token> tokenize_header(std::string_view text, const std::string& path);

}  // namespace foothill::tool

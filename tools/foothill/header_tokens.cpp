#include "header_tokens.h"

#include <algorithm>
#include <cctype>
#include <sstream>
#include <utility>

#include "prototype_parser.h"

namespace foothill::tool {
namespace {

bool is_word_part(char c) {
  return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_' || (c & 0x80) != 0;
}

// Up to the end of the line, which a backslash continues.
size_t line_length(std::string_view text) {
  size_t end = text.find('\n');
  while (end != std::string_view::npos && text[end - 1] == '\\') end = text.find('\n', end + 1);
  return std::min(end, text.size());
}

size_t number_length(std::string_view text) {
  size_t end = 1;
  while (end < text.size() && (is_word_part(text[end]) || text[end] == '.' || text[end] == '\'' ||
                               ((text[end] == '+' || text[end] == '-') &&
                                (text[end - 1] == 'e' || text[end - 1] == 'E')))) {
    ++end;
  }
  return end;
}

// 0 for a comment or a literal that does not end.
size_t token_length(std::string_view text) {
  if (text.starts_with("//")) return line_length(text);
  if (text.starts_with("/*")) {
    const size_t end = text.find("*/", 2);
    return end == std::string_view::npos ? 0 : end + 2;
  }
  if (text[0] == '#') return std::min(line_length(text), text.find("/*"));
  if (text[0] == '"' || text[0] == '\'') {
    for (size_t end = 1; end < text.size() && text[end] != '\n'; ++end) {
      if (text[end] == text[0]) return end + 1;
      if (text[end] == '\\') ++end;
    }
    return 0;
  }
  const size_t first_digit = text[0] == '.' && text.size() > 1 ? 1 : 0;
  if (std::isdigit(static_cast<unsigned char>(text[first_digit])) != 0) return number_length(text);
  if (text.starts_with("::")) return 2;
  return std::max<size_t>(std::ranges::find_if_not(text, is_word_part) - text.begin(), 1);
}

std::string comment_text(std::string_view comment) {
  if (comment.starts_with("/*")) comment.remove_suffix(2);
  std::istringstream lines(std::string(comment.substr(2)));
  std::string text;
  for (std::string line; std::getline(lines, line);) {
    line.erase(0, line.find_first_not_of(" \t*/!"));
    line.erase(line.find_last_not_of(" \t*") + 1);
    text += line + '\n';
  }
  return text.empty() ? "\n" : text;
}

}  // namespace

std::vector<Token> tokenize_header(std::string_view text, const std::string& path) {
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF")) {
    fail_at_line(path, 1, {"the file is UTF-16", "save it as UTF-8"});
  }
  std::string contents(text.substr(text.starts_with("\xEF\xBB\xBF") ? 3 : 0));
  std::erase(contents, '\r');
  std::vector<Token> tokens;
  Token next;
  int comment_line = 0;
  for (std::string_view rest = contents; !rest.empty();) {
    const std::string_view token = rest.substr(0, token_length(rest));
    if (token.empty()) {
      fail_at_line(path, next.line, {"a comment or a string does not end", "close it"});
    }
    rest.remove_prefix(token.size());
    const int last_line = next.line + static_cast<int>(std::ranges::count(token, '\n'));
    if (next.line > comment_line + 1) next.comment.clear();
    if (token.starts_with("//") || token.starts_with("/*")) {
      if (tokens.empty() || tokens.back().line != next.line) next.comment += comment_text(token);
      comment_line = last_line;
    } else if (token[0] != '#' && std::isspace(static_cast<unsigned char>(token[0])) == 0) {
      tokens.push_back({std::string(token), std::exchange(next.comment, {}), next.line});
    }
    next.line = last_line;
  }
  tokens.push_back({.line = tokens.empty() ? 1 : tokens.back().line});
  return tokens;
}

}  // namespace foothill::tool

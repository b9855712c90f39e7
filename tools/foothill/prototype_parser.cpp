#include "prototype_parser.h"

#include <algorithm>
#include <cctype>
#include <cerrno>
#include <cstdlib>
#include <set>

#include "common/json.h"
#include "header_tokens.h"

namespace foothill::tool {
namespace {

using graph::PortKind;

bool is_identifier(std::string_view text) {
  const auto is_part = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
  return !text.empty() && std::isdigit(static_cast<unsigned char>(text[0])) == 0 &&
         std::ranges::all_of(text, is_part);
}

bool is_supported(std::string_view type) {
  if (type.starts_with("List")) type.remove_prefix(4);
  const std::set<std::string_view> elements{"Int", "Float", "Bool", "String", "Type", "Tensor"};
  return elements.contains(type) || type == "ListInt";
}

class Parser {
 public:
  Parser(std::string_view text, const std::string& path)
      : path_(path), tokens_(tokenize_header(text, path)) {}

  std::vector<ParsedPrototype> run() {
    std::vector<ParsedPrototype> prototypes;
    while (!peek().empty()) {
      if (peek() == "REG_OP") {
        prototypes.push_back(prototype());
      } else {
        ++next_;
      }
    }
    return prototypes;
  }

 private:
  const std::string& peek() const { return tokens_[next_].text; }
  bool accept(std::string_view text) {
    if (peek() != text) return false;
    ++next_;
    return true;
  }
  [[noreturn]] void unexpected(std::string_view wanted,
                               std::string fix = "correct the prototype") const {
    fail_at_line(path_, tokens_[next_].line,
                 {format("{} belongs here, not {}", wanted,
                         peek().empty() ? "the end of the file" : quote(peek())),
                  std::move(fix)});
  }
  void need(std::string_view text) {
    if (!accept(text)) unexpected(quote(text));
  }
  std::string identifier() {
    if (!is_identifier(peek())) unexpected("a name of ASCII letters, digits and _");
    return tokens_[next_++].text;
  }
  std::string new_name(std::set<std::string>& taken) {
    if (!taken.insert(peek()).second) unexpected("a name that the operator has not used");
    return identifier();
  }

  // Up to the parenthesis that closes the clause.
  std::string rest_of_clause() {
    std::string text;
    for (int open = 0; open > 0 || peek() != ")"; ++next_) {
      if (peek().empty() || peek() == ".") unexpected("\")\"");
      open += static_cast<int>(peek() == "(") - static_cast<int>(peek() == ")");
      text += peek() == "," ? ", " : peek();
    }
    return text;
  }

  ParsedPrototype prototype() {
    ParsedPrototype op{.comment = tokens_[next_].comment, .line = tokens_[next_].line};
    need("REG_OP");
    need("(");
    op.type = new_name(types_);
    need(")");
    std::set<std::string> parameters;
    std::set<std::string> results;
    for (;; need(")")) {
      if (!accept(".")) unexpected("a clause such as .INPUT or .OP_END_FACTORY_REG");
      const std::set<std::string> clauses{"INPUT",  "OPTIONAL_INPUT", "DYNAMIC_INPUT",
                                          "OUTPUT", "DYNAMIC_OUTPUT", "DATATYPE",
                                          "ATTR",   "REQUIRED_ATTR",  "OP_END_FACTORY_REG"};
      if (!clauses.contains(peek())) unexpected("a clause", format("use one of {}", join(clauses)));
      const std::string clause = identifier();
      need("(");
      if (clause == "OP_END_FACTORY_REG") break;
      if (clause == "DATATYPE") {
        rest_of_clause();
      } else if (clause.ends_with("ATTR")) {
        op.attributes.push_back(attribute(new_name(parameters), clause == "ATTR"));
      } else {
        const bool is_input = clause.ends_with("INPUT");
        ParsedPort port{new_name(is_input ? parameters : results)};
        if (clause.starts_with("OPTIONAL")) port.kind = PortKind::kOptional;
        if (clause.starts_with("DYNAMIC")) port.kind = PortKind::kDynamic;
        need(",");
        port.types = rest_of_clause();
        (is_input ? op.inputs : op.outputs).push_back(std::move(port));
      }
    }
    need(op.type);
    need(")");
    return op;
  }

  void skip_namespace() {
    accept("::");
    if (accept("ge")) need("::");
  }

  ParsedAttribute attribute(std::string name, bool has_default) {
    need(",");
    std::string type = peek();
    if (type.ends_with("AscendString")) type.erase(type.find("Ascend"), 6);
    if (!is_supported(type)) {
      unexpected("an attribute's type",
                 "use Int, Float, Bool, String, Type, Tensor, a List of one, or ListListInt");
    }
    ++next_;
    if (!has_default) return {std::move(name), type};
    need(",");
    return {std::move(name), type, value(type)};
  }

  std::string value(std::string_view type) {
    if (type.starts_with("List")) {
      need("{");
      graph::Strings items;
      while (!accept("}")) {
        items.push_back(value(type.substr(4)));
        if (peek() != "}") need(",");
      }
      return items.size() == 1 ? format("({},)", items[0]) : format("({})", join(items));
    }
    if (type == "String") return string_value();
    skip_namespace();
    if (type == "Tensor") {
      for (const std::string_view part : {"Tensor", "(", ")"}) need(part);
      return "None";
    }
    if (accept("DataType")) need("::");
    if (type == "Type" && accept("DT_UNDEFINED")) return "None";
    if (type != "Bool" && peek().starts_with("DT_")) return "DataType." + identifier();
    if (type == "Type") unexpected("a type such as DT_FLOAT");
    if (type == "Bool") {
      if (accept("true") || accept("1")) return "True";
      if (accept("false") || accept("0")) return "False";
      unexpected("true or false");
    }
    return number(type == "Float");
  }

  std::string number(bool is_float) {
    std::string text = accept("-") ? "-" : "";
    accept("+");
    text += peek();
    std::erase(text, '\'');
    char* end = nullptr;
    errno = 0;
    const std::string result = is_float ? Json(std::strtod(text.c_str(), &end)).dump()
                                        : std::to_string(std::strtoll(text.c_str(), &end, 0));
    const std::string_view suffix = end;
    if (errno != 0 || end == text.c_str() || result == "null" ||
        suffix.find_first_not_of(is_float ? "fFlL" : "uUlL") != std::string_view::npos) {
      unexpected(is_float ? "a number" : "a whole number", "write the default as a plain literal");
    }
    ++next_;
    return result;
  }

  std::string string_value() {
    if (!peek().starts_with('"')) unexpected("a string", "write the default as a plain literal");
    constexpr std::string_view kEscapes = "\\\"'?abfnrtv";
    constexpr std::string_view kMeanings = "\\\"'?\a\b\f\n\r\t\v";
    std::string text;
    for (; peek().starts_with('"'); ++next_) {
      for (size_t i = 1; i + 1 < peek().size(); ++i) {
        if (peek()[i] != '\\') {
          text += peek()[i];
          continue;
        }
        const size_t escape = kEscapes.find(peek()[++i]);
        if (escape == std::string_view::npos) {
          unexpected("a string with no numeric escapes", "write the characters themselves");
        }
        text += kMeanings[escape];
      }
    }
    return python_string(text);
  }

  const std::string& path_;
  const std::vector<Token> tokens_;
  size_t next_ = 0;
  std::set<std::string> types_;
};

}  // namespace

void fail_at_line(const std::string& path, int line, Problem problem) {
  throw Error(ErrorKind::kInvalid, std::move(problem), format("{}:{}", path, line));
}

// Every escape that JSON writes means the same in Python.
std::string python_string(std::string_view text) {
  return Json(text).dump(-1, ' ', false, Json::error_handler_t::replace);
}

std::vector<ParsedPrototype> parse_prototypes(std::string_view text, const std::string& path) {
  return Parser(text, path).run();
}

}  // namespace foothill::tool

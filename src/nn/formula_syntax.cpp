#include "nn/formula_syntax.h"

#include <algorithm>
#include <utility>

#include "support/error.h"

namespace foothill::nn::formula {
namespace {

using Kind = Syntax::Kind;

// Parsing and evaluation recurse along the tree.
constexpr int kDeepest = 200;
constexpr std::string_view kSpace = " \t\r\n";

bool is_digit(char c) { return c >= '0' && c <= '9'; }
// Any byte past ASCII is a letter, so names may be in any script.
bool is_letter(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || (c & 0x80) != 0;
}
bool is_number(std::string_view token) {
  return !token.empty() &&
         (is_digit(token[0]) || (token[0] == '.' && token.size() > 1 && is_digit(token[1])));
}

size_t token_length(std::string_view text) {
  size_t length = 1;
  if (const bool number = is_number(text); number || is_letter(text[0])) {
    for (; length < text.size(); ++length) {
      const char c = text[length];
      const bool is_sign = (c == '+' || c == '-') && (text[length - 1] | 0x20) == 'e';
      if (!is_letter(c) && !is_digit(c) && !(number && (c == '.' || is_sign))) break;
    }
    return length;
  }
  for (const std::string_view symbol : {"...", "**", "//", "<=", ">=", "==", "!="}) {
    if (text.starts_with(symbol)) return symbol.size();
  }
  return length;
}

using Tokens = std::vector<std::string_view>;

// A semicolon ends a statement, and so does a line that closes all its brackets.
std::vector<Tokens> split_statements(std::string_view text) {
  std::vector<Tokens> statements(1);
  for (int64_t open = 0; !text.empty();) {
    const char c = text[0];
    const size_t length = c == '#' ? std::min(text.find('\n'), text.size()) : token_length(text);
    if (c == ';' || (c == '\n' && open <= 0)) {
      statements.emplace_back();
    } else if (c != '#' && kSpace.find(c) == std::string_view::npos) {
      statements.back().push_back(text.substr(0, length));
      open += static_cast<int>(c == '(' || c == '[') - static_cast<int>(c == ')' || c == ']');
    }
    text.remove_prefix(length);
  }
  std::erase_if(statements, [](const Tokens& tokens) { return tokens.empty(); });
  return statements;
}

enum Level : uint8_t { kOr = 1, kAnd, kNot, kComparison, kSum, kProduct, kSign, kPower };

int level_of(std::string_view token) {
  if (token == "or") return kOr;
  if (token == "and") return kAnd;
  for (const std::string_view comparison : {"<", "<=", ">", ">=", "==", "!="}) {
    if (token == comparison) return kComparison;
  }
  if (token == "+" || token == "-") return kSum;
  if (token == "*" || token == "/" || token == "//" || token == "%") return kProduct;
  return token == "**" ? kPower : 0;
}

class Parser {
 public:
  explicit Parser(const Tokens& tokens)
      : tokens_(tokens), source_(tokens.front().begin(), tokens.back().end()) {}

  Syntax statement() {
    Syntax result{.kind = Kind::kStatement, .text = name(), .source = source_};
    if (accept("[") && !accept("]")) {
      do {
        add(result, accept(kEllipsis) ? Syntax{Kind::kIndex, std::string(kEllipsis)} : index());
      } while (accept(","));
      need("]");
    }
    need("=");
    add(result, expression());
    if (!peek().empty()) unexpected("the end of the statement");
    return result;
  }

 private:
  std::string_view peek() const { return next_ < tokens_.size() ? tokens_[next_] : ""; }
  bool accept(std::string_view token) {
    if (peek() != token) return false;
    ++next_;
    return true;
  }
  void need(std::string_view token) {
    if (!accept(token)) unexpected(quote(token));
  }
  [[noreturn]] void unexpected(std::string_view wanted) const {
    fail(format("the statement {} has {} where {} belongs", quote(source_),
                peek().empty() ? "nothing" : quote(peek()), wanted),
         "write statements such as y[i] = sum(k: a[i, k] * b[k])");
  }
  static void check_depth(int depth) {
    if (depth <= kDeepest) return;
    fail(format("an expression is more than {} operations deep", kDeepest),
         "split it into several statements");
  }
  static void add(Syntax& parent, Syntax operand) {
    check_depth(parent.depth = std::max(parent.depth, operand.depth + 1));
    parent.operands.push_back(std::move(operand));
  }

  std::string name() {
    if (peek().empty() || !is_letter(peek()[0]) || level_of(peek()) > 0) unexpected("a name");
    return std::string(tokens_[next_++]);
  }

  Syntax index() {
    Syntax result{Kind::kIndex, name()};
    if (accept("<")) add(result, expression(kSum));
    return result;
  }

  Syntax expression(int least = kOr) {
    check_depth(++nesting_);
    Syntax left = operand();
    for (bool compared = false; level_of(peek()) >= least;) {
      const int level = level_of(peek());
      if (level == kComparison && compared) unexpected("\"and\", as comparisons do not chain,");
      compared = level == kComparison;
      Syntax both{Kind::kApply, std::string(tokens_[next_++])};
      add(both, std::move(left));
      add(both, expression(level == kPower ? kSign : level + 1));
      left = std::move(both);
    }
    --nesting_;
    return left;
  }

  Syntax operand() {
    if (peek() == "-" || peek() == "not") {
      Syntax result{Kind::kApply, std::string(tokens_[next_++])};
      add(result, expression(result.text == "-" ? kSign : kNot));
      return result;
    }
    if (accept("(")) {
      Syntax inner = expression();
      need(")");
      return inner;
    }
    if (is_number(peek())) return {Kind::kNumber, std::string(tokens_[next_++])};
    Syntax result{Kind::kName, name()};
    if (accept("[")) {
      result.kind = Kind::kElement;
      if (accept("]")) return result;
      do {
        add(result, accept(kEllipsis) ? Syntax{Kind::kName, std::string(kEllipsis)} : expression());
      } while (accept(","));
      need("]");
    } else if (accept("(")) {
      result.kind = colon_follows() ? Kind::kReduction : Kind::kApply;
      do {
        add(result, result.kind == Kind::kReduction ? index() : expression());
      } while (accept(","));
      if (result.kind == Kind::kReduction) {
        need(":");
        add(result, expression());
      }
      need(")");
    }
    return result;
  }

  // Directly inside the parentheses that have just opened.
  bool colon_follows() const {
    int64_t open = 0;
    for (size_t i = next_; i < tokens_.size() && open >= 0; ++i) {
      if (tokens_[i] == ":" && open == 0) return true;
      open += static_cast<int>(tokens_[i] == "(") - static_cast<int>(tokens_[i] == ")");
    }
    return false;
  }

  const Tokens& tokens_;
  const std::string_view source_;
  size_t next_ = 0;
  int nesting_ = 0;
};

}  // namespace

std::vector<Syntax> parse(std::string_view text) {
  std::vector<Syntax> statements;
  for (const Tokens& tokens : split_statements(text)) {
    statements.push_back(Parser(tokens).statement());
  }
  if (statements.empty()) fail("the formula is empty", "write one such as y[i] = 2 * x[i]");
  return statements;
}

}  // namespace foothill::nn::formula

#include <algorithm>
#include <cctype>
#include <charconv>
#include <map>

#include "ir/text.h"
#include "ir/verifier.h"

namespace foothill::ir {
namespace {

class Scanner {
 public:
  explicit Scanner(std::string_view text) : text_(text), rest_(text) {}

  [[noreturn]] void fail_expecting(std::string_view what) const {
    const auto line = 1 + std::count(text_.data(), rest_.data(), '\n');
    fail(format("line {} has {} where it needs {}", line, quote(rest_.substr(0, 12)), what),
         "write the program as it is printed");
  }

  char peek() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
    return rest_.empty() ? '\0' : rest_.front();
  }

  bool accept(std::string_view token) {
    peek();
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void require(std::string_view token) {
    if (!accept(token)) fail_expecting(quote(token));
  }

  std::string word() {
    peek();
    const auto end = std::ranges::find_if(
        rest_, [](unsigned char c) { return std::isalnum(c) == 0 && c != '_'; });
    const std::string found(rest_.begin(), end);
    if (found.empty()) fail_expecting("a name");
    rest_.remove_prefix(found.size());
    return found;
  }

  template <typename T>
  T number() {
    peek();
    T value{};
    const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), value);
    if (error != std::errc()) fail_expecting("a number");
    rest_.remove_prefix(end - rest_.data());
    return value;
  }

  std::string quoted() {
    require("\"");
    std::string text;
    while (!rest_.empty() && rest_.front() != '"') {
      if (rest_.front() == '\\' && rest_.size() > 1) rest_.remove_prefix(1);
      text += rest_.front();
      rest_.remove_prefix(1);
    }
    require("\"");
    return text;
  }

  template <typename Item>
  auto list(Item item, std::string_view open = "[", std::string_view close = "]") {
    std::vector<decltype(item())> items;
    require(open);
    while (!accept(close)) {
      if (!items.empty()) require(",");
      items.push_back(item());
    }
    return items;
  }

 private:
  std::string_view text_;
  std::string_view rest_;
};

class Parser {
 public:
  explicit Parser(Scanner& in) : in_(in) {}

  Program parse() && {
    in_.require("program");
    in_.require("{");
    while (in_.accept("symbol")) parse_symbol();
    while (in_.accept("%")) parse_node();
    while (in_.accept("check")) parse_check();
    in_.require("return");
    while (in_.accept("%")) program_.outputs.push_back(known_value(in_.word()));
    in_.require("}");
    return std::move(program_);
  }

 private:
  void parse_symbol() {
    const std::string name = in_.word();
    Range range{0, kMaxElements};
    if (in_.accept("in")) {
      const Ints bounds = integers();
      if (bounds.size() != 2) in_.fail_expecting("two bounds before it");
      range = {bounds[0], bounds[1]};
    }
    symbols_[name] = program_.symbols.emplace_back(
        Expr::symbol(static_cast<int>(program_.symbols.size()), name, range));
  }

  NodeId known_value(const std::string& name) const {
    const auto found = values_.find(name);
    if (found == values_.end()) in_.fail_expecting(format("%{} to be defined before it", name));
    return found->second;
  }

  Ints integers() {
    return in_.list([&] { return in_.number<int64_t>(); });
  }

  Expr factor(const Shape& shape) {
    if (std::isdigit(static_cast<unsigned char>(in_.peek())) != 0) {
      // Read as unsigned, so that the most negative number can follow a minus sign.
      return in_.number<uint64_t>();
    }
    const std::string name = in_.word();
    if (in_.peek() == '(') {
      const auto result =
          apply_function(name, in_.list([&] { return expression(shape); }, "(", ")"));
      if (!result) in_.fail_expecting(format("a known function in place of {} before it", name));
      return *result;
    }
    if (symbols_.contains(name)) return symbols_[name];
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      if (name == format("i{}", axis)) return Expr::coordinate(static_cast<int>(axis), shape[axis]);
    }
    in_.fail_expecting(format("{} to be a symbol or a coordinate", name));
  }

  Expr expression(const Shape& shape) {
    Expr sum = 0;
    do {
      const bool negative = in_.accept("-");
      Expr term = factor(shape);
      while (in_.accept("*")) term = term * factor(shape);
      sum = sum + (negative && term != INT64_MIN ? -term : term);
    } while (in_.accept("+") || in_.peek() == '-');
    return sum;
  }

  Type type() {
    const auto dtype = parse_dtype(in_.word());
    if (!dtype) in_.fail_expecting("an element type before it");
    return {*dtype, in_.list([&] { return expression({}); })};
  }

  Tensor tensor(const Type& type) {
    const std::vector<Scalar> elements = in_.list([&]() -> Scalar {
      if (is_float(type.dtype)) return in_.number<double>();
      if (is_signed_integer(type.dtype)) return in_.number<int64_t>();
      return in_.number<uint64_t>();
    });
    const auto sizes = static_sizes(type.shape);
    if (!sizes || type.count() != elements.size()) in_.fail_expecting("a whole tensor before it");
    Tensor result(type.dtype, *sizes);
    for (int64_t i = 0; i < result.size(); ++i) result.set(i, elements[i]);
    return result;
  }

  int32_t origin() {
    if (!in_.accept("from=")) return 0;
    program_.origins.push_back(in_.quoted());
    return static_cast<int32_t>(program_.origins.size() - 1);
  }

  void parse_node() {
    const std::string name = in_.word();
    in_.require("=");
    Node node{.type = type()};
    const auto op = parse_op(in_.word());
    if (!op) in_.fail_expecting("a primitive before it");
    node.op = *op;
    // A name that is followed by "=" starts the next node.
    for (Scanner ahead = in_; ahead.accept("%"); in_ = ahead) {
      const std::string operand = ahead.word();
      if (ahead.peek() == '=') break;
      node.operands.push_back(known_value(operand));
    }
    if (in_.accept("ints=")) node.ints = integers();
    if (in_.accept("exprs=")) node.exprs = in_.list([&] { return expression(node.type.shape); });
    if (in_.accept("value=")) node.value = tensor(node.type);
    node.origin = origin();
    if (in_.accept("routine=")) node.call = call();
    if (node.op == Op::kInput) program_.inputs.push_back(program_.size());
    values_[name] = program_.size();
    program_.nodes.push_back(std::move(node));
  }

  std::shared_ptr<const Call> call() {
    Call parsed{in_.quoted()};
    in_.require("results=");
    parsed.results = in_.list([&] { return type(); });
    while (in_.accept("region=")) {
      parsed.regions.push_back(std::make_shared<const Program>(Parser(in_).parse()));
    }
    return std::make_shared<const Call>(std::move(parsed));
  }

  void parse_check() {
    Check check{expression({})};
    in_.require("else");
    check.problem.cause = in_.quoted();
    check.problem.fix = in_.quoted();
    check.origin = origin();
    program_.checks.push_back(std::move(check));
  }

  Scanner& in_;
  Program program_;
  std::map<std::string, Expr> symbols_;
  std::map<std::string, NodeId> values_;
};

}  // namespace

Program parse_program(std::string_view text) {
  Scanner scanner(text);
  Program program = Parser(scanner).parse();
  if (scanner.peek() != '\0') scanner.fail_expecting("the end");
  verify(program);
  return program;
}

}  // namespace foothill::ir

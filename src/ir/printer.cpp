#include <iomanip>
#include <sstream>

#include "ir/text.h"

namespace foothill::ir {
namespace {

constexpr int64_t kMostElementsShown = 256;

std::string in_quotes(const std::string& text) {
  std::ostringstream stream;
  stream << std::quoted(text);
  return stream.str();
}

class Printer {
 public:
  Printer(const Program& program, bool complete, std::string indent)
      : program_(program), complete_(complete), indent_(std::move(indent)) {}

  std::string print() && {
    text_ = "program {";
    for (const Expr& symbol : program_.symbols) {
      line(format("symbol {} in [{},{}]", symbol, symbol.range().low, symbol.range().high));
    }
    for (NodeId id = 0; id < program_.size(); ++id) print_node(id);
    for (const Check& check : program_.checks) {
      line(format("check {} else {} {}{}", check.condition, in_quotes(check.problem.cause),
                  in_quotes(check.problem.fix), origin(check.origin)));
    }
    line("return" + values(program_.outputs));
    return format("{}\n{}}}", text_, indent_);
  }

 private:
  void line(const std::string& content) { text_ += format("\n{}  {}", indent_, content); }

  static std::string values(const std::vector<NodeId>& ids) {
    std::string text;
    for (const NodeId id : ids) text += format(" %{}", id);
    return text;
  }

  std::string origin(int32_t index) const {
    const std::string& place = program_.origins[index];
    return place.empty() ? "" : " from=" + in_quotes(place);
  }

  std::string elements(const Tensor& tensor) const {
    if (!complete_ && tensor.size() > kMostElementsShown) return "[...]";
    std::vector<Scalar> all;
    all.reserve(tensor.size());
    for (int64_t i = 0; i < tensor.size(); ++i) all.push_back(tensor.at(i));
    return format("{}", all);
  }

  void print_node(NodeId id) {
    const Node& node = program_[id];
    line(format("%{} = {} {}{}", id, node.type, node.op, values(node.operands)));
    if (!node.ints.empty()) text_ += format(" ints={}", node.ints);
    if (!node.exprs.empty()) text_ += format(" exprs={}", node.exprs);
    if (node.value.present()) text_ += " value=" + elements(node.value);
    text_ += origin(node.origin);
    if (!node.call) return;
    text_ += format(" routine={} results={}", in_quotes(node.call->routine), node.call->results);
    for (const auto& region : node.call->regions) {
      text_ += " region=" + Printer(*region, complete_, indent_ + "  ").print();
    }
  }

  const Program& program_;
  const bool complete_;
  const std::string indent_;
  std::string text_;
};

}  // namespace

std::string to_string(const Program& program, bool complete) {
  return Printer(program, complete, "").print();
}

}  // namespace foothill::ir

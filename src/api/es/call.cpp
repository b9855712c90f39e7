// Adds operators to expressions.
#include <algorithm>
#include <set>

#include "api/es/expression.h"
#include "api/prototypes.h"
#include "graph/operator_factory.h"

namespace foothill::api {
namespace {

// The attributes by which GE's operators say how many values a dynamic output has.
constexpr const char* kOutputCounts[] = {"num_split", "num", "num_partitions", "num_outputs"};

bool is_literal(const es::Value& value) {
  return !value.IsEmpty() && Expression::key(value).node->literal.present();
}

// A subgraph has its own copy of these, which keeps a constant from becoming a loop's variable.
bool is_shared_freely(const Expression& node) {
  if (node.op.IsEmpty()) return false;
  const std::string& type = state_of(node.op).type;
  return type == "Const" || type == "Variable";
}

class Caller {
 public:
  Caller(Expression& node, ge::StringRef type) : node_(node), def_(find_ge_prototype(view(type))) {
    node.op = ge::OperatorFactory::CreateOperator(type, type);
    if (node.op.IsEmpty()) {
      fail(format("the operator type {} is unknown", quote(view(type))),
           "use one that `foothill ops` lists");
    }
  }

  void bind_inputs(const std::vector<es::Values>& given) {
    const auto& ports = op().inputs.declarations();
    if (given.size() > ports.size()) {
      fail(format("it takes {} inputs, not {}", ports.size(), given.size()),
           "give the values of a dynamic input as one list");
    }
    node_.inputs.resize(ports.size());
    for (size_t port = 0; port < given.size(); ++port) {
      if (!ports[port].dynamic && given[port].size() > 1) {
        fail(format("input {} is given {} values", quote(ports[port].name), given[port].size()),
             "give it one");
      }
      for (const es::Value& value : given[port]) {
        if (!value.IsEmpty()) {
          node_.inputs[port].push_back(is_literal(value) ? typed(value, port, given) : value);
        } else if (ports[port].dynamic) {
          fail(format("an element of input {} is empty", quote(ports[port].name)), "leave it out");
        }
      }
    }
    const auto dynamic = std::ranges::find(ports, true, &Ports::Declaration::dynamic);
    if (dynamic == ports.end()) return;
    dynamic_outputs_ = node_.inputs[dynamic - ports.begin()].size();
    if (op().attributes.contains("N")) node_.op.SetAttr("N", dynamic_outputs_);
  }

  void trace_subgraphs(const std::vector<es::Functions>& given) {
    if (given.size() != op().subgraphs.size()) {
      fail(format("it takes {} subgraphs, not {}", op().subgraphs.size(), given.size()),
           "give a function for each");
    }
    if (given.empty()) return;
    expect(!node_.inputs.empty(), "an operator with subgraphs has inputs to pass to them");
    for (const es::Functions& functions : given) {
      if (functions.empty()) fail("it has no branches", "give at least one");
      auto& sketches = node_.subgraphs.emplace_back();
      for (const es::Function& function : functions) sketches.push_back(trace(function));
    }
    GraphSketch& last = node_.subgraphs.back().back();
    dynamic_outputs_ = last.outputs.size();
    const bool is_loop = op().subgraphs.back().name == "body";
    if (is_loop) {
      const size_t first = last.inputs.size() - node_.inputs.back().size();
      for (size_t i = 0; i < last.outputs.size() && first + i < last.inputs.size(); ++i) {
        last.outputs[i] = literal_like(last.outputs[i], last.inputs[first + i]);
      }
    }
    // What the subgraphs use from outside becomes further inputs, which a loop carries unchanged.
    const std::vector<es::Value> captured = captures();
    const auto append = [&](auto& list) { std::ranges::copy(captured, std::back_inserter(list)); };
    append(node_.inputs.back());
    for (auto& sketches : node_.subgraphs) {
      for (GraphSketch& sketch : sketches) append(sketch.inputs);
    }
    if (!is_loop) return;
    append(last.outputs);
    hidden_outputs_ = captured.size();
  }

  // Gives the number of outputs that the caller sees.
  size_t create_dynamic_ports(size_t stated_outputs) {
    size_t position = 0;
    for (size_t port = 0; port < node_.inputs.size(); ++port) {
      const Ports::Declaration input = op().inputs.declarations()[port];
      const size_t count = input.dynamic ? node_.inputs[port].size() : 1;
      if (input.dynamic) op().inputs.declare_dynamic(input.name, count, position);
      position += count;
    }
    position = 0;
    for (const Ports::Declaration& output : std::vector(op().outputs.declarations())) {
      const size_t count = output.dynamic ? output_length(stated_outputs) + hidden_outputs_ : 1;
      if (output.dynamic) op().outputs.declare_dynamic(output.name, count, position);
      position += count;
    }
    return position - hidden_outputs_;
  }

 private:
  OperatorState& op() const { return state_of(node_.op); }

  DTypeSet types_at(size_t port) const { return def_ ? def_->inputs[port].types : kAnyType; }

  es::Value typed(const es::Value& literal, size_t port,
                  const std::vector<es::Values>& given) const {
    // The values that pass through a branch or a loop have nothing to do with each other.
    const size_t reach = op().subgraphs.empty() ? given.size() : 0;
    for (size_t distance = 0; distance < reach; ++distance) {
      for (const size_t other : {port - distance, port + distance}) {
        if (other >= given.size() || types_at(other).members() != types_at(port).members())
          continue;
        for (const es::Value& peer : given[other]) {
          if (!peer.IsEmpty() && !is_literal(peer)) return literal_like(literal, peer);
        }
      }
    }
    return literal_among(literal, types_at(port));
  }

  GraphSketch trace(const es::Function& function) const {
    if (!function) fail("a subgraph's function is empty", "give one that returns its results");
    const size_t counters = op().type == "For" ? 1 : 0;
    GraphSketch sketch{.first_serial = node_.serial};
    while (sketch.inputs.size() < counters + node_.inputs.back().size()) {
      sketch.inputs.push_back(make_input(ge::TensorDesc(ge::Shape(ge::UNKNOWN_RANK))));
    }
    for (const es::Value& result : function(sketch.inputs)) {
      (Expression::key(result).position == kNoOutput ? sketch.targets : sketch.outputs)
          .push_back(result);
    }
    return sketch;
  }

  std::vector<es::Value> captures() const {
    std::vector<es::Value> values;
    std::set<ValueKey> seen;
    const auto is_outer = [&](const es::Value& value) {
      const ValueKey key = Expression::key(value);
      if (key.node->serial > node_.serial || is_shared_freely(*key.node)) return false;
      if (key.position == kNoOutput) {
        node_.control_inputs.push_back(value);
      } else if (seen.insert(key).second) {
        values.push_back(value);
      }
      return true;
    };
    for (const auto& sketches : node_.subgraphs) {
      for (const GraphSketch& sketch : sketches) reached(sketch, is_outer);
    }
    return values;
  }

  size_t output_length(size_t stated) const {
    if (!node_.subgraphs.empty()) return dynamic_outputs_;
    if (stated > 0) return stated;
    auto length = static_cast<int64_t>(dynamic_outputs_);
    for (const char* name : kOutputCounts) {
      if (op().attributes.contains(name)) node_.op.GetAttr(name, length);
    }
    if (length < 1) {
      fail("the number of its outputs is not known",
           "set the attribute that gives it to at least 1, or pass dynamic_outputs");
    }
    return length;
  }

  Expression& node_;
  const graph::OpDefPtr def_;  // Null for a type that only a client has declared.
  size_t dynamic_outputs_ = 0;
  size_t hidden_outputs_ = 0;
};

es::Value binary(const char* type, const es::Value& a, const es::Value& b) {
  return es::Call(type, {literal_like(a, b), literal_like(b, a)})[0];
}

}  // namespace
}  // namespace foothill::api

namespace ge::es {

using namespace foothill::api;

Values Call(StringRef type, const std::vector<Values>& inputs, const Attributes& attributes,
            const std::vector<Functions>& subgraphs, size_t dynamic_outputs) {
  // A failed call gives one value, which carries the mistake.
  size_t count = 1;
  std::optional<Caller> caller;
  const ExpressionPtr node =
      make_expression([&](Expression& made) { caller.emplace(made, type).bind_inputs(inputs); });
  for (const auto& [name, value] : attributes) {
    if (!value.IsEmpty()) Expression::value(node).SetAttr(name, value);
  }
  if (node != nullptr && !node->mistake) {
    attempt(*node, [&](Expression&) {
      caller->trace_subgraphs(subgraphs);
      count = caller->create_dynamic_ports(dynamic_outputs);
    });
  }
  if (count == 0) return Expression::value(node, kNoOutput);
  Values results;
  while (results.size() < count) results.push_back(Expression::value(node, results.size()));
  return results;
}

Values If(const Value& condition, const std::function<Values()>& then_branch,
          const std::function<Values()>& else_branch) {
  const auto ignoring_inputs = [](const std::function<Values()>& branch) {
    return branch ? Functions{[&branch](const Values&) { return branch(); }} : Functions(1);
  };
  return Call("If", {condition}, {}, {ignoring_inputs(then_branch), ignoring_inputs(else_branch)});
}

Value operator+(const Value& a, const Value& b) { return binary("Add", a, b); }
Value operator-(const Value& a, const Value& b) { return binary("Sub", a, b); }
Value operator*(const Value& a, const Value& b) { return binary("Mul", a, b); }
Value operator/(const Value& a, const Value& b) { return binary("Div", a, b); }
Value operator%(const Value& a, const Value& b) { return binary("TruncateMod", a, b); }
Value operator<(const Value& a, const Value& b) { return binary("Less", a, b); }
Value operator<=(const Value& a, const Value& b) { return binary("LessEqual", a, b); }
Value operator>(const Value& a, const Value& b) { return binary("Greater", a, b); }
Value operator>=(const Value& a, const Value& b) { return binary("GreaterEqual", a, b); }
Value operator==(const Value& a, const Value& b) { return binary("Equal", a, b); }
Value operator!=(const Value& a, const Value& b) { return binary("NotEqual", a, b); }
Value operator&&(const Value& a, const Value& b) { return binary("LogicalAnd", a, b); }
Value operator||(const Value& a, const Value& b) { return binary("LogicalOr", a, b); }
Value operator-(const Value& x) { return Call("Neg", {x})[0]; }
Value operator!(const Value& x) { return Call("LogicalNot", {x})[0]; }

}  // namespace ge::es

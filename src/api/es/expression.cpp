#include "api/es/expression.h"

#include <algorithm>
#include <atomic>
#include <unordered_set>

#include "api/ge/tensor_state.h"
#include "api/prototypes.h"
#include "graph/operator_factory.h"

namespace foothill::api {
namespace {

std::atomic<uint64_t> next_serial = 0;

// An absent value has no node to keep the mistake, so the result is one that does.
template <typename Body>
es::Value edit(const es::Value& value, const Body& body) noexcept {
  if (value.IsEmpty()) {
    return Expression::value(make_expression([](Expression&) {
      fail("an empty value was given a name, an attribute, a format or a control edge",
           "assign an operator's result to it first");
    }));
  }
  attempt(*Expression::key(value).node, body);
  return value;
}

void set_constant(Expression& node, const ge::Tensor& tensor) {
  node.op = ge::OperatorFactory::CreateOperator("Const", "Const");
  node.op.SetAttr("value", tensor);
  node.op.UpdateOutputDesc(0, tensor.GetTensorDesc());
}

Tensor converted(const Tensor& numbers, DType dtype) {
  Tensor result(dtype, numbers.shape());
  for (int64_t i = 0; i < numbers.size(); ++i) {
    const Scalar given = numbers.at(i);
    result.set(i, given.converted(dtype));
    if (!is_float(dtype) && result.at(i).as_double() != given.as_double()) {
      fail(format("the constant {} does not fit {}", given, dtype),
           "correct it, or make a constant of another type with CreateConst");
    }
  }
  return result;
}

DType usual_type(DType given) {
  if (given == DType::kBool) return given;
  return is_float(given) ? DType::kF32 : DType::kI64;
}

const Tensor* literal_of(const es::Value& value) {
  const Expression* const node = Expression::key(value).node;
  return node != nullptr && node->literal.present() ? &node->literal : nullptr;
}

}  // namespace

Expression::Expression() : serial(next_serial++) {}

// A long chain would otherwise be destroyed by as long a recursion.
Expression::~Expression() {
  std::vector<ExpressionPtr> pending;
  const auto take_inputs = [&](Expression& node) {
    for (es::Value& value : node.control_inputs) pending.push_back(std::move(value.node_));
    for (auto& port : node.inputs) {
      for (es::Value& value : port) pending.push_back(std::move(value.node_));
    }
    node.subgraphs.clear();
  };
  take_inputs(*this);
  while (!pending.empty()) {
    const ExpressionPtr last = std::move(pending.back());
    pending.pop_back();
    if (last.use_count() == 1) take_inputs(*last);
  }
}

es::Value Expression::value(ExpressionPtr node, size_t position) {
  es::Value result;
  result.node_ = std::move(node);
  result.position_ = position;
  return result;
}

void attempt(Expression& node, const std::function<void(Expression&)>& body) noexcept {
  status_of([&] {
    try {
      body(node);
    } catch (...) {
      if (!node.mistake) node.mistake = current_error();
      throw;
    }
  });
}

ExpressionPtr make_expression(const std::function<void(Expression&)>& build) noexcept {
  return value_of([&] {
    auto node = std::make_shared<Expression>();
    attempt(*node, build);
    return node;
  });
}

std::vector<Expression*> reached(const GraphSketch& sketch,
                                 const std::function<bool(const es::Value&)>& is_given) {
  std::vector<Expression*> nodes;
  std::unordered_set<Expression*> seen;
  const auto visit = [&](const std::vector<es::Value>& values) {
    for (const es::Value& value : values) {
      Expression* const node = Expression::key(value).node;
      if (node != nullptr && !is_given(value) && seen.insert(node).second) nodes.push_back(node);
    }
  };
  visit(sketch.outputs);
  visit(sketch.targets);
  for (size_t next = 0; next < nodes.size(); ++next) {
    for (const auto& port : nodes[next]->inputs) visit(port);
    visit(nodes[next]->control_inputs);
  }
  std::ranges::sort(nodes, {}, &Expression::serial);
  return nodes;
}

es::Value literal_like(const es::Value& value, const es::Value& other) {
  const Tensor* const numbers = literal_of(value);
  if (numbers == nullptr || literal_of(other) != nullptr) return value;
  return es::Call("ConstLike", {other}, {{"value", to_client(*numbers)}})[0];
}

es::Value literal_among(const es::Value& value, DTypeSet types) {
  const Tensor* const numbers = literal_of(value);
  if (numbers == nullptr) return value;
  return Expression::value(make_expression([&](Expression& node) {
    const DType usual[] = {usual_type(numbers->dtype()), DType::kI64, DType::kI32, DType::kF32};
    const auto found =
        std::ranges::find_if(usual, [&](DType type) { return types.contains(type); });
    const DType dtype = found != std::end(usual) ? *found : types.members().front();
    set_constant(node, to_client(converted(*numbers, dtype)));
  }));
}

es::Value make_input(const ge::TensorDesc& desc) {
  return Expression::value(make_expression([&](Expression& node) {
    node.op = ge::OperatorFactory::CreateOperator("Data", std::string(kDataOp));
    node.op.UpdateInputDesc(0, desc);
    node.op.UpdateOutputDesc(0, desc);
  }));
}

}  // namespace foothill::api

namespace ge::es {

using namespace foothill::api;

Value::Value(const Tensor& tensor)
    : node_(make_expression([&](Expression& node) { set_constant(node, tensor); })) {}

Value Value::Literal(const Tensor& numbers) {
  return Expression::value(make_expression([&](Expression& node) {
    node.literal = to_engine(numbers);
    set_constant(node, to_client(converted(node.literal, usual_type(node.literal.dtype()))));
  }));
}

Value Value::SetName(StringRef name) const {
  return edit(*this, [&](Expression& node) { node.name = view(name); });
}

Value Value::SetAttr(StringRef name, const AttrValue& value) const {
  return edit(*this, [&](Expression& node) {
    const auto& attributes = state_of(node.op).attributes;
    if (!attributes.contains(view(name))) {
      std::vector<std::string> known;
      for (const auto& [key, slot] : attributes) known.push_back(key);
      foothill::fail(foothill::format("there is no attribute {}", foothill::quote(view(name))),
                     known.empty() ? "give no attributes"
                                   : foothill::format("use only these: {}", foothill::join(known)));
    }
    node.op.SetAttr(name, value);
  });
}

Value Value::After(const Value& earlier) const {
  return edit(*this, [&](Expression& node) {
    if (earlier.IsEmpty()) foothill::fail("it waits for an empty value", "give After a result");
    node.control_inputs.push_back(earlier);
  });
}

Value Value::SetFormat(Format format) const {
  return edit(*this, [&](Expression& node) {
    OperatorState& op = state_of(node.op);
    op.outputs.at(static_cast<int64_t>(position_)).desc.SetFormat(format);
  });
}

Value Values::operator[](size_t index) const {
  if (index < size()) return at(index);
  // A call that failed gives a list of one.
  if (!empty() && !front().IsEmpty() && Expression::key(front()).node->mistake) return front();
  return Expression::value(make_expression([&](Expression&) {
    foothill::fail(foothill::format("value {} was taken from a list of {}", index, size()),
                   "check how many outputs the operator gives");
  }));
}

}  // namespace ge::es

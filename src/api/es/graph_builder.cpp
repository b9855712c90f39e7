// From expressions to an ordinary graph.
#include <map>
#include <unordered_map>
#include <unordered_set>

#include "api/es/expression.h"
#include "api/ge/graph_state.h"
#include "api/ge/tensor_state.h"
#include "api/prototypes.h"

namespace foothill::api {
namespace {

class Assembler {
 public:
  Assembler(GraphState& graph, const GraphSketch& sketch, int depth)
      : graph_(graph), sketch_(sketch), depth_(depth) {}

  void run() {
    check_nesting(depth_);
    for (const es::Value& input : sketch_.inputs) given_[Expression::key(input)] = nullptr;
    const std::vector<Expression*> expressions = reached(sketch_, [&](const es::Value& value) {
      return given_.contains(Expression::key(value)) || is_outer_target(value);
    });
    for (const Expression* const expression : expressions) taken_.insert(expression->name);
    for (const es::Value& input : sketch_.inputs) taken_.insert(Expression::key(input).node->name);

    for (size_t index = 0; index < sketch_.inputs.size(); ++index) add_input(index);
    for (const Expression* const expression : expressions) add(*expression);
    for (const Expression* const expression : expressions) link(*expression);
    for (const es::Value& output : sketch_.outputs) graph_.outputs.push_back(source_of(output));
    graph_.has_targets = true;  // No other node is taken for an output.
    graph_.collected = true;
  }

 private:
  // The node that holds the subgraph waits for these instead.
  bool is_outer_target(const es::Value& value) const {
    const ValueKey key = Expression::key(value);
    return key.position == kNoOutput && key.node->serial < sketch_.first_serial;
  }

  // A node without a name is called <Type>_<n>, counting through this graph alone.
  std::string name_of(const Expression& expression) {
    if (!expression.name.empty()) return expression.name;
    const std::string& type = state_of(expression.op).type;
    std::string name;
    do {
      name = format("{}_{}", type, counters_[type]++);
    } while (taken_.contains(name));
    return name;
  }

  GraphNode& copy(const Expression& expression) {
    if (expression.op.IsEmpty() && expression.mistake) throw Error(*expression.mistake);
    GraphNode& node = add_node(graph_, copy_unlinked(state_of(expression.op), name_of(expression)));
    if (expression.mistake) {
      Error error = *expression.mistake;
      error.add_place(describe(*node.op));
      throw Error(error);
    }
    return node;
  }

  void add_input(size_t index) {
    const es::Value& input = sketch_.inputs[index];
    const es::Value data =
        depth_ == 0 ? input : make_input(ge::TensorDesc(ge::Shape(ge::UNKNOWN_RANK)));
    GraphNode& node = copy(*Expression::key(data).node);
    const auto [outer, position] = Expression::key(input);
    if (depth_ > 0 && !outer->op.IsEmpty()) {
      const ge::Format layout =
          outer->op.GetOutputDesc(static_cast<uint32_t>(position)).GetFormat();
      node.op->outputs.at(0).desc.SetFormat(layout);
    }
    Access::wrap<ge::Operator>(node.op).SetAttr("index", index);
    given_[Expression::key(input)] = &node;
  }

  void add(const Expression& expression) {
    GraphNode& node = copy(expression);
    nodes_[&expression] = &node;
    if (node.op->type == kDataOp) {
      fail_at(*node.op, "it is an input of another graph",
              "use only values that come from this builder's inputs and from constants");
    }
    for (size_t port = 0; port < expression.subgraphs.size(); ++port) {
      SubgraphSlot& slot = node.op->subgraphs[port];
      slot.instances.resize(expression.subgraphs[port].size());
      for (size_t i = 0; i < slot.instances.size(); ++i) {
        const auto inner = std::make_shared<GraphState>();
        inner->name = format("{}/{}/{}", graph_.name, node.op->name, slot.instance_name(i));
        try {
          Assembler(*inner, expression.subgraphs[port][i], depth_ + 1).run();
        } catch (Error& error) {
          error.add_place(format("{}: subgraph {}", describe(*node.op), slot.instance_name(i)));
          throw;
        }
        slot.instances[i] = {.called = true, .graph = inner};
      }
    }
  }

  void link(const Expression& expression) {
    GraphNode* const node = nodes_.at(&expression);
    for (size_t port = 0; port < expression.inputs.size(); ++port) {
      const Ports::Declaration& input = node->op->inputs.declarations()[port];
      const std::vector<es::Value>& values = expression.inputs[port];
      if (values.empty() && !input.optional && !input.dynamic && node->op->type != "Variable") {
        fail_at(*node->op, format("input {} is empty", quote(input.name)), "give it a value");
      }
      for (size_t i = 0; i < values.size(); ++i) {
        connect(source_of(values[i]), {node, input.ports[i]});
      }
    }
    for (const es::Value& earlier : expression.control_inputs) {
      const auto found = nodes_.find(Expression::key(earlier).node);
      if (found != nodes_.end()) connect_control(*found->second, *node);
    }
  }

  Endpoint source_of(const es::Value& value) const {
    if (value.IsEmpty()) fail("an output is an empty value", "assign an operator's result to it");
    const ValueKey key = Expression::key(value);
    if (key.position == kNoOutput) {
      fail(format("a {} node is used as a value, but has no outputs", state_of(key.node->op).type),
           "make it a target, or wait for it with After");
    }
    if (const auto found = given_.find(key); found != given_.end()) {
      return {found->second, &found->second->op->outputs.at(0)};
    }
    GraphNode* const node = nodes_.at(key.node);
    return {node, &node->op->outputs.at(static_cast<int64_t>(key.position))};
  }

  GraphState& graph_;
  const GraphSketch& sketch_;
  const int depth_;
  std::map<ValueKey, GraphNode*> given_;
  std::unordered_map<const Expression*, GraphNode*> nodes_;
  std::unordered_set<std::string> taken_;
  std::unordered_map<std::string, int64_t> counters_;
};

}  // namespace
}  // namespace foothill::api

namespace ge::es {

using namespace foothill::api;

Value GraphBuilder::CreateInput(StringRef name, DataType type, const std::vector<int64_t>& shape,
                                Format format) {
  return inputs_.emplace_back(make_input(TensorDesc(Shape(shape), format, type)).SetName(name));
}

Value GraphBuilder::CreateVariable(StringRef name, DataType type,
                                   const std::vector<int64_t>& shape) {
  const Value variable = Call("Variable", {})[0].SetName(name);
  Expression::key(variable).node->op.UpdateOutputDesc(0, TensorDesc(Shape(shape), FORMAT_ND, type));
  return variable;
}

Value GraphBuilder::CreateExactly(const Tensor& tensor, size_t count) {
  const Value constant(tensor);
  attempt(*Expression::key(constant).node, [&](Expression&) {
    const foothill::Ints shape = tensor.GetTensorDesc().GetShape().GetDims();
    if (static_cast<size_t>(foothill::element_count(shape)) == count) return;
    foothill::fail(foothill::format("{} elements do not make a tensor of shape {}", count, shape),
                   "give one element for each position");
  });
  return constant;
}

Graph GraphBuilder::Build(const Values& outputs, const Values& targets) const {
  const Graph graph(name_);
  status_of([&] {
    GraphState& state = state_of(graph);
    try {
      if (outputs.empty() && targets.empty()) {
        foothill::fail("the graph has no outputs", "give Build at least one value");
      }
      Assembler(state, {inputs_, outputs, targets}, 0).run();
    } catch (...) {
      state.inputs_mistake = current_error();
      throw;
    }
  });
  return graph;
}

}  // namespace ge::es

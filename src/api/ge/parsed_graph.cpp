// From a parser's graph to the client's. What GE's types cannot say stays in each operator's
// `parsed`, where convert_graph.cpp finds it on the way back.
#include <algorithm>
#include <unordered_map>
#include <utility>

#include "api/ge/callbacks.h"
#include "api/ge/graph_state.h"
#include "api/prototypes.h"
#include "graph/arguments.h"
#include "graph/ge_formats.h"

namespace foothill::api {
namespace {

using graph::PortKind;

bool has_narrow_tensor(const graph::Attribute& attribute) {
  const auto narrow = [](const Tensor& tensor) { return is_narrow(tensor.dtype()); };
  if (const auto* const list = std::get_if<Tensors>(&attribute)) {
    return std::ranges::any_of(*list, narrow);
  }
  const auto* const tensor = std::get_if<Tensor>(&attribute);
  return tensor != nullptr && narrow(*tensor);
}

void set_attribute(OperatorState& op, const std::string& name, const graph::Attribute& value) {
  if (has_narrow_tensor(value)) {
    op.parsed->hidden_attributes[name] = value;
    op.attributes[name] = {.declared = true};
  } else {
    op.attributes[name] = {to_client(value), true, true};
  }
}

void declare_attributes(OperatorState& op, const graph::OpDef& def) {
  for (const graph::AttrDef& attr : def.attributes) {
    if (std::holds_alternative<graph::GraphPtr>(attr.value)) continue;
    AttrSlot& slot = op.attributes[attr.name] = {.declared = true};
    if (!attr.has_default) continue;
    // ONNX has no Bool attributes, so a default reads as a given value would.
    const auto* const flag = std::get_if<bool>(&attr.value);
    slot.value = flag != nullptr ? to_client(int64_t{*flag}) : to_client(attr.value);
  }
}

void declare_outputs(OperatorState& op, const graph::OpDef& def, const graph::Strings& values) {
  for (const graph::PortDef& port : def.outputs) {
    const size_t done = op.outputs.size();
    if (done == values.size()) break;
    if (port.kind == PortKind::kDynamic) {
      op.outputs.declare_dynamic(port.name, values.size() - done, done);
    } else {
      op.outputs.declare(port.name, false);
    }
  }
  op.parsed->values = values;
  // Outputs that the operator lacks are reported when the graph is compiled.
  if (const size_t done = op.outputs.size(); done < values.size()) {
    op.outputs.declare_dynamic("extra", values.size() - done, done);
  }
}

void set_formats(const Ports& ports, const graph::Formats& formats) {
  for (const auto& port : ports.all()) {
    const auto found = formats.find(port->name);
    const int64_t number =
        graph::format_number(found != formats.end() ? found->second : graph::kPlainFormat);
    if (number != port->desc.GetFormat()) port->desc.SetFormat(static_cast<ge::Format>(number));
  }
}

// For a node that has only its stored body, or that a pass has yet to replace.
graph::OpDefPtr improvised_prototype(const graph::Node& node) {
  graph::OpDef def{.domain = node.domain, .type = node.type};
  for (const graph::Argument& input : node.inputs) {
    const auto port = std::ranges::find(def.inputs, input.port, &graph::PortDef::name);
    if (port != def.inputs.end()) {
      port->kind = PortKind::kDynamic;
    } else {
      const std::string numbered = format("x{}", def.inputs.size());
      def.inputs.push_back({input.port.empty() ? numbered : input.port, PortKind::kOptional});
    }
  }
  def.outputs.push_back({"y", node.outputs.size() == 1 ? PortKind::kRequired : PortKind::kDynamic});
  return std::make_shared<const graph::OpDef>(std::move(def));
}

class Importer {
 public:
  explicit Importer(const graph::Graph& source) : source_(source) { state_->name = source.name; }

  std::shared_ptr<GraphState> run() {
    // Names go first to inputs, which callers feed by name, and last to constants.
    for (const graph::Input& input : source_.inputs) add_data(input);
    for (const std::string& name : graph::captured_values(source_)) {
      add_data({.name = name}).parsed->is_captured = true;
    }
    for (const graph::Node& node : source_.nodes) {
      try {
        add_operator(node);
      } catch (Error& error) {
        error.add_place(graph::describe(node));
        throw;
      }
    }
    for (const auto& [name, value] : source_.constants) add_constant(name, value);
    for (const auto& [input, value] : links_) link(values_.at(value), input);
    for (const graph::Node& node : source_.nodes) finish_operator(node);
    for (const auto& [name, value] : source_.outputs) {
      state_->outputs.push_back(values_.at(value));
      state_->output_names.push_back(name);
    }
    state_->collected = true;
    return state_;
  }

 private:
  // ONNX lets nodes share a name, with each other and with values. GE does not.
  GraphNode& add(const std::string& wanted, std::string_view type) {
    std::string name = wanted.empty() ? std::string(type) : wanted;
    for (const std::string stem = name; state_->nodes_by_name.contains(name);) {
      name = format("{}_{}", stem, ++suffixes_[stem]);
    }
    const SharedOperator op = make_operator(name, type);
    op->parsed.emplace();
    state_->added_ops[name] = Access::wrap<ge::Operator>(op);
    return add_node(*state_, op);
  }

  void publish_outputs(GraphNode& node) {
    for (const auto& port : node.op->outputs.all()) {
      values_[node.op->parsed->values[port->position]] = {&node, port.get()};
    }
  }

  OperatorState& add_source(const std::string& value, std::string_view type,
                            const graph::TensorSpec& spec) {
    GraphNode& node = add(value, type);
    node.op->parsed->values = {value};
    node.op->outputs.declare("y", false);
    describe_output(node.op->outputs.at(0), to_desc(spec));
    publish_outputs(node);
    return *node.op;
  }

  OperatorState& add_data(const graph::Input& input) {
    OperatorState& op =
        add_source(input.name, input.is_reference ? kRefDataOp : kDataOp, input.spec);
    op.inputs.declare("x", false);
    describe_input(op.inputs.at(0), op.outputs.at(0).desc);
    set_attribute(op, "index", data_count_++);
    op.parsed->input = input;
    return op;
  }

  void add_constant(const std::string& name, const Tensor& value) {
    const auto spec = graph::TensorSpec::from_sizes(value.dtype(), value.shape());
    set_attribute(add_source(name, "Const", spec), "value", value);
  }

  void add_inputs(GraphNode& node, const graph::PortDef& port, const graph::Strings& values) {
    Ports& inputs = node.op->inputs;
    const size_t first = inputs.size();
    if (port.kind == PortKind::kDynamic) {
      inputs.declare_dynamic(port.name, values.size(), first);
    } else {
      inputs.declare(port.name, port.kind == PortKind::kOptional);
    }
    for (size_t i = 0; i < values.size(); ++i) {
      links_.emplace_back(Endpoint{&node, inputs.all()[first + i].get()}, values[i]);
    }
  }

  void add_operator(const graph::Node& source) {
    graph::OpDefPtr def = graph::find_op(source.domain, source.type, source.version);
    if (!def || source.body) def = improvised_prototype(source);
    GraphNode& node = add(source.name, source.type);
    OperatorState& op = *node.op;
    op.parsed->domain = source.domain;
    op.parsed->version = source.version;
    if (source.body) op.parsed->hidden_attributes[std::string(kBodyAttribute)] = source.body;
    operators_[&source] = operators_by_name_[source.name] = &node;

    const std::vector<graph::Strings> arguments = graph::match_inputs(source, *def);
    for (size_t i = 0; i < arguments.size(); ++i) add_inputs(node, def->inputs[i], arguments[i]);
    declare_outputs(op, *def, source.outputs);
    publish_outputs(node);
    if (source.declared) describe_output(op.outputs.at(0), to_desc(*source.declared));

    declare_attributes(op, *def);
    graph::Strings& captures = op.parsed->captures;
    for (const auto& [name, value] : source.attributes) {
      const auto* const subgraph = std::get_if<graph::GraphPtr>(&value);
      if (subgraph == nullptr) {
        set_attribute(op, name, value);
        continue;
      }
      op.subgraphs.push_back({.name = name, .instances = {{.graph = to_client(**subgraph)}}});
      std::ranges::move(graph::captured_values(**subgraph), std::back_inserter(captures));
    }
    if (captures.empty()) return;
    std::ranges::sort(captures);
    captures.erase(std::ranges::unique(captures).begin(), captures.end());
    add_inputs(node, {std::string(kCapturedPort), PortKind::kDynamic}, captures);
  }

  // After the links, which copy descriptions.
  void finish_operator(const graph::Node& source) const {
    GraphNode& node = *operators_.at(&source);
    set_formats(node.op->inputs, source.input_formats);
    set_formats(node.op->outputs, source.output_formats);
    for (const std::string& name : source.control_inputs) {
      GraphNode& before = *operators_by_name_.at(name);
      connect_control(before, node);
      keep_together(*before.op, *node.op);
      before.op->control_outputs.push_back(node.op.get());
      node.op->control_inputs.push_back(before.op.get());
    }
  }

  // Both the graph's edge and the operators' link, so that SetInputs can collect them again.
  static void link(const Endpoint& source, const Endpoint& target) {
    connect(source, target);
    OperatorState& producer = *source.node->op;
    Port& input = *target.node->op->inputs.all()[target.port->position];
    keep_together(*input.owner, producer);
    producer.consumers.push_back(&input);
    input.source_op = &producer;
    input.source = source.port;
    if (source.port->described) describe_input(input, source.port->desc);
  }

  const graph::Graph& source_;
  std::shared_ptr<GraphState> state_ = std::make_shared<GraphState>();
  std::unordered_map<std::string, Endpoint> values_;
  std::unordered_map<const graph::Node*, GraphNode*> operators_;
  std::unordered_map<std::string, GraphNode*> operators_by_name_;  // By the name in `source_`.
  std::vector<std::pair<Endpoint, std::string>> links_;
  std::unordered_map<std::string, int64_t> suffixes_;
  int64_t data_count_ = 0;
};

}  // namespace

std::shared_ptr<GraphState> to_client(const graph::Graph& graph) { return Importer(graph).run(); }

}  // namespace foothill::api

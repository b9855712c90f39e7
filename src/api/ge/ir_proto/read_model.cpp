#include <algorithm>
#include <charconv>
#include <unordered_map>

#include "api/ge/ir_proto/values.h"
#include "graph/operator_factory.h"
#include "import/wire.h"

namespace foothill::api::ir_proto {
namespace {

// The subgraphs that no node has taken yet, by name.
using Subgraphs = std::unordered_map<std::string_view, std::string_view>;

std::shared_ptr<GraphState> read_graph(std::string_view graph_def, Subgraphs& subgraphs, int depth);

// "node:1" is an output, and "node:-1" stands for a control edge.
struct Reference {
  std::string_view node;
  int64_t output = 0;

  explicit Reference(std::string_view text) : node(text.substr(0, text.rfind(':'))) {
    const char* const end = text.data() + text.size();
    if (node.size() + 1 >= text.size() ||
        std::from_chars(&text[node.size() + 1], end, output).ptr != end || output < -1) {
      fail_damaged(format("{} does not have the form node:index", quote(text)));
    }
  }
};

bool is_control(std::string_view input) { return input.ends_with(":-1"); }

// Null if the prototype has no such port. An element of a dynamic port is made here.
Port* find_port(Ports& ports, std::string_view name, size_t position) {
  if (name.empty()) return position < ports.size() ? ports.all()[position].get() : nullptr;
  for (const Ports::Declaration& declaration : ports.declarations()) {
    if (!declaration.dynamic && declaration.name == name) return declaration.ports[0];
  }
  for (const Ports::Declaration& declaration : ports.declarations()) {
    const size_t count = declaration.ports.size();
    if (!declaration.dynamic || name != format("{}{}", declaration.name, count)) continue;
    ports.declare_dynamic(declaration.name, count + 1, std::min(position, ports.size()));
    return declaration.ports.back();
  }
  return nullptr;
}

// A prototype's way of saying that there is no value.
bool is_placeholder(const ge::AttrValue& value) {
  const auto& held = Access::state(value)->value;
  const auto* const type = std::get_if<ge::DataType>(&held);
  const auto* const tensor = std::get_if<ge::Tensor>(&held);
  return (type != nullptr && *type == ge::DT_UNDEFINED) ||
         (tensor != nullptr && tensor->GetSize() == 0 && tensor->GetShapeDimNum() == 0);
}

class GraphReader {
 public:
  GraphReader(Subgraphs& subgraphs, int depth) : subgraphs_(subgraphs), depth_(depth) {}

  std::shared_ptr<GraphState> run(std::string_view graph_def) {
    graph_->name = field_of(graph_def, GraphDef::kName);
    Views outputs = read_views(graph_def, GraphDef::kOutput);
    std::optional<std::string_view> net_output;
    for (const std::string_view op_def : read_views(graph_def, GraphDef::kOp)) {
      const std::string_view type = field_of(op_def, OpDef::kType);
      if (type.empty() || std::ranges::any_of(type, [](uint8_t c) { return c < ' '; })) {
        fail_damaged(format("{} is not the type of an operator", quote(type)));
      }
      if (type == kNetOutput) {
        net_output = op_def;
      } else {
        at(op_def, [&] { add(op_def); });
      }
    }
    for (const Loaded& node : nodes_) at(node.op_def, [&] { link(node); });
    if (net_output) {
      outputs = read_views(*net_output, OpDef::kInput);
      std::erase_if(outputs, is_control);
      graph_->has_targets = outputs.empty();
    }
    for (const std::string_view output : outputs) graph_->outputs.push_back(source_of(output));
    graph_->collected = !nodes_.empty();
    return graph_;
  }

 private:
  struct Loaded {
    std::string_view op_def;
    GraphNode* node;
    // By position in the file. Null where the prototype has no such port.
    std::vector<Port*> inputs;
    std::vector<Port*> outputs;
  };

  template <typename Body>
  static void at(std::string_view op_def, Body body) {
    try {
      body();
    } catch (Error& error) {
      error.add_place(graph::describe({.name = std::string(field_of(op_def, OpDef::kName)),
                                       .type = std::string(field_of(op_def, OpDef::kType))}));
      throw;
    }
  }

  // An unknown operator is kept, to be edited away or else reported with all the others.
  void add(std::string_view op_def) {
    const std::string name(field_of(op_def, OpDef::kName));
    const std::string type(field_of(op_def, OpDef::kType));
    if (name.empty()) fail_damaged("a node has no name");
    const bool is_known = ge::OperatorFactory::IsExistOp(type);
    const ge::Operator handle =
        is_known ? ge::OperatorFactory::CreateOperator(name, type) : ge::Operator(name, type);
    OperatorState& op = state_of(handle);
    positions_[field_of(op_def, OpDef::kName)] = nodes_.size();
    nodes_.push_back({op_def, &add_node(*graph_, share(op)),
                      read_ports(op.inputs, read_views(op_def, OpDef::kInputDesc), is_known),
                      read_ports(op.outputs, read_views(op_def, OpDef::kOutputDesc), is_known)});
    graph_->added_ops.emplace(name, handle);
    read_attributes(op, op_def);
    read_subgraphs(op, read_views(op_def, OpDef::kSubgraphName));
  }

  static std::vector<Port*> read_ports(Ports& ports, const Views& descriptors, bool is_known) {
    std::vector<Port*> found;
    for (const std::string_view descriptor : descriptors) {
      const std::string_view name = field_of(descriptor, TensorDescriptor::kName);
      if (!is_known) {
        ports.declare(name.empty() ? format("port{}", found.size()) : name, /*optional=*/true);
      }
      found.push_back(find_port(ports, name, found.size()));
    }
    return found;
  }

  static void read_attributes(OperatorState& op, std::string_view op_def) {
    for (const std::string_view entry : read_views(op_def, OpDef::kAttr)) {
      const ge::AttrValue value = read_attribute(field_of(entry, MapEntry::kValue));
      if (value.IsEmpty()) continue;
      AttrSlot& slot = op.attributes[std::string(field_of(entry, MapEntry::kKey))];
      if (slot.declared && is_placeholder(value)) continue;
      slot.value = value;
      slot.declared = slot.declared || !read_ints(entry, kIsDeclared).empty();
      slot.set = true;
    }
  }

  // They come in the order declared, and a dynamic slot takes all that are left.
  void read_subgraphs(OperatorState& op, const Views& names) {
    size_t next_slot = 0;
    for (const std::string_view name : names) {
      if (next_slot == op.subgraphs.size()) op.subgraphs.push_back({"subgraph", /*dynamic=*/true});
      SubgraphSlot& slot = op.subgraphs[next_slot];
      if (slot.dynamic) slot.instances.emplace_back();
      if (!slot.dynamic) ++next_slot;
      if (name.empty()) continue;
      const auto taken = subgraphs_.extract(name);
      if (taken.empty()) {
        fail_damaged(format("the subgraph {} is missing, or is used twice", quote(name)));
      }
      slot.instances.back().graph = read_graph(taken.mapped(), subgraphs_, depth_ + 1);
    }
  }

  const Loaded& node_named(std::string_view name) const {
    const auto found = positions_.find(name);
    if (found == positions_.end()) fail_damaged(format("there is no node {}", quote(name)));
    return nodes_[found->second];
  }

  Endpoint source_of(std::string_view text) const {
    const Reference reference(text);
    const Loaded& source = node_named(reference.node);
    const bool is_listed = reference.output >= 0 && reference.output < std::ssize(source.outputs);
    if (!is_listed || source.outputs[reference.output] == nullptr) {
      fail(format("{} has no output {} with a name from its prototype", describe(*source.node->op),
                  reference.output),
           "give its outputs the names that `foothill ops` lists");
    }
    return {source.node, source.outputs[reference.output]};
  }

  // Both the graph's edges and the operators' links, so that SetInputs can collect them again.
  void link(const Loaded& target) const {
    auto op = Access::wrap<ge::Operator>(target.node->op);
    const Views descriptors = read_views(target.op_def, OpDef::kInputDesc);
    size_t position = 0;
    for (const std::string_view text : read_views(target.op_def, OpDef::kInput)) {
      if (is_control(text)) {
        GraphNode& before = *node_named(Reference(text).node).node;
        op.AddControlInput(Access::wrap<ge::Operator>(before.op));
        connect_control(before, *target.node);
      } else if (++position; !text.empty()) {
        const Port& input = input_at(target, descriptors, position - 1);
        const Endpoint source = source_of(text);
        op.SetInput(static_cast<uint32_t>(input.position),
                    Access::wrap<ge::Operator>(source.node->op),
                    static_cast<uint32_t>(source.port->position));
        connect(source, {target.node, &input});
      }
    }
    describe_ports(target.inputs, descriptors);
    describe_ports(target.outputs, read_views(target.op_def, OpDef::kOutputDesc));
  }

  static const Port& input_at(const Loaded& target, const Views& descriptors, size_t position) {
    if (position >= target.inputs.size()) fail_damaged("an input has no description");
    const Port* const input = target.inputs[position];
    if (input == nullptr || target.node->sources.contains(input)) {
      fail_unsupported(format("the input {} is not in its prototype, or is linked twice",
                              quote(field_of(descriptors[position], TensorDescriptor::kName))),
                       "give its inputs the names that `foothill ops` lists");
    }
    return *input;
  }

  static void describe_ports(const std::vector<Port*>& ports, const Views& descriptors) {
    for (size_t i = 0; i < ports.size(); ++i) {
      if (ports[i] == nullptr) continue;
      const ge::TensorDesc desc = read_desc(descriptors[i]);
      ports[i]->described = desc.GetDataType() != ge::DT_UNDEFINED ||
                            find_field(descriptors[i], TensorDescriptor::kLayout);
      ports[i]->desc = ports[i]->described ? desc : ge::TensorDesc();
    }
  }

  Subgraphs& subgraphs_;
  int depth_;
  std::shared_ptr<GraphState> graph_ = std::make_shared<GraphState>();
  std::vector<Loaded> nodes_;
  std::unordered_map<std::string_view, size_t> positions_;
};

std::shared_ptr<GraphState> read_graph(std::string_view graph_def, Subgraphs& subgraphs,
                                       int depth) {
  check_nesting(depth);
  return GraphReader(subgraphs, depth).run(graph_def);
}

}  // namespace

std::shared_ptr<GraphState> read_model(std::string_view bytes) {
  const Views graphs = read_views(bytes, ModelDef::kGraph);
  if (graphs.empty() || !find_field(graphs[0], GraphDef::kOp)) {
    fail("there is no graph of GE operators in it",
         "give a ModelDef of ge_ir.proto, or what Graph::SaveToFile wrote");
  }
  Subgraphs subgraphs;
  for (size_t i = 1; i < graphs.size(); ++i) {
    subgraphs[field_of(graphs[i], GraphDef::kName)] = graphs[i];
  }
  return read_graph(graphs[0], subgraphs, 0);
}

}  // namespace foothill::api::ir_proto

#include "api/ge/graph_tools.h"

#include <algorithm>
#include <set>

#include "api/messages.h"
#include "api/option_values.h"
#include "api/prototypes.h"
#include "graph/ge_formats.h"
#include "graph/ge_types.h"
#include "graph/operator_factory.h"

namespace foothill::api {
namespace {

struct ToText {
  template <typename Number>
  std::string operator()(Number value) const {
    return format("{}", value);
  }
  std::string operator()(const ge::AscendString& text) const { return quote(view(text)); }
  std::string operator()(ge::DataType type) const {
    const std::optional<DType> dtype = graph::dtype_from_ge(type);
    return dtype ? format("{}", *dtype) : format("type{}", static_cast<int>(type));
  }
  std::string operator()(const ge::TensorDesc& desc) const {
    const std::string_view layout = graph::format_name(desc.GetFormat());
    return format("{}{}{}", (*this)(desc.GetDataType()), state_of(desc).dims,
                  layout == graph::kPlainFormat ? "" : format(" {}", layout));
  }
  std::string operator()(const ge::Tensor& tensor) const { return (*this)(tensor.GetTensorDesc()); }
  std::string operator()(const std::vector<uint8_t>& bytes) const {
    return format("{} bytes", bytes.size());
  }
  std::string operator()(const ge::NamedAttrs& group) const { return quote(group.GetName()); }
  template <typename T>
  std::string operator()(const std::vector<T>& values) const {
    graph::Strings items;
    for (const T& value : values) items.push_back((*this)(value));
    return format("{}", items);
  }
};

std::string output_text(const Endpoint& output) {
  return format("{}:{}", quote(output.node->op->name), output.port->name);
}

void append_graph(const GraphState& graph, int depth, std::string& text) {
  check_nesting(depth);
  const std::string indent(static_cast<size_t>(depth) * 4, ' ');
  const auto line = [&](const std::string& content) { text += indent + content + "\n"; };
  const auto desc_text = [](const Port& port) {
    return port.described ? ": " + ToText()(port.desc) : "";
  };
  line(format("graph {}", quote(graph.name)));
  for (const GraphNode& node : graph.nodes) {
    if (node.removed) continue;
    line("  " + describe(*node.op));
    for (const auto& port : node.op->inputs.all()) {
      const auto source = node.sources.find(port.get());
      line(format("    input {}{}", port->name,
                  source == node.sources.end() ? desc_text(*port)
                                               : " from " + output_text(source->second)));
    }
    for (const GraphNode* const before : node.control_inputs) {
      line("    after " + quote(before->op->name));
    }
    for (const auto& port : node.op->outputs.all()) {
      line(format("    output {}{}", port->name, desc_text(*port)));
    }
    for (const auto& [name, slot] : node.op->attributes) {
      if (slot.value.IsEmpty()) continue;
      line(format("    attribute {} = {}", quote(name),
                  std::visit(ToText(), Access::state(slot.value)->value)));
    }
    for (const auto& subgraph : subgraphs_of(node)) append_graph(*subgraph, depth + 1, text);
  }
  for (const Endpoint& output : graph.outputs) line("  result " + output_text(output));
}

// The first dynamic port takes whatever the others leave of `count`.
void fill_dynamic_port(Ports& ports, size_t count) {
  const auto& declarations = ports.declarations();
  const auto dynamic = std::ranges::find(declarations, true, &Ports::Declaration::dynamic);
  if (dynamic == declarations.end() || count <= ports.size()) return;
  ports.declare_dynamic(std::string(dynamic->name), count - ports.size(),
                        dynamic - declarations.begin());
}

std::set<std::string> read_list(const std::string& path) {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  const Buffer file = read_file(path);
  std::string_view text(reinterpret_cast<const char*>(file.data.get()), file.size);
  if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  std::set<std::string> items;
  while (!text.empty()) {
    const size_t end = std::min(text.find_first_of(";\r\n"), text.size() - 1) + 1;
    const std::string_view item = text.substr(0, end);
    items.emplace(strip(item.substr(0, item.find(';'))));
    text.remove_prefix(end);
  }
  items.erase("");
  return items;
}

}  // namespace

std::string graph_text(const GraphState& graph) {
  std::string text;
  append_graph(graph, 0, text);
  return text;
}

ge::Graph graph_of_one_operator(const ge::AscendString& type,
                                const std::vector<ge::TensorDesc>& inputs,
                                const std::vector<ge::TensorDesc>& outputs) {
  ge::Operator handle = ge::OperatorFactory::CreateOperator(type, type);
  OperatorState& op = state_of(handle);
  fill_dynamic_port(op.inputs, inputs.size());
  fill_dynamic_port(op.outputs, outputs.size());
  std::vector<ge::Operator> roots;
  for (uint32_t i = 0; i < inputs.size(); ++i) {
    Port& input = op.inputs.at(i);
    if (inputs[i].GetDataType() == ge::DT_UNDEFINED) continue;
    ge::Operator data = ge::OperatorFactory::CreateOperator(input.name, std::string(kDataOp));
    data.SetAttr("index", roots.size());
    data.UpdateInputDesc(0U, inputs[i]);
    data.UpdateOutputDesc(0U, inputs[i]);
    handle.SetInput(i, roots.emplace_back(data), 0U);
    describe_input(input, inputs[i]);
  }
  for (uint32_t i = 0; i < outputs.size(); ++i) describe_output(op.outputs.at(i), outputs[i]);
  if (roots.empty()) roots.push_back(handle);
  ge::Graph graph(type);
  collect(state_of(graph), roots);
  graph.SetOutputs({handle}).AddOp(handle);
  return graph;
}

void annotate_listed_nodes(const ge::Graph& graph, const std::string& path,
                           const std::string& attribute, const ge::AttrValue& value) {
  const std::string& graph_name = state_of(graph).name;
  const std::set<std::string> listed = read_list(path);
  std::set<std::string> unused = listed;
  for (const ge::GNode& node : graph.GetAllNodes()) {
    const OperatorState& op = *state_of(node).op;
    for (const std::string& item : {op.name, "OpType::" + op.type}) {
      if (listed.contains(item)) node.SetAttr(attribute, value);
      unused.erase(item);
    }
  }
  for (const std::string& item : unused) {
    warn(format("{} lists {}, which is not in graph {}", quote(path), quote(item),
                quote(graph_name)));
  }
}

}  // namespace foothill::api

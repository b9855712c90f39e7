// From the client's graph to the engine's. Types and shapes are read only from Data nodes and
// Variables: clients fill the other descriptions with placeholders, and the engine works them out.
#include <algorithm>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "api/ge/callbacks.h"
#include "api/ge/graph_state.h"
#include "api/prototypes.h"
#include "graph/file_constant.h"
#include "graph/ge_formats.h"

namespace foothill::api {
namespace {

using Nodes = std::vector<GraphNode*>;
// From a parsed subgraph's name for an outer value to the name that the value has now.
using Captures = std::map<std::string, std::string>;

graph::Graph convert_graph(GraphState& graph, const Captures& captures, int depth);

constexpr std::string_view kVariableOp = "Variable";

bool is_data(const OperatorState& op) { return is_data_op(op.type); }
bool is_data(const GraphNode& node) { return is_data(*node.op); }

// By `index` if those are exactly 0 to n-1. Many clients leave them all at 0. A subgraph need not
// have a Data for every value that it is given, so its list may have gaps, which are null.
Nodes ordered_data_nodes(const Nodes& nodes, bool is_subgraph) {
  constexpr int64_t kMostSubgraphInputs = int64_t{1} << 20;
  Nodes data;
  std::ranges::copy_if(nodes, std::back_inserter(data), [](auto* node) { return is_data(*node); });
  Nodes by_index(data.size());
  for (GraphNode* const node : data) {
    const auto found = node->op->attributes.find("index");
    if (found == node->op->attributes.end() || found->second.value.IsEmpty()) return data;
    const auto* const index = std::get_if<int64_t>(&Access::state(found->second.value)->value);
    const int64_t limit = is_subgraph ? kMostSubgraphInputs : std::ssize(data);
    if (index == nullptr || *index < 0 || *index >= limit) return data;
    by_index.resize(std::max<size_t>(by_index.size(), *index + 1));
    if (by_index[*index] != nullptr) return data;
    by_index[*index] = node;
  }
  return by_index;
}

// The parser's input, changed by whichever description the client has changed.
graph::Input parsed_input(const OperatorState& op, graph::Input input) {
  const DescState original = state_of(to_desc(input.spec));
  for (const Ports* const ports : {&op.inputs, &op.outputs}) {
    ge::TensorDesc desc = ports->at(0).desc;
    const bool same_type = desc.GetDataType() == original.type;
    if (same_type) desc.SetDataType(ge::DT_FLOAT);  // GE may have no number for the real one.
    graph::TensorSpec spec = to_spec(desc);
    if (same_type) spec.dtype = input.spec.dtype;
    const auto& old_dims = input.spec.dims;
    const bool same_rank = spec.dims && old_dims && spec.dims->size() == old_dims->size();
    for (size_t axis = 0; same_rank && axis < old_dims->size(); ++axis) {
      graph::DimSpec& dim = (*spec.dims)[axis];
      if (dim.size == graph::kUnknownSize) dim.name = (*old_dims)[axis].name;
    }
    if (spec == input.spec) continue;
    input.spec = std::move(spec);
    if (!same_type) input.default_value = {};
    break;
  }
  return input;
}

graph::Input declared_input(const GraphNode& node) {
  if (!node.sources.empty()) {
    fail("a Data node is fed by the caller, but its input is linked", "remove the link");
  }
  if (node.op->parsed) return parsed_input(*node.op, node.op->parsed->input);
  for (const Ports* const ports : {&node.op->inputs, &node.op->outputs}) {
    if (ports->size() > 0 && ports->at(0).described) return {.spec = to_spec(ports->at(0).desc)};
  }
  return {};  // An unknown rank: the first run decides.
}

std::string_view format_of(const ge::TensorDesc& desc) {
  const std::string_view name = graph::format_name(desc.GetFormat());
  return name != graph::kPlainFormat ? name : graph::format_name(desc.GetOriginFormat());
}

// Clients may describe a Data or a Variable at its input, and a constant in its value.
std::string_view output_format(const Port& output) {
  const OperatorState& op = *output.owner;
  if (const std::string_view own = format_of(output.desc); own != graph::kPlainFormat) return own;
  if ((is_data(op) || op.type == kVariableOp) && op.inputs.size() > 0) {
    return format_of(op.inputs.at(0).desc);
  }
  const auto value = op.attributes.find("value");
  if (op.inputs.size() > 0 || value == op.attributes.end() || value->second.value.IsEmpty()) {
    return graph::kPlainFormat;
  }
  const auto* const tensor = std::get_if<ge::Tensor>(&Access::state(value->second.value)->value);
  return tensor != nullptr ? format_of(tensor->GetTensorDesc()) : graph::kPlainFormat;
}

void convert_formats(const GraphNode& node, graph::Node& result) {
  for (const auto& [port, source] : node.sources) {
    std::string_view name = format_of(port->desc);
    if (name == graph::kPlainFormat) name = output_format(*source.port);
    if (name != graph::kPlainFormat) result.input_formats.emplace(port->name, name);
  }
  for (const auto& port : node.op->outputs.all()) {
    const std::string_view name = output_format(*port);
    if (name != graph::kPlainFormat) result.output_formats.emplace(port->name, name);
  }
}

std::optional<graph::TensorSpec> declared_variable(const OperatorState& op) {
  for (const Ports* const ports : {&op.outputs, &op.inputs}) {
    if (ports->size() > 0 && ports->at(0).described) return to_spec(ports->at(0).desc);
  }
  return std::nullopt;
}

const graph::AttrDef* find_attribute(const graph::OpDef* def, const std::string& name) {
  if (def == nullptr) return nullptr;
  const auto found = std::ranges::find(def->attributes, name, &graph::AttrDef::name);
  return found == def->attributes.end() ? nullptr : &*found;
}

// Whether the prototype's default says anything that the engine's own default does not.
bool default_matters(const ge::AttrValue& value, const graph::AttrDef* def) {
  // A newer prototype may have more attributes, whose defaults keep the older behaviour.
  if (def == nullptr) return false;
  const auto& held = Access::state(value)->value;
  if (const auto* const tensor = std::get_if<ge::Tensor>(&held))
    return tensor->GetData() != nullptr;
  const auto* const type = std::get_if<ge::DataType>(&held);
  if (type != nullptr && *type == ge::DT_UNDEFINED) return false;
  // Prototypes hold floats, and the engine may have the same number more exactly.
  const auto* const given = std::get_if<double>(&held);
  const auto* const own = def->has_default ? std::get_if<double>(&def->value) : nullptr;
  return given == nullptr || own == nullptr || *given != static_cast<float>(*own);
}

graph::Attributes convert_attributes(const OperatorState& op, const Captures& captures, int depth) {
  // A parsed node has a slot for each attribute, and its defaults are the engine's own.
  const graph::OpDefPtr def = op.parsed ? nullptr : graph::find_op(graph::kGeDomain, op.type);
  graph::Attributes attributes = op.parsed ? op.parsed->hidden_attributes : graph::Attributes();
  std::string place;
  try {
    for (const auto& [name, slot] : op.attributes) {
      if (slot.value.IsEmpty()) continue;
      const graph::AttrDef* const known = find_attribute(def.get(), name);
      if (slot.set ? known != nullptr || slot.declared : default_matters(slot.value, known)) {
        place = format("attribute {}", quote(name));
        attributes[name] = to_engine(slot.value);
      }
    }
    for (const SubgraphSlot& slot : op.subgraphs) {
      for (size_t i = 0; i < slot.instances.size(); ++i) {
        place = format("subgraph {}", quote(slot.instance_name(i)));
        if (slot.instances[i].graph == nullptr) {
          fail("it has not been built", "set its subgraph builder before calling SetInputs");
        }
        attributes[slot.instance_name(i)] = std::make_shared<const graph::Graph>(
            convert_graph(*slot.instances[i].graph, captures, depth + 1));
      }
    }
  } catch (Error& error) {
    error.add_place(place);
    throw;
  }
  return attributes;
}

class Converter {
 public:
  Converter(GraphState& source, const Captures& captures, int depth)
      : source_(source), captures_(captures), depth_(depth) {
    for (GraphNode& node : source.nodes) {
      if (!node.removed) nodes_.push_back(&node);
    }
    name_values();
  }

  graph::Graph run() const {
    for (GraphNode* const node : nodes_) {
      if (node->op->mistake) throw Error(*node->op->mistake);
    }
    graph::Graph result{.name = source_.name};
    for (GraphNode* const node : ordered_data_nodes(nodes_, depth_ > 0 && !is_parsed())) {
      if (node == nullptr) {
        result.inputs.push_back({.name = format("unused input {}", result.inputs.size())});
        continue;
      }
      if (captured_value(*node) != nullptr) continue;
      at(*node, [&] { result.inputs.push_back(declared_input(*node)); });
      result.inputs.back().name = data_names_.at(node);
      result.inputs.back().is_reference = depth_ == 0 && node->op->type == kRefDataOp;
    }
    for (GraphNode* const node : nodes_) {
      if (!is_data(*node)) at(*node, [&] { result.nodes.push_back(convert(*node)); });
    }
    // After the nodes, because a bad link is the usual reason that an output is missing.
    if (source_.outputs_mistake) throw Error(*source_.outputs_mistake);
    if (source_.targets_mistake) throw Error(*source_.targets_mistake);
    for (const Endpoint& output : outputs()) {
      if (output.node->removed) {
        fail_at(*output.node->op, "it is an output of the graph, but it was removed",
                "call SetOutputs again");
      }
      result.outputs.push_back({output_name(output, result.outputs.size()), value_name(output)});
    }
    return result;
  }

 private:
  template <typename Body>
  static void at(const GraphNode& node, Body body) {
    try {
      body();
    } catch (Error& error) {
      error.add_place(describe(*node.op));
      throw;
    }
  }

  bool is_parsed() const {
    return std::ranges::any_of(nodes_, [](auto* node) { return node->op->parsed.has_value(); });
  }

  static std::string port_name(const Endpoint& output) {
    return format("{}:{}", output.node->op->name, output.port->position);
  }

  // Empty unless a parser named the value.
  static std::string parsed_name(const Endpoint& output) {
    const std::optional<Parsed>& parsed = output.node->op->parsed;
    const size_t position = output.port->position;
    return parsed && position < parsed->values.size() ? parsed->values[position] : "";
  }

  std::string output_name(const Endpoint& output, size_t position) const {
    if (position < source_.output_names.size()) return source_.output_names[position];
    const std::string name = parsed_name(output);
    return name.empty() ? port_name(output) : name;
  }

  const std::string* captured_value(const GraphNode& node) const {
    const std::optional<Parsed>& parsed = node.op->parsed;
    if (!parsed || !parsed->is_captured) return nullptr;
    const auto found = captures_.find(parsed->input.name);
    return found == captures_.end() ? nullptr : &found->second;
  }

  // An input's value has the Data node's own name, which is what options and callers use. A parsed
  // value keeps its name, and stays nameless while nothing wants it: operators can tell.
  void name_values() {
    std::unordered_set<std::string> used;
    for (const auto& [inner, outer] : captures_) used.insert(outer);
    const auto fresh = [&](std::string name) {
      while (!used.insert(name).second) name += '\'';
      return name;
    };
    std::unordered_set<const Port*> wanted;
    for (const Endpoint& output : outputs()) wanted.insert(output.port);
    for (const GraphNode* const node : nodes_) {
      for (const auto& [port, source] : node->sources) wanted.insert(source.port);
      if (!is_data(*node)) continue;
      const std::string* const captured = captured_value(*node);
      data_names_[node] = captured != nullptr ? *captured : fresh(node->op->name);
    }
    for (GraphNode* const node : nodes_) {
      if (is_data(*node)) continue;
      for (const auto& port : node->op->outputs.all()) {
        std::string name = parsed_name({node, port.get()});
        if (name.empty() && (!node->op->parsed || wanted.contains(port.get()))) {
          name = port_name({node, port.get()});
        }
        value_names_[port.get()] = name.empty() ? name : fresh(name);
      }
    }
  }

  const std::string& value_name(const Endpoint& output) const {
    return is_data(*output.node) ? data_names_.at(output.node) : value_names_.at(output.port);
  }

  // Empty for an optional input that is absent.
  std::string argument(const GraphNode& node, const Ports::Declaration& input,
                       const Port& port) const {
    if (const auto found = node.sources.find(&port); found != node.sources.end()) {
      return value_name(found->second);
    }
    if (port.link_problem) throw Error(ErrorKind::kInvalid, *port.link_problem);
    if (input.optional || node.op->type == kVariableOp) return {};
    fail(format("input {} is not connected", quote(port.name)),
         node.op->parsed ? "give it an edge with AddDataEdge"
                         : format("link it with set_{}input_{} before calling SetInputs",
                                  input.dynamic ? "dynamic_" : "", input.name));
  }

  graph::Node convert(GraphNode& node) const {
    const OperatorState& op = *node.op;
    graph::Node result{.name = op.name, .type = op.type};
    if (op.parsed) {
      result.domain = op.parsed->domain;
      result.version = op.parsed->version;
    }
    const bool by_position = result.domain != graph::kGeDomain;
    Captures captures;
    for (const Ports::Declaration& input : op.inputs.declarations()) {
      for (const Port* const port : input.ports) {
        std::string value = argument(node, input, *port);
        if (op.parsed && input.name == kCapturedPort) {
          captures.emplace(op.parsed->captures.at(captures.size()), std::move(value));
        } else if (by_position || !value.empty()) {
          result.inputs.push_back({by_position ? "" : input.name, std::move(value)});
        }
      }
    }
    while (!result.inputs.empty() && result.inputs.back().value.empty()) result.inputs.pop_back();
    // The engine counts outputs in the order declared. GE puts dynamic ones where they were
    // created.
    for (const Ports::Declaration& output : op.outputs.declarations()) {
      for (const Port* const port : output.ports) {
        result.outputs.push_back(value_name({&node, port}));
      }
    }
    result.attributes = convert_attributes(op, captures, depth_);
    if (const auto body = result.attributes.extract(std::string(kBodyAttribute));
        body && op.parsed) {
      result.body = std::get<graph::GraphPtr>(body.mapped());
    }
    if (!by_position) convert_formats(node, result);
    if (op.type == kVariableOp) result.declared = declared_variable(op);
    if (op.type == "TransData" && op.outputs.size() > 0 && op.outputs.at(0).described) {
      result.declared = to_spec(op.outputs.at(0).desc);  // It says how much of src is padding.
    }
    for (const GraphNode* const before : node.control_inputs) {
      if (!is_data(*before)) result.control_inputs.push_back(before->op->name);
    }
    graph::read_file_constant(result);
    return result;
  }

  std::vector<Endpoint> outputs() const {
    if (!source_.outputs.empty()) return source_.outputs;
    std::vector<Endpoint> ends;
    for (const GraphNode* const node : nodes_) {
      if (node->op->type != "NetOutput") continue;
      for (const auto& port : node->op->inputs.all()) {
        if (node->sources.contains(port.get())) ends.push_back(node->sources.at(port.get()));
      }
    }
    if (!ends.empty() || source_.has_targets) return ends;
    for (GraphNode* const node : nodes_) {
      if (!node->consumers.empty() || !node->control_outputs.empty() || node->sources.empty()) {
        continue;
      }
      for (const auto& port : node->op->outputs.all()) {
        ends.push_back({node, port.get()});
      }
    }
    return ends;
  }

  GraphState& source_;
  const Captures& captures_;
  int depth_;
  Nodes nodes_;
  std::unordered_map<const GraphNode*, std::string> data_names_;
  std::unordered_map<const Port*, std::string> value_names_;
};

graph::Graph convert_graph(GraphState& graph, const Captures& captures, int depth) {
  check_nesting(depth);
  if (graph.inputs_mistake) throw Error(*graph.inputs_mistake);
  if (!graph.collected) {
    fail(format("graph {} has no nodes", quote(graph.name)),
         "link its operators, and then call SetInputs and SetOutputs");
  }
  return Converter(graph, captures, depth).run();
}

}  // namespace

graph::Graph to_engine(GraphState& graph) { return convert_graph(graph, {}, 0); }

}  // namespace foothill::api

#include "import/tensorflow/model.h"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "import/tensorflow/operators.h"
#include "import/wire.h"

namespace foothill::tensorflow {
namespace {

constexpr std::string_view kFramework = "tensorflow";
// Up to this version of the format, a placeholder with no dimensions has an unknown rank.
constexpr int64_t kLastWithoutScalarPlaceholders = 21;

std::string_view attribute_of(const NodeDef& node, std::string_view name) {
  const auto found = node.attributes.find(name);
  if (found == node.attributes.end()) fail_damaged(format("the attribute {} is missing", name));
  return found->second;
}

class Importer {
 public:
  explicit Importer(GraphDef source) : source_(std::move(source)) {}

  graph::Graph run() {
    index_nodes();
    for (const NodeDef& node : source_.nodes) {
      try {
        add(node);
      } catch (Error& error) {
        error.add_place(graph::describe({.name = node.name, .type = node.op}));
        throw;
      }
    }
    drop_unused_strings();
    drop_idle_control_inputs();
    if (graph_.outputs.empty()) {
      fail("the graph computes nothing", "freeze it again, naming its output nodes");
    }
    return std::move(graph_);
  }

 private:
  struct Uses {
    bool is_used = false;
    size_t outputs = 1;
  };

  void index_nodes() {
    for (const NodeDef& node : source_.nodes) {
      if (!names_.reserve(node.name)) fail_damaged(format("two nodes are {}", quote(node.name)));
      uses_[node.name];
    }
    for (const NodeDef& node : source_.nodes) {
      for (const graph::Strings* const inputs : {&node.inputs, &node.control_inputs}) {
        for (const std::string& input : *inputs) note_use(node, input);
      }
    }
  }

  void note_use(const NodeDef& user, std::string_view input) {
    const auto [name, position] = split_input(input);
    const auto found = uses_.find(name);
    if (found == uses_.end()) {
      fail_damaged(format("node {} uses {}, which is missing", quote(user.name), quote(name)));
    }
    found->second = {true, std::max(found->second.outputs, position + 1)};
  }

  void add(const NodeDef& node) {
    const Uses& uses = uses_.at(node.name);
    // Freezing leaves these behind when it turns a loop into Switch and Merge.
    if (!uses.is_used && node.name.starts_with("unused_control_flow_input")) return;
    const size_t first = graph_.nodes.size();
    NodeWriter writer(graph_, names_, node.name);
    size_t results = node.op == "Const" ? 0 : 1;
    try {
      results = write(node, writer);
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::kUnsupported) throw;
      const std::string& reason = error.problem().cause;
      writer.give_up(kFramework, reason.empty() ? node.op : format("{} {}", node.op, reason),
                     node.inputs, output_values(node, uses.outputs));
    }
    for (size_t i = first; i < graph_.nodes.size(); ++i) {
      graph_.nodes[i].control_inputs = node.control_inputs;
    }
    if (uses.is_used) return;
    const graph::Strings values = output_values(node, results);
    for (size_t i = 0; i < values.size(); ++i) {
      graph_.outputs.push_back({format("{}:{}", node.name, i), values[i]});
    }
  }

  size_t write(const NodeDef& node, NodeWriter& writer) {
    if (node.op == "Placeholder" || node.op == "PlaceholderV2") {
      graph_.inputs.push_back({node.name, placeholder_spec(node)});
    } else if (node.op != "Const") {
      return write_operator(node, writer);
    } else if (Tensor value = read_tensor_attribute(attribute_of(node, "value"), budget_);
               node.control_inputs.empty()) {
      graph_.constants.push_back({node.name, std::move(value)});
    } else {
      // Only its control input says which branch of a condition it is in.
      writer.finish("Const", {}, {{"value", std::move(value)}}, {node.name});
    }
    return 0;
  }

  graph::TensorSpec placeholder_spec(const NodeDef& node) const {
    const graph::Attribute type = read_attribute(attribute_of(node, "dtype"));
    if (!std::holds_alternative<DType>(type)) fail_damaged("dtype is not a type");
    const auto shape = node.attributes.find("shape");
    Ints sizes = shape == node.attributes.end() ? Ints{-2} : read_shape_attribute(shape->second);
    if (sizes.empty() && source_.producer <= kLastWithoutScalarPlaceholders) sizes = {-2};
    return graph::TensorSpec::from_sizes(std::get<DType>(type), sizes);
  }

  // The messages of assertions.
  void drop_unused_strings() {
    std::unordered_set<std::string> used;
    for (const graph::Node& node : graph_.nodes) {
      for (const graph::Argument& argument : node.inputs) used.insert(argument.value);
    }
    std::erase_if(graph_.nodes, [&](const graph::Node& node) {
      return node.domain == kFramework && node.type.starts_with("Const ") &&
             !used.contains(node.name);
    });
  }

  // Inputs and constants are there from the start, so there is no waiting for them.
  void drop_idle_control_inputs() {
    std::unordered_set<std::string_view> names;
    for (const graph::Node& node : graph_.nodes) names.insert(node.name);
    for (graph::Node& node : graph_.nodes) {
      std::erase_if(node.control_inputs, [&](const auto& name) { return !names.contains(name); });
    }
  }

  const GraphDef source_;
  graph::Graph graph_;
  FreshNames names_;
  std::unordered_map<std::string_view, Uses> uses_;
  size_t budget_ = kMaxRepeatedBytes;
};

}  // namespace

bool is_graph_def(std::string_view start) {
  // The first field of the graph, its length, and the first field of that: the node's name.
  constexpr char kFirstField = 0x0A;
  if (!start.starts_with(kFirstField)) return false;
  start.remove_prefix(1);
  const auto last = std::ranges::find_if(start, [](char c) { return (c & 0x80) == 0; });
  return start.end() - last > 1 && last[1] == kFirstField;
}

graph::Graph read_model(std::string_view bytes) { return Importer(read_graph_def(bytes)).run(); }

}  // namespace foothill::tensorflow

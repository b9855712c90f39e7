#include <algorithm>
#include <deque>
#include <set>

#include "api/ge/ir_proto/values.h"
#include "api/prototypes.h"

namespace foothill::api::ir_proto {
namespace {

using protozero::pbf_writer;

// A message's length must fit 31 bits. This leaves the rest of the graph 128 MiB.
constexpr size_t kMostTensorBytes = (size_t{1} << 31) - (size_t{1} << 27);

std::string reference(const Endpoint& output) {
  if (output.node->removed) {
    fail_at(*output.node->op, "it is an output of the graph, but it was removed",
            "call SetOutputs again");
  }
  return format("{}:{}", output.node->op->name, output.port->position);
}

void write_ports(pbf_writer& op, uint32_t field, const Ports& ports) {
  for (const auto& port : ports.all()) {
    if (port->link_problem) throw Error(ErrorKind::kInvalid, *port->link_problem);
    pbf_writer descriptor(op, field);
    descriptor.add_string(TensorDescriptor::kName, port->name);
    if (port->described) write_desc(descriptor, port->desc);
  }
}

class Writer {
 public:
  std::string run(const GraphState& main) {
    std::string bytes;
    pbf_writer model(bytes);
    model.add_string(ModelDef::kName, main.name);
    enqueue(main, 0);
    for (; !pending_.empty(); pending_.pop_front()) {
      pbf_writer graph(model, ModelDef::kGraph);
      write_graph(graph, pending_.front());
    }
    return bytes;
  }

 private:
  struct Pending {
    const GraphState& graph;
    std::string name;
    int depth;
  };

  // Gives the graph's name in the file, where no two may be the same.
  std::string enqueue(const GraphState& graph, int depth) {
    check_nesting(depth);
    std::string name = graph.name;
    while (!names_.insert(name).second) name += format("_{}", names_.size());
    pending_.push_back({graph, name, depth});
    return name;
  }

  void write_graph(pbf_writer& out, const Pending& pending) {
    const GraphState& graph = pending.graph;
    if (graph.inputs_mistake) throw Error(*graph.inputs_mistake);
    out.add_string(GraphDef::kName, pending.name);
    for (const GraphNode& node : graph.nodes) {
      if (node.removed) continue;
      if (node.op->mistake) throw Error(*node.op->mistake);
      try {
        pbf_writer op(out, GraphDef::kOp);
        write_op(op, node, pending.depth);
      } catch (Error& error) {
        error.add_place(describe(*node.op));
        throw;
      }
    }
    if (graph.outputs_mistake) throw Error(*graph.outputs_mistake);
    if (graph.targets_mistake) throw Error(*graph.targets_mistake);
    for (const Endpoint& output : graph.outputs)
      out.add_string(GraphDef::kOutput, reference(output));
    if (graph.has_targets && graph.outputs.empty()) {
      pbf_writer(out, GraphDef::kOp).add_string(OpDef::kType, std::string(kNetOutput));
    }
  }

  void write_op(pbf_writer& out, const GraphNode& node, int depth) {
    const OperatorState& op = *node.op;
    out.add_string(OpDef::kName, op.name);
    out.add_string(OpDef::kType, op.type);
    for (const auto& port : op.inputs.all()) {
      const auto source = node.sources.find(port.get());
      out.add_string(OpDef::kInput, source == node.sources.end() ? "" : reference(source->second));
    }
    for (const GraphNode* const before : node.control_inputs) {
      out.add_string(OpDef::kInput, before->op->name + ":-1");
    }
    const graph::OpDefPtr def = find_ge_prototype(op.type);
    for (const auto& [name, slot] : op.attributes) {
      if (slot.value.IsEmpty()) continue;
      count_tensors(*Access::state(slot.value));
      const bool is_foreign =
          def && std::ranges::count(def->attributes, name, &graph::AttrDef::name) == 0;
      write_attribute(out, OpDef::kAttr, name, slot.value, is_foreign && slot.declared && slot.set);
    }
    write_ports(out, OpDef::kInputDesc, op.inputs);
    write_ports(out, OpDef::kOutputDesc, op.outputs);
    for (const SubgraphSlot& slot : op.subgraphs) {
      for (const SubgraphSlot::Instance& instance : slot.instances) {
        out.add_string(OpDef::kSubgraphName,
                       instance.graph ? enqueue(*instance.graph, depth + 1) : "");
      }
    }
  }

  void count_tensors(const AttrState& attribute) {
    if (const auto* const tensor = std::get_if<ge::Tensor>(&attribute.value)) {
      tensor_bytes_ += tensor->GetSize();
    } else if (const auto* const list = std::get_if<std::vector<ge::Tensor>>(&attribute.value)) {
      for (const ge::Tensor& item : *list) tensor_bytes_ += item.GetSize();
    }
    if (tensor_bytes_ > kMostTensorBytes) {
      fail_unsupported("the graph's weights are too large for a file of at most 2 GiB",
                       "save it as a model, with aclgrphBuildModel and aclgrphSaveModel");
    }
  }

  std::deque<Pending> pending_;
  std::set<std::string> names_{""};
  size_t tensor_bytes_ = 0;
};

}  // namespace

std::string write_model(const GraphState& graph) { return Writer().run(graph); }

}  // namespace foothill::api::ir_proto

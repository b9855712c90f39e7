#include "api/ge/graph_state.h"

namespace ge {
namespace {

using namespace foothill::api;
using Neighbour = std::pair<GNodePtr, int32_t>;

GNodePtr pointer_to(GraphNode* node) { return std::make_shared<GNode>(handle_to(*node)); }

Neighbour neighbour(const Endpoint& end) {
  return {pointer_to(end.node), static_cast<int32_t>(end.port->position)};
}

std::vector<GNodePtr> pointers_to(const std::vector<GraphNode*>& nodes) {
  std::vector<GNodePtr> pointers;
  pointers.reserve(nodes.size());
  for (GraphNode* const node : nodes) pointers.push_back(pointer_to(node));
  return pointers;
}

// Empty for an empty node, so that the operator's own members report it.
Operator operator_of(const std::shared_ptr<GraphNode>& node) {
  return node ? Access::wrap<Operator>(node->op) : Operator();
}

}  // namespace

graphStatus GNode::GetName(AscendString& name) const { return operator_of(state_).GetName(name); }

graphStatus GNode::GetType(AscendString& type) const { return operator_of(state_).GetOpType(type); }

Neighbour GNode::GetInDataNodesAndPortIndexs(int32_t input) const {
  Neighbour source{nullptr, -1};
  status_of([&] {
    const GraphNode& node = state_of(*this);
    const auto found = node.sources.find(&node.op->inputs.at(input));
    if (found != node.sources.end()) source = neighbour(found->second);
  });
  return source;
}

std::vector<Neighbour> GNode::GetOutDataNodesAndPortIndexs(int32_t output) const {
  return value_of([&] {
    const GraphNode& node = state_of(*this);
    const Port* const port = &node.op->outputs.at(output);
    std::vector<Neighbour> targets;
    for (const Endpoint& consumer : node.consumers) {
      if (consumer.node->sources.at(consumer.port).port == port) {
        targets.push_back(neighbour(consumer));
      }
    }
    return targets;
  });
}

std::vector<GNodePtr> GNode::GetInControlNodes() const {
  return value_of([&] { return pointers_to(state_of(*this).control_inputs); });
}

std::vector<GNodePtr> GNode::GetOutControlNodes() const {
  return value_of([&] { return pointers_to(state_of(*this).control_outputs); });
}

graphStatus GNode::GetInputConstData(int32_t input, Tensor& data) const {
  const Port* port = nullptr;
  if (status_of([&] { port = &state_of(*this).op->inputs.at(input); }) != GRAPH_SUCCESS) {
    return GRAPH_FAILED;
  }
  const auto found = state_->sources.find(port);
  const auto* source = found == state_->sources.end() ? nullptr : found->second.node->op.get();
  const graphStatus status = status_of([&] { data = constant_value(source, *port); });
  return status == GRAPH_SUCCESS ? status : GRAPH_NODE_WITHOUT_CONST_INPUT;
}

size_t GNode::GetInputsSize() const { return operator_of(state_).GetInputsSize(); }

size_t GNode::GetOutputsSize() const { return operator_of(state_).GetOutputsSize(); }

graphStatus GNode::GetInputIndexByName(const AscendString& name, int32_t& index) const {
  return status_of(
      [&] { index = static_cast<int32_t>(state_of(*this).op->inputs.named(view(name)).position); });
}

graphStatus GNode::GetOutputIndexByName(const AscendString& name, int32_t& index) const {
  return status_of([&] {
    index = static_cast<int32_t>(state_of(*this).op->outputs.named(view(name)).position);
  });
}

graphStatus GNode::GetInputDesc(int32_t index, TensorDesc& desc) const {
  return status_of([&] { desc = state_of(*this).op->inputs.at(index).desc; });
}

graphStatus GNode::UpdateInputDesc(int32_t index, const TensorDesc& desc) {
  return status_of([&] { describe_input(state_of(*this).op->inputs.at(index), desc); });
}

graphStatus GNode::GetOutputDesc(int32_t index, TensorDesc& desc) const {
  return status_of([&] { desc = state_of(*this).op->outputs.at(index).desc; });
}

graphStatus GNode::UpdateOutputDesc(int32_t index, const TensorDesc& desc) {
  return status_of([&] { describe_output(state_of(*this).op->outputs.at(index), desc); });
}

bool GNode::HasAttr(StringRef name) const {
  if (state_ == nullptr) return false;
  const auto found = state_->op->attributes.find(view(name));
  return found != state_->op->attributes.end() && !found->second.value.IsEmpty();
}

graphStatus GNode::SetAttr(StringRef name, const AttrValue& value) const {
  return status_of([&] { Access::wrap<Operator>(state_of(*this).op).SetAttr(name, value); });
}

graphStatus GNode::GetAttr(StringRef name, AttrValue& value) const {
  return operator_of(state_).GetAttr(name, value);
}

graphStatus GNode::GetSubgraph(uint32_t index, GraphPtr& graph) const {
  return status_of([&] {
    const auto subgraphs = subgraphs_of(state_of(*this));
    if (index >= subgraphs.size()) {
      fail_at(*state_->op, foothill::format("there is no subgraph {}", index),
              foothill::format("give an index below {}", subgraphs.size()));
    }
    graph = std::make_shared<Graph>(Access::wrap<Graph>(subgraphs[index]));
  });
}

graphStatus GNode::GetALLSubgraphs(std::vector<GraphPtr>& graphs) const {
  return status_of([&] {
    for (const auto& subgraph : subgraphs_of(state_of(*this))) {
      graphs.push_back(std::make_shared<Graph>(Access::wrap<Graph>(subgraph)));
    }
  });
}

}  // namespace ge

// A node of a graph, for looking at the graph and editing it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "ascend_string.h"
#include "attr_value.h"
#include "ge_error_codes.h"
#include "tensor.h"

namespace foothill {
namespace api {
struct GraphNode;
}  // namespace api
}  // namespace foothill

namespace ge {

class Graph;
class GNode;
using GraphPtr = std::shared_ptr<Graph>;
using ConstGraphPtr = std::shared_ptr<const Graph>;
using GNodePtr = std::shared_ptr<GNode>;

// A handle that keeps its graph alive. Descriptions and attributes are shared with the operator
// that the node was made from.
class GNode {
 public:
  GNode() = default;

  graphStatus GetName(AscendString& name) const;
  graphStatus GetType(AscendString& type) const;

  // The node and output that feed an input: null and -1 if there is none.
  std::pair<GNodePtr, int32_t> GetInDataNodesAndPortIndexs(int32_t input) const;
  // The nodes and inputs that an output feeds.
  std::vector<std::pair<GNodePtr, int32_t>> GetOutDataNodesAndPortIndexs(int32_t output) const;
  std::vector<GNodePtr> GetInControlNodes() const;
  std::vector<GNodePtr> GetOutControlNodes() const;
  graphStatus GetInputConstData(int32_t input, Tensor& data) const;

  size_t GetInputsSize() const;
  size_t GetOutputsSize() const;
  graphStatus GetInputIndexByName(const AscendString& name, int32_t& index) const;
  graphStatus GetOutputIndexByName(const AscendString& name, int32_t& index) const;
  graphStatus GetInputDesc(int32_t index, TensorDesc& desc) const;
  graphStatus UpdateInputDesc(int32_t index, const TensorDesc& desc);
  graphStatus GetOutputDesc(int32_t index, TensorDesc& desc) const;
  graphStatus UpdateOutputDesc(int32_t index, const TensorDesc& desc);

  bool HasAttr(StringRef name) const;
  graphStatus SetAttr(StringRef name, const AttrValue& value) const;
  graphStatus GetAttr(StringRef name, AttrValue& value) const;
  template <typename T>
  graphStatus GetAttr(StringRef name, T& value) const {
    AttrValue held;
    const graphStatus status = GetAttr(name, held);
    return status == GRAPH_SUCCESS ? held.GetValue(value) : status;
  }

  graphStatus GetSubgraph(uint32_t index, GraphPtr& graph) const;
  graphStatus GetALLSubgraphs(std::vector<GraphPtr>& graphs) const;

 private:
  friend struct detail::Access;
  std::shared_ptr<foothill::api::GraphNode> state_;
};

}  // namespace ge

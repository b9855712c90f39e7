// A graph of operators.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "ascend_string.h"
#include "ge_error_codes.h"
#include "gnode.h"
#include "operator.h"

namespace foothill {
namespace api {
struct GraphState;
}  // namespace api
}  // namespace foothill

namespace ge {

// A handle: copies are the same graph. Members that return the graph cannot report a mistake, so
// it is kept, and reported when the graph is added to a session or built.
class Graph {
 public:
  Graph() = default;  // Unusable until it is assigned to, or CopyFrom or a load fills it.
  explicit Graph(StringRef name);
  Graph(const Graph&) = default;
  Graph& operator=(const Graph&) = default;

  // Null on failure.
  static GraphPtr ConstructFromInputs(const std::vector<Operator>& inputs,
                                      const AscendString& name);

  // Collects every operator that links, in either direction, connect to `inputs`. Later links are
  // not seen, but later descriptions and attributes are.
  Graph& SetInputs(const std::vector<Operator>& inputs);

  // Call SetInputs first. An operator alone, or with no indices, stands for all its outputs. With
  // no call, the outputs are those of the nodes that feed nothing.
  Graph& SetOutputs(const std::vector<Operator>& outputs);
  Graph& SetOutputs(const std::vector<std::pair<Operator, std::vector<size_t>>>& outputs);
  // The forms with names are templates so that a list in braces is never ambiguous.
  template <typename = void>
  Graph& SetOutputs(const std::vector<std::pair<Operator, AscendString>>& outputs) {
    return SetNamedOutputs(outputs);
  }
  template <typename Char>
  Graph& SetOutputs(const std::vector<std::pair<Operator, std::basic_string<Char>>>& outputs) {
    std::vector<std::pair<Operator, AscendString>> named;
    named.reserve(outputs.size());
    for (const auto& item : outputs) named.emplace_back(item.first, detail::ToAscend(item.second));
    return SetNamedOutputs(named);
  }
  // Operators that are wanted although they give no output.
  Graph& SetTargets(const std::vector<Operator>& targets);

  // True once SetInputs has succeeded.
  bool IsValid() const;
  graphStatus GetName(AscendString& name) const;
  std::string GetName() const {
    AscendString name;
    GetName(name);
    return detail::ToStd(name);
  }

  // A table of operators by name. AddOp is the only way in, and it adds no node.
  graphStatus AddOp(const Operator& op);
  graphStatus FindOpByName(StringRef name, Operator& op) const;
  graphStatus FindOpByType(StringRef type, std::vector<Operator>& ops) const;
  graphStatus GetAllOpName(std::vector<AscendString>& names) const;
  graphStatus GetAllOpName(std::vector<std::string>& names) const {
    std::vector<AscendString> list;
    const graphStatus status = GetAllOpName(list);
    return status == GRAPH_SUCCESS ? AttrValue(list).GetValue(names) : status;
  }

  std::vector<GNode> GetAllNodes() const;  // With the nodes of subgraphs.
  std::vector<GNode> GetDirectNode() const;

  // The new node has no edges. It is empty on failure.
  GNode AddNodeByOp(const Operator& op);
  graphStatus RemoveNode(GNode& node);
  graphStatus AddDataEdge(GNode& source, int32_t output, GNode& target, int32_t input);
  graphStatus AddControlEdge(GNode& source, GNode& target);
  // Two ports of -1 stand for a control edge.
  graphStatus RemoveEdge(GNode& source, int32_t output, GNode& target, int32_t input);

  // Makes this handle refer to a new, independent copy of `source`.
  graphStatus CopyFrom(const Graph& source);

  // A failure leaves any earlier file as it was.
  graphStatus SaveToFile(StringRef path) const;
  // These make this handle refer to a new graph, from a file that SaveToFile wrote or a ModelDef of
  // GE's ge_ir.proto. The bytes need not outlive the call.
  graphStatus LoadFromFile(StringRef path);
  graphStatus LoadFromSerializedModelArray(const void* bytes, size_t size);

 private:
  friend struct detail::Access;
  Graph& SetNamedOutputs(const std::vector<std::pair<Operator, AscendString>>& outputs);

  std::shared_ptr<foothill::api::GraphState> state_;
};

}  // namespace ge

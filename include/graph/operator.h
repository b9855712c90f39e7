// An operator: a node that is being linked into a graph.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "ascend_string.h"
#include "attr_value.h"
#include "ge_error_codes.h"
#include "tensor.h"
#include "types.h"

namespace foothill {
namespace api {
struct OperatorState;
}  // namespace api
}  // namespace foothill

namespace ge {

class Graph;
using SubgraphBuilder = std::function<Graph()>;

// A handle: copies are the same operator, and linked operators keep each other alive. Members that
// return the operator cannot report a mistake, so it is kept, and reported when the graph is added
// to a session or built. Linked operators must be changed by one thread at a time.
class Operator {
 public:
  using OpInt = int64_t;
  using OpFloat = float;
  using OpBool = bool;
  using OpString = std::string;
  using OpAscendString = AscendString;
  using OpTensor = Tensor;
  using OpType = DataType;
  using OpBytes = std::vector<uint8_t>;
  using OpNamedAttrs = NamedAttrs;
  using OpListInt = std::vector<int64_t>;
  using OpListFloat = std::vector<float>;
  using OpListBool = std::vector<bool>;
  using OpListString = std::vector<std::string>;
  using OpListAscendString = std::vector<AscendString>;
  using OpListTensor = std::vector<Tensor>;
  using OpListType = std::vector<DataType>;
  using OpListBytes = std::vector<std::vector<uint8_t>>;
  using OpListNamedAttrs = std::vector<NamedAttrs>;
  using OpListListInt = std::vector<std::vector<int64_t>>;

  Operator() = default;
  // These make an operator with no ports; OperatorFactory makes one from its prototype. An
  // operator with no name is called <type>_<counter>.
  explicit Operator(StringRef type);
  Operator(StringRef name, StringRef type);
  Operator(const Operator&) = default;
  Operator& operator=(const Operator&) = default;
  virtual ~Operator();

  bool IsEmpty() const { return state_ == nullptr; }
  graphStatus GetName(AscendString& name) const;
  graphStatus GetOpType(AscendString& type) const;
  std::string GetName() const {
    AscendString name;
    GetName(name);
    return detail::ToStd(name);
  }
  std::string GetOpType() const {
    AscendString type;
    GetOpType(type);
    return detail::ToStd(type);
  }

  // The first form needs a source with exactly one output.
  Operator& SetInput(StringRef input, const Operator& source);
  Operator& SetInput(StringRef input, const Operator& source, StringRef output);
  Operator& SetInput(StringRef input, const Operator& source, uint32_t output);
  Operator& SetInput(uint32_t input, const Operator& source, uint32_t output);
  // Links element `index` of a dynamic input. An empty `output` is the source's only one.
  Operator& SetDynamicInput(StringRef input, uint32_t index, const Operator& source,
                            StringRef output = "");
  Operator& SetDynamicInput(StringRef input, uint32_t index, const Operator& source,
                            uint32_t output);
  Operator& AddControlInput(const Operator& source);
  // The value of the Const or Constant that feeds the input.
  graphStatus GetInputConstData(StringRef input, Tensor& data) const;

  // A port that does not exist gives a default description.
  size_t GetInputsSize() const;
  TensorDesc GetInputDesc(StringRef input) const;
  TensorDesc GetInputDesc(uint32_t index) const;
  TensorDesc GetInputDescByName(StringRef input) const { return GetInputDesc(input); }
  graphStatus TryGetInputDesc(StringRef input, TensorDesc& desc) const;
  graphStatus UpdateInputDesc(StringRef input, const TensorDesc& desc);
  graphStatus UpdateInputDesc(uint32_t index, const TensorDesc& desc);
  int32_t GetDynamicInputNum(StringRef input) const;
  TensorDesc GetDynamicInputDesc(StringRef input, uint32_t index) const;
  graphStatus UpdateDynamicInputDesc(StringRef input, uint32_t index, const TensorDesc& desc);

  // Updating an output also updates the inputs that it already feeds.
  size_t GetOutputsSize() const;
  TensorDesc GetOutputDesc(StringRef output) const;
  TensorDesc GetOutputDesc(uint32_t index) const;
  TensorDesc GetOutputDescByName(StringRef output) const { return GetOutputDesc(output); }
  graphStatus UpdateOutputDesc(StringRef output, const TensorDesc& desc);
  graphStatus UpdateOutputDesc(uint32_t index, const TensorDesc& desc);
  int32_t GetDynamicOutputNum(StringRef output) const;
  TensorDesc GetDynamicOutputDesc(StringRef output, uint32_t index) const;
  graphStatus UpdateDynamicOutputDesc(StringRef output, uint32_t index, const TensorDesc& desc);

  // An attribute that no prototype declares is an annotation: it is kept, and has no effect.
  Operator& SetAttr(StringRef name, const AttrValue& value);
  graphStatus GetAttr(StringRef name, AttrValue& value) const;
  template <typename T>
  graphStatus GetAttr(StringRef name, T& value) const {
    AttrValue held;
    const graphStatus status = GetAttr(name, held);
    return status == GRAPH_SUCCESS ? held.GetValue(value) : status;
  }

  // Describes the outputs, from the inputs' descriptions and the constants that feed them. A type
  // that the engine lacks needs a function from graph/shape_functions.h.
  graphStatus InferShapeAndType();
  // Checks that the required attributes are set, unless that is turned off, and calls the verifier.
  graphStatus VerifyAllAttr(bool skip_attributes = false);

  size_t GetSubgraphNamesCount() const;
  graphStatus GetSubgraphNames(std::vector<AscendString>& names) const;
  SubgraphBuilder GetSubgraphBuilder(StringRef name) const;
  SubgraphBuilder GetDynamicSubgraphBuilder(StringRef name, uint32_t index) const;

  // What REG_OP's clauses call.
  void InputRegister(StringRef name);
  void OptionalInputRegister(StringRef name);
  void OutputRegister(StringRef name);
  // These bring a dynamic port up to `count` elements, named <name>0, <name>1 and so on.
  void DynamicInputRegister(StringRef name, uint32_t count, bool push_back = true);
  void DynamicInputRegisterByIndex(StringRef name, uint32_t count, size_t position);
  void DynamicOutputRegister(StringRef name, uint32_t count, bool push_back = true);
  void AttrRegister(StringRef name, const AttrValue& default_value);
  void RequiredAttrRegister(StringRef name);
  void SubgraphRegister(StringRef name, bool dynamic);
  void SubgraphCountRegister(StringRef name, uint32_t count);
  void SetSubgraphBuilder(StringRef name, uint32_t index, const SubgraphBuilder& builder);

 private:
  friend struct detail::Access;
  std::shared_ptr<foothill::api::OperatorState> state_;
};

using OperatorPtr = std::shared_ptr<Operator>;

}  // namespace ge

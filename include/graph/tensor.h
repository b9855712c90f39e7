// Shapes, tensor descriptions and tensors.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "ascend_string.h"
#include "ge_error_codes.h"
#include "types.h"

namespace foothill {
namespace api {
struct DescState;
struct TensorState;
}  // namespace api
}  // namespace foothill

namespace ge {

// A handle: copies share their dimensions.
class Shape {
 public:
  Shape();
  explicit Shape(const std::vector<int64_t>& dims);
  explicit Shape(std::initializer_list<int64_t> dims) : Shape(std::vector<int64_t>(dims)) {}
  // There is no move, so that a handle is never left empty.
  Shape(const Shape&) = default;
  Shape& operator=(const Shape&) = default;

  size_t GetDimNum() const;            // 0 for a scalar, and for an unknown rank.
  int64_t GetDim(size_t index) const;  // 0 out of range.
  graphStatus SetDim(size_t index, int64_t value);
  std::vector<int64_t> GetDims() const;
  // The product of the dimensions, but 0 for a scalar and on overflow, and -1 if any is unknown.
  int64_t GetShapeSize() const;

 private:
  std::shared_ptr<std::vector<int64_t>> dims_;
};

// A value: copies are independent. The default is a float scalar in FORMAT_ND, on the host.
class TensorDesc {
 public:
  TensorDesc() = default;
  explicit TensorDesc(const Shape& shape, Format format = FORMAT_ND, DataType type = DT_FLOAT);

  void Update(const Shape& shape, Format format = FORMAT_ND, DataType type = DT_FLOAT);

  Shape GetShape() const;
  void SetShape(const Shape& shape);
  graphStatus SetUnknownDimNumShape();
  // The least and greatest size of each dimension; -1 is no upper limit.
  graphStatus GetShapeRange(std::vector<std::pair<int64_t, int64_t>>& range) const;
  graphStatus SetShapeRange(const std::vector<std::pair<int64_t, int64_t>>& range);
  Format GetFormat() const;
  void SetFormat(Format format);
  DataType GetDataType() const;
  void SetDataType(DataType type);

  // The rest is kept for the client, and has no effect on a graph.
  Shape GetOriginShape() const;
  void SetOriginShape(const Shape& shape);
  Format GetOriginFormat() const;
  void SetOriginFormat(Format format);
  Placement GetPlacement() const;
  void SetPlacement(Placement placement);
  int64_t GetSize() const;
  void SetSize(int64_t bytes);
  int64_t GetRealDimCnt() const;
  void SetRealDimCnt(int64_t count);
  graphStatus GetName(AscendString& name) const;
  std::string GetName() const {
    AscendString name;
    GetName(name);
    return detail::ToStd(name);
  }
  void SetName(StringRef name);

 private:
  friend struct detail::Access;
  const foothill::api::DescState& Read() const;
  foothill::api::DescState& Write();

  std::shared_ptr<const foothill::api::DescState> state_;  // Null for the default.
};

// Where one string of a DT_STRING tensor is, counted in bytes from the start of the tensor's data.
struct StringHead {
  int64_t addr;
  int64_t len;
};

// A handle: copies share their description and their bytes. Clone gives an independent tensor.
class Tensor {
 public:
  using DeleteFunc = std::function<void(uint8_t*)>;

  Tensor();
  explicit Tensor(const TensorDesc& desc);
  // These copy the bytes. If that fails, the tensor has none.
  Tensor(const TensorDesc& desc, const uint8_t* data, size_t size);
  Tensor(const TensorDesc& desc, const std::vector<uint8_t>& data);
  // There is no move, so that a handle is never left empty.
  Tensor(const Tensor&) = default;
  Tensor& operator=(const Tensor&) = default;

  TensorDesc GetTensorDesc() const;
  graphStatus SetTensorDesc(const TensorDesc& desc);

  const uint8_t* GetData() const;
  uint8_t* GetData();
  size_t GetSize() const;  // In bytes.

  // These two copy the bytes.
  graphStatus SetData(const uint8_t* data, size_t size);
  graphStatus SetData(const std::vector<uint8_t>& data);
  // Strings: a StringHead for each, and then each with a last '\0'. Graphs do not compute with
  // them. These are templates, so that a list in braces is still a list of bytes.
  template <typename = void>
  graphStatus SetData(StringRef text) {
    return SetStrings({detail::ToAscend(text)});
  }
  template <typename String, typename = decltype(StringRef(std::declval<String>()))>
  graphStatus SetData(const std::vector<String>& texts) {
    std::vector<AscendString> strings;
    strings.reserve(texts.size());
    for (const String& text : texts) strings.push_back(detail::ToAscend(text));
    return SetStrings(strings);
  }
  // These two take the memory as it is, and call `deleter` when the last user lets go of it.
  graphStatus SetData(uint8_t* data, size_t size, const DeleteFunc& deleter);
  graphStatus ResetData(uint8_t* data, size_t size, const DeleteFunc& deleter);
  // Hands the bytes over, leaving the tensor with none.
  std::unique_ptr<uint8_t[], DeleteFunc> ResetData();

  // GRAPH_SUCCESS if the tensor can be fed to a graph.
  graphStatus IsValid() const;
  Tensor Clone() const;

  // Parts of the description, without the round trip through a copy of it.
  size_t GetShapeDimNum() const;
  graphStatus SetShapeDimNum(size_t count);
  int64_t GetShapeDim(size_t index) const;
  graphStatus SetShapeDim(size_t index, int64_t value);
  size_t GetOriginShapeDimNum() const;
  graphStatus SetOriginShapeDimNum(size_t count);
  int64_t GetOriginShapeDim(size_t index) const;
  graphStatus SetOriginShapeDim(size_t index, int64_t value);
  DataType GetDataType() const;
  graphStatus SetDataType(DataType type);
  Format GetFormat() const;
  graphStatus SetFormat(Format format);
  Format GetOriginFormat() const;
  graphStatus SetOriginFormat(Format format);
  Placement GetPlacement() const;
  graphStatus SetPlacement(Placement placement);

 private:
  friend struct detail::Access;
  graphStatus SetStrings(const std::vector<AscendString>& strings);

  std::shared_ptr<foothill::api::TensorState> state_;
};

}  // namespace ge

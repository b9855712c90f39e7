#include <algorithm>

#include "api/ge/tensor_state.h"
#include "graph/ge_types.h"

namespace ge {

using foothill::api::DescState;

int GetSizeByDataType(DataType type) {
  if (const auto dtype = foothill::graph::dtype_from_ge(type)) {
    return static_cast<int>(foothill::size_of(*dtype));
  }
  switch (type) {
    case DT_DUAL_SUB_INT8:
    case DT_DUAL_SUB_UINT8:
    case DT_HIFLOAT8:
    case DT_FLOAT8_E5M2:
    case DT_FLOAT8_E4M3FN:
    case DT_FLOAT8_E8M0:
      return 1;
    case DT_DUAL:
      return 5;
    case DT_RESOURCE:
    case DT_VARIANT:
      return 8;
    case DT_UINT1:
      return kDataTypeSizeBitOffset + 1;
    case DT_INT2:
    case DT_UINT2:
      return kDataTypeSizeBitOffset + 2;
    case DT_INT4:
    case DT_FLOAT4_E2M1:
    case DT_FLOAT4_E1M2:
      return kDataTypeSizeBitOffset + 4;
    case DT_FLOAT6_E3M2:
    case DT_FLOAT6_E2M3:
      return kDataTypeSizeBitOffset + 6;
    default:
      return -1;
  }
}

Shape::Shape() : Shape(std::vector<int64_t>()) {}

Shape::Shape(const std::vector<int64_t>& dims)
    : dims_(std::make_shared<std::vector<int64_t>>(dims)) {}

size_t Shape::GetDimNum() const {
  return std::ranges::count(*dims_, UNKNOWN_DIM_NUM) > 0 ? 0 : dims_->size();
}

int64_t Shape::GetDim(size_t index) const { return index < dims_->size() ? (*dims_)[index] : 0; }

graphStatus Shape::SetDim(size_t index, int64_t value) {
  return foothill::api::status_of([&] {
    if (index >= dims_->size()) {
      foothill::fail(foothill::format("the shape {} has no dimension {}", *dims_, index),
                     "make a shape of the rank that you need");
    }
    (*dims_)[index] = value;
  });
}

std::vector<int64_t> Shape::GetDims() const { return *dims_; }

int64_t Shape::GetShapeSize() const {
  const auto unknown = [](int64_t size) { return size == UNKNOWN_DIM || size == UNKNOWN_DIM_NUM; };
  if (dims_->empty()) return 0;
  if (std::ranges::any_of(*dims_, unknown)) return -1;
  int64_t product = 1;
  for (const int64_t size : *dims_) {
    if (__builtin_mul_overflow(product, size, &product)) return 0;
  }
  return product;
}

TensorDesc::TensorDesc(const Shape& shape, Format format, DataType type) {
  Update(shape, format, type);
}

const DescState& TensorDesc::Read() const { return foothill::api::state_of(*this); }

// A state is never changed once it is shared, so copying a description costs next to nothing.
DescState& TensorDesc::Write() {
  const auto copy = std::make_shared<DescState>(Read());
  state_ = copy;
  return *copy;
}

void TensorDesc::Update(const Shape& shape, Format format, DataType type) {
  DescState& state = Write();
  state.dims = shape.GetDims();
  state.format = format;
  state.type = type;
}

graphStatus TensorDesc::SetUnknownDimNumShape() {
  Write().dims = {UNKNOWN_DIM_NUM};
  return GRAPH_SUCCESS;
}

graphStatus TensorDesc::GetShapeRange(std::vector<std::pair<int64_t, int64_t>>& range) const {
  range = Read().range;
  return GRAPH_SUCCESS;
}

graphStatus TensorDesc::SetShapeRange(const std::vector<std::pair<int64_t, int64_t>>& range) {
  Write().range = range;
  return GRAPH_SUCCESS;
}

graphStatus TensorDesc::GetName(AscendString& name) const {
  name = Read().name;
  return GRAPH_SUCCESS;
}

void TensorDesc::SetName(StringRef name) { Write().name = detail::ToAscend(name); }
Shape TensorDesc::GetShape() const { return Shape(Read().dims); }
void TensorDesc::SetShape(const Shape& shape) { Write().dims = shape.GetDims(); }
Format TensorDesc::GetFormat() const { return Read().format; }
void TensorDesc::SetFormat(Format format) { Write().format = format; }
DataType TensorDesc::GetDataType() const { return Read().type; }
void TensorDesc::SetDataType(DataType type) { Write().type = type; }
Shape TensorDesc::GetOriginShape() const { return Shape(Read().origin_dims); }
void TensorDesc::SetOriginShape(const Shape& shape) { Write().origin_dims = shape.GetDims(); }
Format TensorDesc::GetOriginFormat() const { return Read().origin_format; }
void TensorDesc::SetOriginFormat(Format format) { Write().origin_format = format; }
Placement TensorDesc::GetPlacement() const { return Read().placement; }
void TensorDesc::SetPlacement(Placement placement) { Write().placement = placement; }
int64_t TensorDesc::GetSize() const { return Read().size; }
void TensorDesc::SetSize(int64_t bytes) { Write().size = bytes; }
int64_t TensorDesc::GetRealDimCnt() const { return Read().real_dim_count; }
void TensorDesc::SetRealDimCnt(int64_t count) { Write().real_dim_count = count; }

}  // namespace ge

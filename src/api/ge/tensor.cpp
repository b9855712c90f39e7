#include <cstring>
#include <limits>

#include "api/ge/tensor_state.h"

namespace ge {
namespace {

using foothill::api::status_of;

void check_bytes(const uint8_t* data, size_t size) {
  if (data == nullptr && size > 0) {
    foothill::fail(foothill::format("the tensor's {} bytes are at a null pointer", size),
                   "pass the address of the data");
  }
  if (size > std::numeric_limits<ptrdiff_t>::max()) {
    foothill::fail(foothill::format("{} bytes is more than a tensor can hold", size),
                   "check whether the size was computed from an unknown dimension of -1");
  }
}

graphStatus resize(TensorDesc& desc, const Shape& shape, size_t rank,
                   void (TensorDesc::*set)(const Shape&)) {
  return status_of([&] {
    std::vector<int64_t> dims = shape.GetDims();
    dims.resize(rank);
    (desc.*set)(Shape(dims));
  });
}

graphStatus set_dim(TensorDesc& desc, Shape shape, size_t index, int64_t value,
                    void (TensorDesc::*set)(const Shape&)) {
  const graphStatus status = shape.SetDim(index, value);
  (desc.*set)(shape);
  return status;
}

}  // namespace

Tensor::Tensor() : state_(std::make_shared<foothill::api::TensorState>()) {}

Tensor::Tensor(const TensorDesc& desc) : Tensor() { state_->desc = desc; }

Tensor::Tensor(const TensorDesc& desc, const uint8_t* data, size_t size) : Tensor(desc) {
  SetData(data, size);
}

Tensor::Tensor(const TensorDesc& desc, const std::vector<uint8_t>& data)
    : Tensor(desc, data.data(), data.size()) {}

TensorDesc Tensor::GetTensorDesc() const { return state_->desc; }

graphStatus Tensor::SetTensorDesc(const TensorDesc& desc) {
  state_->desc = desc;
  return GRAPH_SUCCESS;
}

uint8_t* Tensor::GetData() { return reinterpret_cast<uint8_t*>(state_->buffer.data.get()); }

const uint8_t* Tensor::GetData() const {
  return reinterpret_cast<const uint8_t*>(state_->buffer.data.get());
}

size_t Tensor::GetSize() const { return state_->buffer.size; }

graphStatus Tensor::SetData(const uint8_t* data, size_t size) {
  return status_of([&] {
    check_bytes(data, size);
    state_->buffer = foothill::Buffer::copy_of(std::as_bytes(std::span(data, size)));
  });
}

graphStatus Tensor::SetData(const std::vector<uint8_t>& data) {
  return SetData(data.data(), data.size());
}

graphStatus Tensor::SetData(uint8_t* data, size_t size, const DeleteFunc& deleter) {
  return status_of([&] {
    check_bytes(data, size);
    const auto release = [deleter](std::byte* bytes) {
      if (deleter) deleter(reinterpret_cast<uint8_t*>(bytes));
    };
    state_->buffer = {foothill::Bytes(reinterpret_cast<std::byte*>(data), release), size};
  });
}

graphStatus Tensor::SetStrings(const std::vector<AscendString>& strings) {
  return status_of([&] {
    std::string bytes(strings.size() * sizeof(StringHead), '\0');
    for (size_t i = 0; i < strings.size(); ++i) {
      const StringHead head{std::ssize(bytes), static_cast<int64_t>(strings[i].GetLength())};
      std::memcpy(&bytes[i * sizeof(head)], &head, sizeof(head));
      bytes.append(foothill::api::view(strings[i])).push_back('\0');
    }
    state_->buffer = foothill::Buffer::copy_of(std::as_bytes(std::span(bytes)));
  });
}

graphStatus Tensor::ResetData(uint8_t* data, size_t size, const DeleteFunc& deleter) {
  return SetData(data, size, deleter);
}

std::unique_ptr<uint8_t[], Tensor::DeleteFunc> Tensor::ResetData() {
  uint8_t* const data = GetData();
  foothill::Bytes owner = std::exchange(state_->buffer, {}).data;
  return {data, [owner = std::move(owner)](uint8_t*) mutable { owner.reset(); }};
}

graphStatus Tensor::IsValid() const {
  return status_of([&] { foothill::api::to_engine(*this); });
}

Tensor Tensor::Clone() const {
  return GetData() == nullptr ? Tensor(state_->desc) : Tensor(state_->desc, GetData(), GetSize());
}

size_t Tensor::GetShapeDimNum() const { return state_->desc.GetShape().GetDimNum(); }

graphStatus Tensor::SetShapeDimNum(size_t count) {
  return resize(state_->desc, state_->desc.GetShape(), count, &TensorDesc::SetShape);
}

int64_t Tensor::GetShapeDim(size_t index) const { return state_->desc.GetShape().GetDim(index); }

graphStatus Tensor::SetShapeDim(size_t index, int64_t value) {
  return set_dim(state_->desc, state_->desc.GetShape(), index, value, &TensorDesc::SetShape);
}

size_t Tensor::GetOriginShapeDimNum() const { return state_->desc.GetOriginShape().GetDimNum(); }

graphStatus Tensor::SetOriginShapeDimNum(size_t count) {
  return resize(state_->desc, state_->desc.GetOriginShape(), count, &TensorDesc::SetOriginShape);
}

int64_t Tensor::GetOriginShapeDim(size_t index) const {
  return state_->desc.GetOriginShape().GetDim(index);
}

graphStatus Tensor::SetOriginShapeDim(size_t index, int64_t value) {
  return set_dim(state_->desc, state_->desc.GetOriginShape(), index, value,
                 &TensorDesc::SetOriginShape);
}

DataType Tensor::GetDataType() const { return state_->desc.GetDataType(); }

graphStatus Tensor::SetDataType(DataType type) {
  return status_of([&] { state_->desc.SetDataType(type); });
}

Format Tensor::GetFormat() const { return state_->desc.GetFormat(); }

graphStatus Tensor::SetFormat(Format format) {
  return status_of([&] { state_->desc.SetFormat(format); });
}

Format Tensor::GetOriginFormat() const { return state_->desc.GetOriginFormat(); }

graphStatus Tensor::SetOriginFormat(Format format) {
  return status_of([&] { state_->desc.SetOriginFormat(format); });
}

Placement Tensor::GetPlacement() const { return state_->desc.GetPlacement(); }

graphStatus Tensor::SetPlacement(Placement placement) {
  return status_of([&] { state_->desc.SetPlacement(placement); });
}

}  // namespace ge

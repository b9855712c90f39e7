// The tensor that Session::ExecuteGraphWithStreamAsync takes.
#pragma once

#include <utility>

#include "storage_format.h"
#include "storage_shape.h"
#include "tensor_data.h"

namespace gert {

// A value that can be moved but not copied. The default is a float scalar with no memory.
class Tensor {
 public:
  Tensor() = default;
  Tensor(const StorageShape& shape, const StorageFormat& format, ge::DataType type)
      : shape_(shape), format_(format), type_(type) {}
  // `address` stays the caller's, and holds the whole shape.
  Tensor(const StorageShape& shape, const StorageFormat& format, TensorPlacement placement,
         ge::DataType type, TensorAddress address)
      : shape_(shape), format_(format), type_(type), data_(address, nullptr, Bytes(), placement) {}

  const StorageShape& GetShape() const { return shape_; }
  StorageShape& GetShape() { return shape_; }
  const Shape& GetOriginShape() const { return shape_.GetOriginShape(); }
  Shape& MutableOriginShape() { return shape_.MutableOriginShape(); }
  const Shape& GetStorageShape() const { return shape_.GetStorageShape(); }
  Shape& MutableStorageShape() { return shape_.MutableStorageShape(); }
  int64_t GetShapeSize() const { return GetStorageShape().GetShapeSize(); }

  const StorageFormat& GetFormat() const { return format_; }
  StorageFormat& MutableFormat() { return format_; }
  ge::Format GetOriginFormat() const { return format_.GetOriginFormat(); }
  void SetOriginFormat(ge::Format format) { format_.SetOriginFormat(format); }
  ge::Format GetStorageFormat() const { return format_.GetStorageFormat(); }
  void SetStorageFormat(ge::Format format) { format_.SetStorageFormat(format); }

  ge::DataType GetDataType() const { return type_; }
  void SetDataType(ge::DataType type) { type_ = type; }

  const TensorData& GetTensorData() const { return data_; }
  TensorData& MutableTensorData() { return data_; }
  void SetData(TensorData&& data) { data_ = std::move(data); }
  const void* GetAddr() const { return data_.GetAddr(); }
  void* GetAddr() { return data_.GetAddr(); }
  template <typename T>
  const T* GetData() const {
    return static_cast<const T*>(GetAddr());
  }
  template <typename T>
  T* GetData() {
    return static_cast<T*>(GetAddr());
  }
  // In bytes. A run takes 0 to mean that the memory holds just the tensor's shape and type.
  size_t GetSize() const { return data_.GetSize(); }
  void SetSize(size_t size) { data_.SetSize(size); }
  TensorPlacement GetPlacement() const { return data_.GetPlacement(); }
  void SetPlacement(TensorPlacement placement) { data_.SetPlacement(placement); }

 private:
  size_t Bytes() const {
    const int size = ge::GetSizeByDataType(type_);
    const bool is_known = size > 0 && size < ge::kDataTypeSizeBitOffset && GetShapeSize() > 0;
    return is_known ? static_cast<size_t>(size) * static_cast<size_t>(GetShapeSize()) : 0;
  }

  StorageShape shape_;
  StorageFormat format_;
  ge::DataType type_ = ge::DT_FLOAT;
  TensorData data_;
};

}  // namespace gert

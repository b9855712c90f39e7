// The memory of a gert::Tensor.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

#include "../../graph/ge_error_codes.h"

namespace gert {

using TensorAddress = void*;
using ConstTensorAddressPtr = const void*;

// Kept for the client: all memory is the host's.
enum TensorPlacement : int32_t {
  kOnDeviceHbm = 0,
  kOnHost = 1,
  kFollowing = 2,
  kTensorPlacementEnd
};

enum TensorOperateType : int32_t {
  kGetTensorAddress,
  kFreeTensor,
  kPlusShareCount,
  kTensorOperateType
};

// Does an operation on the memory that `handle` stands for. kGetTensorAddress sets `*address`.
using TensorAddrManager = ge::graphStatus (*)(TensorAddress handle, TensorOperateType operation,
                                              void** address);

// With no manager, an address that stays the caller's. With one, a share in what a handle stands
// for.
class TensorData {
 public:
  explicit TensorData(TensorAddress handle = nullptr, TensorAddrManager manager = nullptr,
                      size_t size = 0, TensorPlacement placement = kTensorPlacementEnd)
      : handle_(handle), manager_(manager), size_(size), placement_(placement) {}
  TensorData(TensorData&& other) noexcept { Swap(other); }
  TensorData& operator=(TensorData&& other) noexcept {
    TensorData(std::move(other)).Swap(*this);
    return *this;
  }
  ~TensorData() { Free(); }

  TensorAddress GetAddr() const {
    if (manager_ == nullptr || handle_ == nullptr) return handle_;
    void* address = nullptr;
    return manager_(handle_, kGetTensorAddress, &address) == ge::GRAPH_SUCCESS ? address : nullptr;
  }
  ge::graphStatus SetAddr(ConstTensorAddressPtr handle, TensorAddrManager manager) {
    const ge::graphStatus status = Free();
    if (status != ge::GRAPH_SUCCESS) return status;
    handle_ = const_cast<void*>(handle);
    manager_ = manager;
    return status;
  }
  TensorAddress GetHandle() const { return handle_; }
  TensorAddrManager GetManager() const { return manager_; }

  size_t GetSize() const { return size_; }  // In bytes.
  void SetSize(size_t size) { size_ = size; }
  TensorPlacement GetPlacement() const { return placement_; }
  void SetPlacement(TensorPlacement placement) { placement_ = placement; }

  // Gives up the share. An address with no manager stays as it is.
  ge::graphStatus Free() {
    if (manager_ == nullptr || handle_ == nullptr) return ge::GRAPH_SUCCESS;
    const ge::graphStatus status = manager_(handle_, kFreeTensor, nullptr);
    if (status != ge::GRAPH_SUCCESS) return status;
    handle_ = nullptr;
    manager_ = nullptr;
    return status;
  }

  bool IsSharedWith(const TensorData& other) const {
    return handle_ != nullptr && handle_ == other.handle_ && manager_ == other.manager_;
  }
  ge::graphStatus ShareFrom(const TensorData& other) {
    if (other.manager_ != nullptr && other.handle_ != nullptr) {
      const ge::graphStatus status = other.manager_(other.handle_, kPlusShareCount, nullptr);
      if (status != ge::GRAPH_SUCCESS) return status;
    }
    *this = TensorData(other.handle_, other.manager_, other.size_, other.placement_);
    return ge::GRAPH_SUCCESS;
  }

 private:
  void Swap(TensorData& other) noexcept {
    std::swap(handle_, other.handle_);
    std::swap(manager_, other.manager_);
    std::swap(size_, other.size_);
    std::swap(placement_, other.placement_);
  }

  TensorAddress handle_ = nullptr;
  TensorAddrManager manager_ = nullptr;
  size_t size_ = 0;
  TensorPlacement placement_ = kTensorPlacementEnd;
};

}  // namespace gert

// The shape of a gert::Tensor.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>

namespace gert {

// A value. The default is a scalar's. What would pass kMaxDimNum dimensions is left undone.
struct Shape {
 public:
  static constexpr size_t kMaxDimNum = 25;
  static constexpr int64_t kInvalidDimValue = INT64_MIN;

  Shape() = default;
  Shape(const std::initializer_list<int64_t>& dims) {
    if (dims.size() > kMaxDimNum) return;
    for (const int64_t size : dims) AppendDim(size);
  }

  size_t GetDimNum() const { return rank_; }
  void SetDimNum(size_t count) {
    if (count <= kMaxDimNum) rank_ = count;
  }
  bool IsScalar() const { return rank_ == 0; }
  void SetScalar() { rank_ = 0; }

  int64_t GetDim(size_t index) const { return index < kMaxDimNum ? dims_[index] : INT64_MIN; }
  void SetDim(size_t index, int64_t size) {
    if (index < kMaxDimNum) dims_[index] = size;
  }
  Shape& AppendDim(int64_t size) {
    if (rank_ < kMaxDimNum) dims_[rank_++] = size;
    return *this;
  }
  const int64_t& operator[](size_t index) const { return dims_[index]; }
  int64_t& operator[](size_t index) { return dims_[index]; }

  // The product of the dimensions: 1 for a scalar, and kInvalidDimValue on overflow.
  int64_t GetShapeSize() const {
    int64_t product = 1;
    for (size_t i = 0; i < rank_; ++i) {
      if (__builtin_mul_overflow(product, dims_[i], &product)) return kInvalidDimValue;
    }
    return product;
  }

  bool operator==(const Shape& other) const {
    for (size_t i = 0; i < rank_; ++i) {
      if (dims_[i] != other.dims_[i]) return false;
    }
    return rank_ == other.rank_;
  }
  bool operator!=(const Shape& other) const { return !(*this == other); }

 private:
  size_t rank_ = 0;
  int64_t dims_[kMaxDimNum] = {};
};

}  // namespace gert

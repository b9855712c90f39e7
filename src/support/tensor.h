// A dense, row-major tensor in host memory.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "support/dtype.h"
#include "support/scalar.h"

namespace foothill {

using Ints = std::vector<int64_t>;
using Bytes = std::shared_ptr<std::byte>;

// Limits that keep all size arithmetic inside 64 bits.
inline constexpr int64_t kMaxElements = int64_t{1} << 44;
inline constexpr size_t kMaxRank = 32;

// Uninitialised memory, aligned to a cache line and never null.
Bytes allocate_bytes(size_t size);

// Fails on a negative dimension, or a shape past the limits above.
int64_t element_count(std::span<const int64_t> shape);

// Copies share their elements. A default-constructed tensor is absent.
class Tensor {
 public:
  Tensor() = default;
  // Allocates, leaving the elements uninitialised.
  Tensor(DType dtype, Ints shape);
  // Shares `data`, which must hold the whole shape and be aligned to `alignment_of(dtype)`.
  Tensor(DType dtype, Ints shape, Bytes data);

  // Refers to memory that the caller keeps alive.
  static Tensor borrow(DType dtype, Ints shape, const void* data);
  static Tensor copy_of(DType dtype, Ints shape, const void* data);
  static Tensor full(DType dtype, Ints shape, Scalar value);
  static Tensor from_ints(const Ints& values, DType dtype = DType::kI64);

  bool present() const { return present_; }
  DType dtype() const { return dtype_; }
  const Ints& shape() const { return shape_; }
  int64_t size() const { return size_; }
  size_t byte_size() const { return static_cast<size_t>(size_) * size_of(dtype_); }
  std::byte* data() const { return data_.get(); }
  const Bytes& storage() const { return data_; }

  template <typename T>
  std::span<T> elements() const {
    return {reinterpret_cast<T*>(data()), static_cast<size_t>(size_)};
  }

  // Slow access for any real type, by flat position.
  Scalar at(int64_t position) const;
  void set(int64_t position, Scalar value) const;
  Ints to_ints() const;

  Tensor clone() const { return copy_of(dtype_, shape_, data()); }
  Tensor reshaped(Ints shape) const;

 private:
  bool present_ = false;
  DType dtype_ = DType::kF32;
  Ints shape_;
  int64_t size_ = 0;
  Bytes data_;
};

using Tensors = std::vector<Tensor>;

// The memory of a complex tensor as real numbers, with a last axis of 2.
Tensor as_pairs(const Tensor& tensor);

// True if type, shape and every bit agree.
bool identical(const Tensor& a, const Tensor& b);

std::string to_string(const Tensor& tensor);  // The type alone: "f32[2,3]".

}  // namespace foothill

#include "support/tensor.h"

#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <utility>

#include "support/error.h"

namespace foothill {

Bytes allocate_bytes(size_t size) {
  constexpr size_t kCacheLine = 64;
  constexpr size_t kHugePage = size_t{2} << 20;
  // Aligning by hand keeps to malloc's fast paths, which recycle freed pages; memalign does not.
  size_t space = size + kCacheLine;
  void* const block = std::malloc(space);
  if (block == nullptr) {
    throw Error(ErrorKind::kSystem, {format("out of memory while allocating {} bytes", size),
                                     "use smaller inputs, or give the process more memory"});
  }
  void* start = block;
  std::align(kCacheLine, size, start, space);
  void* huge = start;
  if (std::align(kHugePage, kHugePage, huge, space) != nullptr) {
    madvise(huge, space / kHugePage * kHugePage, MADV_HUGEPAGE);
  }
  return {static_cast<std::byte*>(start), [block](std::byte*) { std::free(block); }};
}

int64_t element_count(std::span<const int64_t> shape) {
  if (shape.size() > kMaxRank) {
    fail(format("a tensor has rank {}, above the limit of {}", shape.size(), kMaxRank),
         "merge some of its dimensions");
  }
  int64_t nonzero_product = 1;
  bool empty = false;
  for (const int64_t size : shape) {
    if (size < 0) {
      fail(format("the shape [{}] has a negative dimension", join(shape, ",")),
           "give the actual size of every dimension");
    }
    empty = empty || size == 0;
    if (__builtin_mul_overflow(nonzero_product, std::max<int64_t>(size, 1), &nonzero_product) ||
        nonzero_product > kMaxElements) {
      fail(format("the shape [{}] is above the limit of 2^44 elements", join(shape, ",")),
           "use a smaller tensor");
    }
  }
  return empty ? 0 : nonzero_product;
}

Tensor::Tensor(DType dtype, Ints shape) : Tensor(dtype, std::move(shape), nullptr) {
  data_ = allocate_bytes(byte_size());
}

Tensor::Tensor(DType dtype, Ints shape, Bytes data)
    : present_(true),
      dtype_(dtype),
      shape_(std::move(shape)),
      size_(element_count(shape_)),
      data_(std::move(data)) {}

Tensor Tensor::borrow(DType dtype, Ints shape, const void* data) {
  auto* bytes = static_cast<std::byte*>(const_cast<void*>(data));
  return {dtype, std::move(shape), Bytes(Bytes(), bytes)};
}

Tensor Tensor::copy_of(DType dtype, Ints shape, const void* data) {
  Tensor tensor(dtype, std::move(shape));
  if (tensor.size() > 0) std::memcpy(tensor.data(), data, tensor.byte_size());
  return tensor;
}

Tensor Tensor::full(DType dtype, Ints shape, Scalar value) {
  Tensor tensor(dtype, std::move(shape));
  for (int64_t i = 0; i < tensor.size(); ++i) tensor.set(i, value);
  return tensor;
}

Tensor Tensor::from_ints(const Ints& values, DType dtype) {
  Tensor tensor(dtype, {std::ssize(values)});
  for (int64_t i = 0; i < tensor.size(); ++i) tensor.set(i, values[i]);
  return tensor;
}

Scalar Tensor::at(int64_t position) const {
  return Scalar::load(dtype_, data() + position * size_of(dtype_));
}

void Tensor::set(int64_t position, Scalar value) const {
  value.store(dtype_, data() + position * size_of(dtype_));
}

Ints Tensor::to_ints() const {
  Ints values(size_);
  for (int64_t i = 0; i < size_; ++i) values[i] = at(i).as_int();
  return values;
}

Tensor Tensor::reshaped(Ints shape) const {
  Tensor result(dtype_, std::move(shape), data_);
  expect(result.size() == size_, "a reshape keeps the number of elements");
  return result;
}

Tensor as_pairs(const Tensor& tensor) {
  Ints shape = tensor.shape();
  shape.push_back(2);
  return {real_type(tensor.dtype()), std::move(shape), tensor.storage()};
}

bool identical(const Tensor& a, const Tensor& b) {
  if (a.present() != b.present() || a.dtype() != b.dtype() || a.shape() != b.shape()) return false;
  return a.size() == 0 || a.data() == b.data() ||
         std::memcmp(a.data(), b.data(), a.byte_size()) == 0;
}

std::string to_string(const Tensor& tensor) {
  return format("{}{}", tensor.dtype(), tensor.shape());
}

}  // namespace foothill

// Element types and tensor descriptions.
#include <algorithm>
#include <bit>

#include "api/acl/datasets.h"
#include "graph/types.h"

namespace foothill::api::acl {
namespace {

Ints checked_dims(int count, const int64_t* sizes) {
  if (count < 0 || count > kMaxRank) {
    fail(format("the rank is {}", count), format("pass a rank from 0 to {}", kMaxRank));
  }
  if (count > 0) not_null(sizes, "dims");
  Ints dims(sizes, sizes + count);
  if (dims == Ints{-2}) return dims;
  Ints known = dims;
  std::erase(known, -1);
  element_count(known);
  return dims;
}

TensorDesc desc_of(const aclTensorDesc* handle) {
  const Locked lock;
  return *Handles<TensorDesc>::get(lock, handle);
}

int64_t dim_of(const aclTensorDesc* handle, size_t index) {
  const Ints dims = desc_of(handle).dims;
  check_index(index, dims.size(), "dimensions");
  return dims[index];
}

// GE writes a size below one byte as 1000 plus its bits.
size_t bits_of(aclDataType type) {
  if (type < 0 || static_cast<int>(type) >= ge::DT_MAX) return 0;
  const int size = ge::GetSizeByDataType(static_cast<ge::DataType>(type));
  return size > 1000 ? size - 1000 : std::max(size, 0) * 8;
}

}  // namespace

bool is_known(const Ints& dims) {
  return std::ranges::all_of(dims, [](int64_t size) { return size >= 0; });
}

size_t TensorDesc::element_count() const {
  return is_known(dims) ? foothill::element_count(dims) : 0;
}

size_t TensorDesc::byte_size() const { return (element_count() * bits_of(type) + 7) / 8; }

}  // namespace foothill::api::acl

using namespace foothill;
using namespace foothill::api::acl;

size_t aclDataTypeSize(aclDataType dataType) { return bits_of(dataType) / 8; }

float aclFloat16ToFloat(aclFloat16 value) { return std::bit_cast<Float16>(value); }

aclFloat16 aclFloatToFloat16(float value) { return Float16(value).bits; }

aclTensorDesc* aclCreateTensorDesc(aclDataType dataType, int numDims, const int64_t* dims,
                                   aclFormat format) {
  return value_or(nullptr, [&] {
    auto desc =
        std::make_shared<TensorDesc>(TensorDesc{dataType, checked_dims(numDims, dims), format});
    return static_cast<aclTensorDesc*>(Handles<TensorDesc>::add(Locked(), std::move(desc)));
  });
}

void aclDestroyTensorDesc(const aclTensorDesc* desc) {
  if (desc != nullptr) status([&] { Handles<TensorDesc>::remove(Locked(), desc); });
}

aclError aclSetTensorShape(aclTensorDesc* desc, int numDims, const int64_t* dims) {
  return status([&] {
    const Locked lock;
    Handles<TensorDesc>::get(lock, desc)->dims = checked_dims(numDims, dims);
  });
}

aclError aclSetTensorFormat(aclTensorDesc* desc, aclFormat format) {
  return status([&] {
    const Locked lock;
    Handles<TensorDesc>::get(lock, desc)->format = format;
  });
}

aclDataType aclGetTensorDescType(const aclTensorDesc* desc) {
  return value_or(ACL_DT_UNDEFINED, [&] { return desc_of(desc).type; });
}

aclFormat aclGetTensorDescFormat(const aclTensorDesc* desc) {
  return value_or(ACL_FORMAT_UNDEFINED, [&] { return desc_of(desc).format; });
}

size_t aclGetTensorDescNumDims(const aclTensorDesc* desc) {
  return value_or(0, [&] {
    const Ints dims = desc_of(desc).dims;
    return dims == Ints{-2} ? ACL_UNKNOWN_RANK : dims.size();
  });
}

int64_t aclGetTensorDescDim(const aclTensorDesc* desc, size_t index) {
  return value_or(-1, [&] { return dim_of(desc, index); });
}

aclError aclGetTensorDescDimV2(const aclTensorDesc* desc, size_t index, int64_t* dimSize) {
  return status([&] { *not_null(dimSize, "dimSize") = dim_of(desc, index); });
}

size_t aclGetTensorDescElementCount(const aclTensorDesc* desc) {
  return value_or(0, [&] { return desc_of(desc).element_count(); });
}

size_t aclGetTensorDescSize(const aclTensorDesc* desc) {
  return value_or(0, [&] { return desc_of(desc).byte_size(); });
}
